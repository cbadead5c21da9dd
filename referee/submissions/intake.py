"""Build a submission, check it in the sandbox, and only then keep it and enter it."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from referee.bots.builder import BotBuilder
from referee.bots.pinning import PinnedBot, pin_bot
from referee.bots.source import Source, read_source
from referee.model.findings import Finding
from referee.model.settings import BotSpec, Tournament
from referee.sandbox.engine import Engine
from referee.submissions.check import run_checks
from referee.submissions.registry import Kind, Registry, open_registry
from referee.submissions.tarballs import repack
from referee.submissions.uploads import LocalImage, Tarball, Upload
from referee.util.errors import BadInput, HostError
from referee.util.text import fold


@dataclass(frozen=True)
class SubmissionResult:
    outcome: Literal["accepted", "unchanged", "failed"]
    version: int | None  # in play afterwards
    checks: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Intake:
    """Builds, checks and enters one submission."""

    tournament: Tournament
    name: str
    owner: str | None
    scratch: Path
    say: Callable[[str], None]
    allow_build: bool = False
    may_enter: Callable[[Registry], None] = lambda registry: None  # raises to refuse, at the moment of entry
    raise_if_cancelled: Callable[[], None] = lambda: None  # raises to abandon the check

    def take(self, upload: Upload) -> SubmissionResult:
        if any(fold(bot.name) == fold(self.name) for bot in self.tournament.bots):
            raise BadInput(f"The name {self.name!r} belongs to a bot in the tournament file. Choose another.")
        if isinstance(upload, Source) and upload.has_dockerfile and not self.allow_build:
            raise BadInput(
                "It has a Dockerfile, whose steps would run outside the sandbox. If you trust them, add --allow-build. "
                "Otherwise have its author send the image, or, for a Python bot, leave the Dockerfile out."
            )
        with Engine(timeout=600) as engine:
            if not isinstance(upload, Tarball):
                return self._take(engine, self._pin(upload))
            had, image = set(engine.image_ids()), self._load(engine, upload)
            result = None
            try:
                return (result := self._take(engine, self._pin(LocalImage(image))))
            finally:
                if image not in had and (result is None or result.outcome == "failed"):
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
        upload.copy_to(self.scratch / "source")  # so that what is kept is what was checked
        return pin_bot(BotSpec(self.name, "path", str(self.scratch / "source")))

    def _take(self, engine: Engine, bot: PinnedBot) -> SubmissionResult:
        with open_registry(self.tournament) as registry:
            entry = registry.entry(self.name)
            current = registry.versions(self.name)[entry.version] if entry and entry.version else None
        same_owner = entry is not None and (self.owner is None or entry.belongs_to(self.owner))
        if current and same_owner and bot.content_hash in (current.content_hash, current.origin_hash):
            return SubmissionResult("unchanged", current.number)
        with BotBuilder("docker", self.tournament.game_settings.limits, self.say) as builder:
            program = builder.program(bot)
            self.say(f"Checking {self.name}.")
            checks = tuple(
                run_checks(builder.sandbox_spec, program, self.tournament.game_settings, self.raise_if_cancelled)
            )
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
            _flush(written)
        if source and path.exists():  # the same content, unless somebody has edited it since
            if _reads_alike(path, source):
                return
            shutil.rmtree(path)
        draft.replace(path)
    _flush(path.parent)


def _reads_alike(path: Path, source: Source) -> bool:
    with suppress(BadInput):
        return read_source(path).content_hash == source.content_hash
    return False


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
