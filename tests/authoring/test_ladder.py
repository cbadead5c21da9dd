"""`elevators gauntlet` with no opponents."""

import shutil
from pathlib import Path

import pytest

from referee.authoring.find_bots import find_bots
from referee.authoring.ladder import Ladder
from referee.authoring.snapshots import take_snapshot
from referee.cli.screen import progress
from referee.model.settings import GameSettings
from referee.store.reader import open_results
from referee.tournament.run import TournamentRun
from referee.workers.start import Machines
from tests.authoring.experiments import measure, result_of
from tests.helpers import elevators, samples, write_bot, write_tournament

QUICK = ("--games", 1, "--players", 2, "--seed", 1)  # 12 games at each table


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bot(tmp_path / "mine", "bot", "return view.legal_moves[PICK]", "PICK = options().get('pick', 0)")


def rows(result):
    return {bot["name"]: bot for bot in result["bots"]}


def test_a_bot_keeps_its_games_as_a_snapshot_and_only_what_is_new_is_played():
    assert "no snapshots" in elevators("gauntlet", expect=2).stderr
    first = result_of("gauntlet", "mine", "--games", 12)
    assert (first["players"], first["played"], rows(first)["greedy"]["elo"]) == (4, 12, 1500)
    elevators("snapshot", "mine", "v1")
    elevators("snapshot", "mine", "twin")
    second = result_of("gauntlet", "--games", 12)
    assert (second["played"], rows(second)["v1"]["same_as"]) == (0, ["twin"])
    assert rows(second)["v1"]["elo"] == rows(first)["mine"]["elo"]
    assert "twin = v1 = mine " in measure("gauntlet", "mine", "--games", 12).stdout
    assert "twin" in elevators("games", second["folder"]).stdout


def test_a_replaced_or_deleted_snapshot_leaves_with_its_games_and_other_settings_have_their_own():
    elevators("snapshot", "mine", "v1")
    first = result_of("gauntlet", *QUICK)
    elevators("snapshot", "mine:pick=-1", "v1", "--replace")
    second = result_of("gauntlet", *QUICK)
    assert (first["played"], second["played"], second["games"]) == (72, 36, 72)
    assert rows(second)["v1"]["options"] == {"pick": -1}
    shutil.rmtree(".elevators-snapshots/v1")
    assert measure("gauntlet", "mine", *QUICK, "--move-ms", 7, stop_at_unit=0).units == []
    third = result_of("gauntlet", "mine", *QUICK)
    assert (third["played"], sorted(rows(third))) == (0, ["collector", "greedy", "mine", "selfish"])
    assert len(list(Path(".elevators-snapshots/.games").iterdir())) == 2


def test_ctrl_c_loses_nothing_and_the_file_gives_the_seats():
    words = (
        "gauntlet",
        "mine",
        "--games",
        1,
        "--tournament",
        write_tournament(Path("t"), samples("random"), players=2),
    )
    assert "Finished games are saved" in measure(*words, stop_at_unit=2).stderr
    rest = result_of(*words)
    assert (rest["players"], rest["games"]) == (2, 72)
    assert 0 < rest["played"] < 72


def test_a_broken_snapshot_is_named_and_the_rest_are_rated():
    write_bot(Path("faulty"), "bot", "assert False")
    Path("unbuilt").mkdir()
    Path("unbuilt/bot.js").write_text("process.stdin.on(")
    for name in ("faulty", "unbuilt", "mine"):
        elevators("snapshot", name, f"old-{name}")
    Path(".elevators-snapshots/old-mine/.elevators-snapshot.json").write_text("{")
    result = result_of("gauntlet", *QUICK, "--sandbox", "process")
    assert sorted(result["left_out"]) == ["old-mine", "old-unbuilt"]
    assert (rows(result)["old-faulty"]["elo"], rows(result)["selfish"]["games"]) == (None, 36)
    assert "faulty cannot be rated" in measure("gauntlet", "faulty", *QUICK, "--sandbox", "process", expect=1).stdout
    measure("gauntlet", "unbuilt", *QUICK, "--sandbox", "process", expect=2)


def test_a_bot_that_failed_for_want_of_something_outside_it_is_tried_again(tmp_path):
    write_bot(Path("needy"), "bot", "return view.legal_moves[0]", f"open({str(tmp_path / 'needed')!r}).close()")
    failed = elevators("gauntlet", "needy", *QUICK, expect=1)
    assert "needy cannot be rated" in failed.stdout
    assert "needy@" not in failed.stdout + failed.stderr
    Path("needed").touch()
    needy = rows(result_of("gauntlet", "needy", *QUICK))["needy"]
    assert (needy["games"], needy["forfeits"], needy["disqualified_for"]) == (36, 0, None)


def test_an_unread_option_is_named_with_the_bot_as_it_was_typed():
    done = elevators("gauntlet", "mine:pik=1", *QUICK, expect=None)
    assert "mine:pik=1 never asked for the option 'pik'" in done.stderr


def test_it_does_not_take_over_a_tournaments_folder_or_a_bots():
    file = write_tournament(Path(), samples("random", "greedy"), players=2, games=2)
    measure("run", file, "--sandbox", "process")
    assert "other games" in measure("gauntlet", "mine", "--out", "results", expect=2).stderr
    assert "holds files of the bot" in measure("gauntlet", "mine", "--out", "mine", expect=2).stderr


@pytest.mark.posix  # its bot is a shell script
def test_one_source_that_built_to_two_programs_is_two_bots():
    Path("built").mkdir()
    build = "mkdir -p target && touch target/CACHEDIR.TAG && cp ../source.sh target/bot.sh"
    Path("built/bot.yaml").write_text(f"protocol: lines\ncommand: sh target/bot.sh\nbuild: {build}\n")
    for name in ("v1", "v2"):
        Path("source.sh").write_text(f"echo {name}")
        elevators("snapshot", "built", name)
    (ladder := Ladder(GameSettings(), (), None, 12)).gather(find_bots(["built"])[0], None)
    assert [rung.names for rung in ladder.rungs.values()][3:] == [["v1"], ["v2", "built"]]


def test_the_thirty_first_snapshot_costs_only_its_own_games(monkeypatch):
    """Nothing is played: it is the schedule that is counted."""

    def scheduled_with(picks):
        for pick in picks:
            take_snapshot(find_bots([f"mine:pick={pick}"])[0], f"v{pick}", False, False)
        (ladder := Ladder(GameSettings(), (), None, 1200)).gather(None, None)
        ladder.play(Path("games"), Machines(), progress)
        with open_results(Path("games")) as store:
            return {table.key: table.games for table in store.tables()}

    monkeypatch.setattr(TournamentRun, "has_work", lambda run: False)
    before, after = scheduled_with(range(30)), scheduled_with([30])
    assert before.items() <= after.items()
    assert sum(after.values()) - sum(before.values()) == 1296
    assert sum(before.values()) < 33 * 1296 / 3
