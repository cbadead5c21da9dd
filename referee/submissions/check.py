"""Check that a bot is fit to enter: play it at every table size, and in the positions that bots often get wrong."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from elevators import Move
from referee.model.faults import Fault
from referee.model.findings import Finding
from referee.model.games import ScheduledGame
from referee.model.programs import Program, SandboxSpec
from referee.model.seeds import game_seed
from referee.model.settings import GameSettings
from referee.model.units import Unit, UnitResult
from referee.play.bot_pool import BotPool
from referee.play.game import Game
from referee.play.play_unit import play_unit
from referee.play.random_player import RandomPlayer
from referee.standings.faults import describe
from referee.util.text import count

_WHOLE_GAMES = 4
_DRAG_GAMES = 2
# What makes a position hard, judged by its legal moves.
_HARD_POSITIONS: dict[str, Callable[[list[Move]], bool]] = {
    "forced drags": lambda moves: all(move.drag for move in moves),
    "an empty pile": lambda moves: moves[0].pile is not None and len({move.pile for move in moves}) < 3,
    "no pile to draw from": lambda moves: moves[0].pile is None,
}


def run_checks(
    sandbox: SandboxSpec,
    program: Program,
    game_settings: GameSettings,
    raise_if_cancelled: Callable[[], None] = lambda: None,
) -> Iterator[Finding]:
    """Check a bot, and yield the checklist line by line. `game_settings` gives the ruleset and the limits."""
    limits, results = game_settings.limits, []
    with BotPool(sandbox, raise_if_cancelled=raise_if_cancelled) as bot_pool:
        for players in (2, 3, 4):
            table = replace(game_settings, players=players)
            opponents = [Program(f"\0dice {seat}", "") for seat in range(1, players)]
            unit = Unit(table, (program, *opponents), _games_to_check(table), forfeit_limits={program.name: 1})
            result = play_unit(unit, bot_pool, local_players={seat: RandomPlayer() for seat in range(1, players)})
            results.append((unit, result))
            if result.stats[0].never_started:
                fault = result.games[0].faults[0]
                yield Finding("start-up", False, f"{fault.reason}\n{describe(fault.detail, fault.log)}")
                return
            yield _table_finding(players, result)
    for subject, is_hard in _HARD_POSITIONS.items():
        outcomes = [ok for unit, result in results for moves, ok in _turns(unit, result) if is_hard(moves)]
        if outcomes:  # a bot that fails early never gets that far
            yield Finding(
                subject, all(outcomes), f"{sum(outcomes)} of {count(len(outcomes), 'position')} played legally"
            )
    all_stats = [result.stats[0] for _, result in results]
    reasons = {fault.reason for _, result in results for game in result.games for fault in game.faults}
    turns = sum(stats.turns for stats in all_stats)
    cpu = f"{1000 * sum(stats.cpu_seconds for stats in all_stats) / turns:.2f} ms" if turns else "not measured"
    memory = max(stats.peak_memory for stats in all_stats) >> 20
    yield Finding(
        "start-up",
        True,
        f"{max(stats.startup_seconds for stats in all_stats):.2f} s; the limit is {limits.startup_s:g} s",
    )
    yield Finding(
        "CPU a move",
        "timeout" not in reasons,
        f"{cpu}; the limit is {limits.move_ms:g} ms, with {limits.reserve_ms:g} ms a game in reserve",
    )
    yield Finding(
        "peak memory",
        "out_of_memory" not in reasons,
        f"{f'{memory} MiB' if memory else 'not measured'}; the limit is {limits.memory_mb} MiB",
    )


def _table_finding(players: int, result: UnitResult) -> Finding:
    subject, stats = f"{players} seats", result.stats[0]
    faults: list[Fault] = [fault for game in result.games for fault in game.faults if fault.turn is not None]
    if faults:
        return Finding(
            subject, False, f"{faults[0].reason} at turn {faults[0].turn}\n{describe(faults[0].detail, faults[0].log)}"
        )
    if stats.incidents:
        _, reason, detail, log = stats.incidents[0]
        return Finding(subject, False, f"{reason}\n{describe(detail, log)}")
    return Finding(subject, True, f"{count(len(result.games), 'game')}, {count(stats.turns, 'move')}, no faults")


def _turns(unit: Unit, result: UnitResult) -> Iterator[tuple[list[Move], bool]]:
    """The legal moves in each position that the bot was asked about, and whether it came through."""
    for scheduled, game in zip(unit.scheduled_games, result.games, strict=True):
        fault = game.faults[0] if game.faults else None
        if fault and fault.turn is None:
            continue
        for turn, (state, _) in enumerate(game.replay(unit.game_settings.ruleset)):
            if turn >= scheduled.opening_moves and scheduled.seating[state.seat] == 0:
                failed = fault is not None and fault.turn == turn
                yield state.legal_moves, not failed
                if failed:
                    break


def _games_to_check(game_settings: GameSettings) -> tuple[ScheduledGame, ...]:
    """Whole games from each seat, and games that the bot joins just where every legal move is a drag."""
    players = game_settings.players

    def scheduled(number: int, seat: int, opening_moves: int = 0) -> ScheduledGame:
        seating = tuple((place - seat) % players for place in range(players))
        return ScheduledGame(f"check-{number}", game_seed("check", number), seating, opening_moves)

    scheduled_games = [scheduled(number, number % players) for number in range(_WHOLE_GAMES)]
    for number in range(_WHOLE_GAMES, 5000):
        game = Game(scheduled(number, 0), game_settings, handle=0)
        while game.mover is not None and not all(move.drag for move in game.state.legal_moves):
            game.play(game.stand_in_move())
        if game.mover is not None:
            scheduled_games.append(scheduled(number, game.state.seat, game.turn))
        if len(scheduled_games) == _WHOLE_GAMES + _DRAG_GAMES:
            break
    return tuple(scheduled_games)
