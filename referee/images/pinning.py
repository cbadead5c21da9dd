"""Pin a bot by its content, so that later edits make another version and do not change this one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from referee.handin.commands import require_a_start, run_build
from referee.handin.entry_point import AmbiguousEntry
from referee.handin.hand_in import open_source
from referee.handin.snapshot_file import is_a_snapshot, with_kept_options
from referee.handin.source import Source, folder_files, hash_files, read_source, reading_files
from referee.images.image_digests import image_identity
from referee.images.platforms import runnable_image
from referee.model.languages import BUILT_IN, Language
from referee.model.programs import BotVersion, hash_with_options
from referee.model.settings import BotSpec
from referee.packages.requirements import read_requirements
from referee.sandbox.engine import Engine
from referee.util import shipped
from referee.util.errors import BadInput
from referee.util.news import say


@dataclass(frozen=True)
class PinnedBot:
    spec: BotSpec
    content_hash: str  # for a bot given as an image, the image's identity
    source: Source | None
    image: str = ""  # the engine's id for a bot given as an image, unless that was submitted
    image_contents: str = ""  # a digest of that image's, once it has been compared with a results folder

    @property
    def version(self) -> BotVersion:
        return BotVersion(self.spec.name, hash_with_options(self.content_hash, self.spec.options))

    @property
    def needs_docker(self) -> bool:
        return self.source is None or not (self.source.settings.command or self.source.entry in self.source.files)

    @property
    def is_foreign(self) -> bool:
        """Whether it may be anybody's code, which runs outside a container only if the user asks for that."""
        return self.source is not None and self.source.is_foreign

    @property
    def uses_the_python_sdk(self) -> bool:
        settings = self.source.settings if self.source and not (self.needs_docker or self.source.language) else None
        return settings is not None and settings.protocol == "grpc" and not settings.command


@contextmanager
def naming_bot(spec: BotSpec) -> Iterator[None]:
    """Say which bot a complaint is about."""
    try:
        yield
    except BadInput as error:
        origin = f"{spec.origin}: the" if spec.origin else "The"
        raise BadInput(f"{origin} bot {spec.name!r}: {error}") from None


def pin_bot(
    spec: BotSpec,
    leave_out: frozenset[Path] = frozenset(),
    to_choose: str = "`entry: FILE`",
    languages: Sequence[Language] = BUILT_IN,
) -> PinnedBot:
    """`to_choose` is how its user names an entry point."""
    with naming_bot(spec):
        spec = with_kept_options(spec)
        if spec.kind == "image" and spec.submitted:
            return PinnedBot(spec, spec.submitted, None)
        if spec.kind == "image":
            with Engine(timeout=600) as engine:
                image = runnable_image(engine, spec.where)
                return PinnedBot(spec, image_identity(engine, image), None, image)
        if spec.kind == "sample" or spec.submitted:
            source = read_source(shipped.sample_folder(spec.where) if spec.kind == "sample" else Path(spec.where))
        else:
            try:
                source = open_source(Path(spec.where), leave_out, spec.entry, languages)
            except AmbiguousEntry as error:
                raise error.advising(f"Choose one with {to_choose}.") from None
        if spec.submitted not in ("", source.content_hash):
            raise BadInput(f"its kept copy in {spec.where} was edited. Withdraw it, and submit it again.")
        require_a_start(source)
        if not (source.has_dockerfile or source.language):
            read_requirements(source)
        return PinnedBot(spec, source.content_hash, source)


def after_builds(bots: Sequence[PinnedBot], leave_out: frozenset[Path] = frozenset()) -> list[PinnedBot]:
    """Run each `build`, and pin the bots as it leaves them. Only for bots that are trusted to play as processes."""
    built: dict[Path, Source] = {}

    def after_build(bot: PinnedBot) -> PinnedBot:
        if (source := bot.source) is None or bot.spec.submitted or not source.settings.build:
            return bot
        if is_a_snapshot(source.folder):  # a build could only make it another bot
            return bot
        if source.folder not in built:
            say(f"Building {bot.spec.name}: {source.settings.build}")
            with naming_bot(bot.spec), reading_files():
                run_build(source)
                files = folder_files(source.folder, leave_out)
                if source.language and source.entry not in files:  # it was renamed to be compiled, but not on disk
                    source = replace(source, entry=source.own_entry)
                built[source.folder] = replace(source, files=files, content_hash=hash_files(files, source.start))
        return PinnedBot(bot.spec, built[source.folder].content_hash, built[source.folder])

    return list(map(after_build, bots))


def how_it_was_read(bot: PinnedBot) -> Iterator[str]:
    """Lines that say which file was taken for the bot, unless that was settled before, and what was left behind."""
    if (source := bot.source) and bot.spec.kind == "path" and not bot.spec.submitted:
        is_named = bot.spec.where.endswith((".py", source.own_entry) if source.language else ".py")
        if not (source.has_dockerfile or source.settings.command or is_named or is_a_snapshot(Path(bot.spec.where))):
            yield f"The entry point of {bot.spec.name} is {source.own_entry_point}."
        yield from (f"Warning for {bot.spec.name}: {note}" for note in source.notes)
