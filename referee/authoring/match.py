"""One game, for `elevators match` and `elevators play`."""

from collections.abc import Mapping, Sequence

from referee.model.games import ScheduledGame
from referee.model.programs import Program, SandboxSpec
from referee.model.seeds import game_seed
from referee.model.settings import GameSettings
from referee.model.units import Unit, UnitResult
from referee.play.bot_pool import BotPool
from referee.play.play_unit import play_unit
from referee.play.player import Player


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
        return play_unit(Unit(game_settings, tuple(programs), (scheduled,)), bot_pool, local_players=local_players)
