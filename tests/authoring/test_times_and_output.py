"""Authors see what each move cost and what it printed."""

import math
import re
import statistics

import pytest

from benchmarks.batching import HABITS, write_awkward_bot
from elevators import Ruleset
from referee.model.settings import Limits
from referee.model.units import BotStats, UnitResult
from referee.store.reader import open_results
from referee.submissions.check_resources import resource_findings
from tests.helpers import ROOT, elevators, export, play, samples, write_bot, write_tournament

TOP = """
    import logging
    logging.basicConfig(level=logging.INFO, format='%(message)s')
    print('loading')
    Bot.game_over = lambda self, result: print('final', result.scores)
"""
PLAY = """
    print('holding', *view.hand, 'in round', view.round, 'with', view.turns_left)
    if view.turns_left > 28 and not view.round:
        logging.info('\\x1b[2Jfirst move')
        end = time.process_time() + 0.042
        while time.process_time() < end: pass
"""


@pytest.fixture(scope="module")
def results(shared):
    def fill(folder):
        old = {"name": "old", "path": str(ROOT / "tests/released/protocol1_bot.py")}
        play(folder, [write_bot(folder, "talker", PLAY, TOP), old], games=24)

    return shared("talker", fill) / "results"


def test_export_gives_times_only_when_asked_and_null_where_unknown(results):
    assert "cpu_ms" not in elevators("export", results).stdout
    for game in export(results, "--times"):
        moves = [move for round in game["rounds"] for move in round["moves"]]
        times = {
            name: [move["cpu_ms"] for move in moves if game["seats"][move["seat"]] == name] for name in game["seats"]
        }
        assert times["old"] == [None] * 45
        assert times["talker"][0] >= 40 > statistics.median(times["talker"]) > 0
    elevators("verify", results)


def test_a_bots_page_gives_the_mean_the_99th_percentile_and_the_worst(results):
    moves = [move for game in export(results, "--times") for round in game["rounds"] for move in round["moves"]]
    times = sorted(move["cpu_ms"] for move in moves if move["cpu_ms"])
    shown = re.findall(r"<b>([\d.]+) ms</b>", (results / "report/bots/talker.html").read_text())
    expected = [statistics.mean(times), times[math.ceil(0.99 * len(times)) - 1], times[-1]]
    assert list(map(float, shown)) == pytest.approx(expected, rel=0.015)
    assert "percentile" not in (results / "report/bots/old.html").read_text()


def test_one_games_output_is_shown_alone_under_its_moves(results):
    with open_results(results) as store:
        game = list(store.games())[-1]  # long after the log's cap for a unit
    seat = game.seats.index("talker")
    shown = elevators("replay", results, game.id, "--log").stdout
    said = re.findall(r"(?m)^ *(\d+)  talker plays .* ms\)\n.*\n +\| (holding .*)", shown)
    assert said == [
        (str(turn), f"holding {' '.join(map(str, state.hands[seat]))} in round {state.round} with {state.turns_left}")
        for turn, (state, _) in enumerate(game.replay(Ruleset()))
        if state.seat == seat
    ]
    assert (shown.count("| holding"), shown.count("| \\x1b[2Jfirst move"), shown.count("loading")) == (45, 1, 0)
    assert f"talker printed, as the game ended:\n     | final {game.scores}" in shown
    for hidden in (
        elevators("replay", results, game.id),
        elevators("replay", results, game.id, "--log", "--seat", 1 - seat),
    ):
        assert "holding" not in hidden.stdout


def test_output_stays_out_of_all_that_is_published_and_a_game_under_a_kilobyte(results):
    assert not [path for path in results.rglob("report/**/*.*") if path.is_file() and b"holding" in path.read_bytes()]
    with open_results(results) as store:
        assert {game.output for game in store.games()} == {()}
        (table,) = store.tables()
        assert max(len(row.outcome + row.record + row.times) for _, row in store.rows(table)) < 900  # with 45 notes


@pytest.mark.slow
def test_a_talkative_bots_output_is_capped_but_kept_for_the_games_that_it_forfeits(tmp_path, monkeypatch):
    monkeypatch.setattr("referee.store.game_output.BYTES_A_BOT", 1)
    bot = write_bot(tmp_path, "loud", "print('é' * 5000); assert view.rng.random() > 0.01")
    results = play(tmp_path, [bot, *samples("random")], games=8)
    games = export(results)
    shown = [elevators("replay", results, game["id"], "--log").stdout for game in games]
    assert ["| éé" in text for text in shown] == [True] + [bool(game["faults"]) for game in games[1:]]
    assert {bool(game["faults"]) for game in games[1:]} == {True, False}
    assert max(text.count("é") for text in shown) <= 16_000
    assert any("[output capped]" in text for text in shown)


def test_match_shows_each_moves_time_and_output(tmp_path):
    shown = elevators("match", write_bot(tmp_path, "talker", PLAY, TOP)["path"], "random").stdout
    assert float(re.search(r"(?m)^  0  talker plays .*\(([\d.]+) ms\)\n.*\n +\| holding", shown)[1]) >= 40
    assert (shown.count(" ms)"), shown.count("| holding")) == (90, 45)
    assert "talker also printed:\n  | loading\n\n" in shown


def check(tmp_path, bot, **limits):
    file = write_tournament(tmp_path, [], limits=limits)
    return elevators("check", bot["path"], "--sandbox", "process", "--tournament", file).stdout


@pytest.mark.slow
def test_check_warns_of_what_passes_only_on_the_pooled_bank(tmp_path):
    thinker = write_awkward_bot(tmp_path, "thinker", "spin(0.08 * (view.rng.random() < 0.01))")
    said = check(tmp_path, thinker, move_ms=10, reserve_ms=50)
    assert re.search(
        r"warn +CPU a game +\d+ of 30 games passed only on time pooled.*\n.* took [\d.]+ ms, and had", said
    )
    assert (
        float(re.search(r"ok +CPU a move +mean [\d.]+ ms, 99th percentile [\d.]+ ms, worst ([\d.]+) ms", said)[1]) >= 80
    )


@pytest.mark.slow
def test_check_shows_a_warm_up_and_warns_of_a_bot_that_needs_fewer_games(tmp_path):
    said = check(tmp_path, write_awkward_bot(tmp_path, "both", f"once(0.55); {HABITS['roomy']}"))
    assert re.search(r"ok +warm-up +[\d.]+ ms of the 2000 ms", said)
    assert re.search(r"warn +many games at once .*out_of_memory.*\n.*it failed with 24 games at once", said)
    assert ("CPU a game" in said, "All checks passed" in said) == (False, True)


def test_check_explains_start_up_time_that_is_excused():
    result = UnitResult((), (BotStats(startup_seconds=9, startup_excused=18),))
    assert next(resource_findings("bot", Limits(), [result])).seen == (
        "9.00 s; the limit is 20 s. Another 18 s, in which it waited for this busy machine, do not count"
    )
