"""The organiser disqualifies a bot, and takes that back."""

import pytest

from tests.helpers import elevators, export, samples, standings, write_tournament


@pytest.mark.usefixtures("no_bot_processes")
def test_a_finished_final_is_ranked_again_with_no_game_played(tmp_path):
    def do(*arguments, **options):
        return elevators(*arguments, cwd=tmp_path, **options)

    deadline = {"deadline": "2999-01-01 00:00Z"}
    write_tournament(tmp_path, samples("greedy", "collector", "random"), games=6, submissions=deadline)
    assert "entries are open until 2999-01-01" in do("run", "--final").stderr
    games, before = export(final := tmp_path / "final"), standings(final)
    do("bots", "disqualify", "GREEDY", "--reason", "It read <the> seed.")
    cheat = standings(final)["greedy"]
    assert (cheat["rank"], cheat["elo"], cheat["disqualified_for"]) == (
        3,
        None,
        "by the organiser (It read <the> seed)",
    )
    assert "Nothing to play" in do("run", "--final").stderr
    assert standings(final)["greedy"] == cheat
    do("verify", final)
    do("bots", "reinstate", "greedy")
    assert (export(final), standings(final)) == (games, before)
    assert "You have not disqualified greedy" in do("bots", "reinstate", "greedy", expect=2).stderr
    assert "Did you mean 'greedy'?" in do("bots", "disqualify", "gredy", "--reason", "x", expect=2).stderr


@pytest.mark.slow
def test_a_bot_that_is_reinstated_has_the_games_that_it_sat_out_to_play(tmp_path):
    write_tournament(tmp_path, samples("collector", "random"))
    elevators("bots", "disqualify", "random", "--reason", "late", cwd=tmp_path)
    elevators("run", tmp_path, "--workers", 1)
    assert standings(tmp_path / "results")["random"]["forfeits"] == {"disqualified": 4}
    assert "It has games to play" in elevators("bots", "reinstate", "random", cwd=tmp_path).stderr
    assert "4 still to play" in elevators("run", tmp_path, "--dry-run").stdout
