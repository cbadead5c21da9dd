"""Build a submission, check it in the sandbox, and only then keep it and enter it."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from referee.bots.entrants import Entrant, Workshop, identify
from referee.bots.source import Source, read_source
from referee.config.terms import BotSpec, Tournament
from referee.errors import BadInput, HostError
from referee.kit.check import run_checks
from referee.sandbox.engine import Engine, engine_errors
from referee.sandbox.probe import Finding
from referee.store.sqlite import transaction
from referee.submissions.parcel import LocalImage, Parcel, Tarball
from referee.submissions.registry import Kind, Registry, open_registry
from referee.submissions.tarballs import repack
from referee.text import fold


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["accepted", "unchanged", "failed"]
    version: int | None  # in play afterwards
    checks: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Intake:
    """One submission's way in."""

    tournament: Tournament
    name: str
    owner: str | None
    scratch: Path
    say: Callable[[str], None]
    allow_build: bool = False
    may_enter: Callable[[Registry], None] = lambda registry: None  # raises to refuse, at the moment of entry
    check_in: Callable[[], None] = lambda: None  # raises to abandon the check

    def take(self, parcel: Parcel) -> Verdict:
        if any(fold(bot.name) == fold(self.name) for bot in self.tournament.bots):
            raise BadInput(f"The name {self.name!r} belongs to a bot in the tournament file. Choose another.")
        if isinstance(parcel, Source) and parcel.has_dockerfile and not self.allow_build:
            raise BadInput(
                "It has a Dockerfile, whose steps would run outside the sandbox. If you trust them, add --allow-build. "
                "Otherwise have its author send the image, or, for a Python bot, leave the Dockerfile out."
            )
        with Engine(timeout=600) as engine:
            if not isinstance(parcel, Tarball):
                return self._take(engine, self._entrant(parcel))
            had, image = set(engine.image_ids()), self._load(engine, parcel)
            verdict = None
            try:
                return (verdict := self._take(engine, self._entrant(LocalImage(image))))
            finally:
                if image not in had and (verdict is None or verdict.outcome == "failed"):
                    with suppress(HostError), engine_errors():
                        engine.api.remove_image(image)

    def _load(self, engine: Engine, tarball: Tarball) -> str:
        repack(tarball.path, self.scratch / "image.tar", engine.architecture)
        try:
            with (self.scratch / "image.tar").open("rb") as archive:
                return engine.load_images(archive)[0]
        except HostError as error:
            engine.ping()
            if "no space left" in str(error).lower():
                raise
            raise BadInput(f"the image in the tarball is damaged. {error}") from None

    def _entrant(self, parcel: Source | LocalImage) -> Entrant:
        if isinstance(parcel, LocalImage):
            return identify(BotSpec(self.name, "image", parcel.name))
        parcel.copy_to(self.scratch / "source")  # so that what is kept is what was checked
        return identify(BotSpec(self.name, "path", str(self.scratch / "source")))

    def _take(self, engine: Engine, entrant: Entrant) -> Verdict:
        with open_registry(self.tournament) as registry:
            entry = registry.entry(self.name)
            current = registry.versions(self.name)[entry.version] if entry and entry.version else None
        same_owner = entry is not None and (self.owner is None or entry.belongs_to(self.owner))
        if current and same_owner and entrant.content_hash in (current.content_hash, current.origin_hash):
            return Verdict("unchanged", current.number)
        with Workshop("docker", self.tournament.terms.limits, self.say) as workshop:
            program = workshop.program(entrant)
            self.say(f"Checking {self.name}.")
            checks = tuple(run_checks(workshop.sandbox, program, self.tournament.terms, self.check_in))
        if not all(check.holds for check in checks):
            return Verdict("failed", current.number if current else None, checks)
        # A Dockerfile's image is kept, so that its steps never run again.
        source = entrant.source if entrant.source and not entrant.source.has_dockerfile else None
        kind: Kind = "source" if source else "image"
        content_hash = source.content_hash if source else program.image
        with open_registry(self.tournament, create=True) as registry:
            _keep(registry.content_path(content_hash), source, engine, program.image)
            with transaction(registry.db):
                self.may_enter(registry)
                version = registry.enter(self.name, self.owner, kind, content_hash, entrant.content_hash)
        return Verdict("accepted", version, checks)


def _keep(path: Path, source: Source | None, engine: Engine, image: str) -> None:
    """On the disk, whole, before the registry names it."""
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
