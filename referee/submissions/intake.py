"""Build a submission, check it in the sandbox, and only then keep it and enter it."""

import itertools
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from referee.bots.builder import BotBuilder
from referee.bots.pinning import PinnedBot, pin_bot
from referee.bots.snapshot_file import refuse_kept_options
from referee.bots.source import Source, read_source
from referee.model.findings import Finding
from referee.model.settings import BotSpec, Tournament
from referee.play.trial import proven_sandbox
from referee.sandbox.engine import Engine
from referee.submissions.check import run_checks, source_findings
from referee.submissions.registry import Attempt, Kind, Registry, open_registry
from referee.submissions.tarballs import repack
from referee.submissions.uploads import LocalImage, Tarball, Upload
from referee.util.errors import BadInput, HostError
from referee.util.files import flush_to_disk
from referee.util.text import fold, one_line, printable

UNREADABLE = "hand-in"  # the subject of the only finding on one that could not be read, built or entered
_MAX_COMPLAINT = 4000
_checks: dict[str, threading.Lock] = {}  # by content hash


@dataclass(frozen=True)
class SubmissionResult:
    outcome: Literal["accepted", "unchanged", "failed"]
    version: int | None  # in play afterwards
    checks: tuple[Finding, ...] = ()


class HandIn(NamedTuple):
    """What is recorded of an attempt before it is opened."""

    file: str
    open: Callable[[], Upload]
    digest: str = ""
    late: bool = False
    upload: str = ""  # its id in the server's queue
    received: float | None = None


@dataclass(frozen=True)
class Intake:
    """Opens, builds, checks and enters one submission, and records the attempt."""

    tournament: Tournament
    name: str
    owner: str | None
    scratch: Path
    say: Callable[[str], None]
    allow_build: bool = False
    may_enter: Callable[[Registry], None] = lambda registry: None  # raises to refuse, at the moment of entry
    raise_if_cancelled: Callable[[], None] = lambda: None  # raises to abandon the check
    on_finding: Callable[[Finding], None] = lambda finding: None  # hears the check as it goes

    def take(self, hand_in: HandIn) -> SubmissionResult:
        """Raises BadInput for one that cannot be read or built, which is recorded as a failure too."""
        if not hand_in.upload and any(fold(bot.name) == fold(self.name) for bot in self.tournament.bots):
            raise BadInput(f"The name {self.name!r} belongs to a bot in the tournament file. Choose another.")
        began = hand_in.received or time.time()
        try:
            result = self._take_upload(hand_in.open())
        except BadInput as error:
            said = printable(str(error).replace(str(self.scratch), "upload"))[:_MAX_COMPLAINT]
            self._record(
                hand_in, began, SubmissionResult("failed", self._version(), (Finding(UNREADABLE, False, said),))
            )
            raise BadInput(said) from None
        self._record(hand_in, began, result)
        return result

    def _version(self) -> int | None:
        with open_registry(self.tournament) as registry:
            return entry.version if (entry := registry.entry(self.name)) else None

    def _record(self, hand_in: HandIn, began: float, result: SubmissionResult) -> None:
        with open_registry(self.tournament, create=True) as registry:
            owner = self.owner or (entry.owner if (entry := registry.entry(self.name)) else None)
            facts = (self.name, owner, began, one_line(hand_in.file)[:300], hand_in.digest, hand_in.late)
            registry.record(Attempt(*facts, result.outcome, result.version, result.checks, hand_in.upload))

    def _take_upload(self, upload: Upload) -> SubmissionResult:
        if isinstance(upload, Source) and upload.has_dockerfile and not self.allow_build:
            raise BadInput(
                "It has a Dockerfile, whose steps would run outside the sandbox. If you trust them, add --allow-build. "
                "Otherwise have its author send the image, or, for a Python bot, leave the Dockerfile out."
            )
        if isinstance(upload, Source):
            refuse_kept_options(upload)
        new_images: list[str] = []
        result = None
        with Engine(timeout=600) as engine, ExitStack() as held:
            try:
                if isinstance(upload, Tarball):
                    had, upload = set(engine.image_ids()), LocalImage(self._load(engine, upload))
                    new_images += {upload.name} - had
                bot = self._pin(upload)
                # Twins share an image, which the first to fail would remove from under the other.
                held.enter_context(_checks.setdefault(bot.content_hash, threading.Lock()))
                return (result := self._take(engine, bot, new_images))
            finally:
                for image in new_images if result is None or result.outcome == "failed" else ():
                    with suppress(HostError):
                        engine.remove_image(image)

    def _load(self, engine: Engine, tarball: Tarball) -> str:
        repack(tarball.path, self.scratch / "image.tar", engine.architecture)
        try:
            with (self.scratch / "image.tar").open("rb") as archive:
                return engine.load_images(archive)[0]
        except HostError as error:
            engine.ping()
            engine.raise_if_disk_is_full(str(error))
            raise BadInput(f"the image in the tarball is damaged. {error}") from None

    def _pin(self, upload: Source | LocalImage) -> PinnedBot:
        if isinstance(upload, LocalImage):
            return pin_bot(BotSpec(self.name, "image", upload.name))
        upload.copy_to(folder := self.scratch / "source")  # so that what is kept is what was checked
        copy = replace(upload, files={name: folder / name for name in upload.files})
        return PinnedBot(BotSpec(self.name, "path", str(folder)), copy.content_hash, copy)

    def _take(self, engine: Engine, bot: PinnedBot, new_images: list[str]) -> SubmissionResult:
        with open_registry(self.tournament) as registry:
            entry = registry.entry(self.name)
            current = registry.versions(self.name)[entry.version] if entry and entry.version else None
            kept = registry.content_path(bot.content_hash)
        same_owner = entry is not None and (self.owner is None or entry.belongs_to(self.owner))
        if current and same_owner and bot.content_hash in (current.content_hash, current.origin_hash):  # noqa: SIM102
            if current.kind == "image" or (bot.source and _reads_alike(kept, bot.source)):
                return SubmissionResult("unchanged", current.number, tuple(source_findings(bot.source)))
        game_settings, wheels_mb = self.tournament.game_settings, self.tournament.submissions.wheels_mb
        with BotBuilder("docker", game_settings.limits, self.say, wheels_mb, self.tournament.runtime) as builder:
            try:
                program = builder.program(bot)
            finally:
                new_images += builder.new_images
            sandbox = proven_sandbox(builder.sandbox_spec, [program], game_settings.limits, self.say)
            self.say(f"Checking {self.name}.")
            played = run_checks(sandbox, program, game_settings, self.raise_if_cancelled)
            checks: tuple[Finding, ...] = ()
            for finding in itertools.chain(source_findings(bot.source, program.warnings), played):
                self.on_finding(finding)
                checks += (finding,)
        if not all(check.holds for check in checks):
            return SubmissionResult("failed", current.number if current else None, checks)
        # A Dockerfile's image is kept, so that its steps never run again.
        source = bot.source if bot.source and not bot.source.has_dockerfile else None
        kind: Kind = "source" if source else "image"
        content_hash = source.content_hash if source else program.image
        with open_registry(self.tournament, create=True) as registry:
            _keep(registry.content_path(content_hash), source, engine, program.image)
            with registry.transaction():
                self.may_enter(registry)
                version = registry.enter(self.name, self.owner, kind, content_hash, bot.content_hash)
        return SubmissionResult("accepted", version, checks)


def _keep(path: Path, source: Source | None, engine: Engine, image: str) -> None:
    """Put a submission's content on the disk, whole, before the registry names it."""
    path.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as scratch:
        draft = Path(scratch, "content")
        if source:
            source.copy_to(draft)
        else:
            with draft.open("wb") as file:
                file.writelines(engine.saved_images([image]))
        for written in [draft, *draft.rglob("*")]:
            flush_to_disk(written)
        if source and path.exists():  # the same content, unless it was edited since or other files are programs now
            if _reads_alike(path, source):
                return
            shutil.rmtree(path)
        draft.replace(path)
    flush_to_disk(path.parent)


def _reads_alike(path: Path, source: Source) -> bool:
    with suppress(BadInput):
        kept = read_source(path)
        return (kept.content_hash, kept.executables) == (source.content_hash, source.executables)
    return False
