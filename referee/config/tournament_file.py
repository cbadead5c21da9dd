"""Read tournament.yaml. docs/organiser/reference/tournament-file.md describes its keys."""

import os
import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from referee.config import yaml_file
from referee.config.bot_options import as_json
from referee.config.languages import Rows, offered_languages
from referee.config.ruleset_file import load_ruleset
from referee.config.schema import Keyword, Section, Whole, validate
from referee.config.yaml_file import Document, Place
from referee.model.settings import (
    MAX_BATCH,
    MOVE_MS_RANGE,
    Anchor,
    BotSpec,
    GameSettings,
    Limits,
    SandboxChoice,
    Settle,
    SubmissionRules,
    Tournament,
)
from referee.util import shipped
from referee.util.errors import BadInput
from referee.util.news import say
from referee.util.text import fold, nearest, one_line

MAX_BOTS = 1000
MAX_GAMES = 10_000_000  # at a table


def clean_name(name: str) -> str:
    """A bot's or an owner's name as it is stored. Raises ValueError if it cannot be one."""
    name = unicodedata.normalize("NFC", name.strip())
    if not 1 <= len(name) <= 64:
        raise ValueError(f"a name has 1 to 64 characters, and this has {len(name)}")
    if one_line(name) != name:
        raise ValueError(f"{name!r} has a character that cannot be printed. Remove it")
    return name


def _known_sample(name: str) -> str:
    if name not in shipped.SAMPLES:
        raise ValueError(f"there is no sample {name!r}. {nearest(name, shipped.SAMPLES)}")
    return name


def _usable_options(options: dict[str, Any]) -> dict[str, Any]:
    for key in options:
        if ":" in key or "=" in key:
            raise ValueError(f"{key[:80]!r} has no value. Write it as in {{depth: 3}}, with a space after the colon")
    as_json(options)
    return options


_Name = Annotated[str, AfterValidator(clean_name)]
_Text = Annotated[str, Field(min_length=1, max_length=4096)]


class _Limits(Section):
    move_ms: float = Field(default=Limits.move_ms, ge=MOVE_MS_RANGE[0], le=MOVE_MS_RANGE[1])
    reserve_ms: float = Field(default=Limits.reserve_ms, ge=0, le=3_600_000)
    warmup_ms: float = Field(default=Limits.warmup_ms, ge=0, le=3_600_000)
    startup_s: float = Field(default=Limits.startup_s, gt=0, le=3600)
    memory_mb: Whole = Field(default=Limits.memory_mb, ge=32, le=1 << 20)
    wall_s: float = Field(default=Limits.wall_s, gt=0, le=3600)
    failed_starts: Whole = Field(default=Limits.failed_starts, ge=1, le=100)
    forfeits: Whole = Field(default=Limits.forfeits, ge=1, le=10**9)
    forfeit_share: float = Field(default=Limits.forfeit_share, ge=0, le=1)


def read_moment(text: object) -> datetime | None:
    if isinstance(text, str) and _is_null(text):
        return None
    with suppress(ValueError, OverflowError):
        if isinstance(text, str) and ":" in text:  # a date alone could mean its start or its end
            moment = datetime.fromisoformat(re.sub(r"\s*(UTC|GMT|Z)$", "Z", text.strip().upper()))
            return moment if moment.tzinfo else moment.astimezone()
    raise ValueError(f"write a date, a time and a zone, as in 2027-03-31 23:59+02:00, not {text!r}")


class _Submissions(Section):
    deadline: Annotated[datetime | None, BeforeValidator(read_moment)] = None
    upload_mb: Whole = Field(default=SubmissionRules.upload_mb, ge=1, le=4096)
    per_hour: Whole = Field(default=SubmissionRules.per_hour, ge=1, le=10_000)
    bots_per_entrant: Whole = Field(default=SubmissionRules.bots_per_entrant, ge=1, le=MAX_BOTS)
    uploads_at_once: Whole | None = Field(default=SubmissionRules.uploads_at_once, ge=1, le=64)
    checks_per_minute: Any = Field(default=None, exclude=True)  # released files may have it
    wheels_mb: Whole = Field(default=SubmissionRules.wheels_mb, ge=1, le=1 << 16)
    max_entrants: Whole = Field(default=SubmissionRules.max_entrants, ge=1, le=100_000)
    team_size: Whole = Field(default=SubmissionRules.team_size, ge=1, le=100)
    joins_per_minute: Whole = Field(default=SubmissionRules.joins_per_minute, ge=1, le=10_000)
    practice_per_hour: Whole = Field(default=SubmissionRules.practice_per_hour, ge=0, le=10_000)


class _Settle(Section):
    top: Whole = Field(default=Settle.top, ge=1, le=MAX_BOTS)
    within_elo: float = Field(default=Settle.within_elo, ge=0, le=1000)
    max_games: Whole = Field(default=Settle.max_games, ge=0, le=MAX_GAMES)
    max_minutes: float | None = Field(default=None, gt=0, le=1_000_000)


class _Anchor(Section):
    bot: _Name
    elo: float = Field(default=Anchor.elo, ge=-100_000, le=100_000)


class _Bot(Section):
    name: _Name
    sample: Annotated[str, Keyword, AfterValidator(_known_sample)] | None = None
    path: _Text | None = None
    entry: _Text | None = None
    image: _Text | None = None
    owner: _Name | None = None
    house: bool | None = None
    options: Annotated[dict[str, Any], AfterValidator(_usable_options)] = Field(default={})


class _TournamentFile(Section):
    name: Annotated[str, Field(max_length=200)] = "Tournament"
    about: _Text | None = None
    players: Whole = Field(4, ge=2, le=4)
    games: Whole = Field(48, ge=1, le=MAX_GAMES)
    tables_per_bot: Annotated[Whole, Field(ge=1, le=1000)] | None = None
    batch_size: Whole = Field(MAX_BATCH, ge=1, le=MAX_BATCH)
    seed: _Text | None = None
    sandbox: Annotated[SandboxChoice, Keyword] = "auto"
    runtime: _Text | None = None
    ruleset: _Text | None = None
    limits: _Limits = _Limits()
    submissions: _Submissions = _Submissions()
    settle: _Settle | None = None
    anchor: _Anchor | None = None
    anonymous: bool | None = None
    languages: Rows | None = None
    bots: Annotated[list[_Bot], Field(max_length=MAX_BOTS)] = Field(default=[])


def load_tournament(path: Path) -> Tournament:
    """Read and check a tournament file.

    Whether there are bots enough for a table is the schedule's question, as submissions may add some.
    """
    if os.path.isdir(path):
        path /= "tournament.yaml"
    if not os.path.exists(path):
        raise BadInput(f"There is no tournament file {path}. Name another, or write one with `elevators init DIR`.")
    document = yaml_file.read(path)
    file = validate(document, _TournamentFile)
    if file.submissions.checks_per_minute is not None:
        advice = "checks_per_minute has no effect, as checks now come before games. Delete it."
        say(f"Warning: {document.error(('submissions', 'checks_per_minute'), advice)}")
    ruleset = shipped.TOURNAMENT_TEMPLATES / "ruleset.yaml.txt"
    if not _is_null(file.ruleset):
        ruleset = _existing_path(document, ("ruleset",), str(file.ruleset))
    return Tournament(
        file=path,
        name=one_line(file.name) or "Tournament",
        game_settings=GameSettings(file.players, load_ruleset(ruleset), Limits(**file.limits.model_dump())),
        bots=_bots(document, file.bots),
        games=file.games,
        tables_per_bot=file.tables_per_bot,
        batch_size=file.batch_size,
        seed=None if _is_null(file.seed) else file.seed,
        sandbox=file.sandbox,
        runtime="" if _is_null(file.runtime) else str(file.runtime),
        submissions=SubmissionRules(**file.submissions.model_dump()),
        settle=Settle(**file.settle.model_dump()) if file.settle else None,
        anchor=Anchor(**file.anchor.model_dump()) if file.anchor else None,
        anonymous=file.anonymous,
        languages=offered_languages(document, file.languages),
        about=None if _is_null(file.about) else _path(document, ("about",), str(file.about)),
        bots_line=document.line(("bots",)),
        anchor_line=document.line(("anchor",)),
    )


def _is_null(text: str | None) -> bool:
    """Whether a value stands for none.

    `null` is a fine name for a bot, but as a seed, a ruleset or an owner it means that there is none.
    """
    return text is None or text.lower() in ("null", "~")


def _bots(document: Document, bots: list[_Bot]) -> tuple[BotSpec, ...]:
    specs: list[BotSpec] = []
    lines: dict[str, int] = {}
    kinds: tuple[Literal["sample", "path", "image"], ...] = ("sample", "path", "image")
    for index, bot in enumerate(bots):
        line = document.line(("bots", index, "name"))
        if fold(bot.name) in lines:
            first = lines[fold(bot.name)]
            raise document.error(line, f"the name {bot.name!r} is already used on line {first}, whatever its case.")
        lines[fold(bot.name)] = line
        given = [kind for kind in kinds if getattr(bot, kind)]
        if len(given) != 1:
            raise document.error(line, f"give the bot {bot.name!r} exactly one of sample, path and image.")
        if bot.entry and not bot.path:
            raise document.error(("bots", index, "entry"), "`entry` names a file within a `path`. Take it out.")
        where = getattr(bot, given[0])
        if bot.path:
            where = str(_existing_path(document, ("bots", index, "path"), bot.path).resolve())
        origin = f"{document.path}, line {document.line(('bots', index, given[0]))}"
        owner = None if _is_null(bot.owner) else bot.owner
        options = as_json(bot.options)
        specs.append(
            BotSpec(bot.name, given[0], where, owner, origin, options=options, entry=bot.entry, house=bot.house)
        )
    return tuple(specs)


def _path(document: Document, place: Place, text: str) -> Path:
    if one_line(text) != text:
        raise document.error(place, f"the path {text!r} has a control character. Write it with / and no backslashes.")
    paths = [document.path.parent / os.path.expanduser(form) for form in (text, text.replace("\\", "/"))]
    return next(filter(os.path.exists, paths), paths[0])


def _existing_path(document: Document, place: Place, text: str) -> Path:
    if not os.path.exists(path := _path(document, place, text)):
        raise document.error(place, f"{path} does not exist. Paths are relative to this file.")
    return path
