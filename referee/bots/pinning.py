"""Pin a bot by its content, so that later edits make another version and do not change this one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from referee.bots.hand_in import open_source
from referee.bots.requirements import read_requirements
from referee.bots.source import Source, read_source
from referee.model.programs import BotVersion
from referee.model.settings import BotSpec
from referee.sandbox.engine import Engine
from referee.util import shipped
from referee.util.errors import BadInput


@dataclass(frozen=True)
class PinnedBot:
    spec: BotSpec
    content_hash: str  # for a bot given as an image, the image's id
    source: Source | None

    @property
    def version(self) -> BotVersion:
        return BotVersion(self.spec.name, self.content_hash)

    @property
    def needs_docker(self) -> bool:
        return self.source is None or self.source.entry not in self.source.files


@contextmanager
def naming_bot(spec: BotSpec) -> Iterator[None]:
    """Say which bot a complaint is about."""
    try:
        yield
    except BadInput as error:
        origin = f"{spec.origin}: the" if spec.origin else "The"
        raise BadInput(f"{origin} bot {spec.name!r}: {error}") from None


def pin_bot(spec: BotSpec, leave_out: frozenset[Path] = frozenset()) -> PinnedBot:
    with naming_bot(spec):
        if spec.kind == "image" and spec.submitted:
            return PinnedBot(spec, spec.submitted, None)
        if spec.kind == "image":
            with Engine() as engine:
                return PinnedBot(spec, runnable_image(engine, spec.where), None)
        if spec.kind == "sample" or spec.submitted:
            source = read_source(shipped.sample_folder(spec.where) if spec.kind == "sample" else Path(spec.where))
        else:
            source = open_source(Path(spec.where), leave_out)
        if spec.submitted not in ("", source.content_hash):
            raise BadInput(f"its kept copy in {spec.where} was edited. Withdraw it, and submit it again.")
        if not source.has_dockerfile:
            read_requirements(source)
        return PinnedBot(spec, source.content_hash, source)


def how_it_was_read(bot: PinnedBot) -> Iterator[str]:
    """Lines that say which file was taken for the bot, unless it was named outright, and what was left behind."""
    if (source := bot.source) and bot.spec.kind == "path" and not bot.spec.submitted:
        if not source.has_dockerfile and not bot.spec.where.endswith(".py"):
            yield f"The entry point of {bot.spec.name} is {source.own_folder}{source.own_entry}."
        yield from (f"Warning for {bot.spec.name}: {note}" for note in source.notes)


def runnable_image(engine: Engine, name: str) -> str:
    details = engine.image(name)
    if details is None:
        raise BadInput(f"Docker has no image {name!r}. Build, pull or load it first.")
    require_platform(details["Os"], details["Architecture"], engine.architecture)
    return str(details["Id"])


def require_platform(system: object, architecture: object, wanted: str) -> None:
    if (system, architecture) != ("linux", wanted):
        built, needed = f"{system}/{architecture}"[:80], f"linux/{wanted}"
        raise BadInput(f"the image is for {built}, but this engine runs {needed}. Build it with --platform {needed}.")
