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
from referee.play.play_unit import play_unit
from referee.play.player import Player
from referee.standings.fixes import with_own_paths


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
        result = play_unit(Unit(game_settings, tuple(programs), (scheduled,)), bot_pool, local_players=local_players)

    def as_its_author_knows_it(fault: Fault) -> Fault:
        own = programs[fault.seat].own_paths
        return fault._replace(detail=with_own_paths(fault.detail, own), log=with_own_paths(fault.log, own))

    (game,) = result.games
    return replace(result, games=(replace(game, faults=tuple(map(as_its_author_knows_it, game.faults))),))
