"""`duel` and `gauntlet`: their seats, their folders, their forfeits and their intervals."""

import json
import os
import re
import signal
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from referee.cli.experiment import caption
from referee.model.programs import Program
from referee.model.settings import GameSettings
from referee.ratings.sequential import paired_gain
from referee.report.analysis import analyse
from referee.schedule.paired_deals import Series
from referee.standings.compute import compute_standings
from referee.store.reader import open_results
from referee.util import shell
from tests.authoring.experiments import lenient, measure, result_of
from tests.helpers import elevators, export, play, samples, start, wait_until, words_of, write_bot, write_tournament

FIRST = "return view.legal_moves[0]"
FLAKY = "assert view.rng.random() > CHANCE"
CHANCE = "CHANCE = options().get('chance', 0.003)"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("referee.cli.experiment.tempfile", InFolder(tmp_path))
    write_bot(tmp_path, "first", FIRST)
    write_bot(tmp_path, "flaky", FLAKY, CHANCE)


class InFolder:
    def __init__(self, folder):
        self.mkdtemp = lambda prefix: tempfile.mkdtemp(prefix=prefix, dir=folder)


def debug_command(stderr):
    return words_of(re.search(r"To see it again: elevators (.*)", stderr)[1])


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("field", [1, 2, 3, 7])
def test_seats_are_balanced_and_no_process_sees_a_deal_twice(players, field):
    opponents = tuple(Program(f"other {n}", "") for n in range(field))
    series = Series(Program("bot", ""), opponents, GameSettings(players), "s", 30 * field)
    seen = [
        (seat, program, deal)
        for tables, deals in series.blocks()
        for table in tables
        for seat, program in enumerate(table)
        for deal in deals
    ]
    assert len({(program, deal) for _, program, deal in seen}) == len(seen)
    expected = {(seat, each.name): 30 * (players - 1) for seat in range(players) for each in opponents}
    expected |= {(seat, "bot"): 30 * field for seat in range(players)}
    assert Counter((seat, program.name) for seat, program, _ in seen) == expected
    assert {program for _, program, _ in seen if program.name == "bot"} == set(series.copies())


@pytest.mark.parametrize("players", [2, 3, 4])
def test_no_process_in_a_duel_sees_a_deal_twice(players):
    units = measure("duel", "first.py", "random", "--players", players, "--games", 3 * players).units
    seen = [(program, game.seed) for unit in units for program in unit.programs for game in unit.scheduled_games]
    assert len(seen) == len(set(seen)) == 3 * players * players


def test_a_seed_gives_the_duel_that_it_gave_when_released():
    result = result_of("duel", "random", "first.py", "--seed", 1, "--players", 3, "--max-games", 80)
    assert result == {
        "format": 1,
        "verdict": "inconclusive",
        "worse": False,
        "same_moves": False,
        "elo": 100.7,
        "elo_low": -38.4,
        "elo_high": 284.4,
        "new": "random",
        "old": "first",
        "players": 3,
        "games": 78,
        "score": 0.641,
        "llr": 1.49,
        "elo0": 0.0,
        "elo1": 20.0,
        "seed": "1",
        "forfeits": {"new": 0, "old": 0},
    }


def test_a_resumed_duel_ends_as_an_unbroken_one():
    duel = ("duel", "flaky.py", "random", "--elo1", 150, *lenient())
    whole = result_of(*duel, "--seed", 3, "--out", "whole")
    assert (whole["verdict"], len(export("whole"))) == ("not_better", whole["games"])
    assert whole["forfeits"]["new"] > 0
    said = measure(*duel, "--seed", 3, "--out", "parts", stop_at_unit=3).stderr
    assert re.search(r"So far: 48 games, [-+]\d+ Elo.*\n.*parts, with its seed 3\. The same command", said)
    assert result_of(*duel, "--out", "parts") == whole
    assert export("parts") == export("whole")
    assert measure(*duel, "--out", "parts").units == []
    assert f"Verified {whole['games']} games" in elevators("verify", "parts").stdout


def test_a_fixed_number_of_games_can_be_raised_but_not_lowered():
    duel = ("duel", "first.py", "first.py", "--out", "kept")
    assert "rounded up to 6" in measure(*duel, "--games", 5).stderr
    assert result_of(*duel, "--games", 100)["games"] == 100  # twins would stop at 96
    assert "Give --games 100 or more" in measure(*duel, expect=2).stderr
    assert len(export("kept")) == 100


def test_other_terms_are_refused_and_nothing_is_lost():
    measure("duel", "first.py", "random", "--games", 4, "--seed", 1, "--out", "kept")
    games = export("kept")
    for words, complaint in [
        (("duel", "first.py", "random", "--seed", 2), "--seed was 1 and is now 2"),
        (("duel", "first.py", "random", "--players", 3), "--players was 2 and is now 3"),
        (("duel", "first.py", "random", "--elo1", 5), "--elo1 was 20 and is now 5"),
        (("duel", "random", "first.py"), "the bot was first and is now random"),
        (("duel", "first.py", "greedy"), "the field was random and is now greedy"),
        (("gauntlet", "first.py", "random"), "holds games of `elevators duel`"),
        (("run", write_tournament(Path("league"), samples("random", "greedy"))), "not a tournament"),
    ]:
        said = measure(*words, "--out", "kept", expect=2).stderr
        assert complaint in said and "--out" in said
    write_bot(Path(), "first", "return view.legal_moves[-1]")
    assert "the bot first has changed" in measure("duel", "first.py", "random", "--out", "kept", expect=2).stderr
    assert "`elevators duel`, not a tournament" in elevators("publish", "kept", "public", expect=2).stderr
    assert export("kept") == games
    assert not Path("league/.elevators-results").exists()
    assert "first" in elevators("replay", "kept", games[0]["id"]).stdout


def test_a_duel_keeps_out_of_a_tournament_and_a_bot(no_bot_processes):
    results = play(Path("league"), samples("random", "collector"), games=1)
    assert "holds a tournament" in measure("duel", "random", "random", "--out", results, expect=2).stderr
    write_bot(Path("mine"), "bot")
    assert "holds files of the bot" in measure("duel", "mine", "random", "--out", "mine", expect=2).stderr
    for games in (2, 4):  # a folder within the bot does not change its version
        assert result_of("duel", "mine", "random", "--out", "mine/kept", "--games", games)["games"] == games


def test_games_and_review_read_a_duel_with_copies_of_one_bot():
    measure("duel", "first.py", "random", "--players", 3, "--games", 3, "--out", "kept")
    ids = [game["id"] for game in export("kept")]
    listed = elevators("games", "kept", "--bot", "first").stdout
    assert sorted(re.findall(r"(?m)^[0-9a-f]{12}-\d+", listed)) == sorted(ids)
    assert "--seat" in elevators("review", "kept", ids[0], "--bot", "random", expect=2).stderr


def test_standings_and_report_read_a_duel_with_copies_of_one_bot():
    result = result_of("duel", "first.py", "random", "--players", 3, "--games", 30, "--seed", 1, "--out", "kept")
    table = json.loads(elevators("standings", "kept", "--json").stdout)
    bots = {bot["name"]: bot for bot in table["bots"]}
    assert (table["games"], table["scheduled_games"], bots["first"]["games"], bots["random"]["games"]) == (
        30,
        30,
        30,
        60,
    )
    assert bots["first"]["elo"] - bots["random"]["elo"] == pytest.approx(result["elo"], abs=1)
    elevators("report", "kept")
    page = Path("kept/report/index.html").read_text()
    assert "games of `elevators duel`" in page and 'class="verdict"' not in page
    pages = "".join(each.read_text() for each in Path("kept/report").rglob("*.html"))
    assert 'class="chance"' not in pages and "The chance that it is better" not in pages
    with open_results(Path("kept")) as store:
        tally = analyse(store, compute_standings(store)).tally
    assert (tally.ahead.trace(), tally.level.trace(), tally.ahead.sum() + tally.level[0, 1]) == (0, 0, 60)
    assert all(len(games := tally.worst.of(bot)) == len(set(games)) for bot in (0, 1))


def test_a_bot_that_a_tournament_would_disqualify_ends_a_duel_until_the_limit_is_raised():
    duel = ("duel", "flaky.py", "random", "--games", 144, "--seed", 3, "--out", "kept")
    for _ in range(2):  # resuming does not wipe its record
        said = measure(*duel, expect=1).stderr
        assert "at least 10 forfeits in its first 96 games" in said and "So far: 48 games" in said
    assert "flaky is disqualified" in elevators("standings", "kept").stdout
    assert result_of(*duel, *lenient()) == result_of(*duel, *lenient(), "--out", "whole")
    assert "disqualified" not in elevators("standings", "kept").stdout
    assert "limits.forfeits was 1000 and is now 10" in measure(*duel, expect=2).stderr


def test_verify_finds_a_game_that_was_moved_to_another_deal():
    measure("duel", "first.py", "random", "--games", 2, "--out", "kept")
    with closing(sqlite3.connect("kept/tournament.sqlite")) as db, db:
        db.execute("UPDATE paired_games SET deal = 5 WHERE table_id = 1")
    assert "does not follow from the seed" in elevators("verify", "kept", expect=1).stdout
    assert "lacks a game" in measure("duel", "first.py", "random", "--out", "kept", expect=2).stderr


@pytest.mark.slow
def test_a_forfeit_leaves_a_game_that_debug_opens():
    said = elevators("duel", "random", "flaky.py:chance=0.02", "--games", 6, "--seed", 1, "--workers", 1).stderr
    command = debug_command(said)
    assert "AssertionError" in elevators(*command, input="q\n", expect=1).stdout
    forfeited = [game for game in export(command[1]) if game["faults"]]
    assert f"forfeited {len(forfeited)} of its games" in said


def test_a_clean_duel_leaves_nothing_and_an_interrupted_one_gives_its_seed():
    said = measure("duel", "first.py", "random", "--seed", "my seed", stop_at_unit=0).stderr
    assert f"There is no result yet.\nFor the same deals again, add --seed {shell.quote('my seed')}" in said
    measure("duel", "first.py", "random", "--games", 2)
    assert sorted(os.listdir()) == ["first.py", "flaky.py"]


def test_a_broken_duel_keeps_its_forfeits_and_starts_afresh_once_the_bot_is_mended():
    write_bot(Path(), "mine", "assert view.seat == 0")
    for out in ((), ("--out", "kept")):
        _, folder, game, *rest = debug_command(measure("duel", "mine.py", "random", *out, expect=1).stderr)
        assert rest == ["--bot", "mine.py", "--seat", "1"]
        assert f"mine: error in game {game}" in elevators("faults", folder).stdout
    write_bot(Path(), "mine")
    assert result_of("duel", "mine.py", "random", "--out", "kept", "--games", 2)["forfeits"] == {"new": 0, "old": 0}
    assert [game["faults"] for game in export("kept")] == [[], []]


def test_games_of_a_broken_block_are_played_again(monkeypatch):
    write_bot(Path(), "moody", "assert 'BAD_DAY' not in os.environ")
    duel = ("duel", "moody.py", "first.py", "--seed", 1)
    measure(*duel, "--games", 2, "--out", "parts")
    with monkeypatch.context() as patch:
        patch.setenv("BAD_DAY", "1")
        assert "So far: 2 games" in measure(*duel, "--games", 24, "--out", "parts", expect=1).stderr
    assert result_of(*duel, "--games", 24, "--out", "parts") == result_of(*duel, "--games", 24, "--out", "whole")
    assert export("parts") == export("whole")


@pytest.mark.slow
@pytest.mark.posix  # it signals a process group
def test_ctrl_c_keeps_the_games_and_says_where_it_stands():
    with start("duel", "first.py", "random", "--games", 100_000, "--out", "kept", "--workers", 1) as process:
        try:
            wait_until(lambda: elevators("export", "kept", expect=None).stdout.count("\n") > 48, "a block of games")
        finally:
            os.killpg(process.pid, signal.SIGINT)
        said = process.communicate()[0]
    assert (process.returncode, said.count("starting") <= 1) == (130, True), said
    saved = re.search(r"So far: \d+ games.*\n(\d+) games are saved in kept, with its seed \w+", said)[1]
    assert len(export("kept")) == int(saved)


def test_progress_moves_before_there_is_a_result():
    assert len({caption("", games) for games in (0, 0.4, 7.5)} | {caption("48 games", games) for games in (0, 9)}) == 5


def test_a_gauntlet_agrees_with_its_games_and_resumes():
    gauntlet = ("gauntlet", "first.py", "random", "flaky.py:chance=0.02", "--games", 30, "--seed", 1, *lenient(4))
    result = result_of(*gauntlet, "--out", "whole")
    games, points = export("whole"), {"random": [], "flaky:chance=0.02": []}
    for game in games:
        own = game["ranks"][game["seats"].index("first")]
        for name, rank in zip(game["seats"], game["ranks"], strict=True):
            points.get(name, []).append((own < rank) + (own == rank) / 2)
    assert (result["players"], result["games"], len(games)) == (4, 32, 32)
    assert result["score"] == pytest.approx(np.mean([*points.values()]), abs=1e-4)
    assert [each["forfeits"] for each in result["opponents"]] == [0, sum(len(game["faults"]) for game in games)]
    assert result["opponents"][0]["score"] < result["opponents"][1]["score"]
    assert all(each["elo_low"] is None or each["elo_low"] < each["elo"] for each in result["opponents"])
    assert "So far: 16 of 32 games" in measure(*gauntlet, "--out", "parts", stop_at_unit=6).stderr
    assert result_of(*gauntlet, "--out", "parts") == result
    assert export("parts") == games
    assert re.search(r"random +32 ", measure(*gauntlet, "--out", "parts").stdout)
    assert "Give --games 32 or more" in measure(*gauntlet, "--out", "parts", "--games", 8, expect=2).stderr


def test_a_gauntlet_names_a_broken_opponent():
    done = measure("gauntlet", "first.py", "flaky.py:chance=1", "--players", 2, expect=1)
    assert (done.stdout, debug_command(done.stderr)[3:5]) == ("", ["--bot", "flaky.py:chance=1"])


def test_a_paired_gain_has_the_coverage_that_it_claims():
    rng, true_gain, covered = np.random.default_rng(1), 400 * np.log10((0.7 / 0.3) / (0.6 / 0.4)), 0
    for _ in range(600):
        luck = rng.random(200)
        ours, theirs = (np.where(rng.random(200) < 0.7, luck, rng.random(200)) < share for share in (0.7, 0.6))
        _, low, high = paired_gain(ours.astype(float).tolist(), theirs.astype(float).tolist())
        covered += low < true_gain < high
    assert 0.92 < covered / 600 < 0.98
