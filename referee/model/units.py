"""The unit of work that a worker is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from referee.model.faults import Incident, Reason
from referee.model.games import GameRecord, ScheduledGame
from referee.model.options_asked import OptionsAsked
from referee.model.programs import Program
from referee.model.settings import MAX_BATCH, GameSettings


@dataclass(frozen=True)
class Unit:
    """The unit of work: some games at one table. It holds those games' seeds, never the tournament's."""

    game_settings: GameSettings
    programs: tuple[Program, ...]
    scheduled_games: tuple[ScheduledGame, ...]
    batch_size: int = MAX_BATCH
    absent: Mapping[str, Reason] = field(default_factory=dict)  # disqualified bots, by name
    # By name, the forfeits in this unit alone that make a bot's disqualification certain.
    forfeit_limits: Mapping[str, int] = field(default_factory=dict)
    # Time a move from outside if its bot reports no time. It takes a `batch_size` of 1.
    time_every_move: bool = False
    # Some of its games were in another unit that these workers had, so it needs new processes.
    repeats_deals: bool = False


@dataclass
class BotStats:
    """How one bot fared in a unit, apart from its games."""

    cpu_seconds: float = 0.0
    turns: int = 0
    startup_seconds: float = 0.0  # of its slowest start, as counted against `startup_s`
    startup_excused: float = 0.0  # on top of that, while a busy host kept it waiting
    warmup_seconds: float = 0.0  # the most that one process drew on its warm-up
    peak_memory: int = 0
    log: str = ""
    incidents: list[Incident] = field(default_factory=list)
    never_started: bool = False
    lost_seconds: float = 0.0  # that its failures took, with the restarts and replays after them
    options_asked: OptionsAsked | None = None  # if it has options, and says


@dataclass(frozen=True)
class UnitResult:
    games: tuple[GameRecord, ...]
    stats: tuple[BotStats, ...]  # by program
    worker: str = ""
    warm_bots: frozenset[str] = frozenset()  # the names of those that are alive on that worker afterwards
    handover_address: str = ""  # where other workers of its machine can ask for them
    pace_ms: float | None = None  # a cluster worker's: see workers/pace.py
