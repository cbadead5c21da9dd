"""Honest but awkward bots, for real. `make bench ONLY=batching` plays them for thousands of games."""

import itertools
from contextlib import suppress

import pytest

from benchmarks.batching import write_awkward_bot
from elevators import State
from referee.images.pinning import pin_bot
from referee.model.games import ScheduledGame
from referee.model.programs import Program
from referee.model.seeds import game_seed, turn_seeds
from referee.model.settings import BotSpec, GameSettings
from referee.model.units import Unit
from referee.play.bot_pool import BotPool
from referee.play.play_unit import play_unit
from referee.play.player import RandomPlayer
from tests.helpers import elevators, write_bot, write_tournament
from tests.lines_bots import write_lines_bot


def faults(result):
    return [(game.id, fault.turn, fault.reason) for game in result.games for fault in game.faults]


def first_rolls_under(chance, result, reason):
    """The faults due to a bot in seat 0 that fails where its turn's first random number is under `chance`."""
    due, state = [], State(2)
    for game in result.games:
        seeds = turn_seeds(game.seed, 2)
        rolls = ((turn, state.view(seeds[turn]).rng.random()) for turn, seat in enumerate(game.movers()) if seat == 0)
        with suppress(StopIteration):
            due.append((game.id, next(turn for turn, roll in rolls if roll < chance), reason))
    assert due
    return due


@pytest.mark.parametrize(
    ("name", "kind"),
    [("roomy", "process"), *(pytest.param(name, "docker", marks=pytest.mark.docker) for name in ("roomy", "slim"))],
)
def test_a_bot_whose_games_do_not_fit_together_forfeits_none(against, tmp_path, name, kind):
    result = against(
        write_awkward_bot(tmp_path, name),
        games=48 if kind == "docker" else 24,
        kind=kind,
        memory_mb={"roomy": 512, "slim": 128}[name],
    )
    assert faults(result) == []
    assert {incident.reason for incident in result.stats[0].incidents} == {"out_of_memory"}


def test_a_process_over_its_memory_is_caught_however_quickly_it_answers(against, tmp_path):
    turn = "if view['round'] == 2 and not kept: kept = b'x' * (24 << 20)"
    result = against(write_lines_bot(tmp_path, "bot", turn, top="kept = b''"), kind="process", games=1, memory_mb=32)
    assert [reason for _, _, reason in faults(result)] == ["out_of_memory"]


@pytest.mark.docker
def test_a_bot_that_keeps_finished_games_is_restarted_and_forfeits_none(against, tmp_path):
    bot = write_bot(tmp_path, "leaky", "kept.get(self) or kept.update({self: b'x' * (60 << 20)})", top="kept = {}")
    result = against(bot, games=2, memory_mb=128)
    assert faults(result) == []
    assert result.stats[0].incidents[-1].detail.startswith("it failed after 1 other game")


def test_a_crash_by_chance_costs_a_restart_and_no_game(against, tmp_path):
    """Each process dies on its 1,000th turn, which asking again does not repeat."""
    bot = write_bot(tmp_path, "flaky", "next(turns) == 1000 and os._exit(1)", top="turns = iter(range(1, 10**9))")
    result = against(bot, games=48, kind="process")
    assert faults(result) == []
    assert {incident.reason for incident in result.stats[0].incidents} == {"crash"}


def test_a_late_import_loses_only_the_games_that_crash(against, tmp_path):
    result = against(write_awkward_bot(tmp_path, "late_import"), games=24, kind="process")
    assert faults(result) == first_rolls_under(0.002, result, "crash")


def test_match_gives_a_late_import_its_warm_up(tmp_path):
    bot = write_awkward_bot(tmp_path, "importer", "once(0.5)")["path"]
    shown = elevators("match", bot, "random").stdout
    assert ("forfeit" in shown, "of its warm-up" in shown) == (False, True)
    strict = write_tournament(tmp_path, [], limits={"warmup_ms": 0})
    assert "forfeited (timeout)" in elevators("match", bot, "random", "--tournament", strict).stdout


def test_a_long_think_plays_the_same_games_at_any_batch_size(against, tmp_path):
    bot = write_awkward_bot(tmp_path, "long_think", "spin(0.4 * (view.rng.random() < 0.004))")
    whole, cut = (against(bot, games=12, batch_size=size, warmup_ms=0, kind="process") for size in (480, 1))
    assert faults(whole) == faults(cut) == []
    assert [game.moves for game in whole.games] == [game.moves for game in cut.games]
    assert max(filter(None, (time for game in cut.games for time in game.cpu_ms()))) > 300  # over a game's own bank


def test_a_hang_in_a_full_unit_costs_its_own_game(against, tmp_path):
    bot = write_awkward_bot(tmp_path, "stuck", "view.rng.random() < 0.0001 and time.sleep(1e6)")
    result = against(bot, games=480, wall_s=1.5, kind="process")
    assert faults(result) == first_rolls_under(0.0001, result, "timeout")
    assert {fault.causes for game in result.games for fault in game.faults} == {frozenset({"wall_s"})}


def test_a_bot_that_keeps_its_game_in_a_global_forfeits_none(against, tmp_path):
    play = """
        global latest
        if not hasattr(self, 'began'):
            self.began = latest = self
            assert len(view.history[0].moves) < 2, 'it missed the start'
        assert latest is self, 'another game has begun'
    """
    result = against(write_bot(tmp_path, "global_state", play), games=6, kind="process")
    assert (faults(result), result.stats[0].incidents[0].reason) == ([], "error")


def test_time_in_game_over_is_billed(against, tmp_path):
    top = "def learn(self, result):\n    end = time.process_time() + 0.1\n    while time.process_time() < end: pass\n"
    result = against(write_bot(tmp_path, "learner", top=f"{top}Bot.game_over = learn"), games=4, kind="process")
    assert result.stats[0].cpu_seconds > 0.39


def test_a_disqualified_bots_paused_process_is_not_waited_for(builder):
    program = builder("process").program(pin_bot(BotSpec("out", "sample", "random")))
    with BotPool(builder("process").sandbox_spec) as bot_pool:
        for number, absent in enumerate([{}, {"out": "crash"}]):
            games = (ScheduledGame("0", game_seed("s", number), (0, 1)),)
            unit = Unit(GameSettings(2), (program, Program("random", "")), games, absent=absent)
            assert play_unit(unit, bot_pool, local_players={1: RandomPlayer()}).stats[0].incidents == []
        assert bot_pool.running(program) is None


def test_no_process_meets_a_deal_twice_and_a_handle_says_nothing(builder, tmp_path):
    note = (
        "from elevators.packed_turn import read_numbers; _, handle, _ = read_numbers(view._turn); "
        "return view.legal_moves[0].with_note(f'{os.getpid()} {handle}')"
    )
    program = builder("process").program(pin_bot(BotSpec("spy", "path", write_bot(tmp_path, "spy", note)["path"])))
    with BotPool(builder("process").sandbox_spec) as bot_pool:

        def play(*numbers):
            games = tuple(ScheduledGame(str(n), game_seed("s", n), (0, 1)) for n in numbers)
            unit = Unit(GameSettings(2), (program, Program("random", "")), games)
            played = play_unit(unit, bot_pool, local_players={1: RandomPlayer()}).games
            return zip(*(map(int, game.notes[0].split()) for game in played), strict=True)

        (first, handles), (second, _), (replayed, _) = play(*range(20)), play(20), play(*range(20))
    assert first[0] == second[0] != replayed[0]
    assert sorted(handles) != list(handles)
    assert min(b - a for a, b in itertools.pairwise(sorted(handles))) > 2**40
