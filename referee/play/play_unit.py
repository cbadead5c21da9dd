"""Play a unit's games side by side, one bot thinking at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from referee.model.units import BotStats, Unit, UnitResult
from referee.play.bot_player import BotPlayer
from referee.play.bot_pool import BotPool
from referee.play.game import Game


class Player(Protocol):
    stats: BotStats

    def move(self, games: Sequence[Game]) -> None: ...

    def finish(self) -> None: ...


def play_unit(
    unit: Unit,
    bot_pool: BotPool,
    progress: Callable[[float], None] = lambda games: None,
    local_players: Mapping[int, Player] | None = None,
) -> UnitResult:
    """Play all of a unit's games.

    `progress` hears how many games' worth of moves are done. `local_players` replace the programs at their index.
    """
    local_players = local_players or {}
    bots = [p for index, p in enumerate(unit.programs) if index not in local_players and p.name not in unit.absent]
    bot_pool.prepare(bots, unit.game_settings)
    games = [Game(scheduled, unit.game_settings, next(bot_pool.game_handles)) for scheduled in unit.scheduled_games]
    players = [
        local_players.get(index) or BotPlayer(unit, index, games, bot_pool) for index in range(len(unit.programs))
    ]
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
    return UnitResult(tuple(game.record(names) for game in games), tuple(player.stats for player in players))
