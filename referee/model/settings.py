"""What a tournament is played under. Plain values, so that workers need no file parser."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from elevators import Ruleset
from referee.model.languages import BUILT_IN, Language

SandboxKind = Literal["docker", "process"]
SandboxChoice = Literal["auto", "docker", "process"]
MAX_BATCH = 480
MOVE_MS_RANGE = (1, 600_000)


@dataclass(frozen=True)
class Limits:
    move_ms: float = 50
    reserve_ms: float = 250
    startup_s: float = 20
    memory_mb: int = 512
    wall_s: float = 3
    failed_starts: int = 3
    forfeits: int = 10
    forfeit_share: float = 0.1
    warmup_ms: float = 2000


@dataclass(frozen=True)
class GameSettings:
    """What every game of a tournament is played under. Games under different settings are never rated together."""

    players: int = 4
    ruleset: Ruleset = field(default_factory=Ruleset)
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class BotSpec:
    """A bot as someone named it. `where` is a sample's name, an absolute path or an image."""

    name: str
    kind: Literal["sample", "path", "image"]
    where: str
    owner: str | None = None
    origin: str = ""  # such as "tournament.yaml:7", for messages
    submitted: str = ""  # the hash that a submission is pinned by; `where` is then its kept folder or archive
    options: str = ""  # as JSON, if it has any
    entry: str | None = None  # the file within its path that is the bot, if the user chose one
    house: bool | None = None  # None leaves it to `Tournament.house_bots`


@dataclass(frozen=True)
class SubmissionRules:
    """The limits on those who submit over the network."""

    deadline: datetime | None = None
    upload_mb: int = 512
    per_hour: int = 10
    bots_per_entrant: int = 1
    uploads_at_once: int | None = None  # None goes by the machine's cores
    wheels_mb: int = 1024
    max_entrants: int = 500  # people with a token, teammates included, at which invitations stop working
    team_size: int = 4
    joins_per_minute: int = 120
    practice_per_hour: int = 120


@dataclass(frozen=True)
class Settle:
    """After the ordinary schedule, play on until each of the `top` places is decided or tied."""

    top: int = 3
    within_elo: float = 20  # bots that are surely nearer than this are tied
    max_games: int = 50_000  # on top of the ordinary schedule's
    max_minutes: float | None = None  # of playing those


@dataclass(frozen=True)
class Anchor:
    """The bot that the Elo scale is pinned to."""

    bot: str
    elo: float = 1500


@dataclass(frozen=True)
class Tournament:
    file: Path
    name: str
    game_settings: GameSettings
    bots: tuple[BotSpec, ...]
    games: int = 48
    tables_per_bot: int | None = None
    batch_size: int = MAX_BATCH
    seed: str | None = None
    sandbox: SandboxChoice = "auto"
    runtime: str = ""  # the engine's name for a container runtime other than its default
    submissions: SubmissionRules = field(default_factory=SubmissionRules)
    settle: Settle | None = None
    anchor: Anchor | None = None
    anonymous: bool | None = None  # see `is_anonymous` in submissions/registry.py
    bans: Mapping[str, str] = field(default_factory=dict)  # the organiser's reasons, by folded name
    renamed: Mapping[str, str] = field(default_factory=dict)  # what bots are called now, by their first names
    languages: tuple[Language, ...] = BUILT_IN  # those offered, besides Python
    about: Path | None = None  # the organiser's own text, in Markdown
    bots_line: int = 1
    anchor_line: int = field(default=1, compare=False)

    @property
    def house_bots(self) -> tuple[str, ...]:
        """The bots that are rated but take no place. A sample is one by default, unless all the bots are samples."""
        has_others = any(bot.kind != "sample" for bot in self.bots)
        return tuple(
            bot.name for bot in self.bots if (has_others and bot.kind == "sample" if bot.house is None else bot.house)
        )
