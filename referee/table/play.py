"""Play a unit's games side by side, one bot thinking at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from referee.table.bot_player import BotPlayer
from referee.table.game import Game
from referee.table.records import Conduct, Unit, UnitResult
from referee.table.stable import Stable


class Player(Protocol):
    conduct: Conduct

    def move(self, games: Sequence[Game]) -> None: ...

    def finish(self) -> None: ...


def play_unit(
    unit: Unit,
    stable: Stable,
    progress: Callable[[float], None] = lambda games: None,
    guests: Mapping[int, Player] | None = None,
) -> UnitResult:
    """`progress` hears how many games' worth of moves are done. `guests` replace the programs at their index."""
    guests = guests or {}
    bots = [p for index, p in enumerate(unit.programs) if index not in guests and p.name not in unit.absent]
    stable.seat(bots, unit.terms)
    games = [Game(fixture, unit.terms, next(stable.game_handles)) for fixture in unit.fixtures]
    players = [guests.get(index) or BotPlayer(unit, index, games, stable) for index in range(len(unit.programs))]
    while True:
        waiting: list[list[Game]] = [[] for _ in players]
        for game in games:
            if (mover := game.mover) is not None:
                waiting[mover].append(game)
        # Asking whoever has most turns waiting lets the games fall into step, which keeps batches large.
        mover = max(range(len(players)), key=lambda index: len(waiting[index]))
        if not waiting[mover]:
            break
        players[mover].move(waiting[mover][: unit.batch_size])
        progress(sum([game.turn for game in games]) / len(games[0].seeds))
    for player in players:
        player.finish()
    names = [program.name for program in unit.programs]
    return UnitResult(tuple(game.record(names) for game in games), tuple(player.conduct for player in players))
