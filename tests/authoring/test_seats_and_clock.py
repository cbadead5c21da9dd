"""Every command that plays takes its seats and its clock from its flags, else from --tournament, and says so."""

import json
from pathlib import Path

import pytest

from referee.cli.tournament_options import settings_to_play
from tests.authoring.experiments import measure
from tests.helpers import elevators, samples, write_tournament


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bots = samples("random", "greedy", "selfish")
    return write_tournament(Path("league"), bots, players=3, limits={"move_ms": 20, "reserve_ms": 300})


@pytest.mark.parametrize(
    "words",
    [
        ("duel", "random", "random"),
        ("gauntlet", "random", "random"),
        ("tune", "random", "depth=1..2"),
    ],
)
def test_an_experiment_plays_as_it_says(file, words):
    for flags, seats, move_ms, said in [
        ((), 3, 20, f"3 seats (from {file}), with 20 ms a move and 300 ms in reserve (from {file})."),
        (("--players", 2), 2, 20, f"2 seats (from --players, though {file} has 3)"),
        (("--move-ms", 7.5), 3, 7.5, "7.5 ms a move (from --move-ms) and 300 ms"),
    ]:
        done = measure(*words, "--tournament", file, *flags, sizes=[1], stop_at_unit=1)
        settings = done.units[0].game_settings
        assert (settings.players, settings.limits.move_ms, settings.limits.reserve_ms) == (seats, move_ms, 300)
        assert said in done.stderr


@pytest.mark.slow
def test_copies_fill_a_match_to_the_files_seats(file):
    done = elevators("match", "random", "collector", "--tournament", file, "--json")
    assert [name.split()[0] for name in json.loads(done.stdout)["seats"]] == ["random", "collector", "collector"]
    assert f"3 seats (from {file})" in done.stderr


def test_a_table_grows_to_hold_the_bots_that_are_named(file, caplog):
    assert settings_to_play(file, None, None, default_players=2, named=4).players == 4
    assert f"4 seats (one for each player, though {file} has 3)" in caplog.text
    assert "too few seats for 3" in elevators("play", "random", "random", "--players", 2, expect=2).stderr
    assert "seats 0 to 2" in elevators("play", "--tournament", file, "--seat", 3, expect=2).stderr


@pytest.mark.parametrize("value", ["0", "nan", "inf", "-5"])
def test_a_clock_that_no_tournament_could_have_is_refused(value):
    assert "from 1 to 600000" in elevators("check", "random", "--move-ms", value, expect=2).stderr


def test_a_folder_with_other_seats_or_another_clock_names_the_flags_that_resume_it(file):
    duel = ("duel", "random", "random", "--tournament", file, "--out", "kept", "--games", 2)
    measure(*duel, "--players", 2, "--move-ms", 5)
    assert "Give --players 2 --move-ms 5 to carry on" in measure(*duel, expect=2).stderr
    assert measure(*duel, "--players", 2, "--move-ms", 5).units == []
