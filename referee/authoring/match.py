"""One game, for `elevators match` and `elevators play`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from referee.model.faults import Fault
from referee.model.games import ScheduledGame
from referee.model.programs import Program, SandboxSpec
from referee.model.seeds import game_seed
from referee.model.settings import GameSettings
from referee.model.units import Unit, UnitResult
from referee.play.bot_pool import BotPool
from referee.play.game import Game
from referee.play.play_unit import play_unit
from referee.play.player import Player
from referee.standings.fixes import with_own_paths


class Quit(Exception):
    """A person has left the game."""


class _OffTheClock(Player):
    """A player whose thinking costs the bots nothing: a runtime that idles for minutes can use up a bot's reserve."""

    def __init__(self, player: Player, programs: Sequence[Program], bot_pool: BotPool) -> None:
        self._player, self._programs, self._bot_pool, self.stats = player, programs, bot_pool, player.stats

    def begin(self, games: Sequence[Game]) -> None:
        self._player.begin(games)

    def move(self, games: Sequence[Game]) -> None:
        self._player.move(games)
        for bot in filter(None, map(self._bot_pool.running, self._programs)):
            bot.stopwatch.reset()

    def end(self, games: Sequence[Game]) -> None:
        self._player.end(games)

    def finish(self) -> None:
        self._player.finish()


def play_match(
    sandbox: SandboxSpec,
    programs: Sequence[Program],
    game_settings: GameSettings,
    seed: str,
    local_players: Mapping[int, Player] | None = None,
) -> UnitResult:
    """Play one game, with the programs seated in the order given."""
    scheduled = ScheduledGame("match", game_seed(seed), tuple(range(game_settings.players)))
    with BotPool(sandbox) as bot_pool:
        people = {seat: _OffTheClock(player, programs, bot_pool) for seat, player in (local_players or {}).items()}
        result = play_unit(Unit(game_settings, tuple(programs), (scheduled,)), bot_pool, local_players=people)

    def as_its_author_knows_it(fault: Fault) -> Fault:
        own = programs[fault.seat].own_paths
        return fault._replace(detail=with_own_paths(fault.detail, own), log=with_own_paths(fault.log, own))

    (game,) = result.games
    return replace(result, games=(replace(game, faults=tuple(map(as_its_author_knows_it, game.faults))),))
