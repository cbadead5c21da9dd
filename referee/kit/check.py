"""Is a bot fit to enter? It plays at every table size, through the positions that bots most often get wrong."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from elevators import Move
from referee.config.terms import Terms
from referee.kit.match import game_seed
from referee.sandbox.box import Program, SandboxSpec
from referee.sandbox.probe import Finding
from referee.standings.faults import describe
from referee.table.game import Game
from referee.table.play import play_unit
from referee.table.records import Conduct, Fault, Fixture, Unit, UnitResult
from referee.table.stable import Stable
from referee.text import count

_WHOLE_GAMES = 4
_DRAG_GAMES = 2
# What makes a position hard, judged by its legal moves.
_HARD_POSITIONS: dict[str, Callable[[list[Move]], bool]] = {
    "forced drags": lambda moves: all(move.drag for move in moves),
    "an empty pile": lambda moves: moves[0].pile is not None and len({move.pile for move in moves}) < 3,
    "no pile to draw from": lambda moves: moves[0].pile is None,
}


class _Dice:
    """The bot's opponents, which need no process of their own."""

    def __init__(self) -> None:
        self.conduct = Conduct()

    def move(self, games: Sequence[Game]) -> None:
        for game in games:
            game.play(game.stand_in_move())

    def finish(self) -> None:
        pass


def run_checks(
    sandbox: SandboxSpec, program: Program, terms: Terms, check_in: Callable[[], None] = lambda: None
) -> Iterator[Finding]:
    """The checklist, line by line. `terms` gives the ruleset and the limits."""
    limits, results = terms.limits, []
    with Stable(sandbox, check_in=check_in) as stable:
        for players in (2, 3, 4):
            table = replace(terms, players=players)
            dice = [Program(f"\0dice {seat}", "") for seat in range(1, players)]
            unit = Unit(table, (program, *dice), _fixtures(table), forfeit_limits={program.name: 1})
            result = play_unit(unit, stable, guests={seat: _Dice() for seat in range(1, players)})
            results.append((unit, result))
            if result.conduct[0].never_started:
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
    conducts = [result.conduct[0] for _, result in results]
    reasons = {fault.reason for _, result in results for game in result.games for fault in game.faults}
    turns = sum(conduct.turns for conduct in conducts)
    cpu = f"{1000 * sum(conduct.cpu_seconds for conduct in conducts) / turns:.2f} ms" if turns else "not measured"
    memory = max(conduct.peak_memory for conduct in conducts) >> 20
    yield Finding(
        "start-up",
        True,
        f"{max(conduct.startup_seconds for conduct in conducts):.2f} s; the limit is {limits.startup_s:g} s",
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
    subject, conduct = f"{players} seats", result.conduct[0]
    faults: list[Fault] = [fault for game in result.games for fault in game.faults if fault.turn is not None]
    if faults:
        return Finding(
            subject, False, f"{faults[0].reason} at turn {faults[0].turn}\n{describe(faults[0].detail, faults[0].log)}"
        )
    if conduct.incidents:
        _, reason, detail, log = conduct.incidents[0]
        return Finding(subject, False, f"{reason}\n{describe(detail, log)}")
    return Finding(subject, True, f"{count(len(result.games), 'game')}, {count(conduct.turns, 'move')}, no faults")


def _turns(unit: Unit, result: UnitResult) -> Iterator[tuple[list[Move], bool]]:
    """The legal moves in each position that the bot was asked about, and whether it came through."""
    for fixture, game in zip(unit.fixtures, result.games, strict=True):
        fault = game.faults[0] if game.faults else None
        if fault and fault.turn is None:
            continue
        for turn, (state, _) in enumerate(game.replay(unit.terms.ruleset)):
            if turn >= fixture.prelude and fixture.seating[state.seat] == 0:
                failed = fault is not None and fault.turn == turn
                yield state.legal_moves, not failed
                if failed:
                    break


def _fixtures(terms: Terms) -> tuple[Fixture, ...]:
    """Whole games from each seat, and games that the bot joins just where every legal move is a drag."""
    players = terms.players

    def fixture(number: int, seat: int, prelude: int = 0) -> Fixture:
        seating = tuple((place - seat) % players for place in range(players))
        return Fixture(f"check-{number}", game_seed("check", number), seating, prelude)

    fixtures = [fixture(number, number % players) for number in range(_WHOLE_GAMES)]
    for number in range(_WHOLE_GAMES, 5000):
        game = Game(fixture(number, 0), terms, handle=0)
        while game.mover is not None and not all(move.drag for move in game.state.legal_moves):
            game.play(game.stand_in_move())
        if game.mover is not None:
            fixtures.append(fixture(number, game.state.seat, game.turn))
        if len(fixtures) == _WHOLE_GAMES + _DRAG_GAMES:
            break
    return tuple(fixtures)
