"""Ordinary bots with ordinary flaws, through the commands that an author and an organiser use."""

import json
import re

import pytest

from tests.helpers import WINDOWS, elevators, export, play, samples, standings, write_bot, write_tournament
from tests.lines_bots import write_lines_bot

SPIN = "def spin(seconds):\n    end = time.process_time() + seconds\n    while time.process_time() < end: pass\n"
# Where the CPU clock moves in ticks, watching it would take a whole one, so the work is counted out.
COUNTED_SPIN = """
began, lots = time.process_time(), 0
while (took := time.process_time() - began) < 0.2: lots += bool(sum(range(100_000)))
def spin(seconds): sum(range(int(seconds / took * lots * 100_000)))
"""
ON_CREDIT = 8 / 64 if WINDOWS else 0  # the ticks that a bot may run over
COSTLY_SETUP = {"top": f"{SPIN}Bot.__init__ = lambda self: spin({0.4 + ON_CREDIT})"}


def against_random(folder, bot, *options, **keys):
    results = play(folder, [bot, *samples("random")], *options, **keys)
    return results, standings(results)[bot["name"]]


@pytest.mark.parametrize("many_games", [False, True])
def test_a_bot_with_its_game_in_globals_forfeits_nothing(tmp_path, many_games):
    parts = {"top": "mine = []", "turn": "mine.append(move); assert len(mine) <= 45", "game_over": "mine.clear()"}
    _, bot = against_random(tmp_path, write_lines_bot(tmp_path, "one", **parts, many_games=many_games), games=24)
    assert (bot["games"], sum(bot["forfeits"].values()), bot["restarts"] > 0) == (24, 0, many_games)


@pytest.mark.posix
def test_a_bot_that_leaks_files_plays_the_same_games_on_any_number_of_workers(tmp_path):
    """It lowers its own limit on open files, so as to die in its 30th game or so and not in its 250th."""
    top = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)); files = {}"
    turn = "if view['game'] not in files: files[view['game']] = open(os.devnull)"
    entry, games = write_lines_bot(tmp_path, "leaky", turn, top=top), []
    for workers in (1, 2):
        results, bot = against_random(tmp_path / str(workers), entry, "--workers", workers, games=36)
        assert (sum(bot["forfeits"].values()), bot["restarts"] > 0 or workers == 2) == (0, True)
        games.append(export(results))
    assert games[0] == games[1]


def test_a_bot_that_slows_down_from_game_to_game_forfeits_nothing(tmp_path):
    top = f"{COUNTED_SPIN if WINDOWS else SPIN}met = set()"
    entry = write_bot(tmp_path, "tired", "met.add(self); spin(0.0005 * len(met))", top)
    limits = {"move_ms": 5, "reserve_ms": 25, "warmup_ms": 200}
    results, bot = against_random(tmp_path, entry, "--workers", 1, games=24, players=2, limits=limits)
    assert (sum(bot["forfeits"].values()), bot["restarts"] > 0) == (0, True)
    assert "timeout (out of CPU time)" in elevators("faults", results).stdout


def test_a_loop_in_a_large_unit_is_judged_on_one_games_clock(against, tmp_path):
    entry = write_bot(tmp_path, "spins", "spin(1e6 * (view.rng.random() < 0.00005))", SPIN)
    result = against(entry, games=480, kind="process", warmup_ms=100)
    allowed = {re.search(r"allowed (\d+) ms of CPU", fault.detail)[1] for game in result.games for fault in game.faults}
    assert (allowed, result.stats[0].incidents) == ({"400"}, [])


@pytest.mark.slow
def test_a_set_up_that_is_over_the_clock_is_refused_by_check_and_forfeits_in_a_run(tmp_path):
    entry = write_bot(tmp_path, "costly", **COSTLY_SETUP)
    shown = elevators("check", entry["path"], "--sandbox", "process", expect=1).stdout
    assert re.search(r"FAIL +CPU a game +5 of 6 games(.|\n)*Fix: Do less in each game", shown)
    results, _ = against_random(tmp_path, entry, "--workers", 1, games=24)
    assert 16 <= sum(bool(game["faults"]) for game in export(results)) < 24
    assert {json.loads(line)["reason"] for line in elevators("faults", results, "--json").stdout.splitlines()} == {
        "timeout"
    }


def test_a_contest_checks_only_its_own_table_size(tmp_path):
    bot = write_bot(tmp_path, "four", "view.scores[3]")["path"]
    file = write_tournament(tmp_path, [], players=4)
    assert "2 seats" not in elevators("check", bot, "--sandbox", "process", "--tournament", file).stdout
    assert re.search("FAIL +2 seats", elevators("check", bot, "--sandbox", "process", expect=1).stdout)


@pytest.mark.docker
def test_a_four_seat_contest_takes_a_bot_that_plays_only_at_four_seats(tmp_path):
    bot = write_bot(tmp_path / "mine", "four", "view.scores[3]")["path"]
    file = write_tournament(tmp_path, [], players=4, sandbox="docker")
    shown = elevators("submit", bot, "--name", "four", "--tournament", file).stdout
    assert re.findall(r"ok +(\d) seats", shown) == ["4"]


def test_the_check_plays_no_game_after_its_first_failure(tmp_path):
    turns = tmp_path / "turns"
    bot = write_bot(tmp_path, "slow", f"open({str(turns)!r}, 'a').write('.'); spin(0.15)", SPIN)["path"]
    shown = elevators("check", bot, "--sandbox", "process", expect=1).stdout
    assert re.findall(r"FAIL +(.*?)  ", shown) == ["2 seats", "CPU a move"]
    assert len(turns.read_text()) == 11 + WINDOWS  # the warm-up pays for ten slow moves, and ticks on credit for one
