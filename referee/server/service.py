"""The server's rules: who may submit what and when, and what an entrant may read."""

import hashlib
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from referee.bots.hand_in import open_source
from referee.config.tournament_file import MAX_BOTS, clean_name
from referee.model.settings import Tournament
from referee.sandbox.run_directory import scratch_folder
from referee.store.logs import log_path
from referee.store.reader import FaultEntry, Reader, StoredBot, open_results
from referee.store.seat_record import SeatRecord, seat_record
from referee.submissions.intake import HandIn, Intake, SubmissionResult
from referee.submissions.registry import Attempt, Entry, Registry, open_registry
from referee.submissions.uploads import Tarball, Upload
from referee.util.errors import BadInput
from referee.util.text import count, fold

_FAULTS_SHOWN = 20
_ATTEMPTS_SHOWN = 100
_LOG_SHOWN = 16 << 10
_HOUR = 3600


RefusalKind = Literal["unknown_token", "not_yours", "not_allowed_now", "too_many", "unavailable"]


class Refusal(Exception):
    """The server turns a well-formed call down. Each front has a status of its own for each kind."""

    def __init__(self, kind: RefusalKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class UploadHeader(NamedTuple):
    """What an entrant says of a file before sending it."""

    name: str
    kind: Literal["source_zip", "image_tar"] | None
    size: int
    sha256: bytes


class OwnBot(NamedTuple):
    """What an entrant may read of one of their bots. `version` is None if it is withdrawn."""

    name: str
    version: int | None
    faults: Sequence[FaultEntry] = ()
    log: str = ""
    alias: str = ""  # what an anonymous tournament's standings call it


class EntrantStatus(NamedTuple):
    entrant: str
    standings_json: str
    bots: list[OwnBot]
    deadline: datetime | None
    attempts: list[Attempt]  # the latest, oldest first


class SubmissionService:
    """Takes submissions and answers entrants, whatever the transport."""

    def __init__(self, tournament: Tournament, out: Path, say: Callable[[str], None]) -> None:
        self._tournament, self._rules, self._out, self._say = tournament, tournament.submissions, out, say
        self._uploading: set[str] = set()
        self._lock = threading.Lock()
        self._checking = threading.Lock()  # one check at a time, which leaves the other cores to the games
        self.closing = False

    def entrant(self, token: str) -> str:
        with open_registry(self._tournament) as registry:
            return _holder(registry, token)

    def submit(self, token: str, header: UploadHeader, chunks: Iterator[bytes]) -> SubmissionResult:
        entrant = self.entrant(token)
        try:
            name = clean_name(header.name)
        except ValueError as error:
            raise BadInput(f"The bot's name will not do: {error}.") from None

        def may_enter(registry: Registry) -> None:
            self._check_name(registry, _holder(registry, token), name)

        self._check_deadline()
        with open_registry(self._tournament) as registry:
            may_enter(registry)
            self._check_rate(registry, entrant)
        if header.size > self._rules.upload_mb << 20:
            raise BadInput(
                f"The upload is {math.ceil(header.size / (1 << 20)):,} MiB, "
                f"over this server's limit of {self._rules.upload_mb:,} MiB."
            )
        with self._slot(entrant) as scratch:
            _receive(header, chunks, scratch / "upload")
            self._check_deadline()  # for the last time: a wait for the check does not make an entry late
            with open_registry(self._tournament) as registry:
                registry.count_attempt(entrant)
            intake = Intake(
                self._tournament,
                name,
                entrant,
                scratch,
                self._say,
                may_enter=may_enter,
                raise_if_cancelled=self._raise_if_cancelled,
            )
            try:
                with self._checking:
                    self._raise_if_cancelled()
                    result = intake.take(HandIn("an upload", lambda: _open_received(header, scratch)))
            except BadInput as error:
                raise BadInput(str(error).replace(str(scratch), "upload")) from None
        self._say(f"{entrant} submitted {name}: {result.outcome}.")
        return result

    def status(self, token: str) -> EntrantStatus:
        entrant, standings = self.entrant(token), (self._out / "standings.json").read_text("utf-8")
        with open_registry(self._tournament) as registry, open_results(self._out) as store:
            bots = [self._own_bot(entry, registry, store) for entry in registry.entries() if entry.belongs_to(entrant)]
            attempts = [each for each in registry.attempts() if fold(each.owner or "") == fold(entrant)]
        return EntrantStatus(entrant, standings, bots, self._rules.deadline, attempts[-_ATTEMPTS_SHOWN:])

    def _own_bot(self, entry: Entry, registry: Registry, store: Reader) -> OwnBot:
        version = registry.versions(entry.name)[entry.version] if entry.version else None
        for bot in _own_bots(store, entry.owner or ""):
            if version and (bot.name, bot.content_hash) == (entry.name, version.content_hash):
                log = log_path(self._out, bot.name, bot.content_hash)
                printed = log.read_bytes()[-_LOG_SHOWN:].decode(errors="ignore") if log.exists() else ""
                faults, alias = list(islice(_faults_of(store, [bot]), _FAULTS_SHOWN)), store.alias(bot.name)
                return OwnBot(entry.name, entry.version, faults, printed, alias if alias != bot.name else "")
        return OwnBot(entry.name, entry.version)

    def fetch_game(self, token: str, game_id: str) -> SeatRecord:
        entrant = self.entrant(token)
        with open_results(self._out) as store:
            for game, _, fault in _faults_of(store, _own_bots(store, entrant)):
                if game == game_id:
                    return seat_record(store.game(game), store.settings.game_settings.ruleset, fault.seat)
        raise Refusal("not_yours", "Only a game that one of your own bots forfeited can be fetched.")

    def _raise_if_cancelled(self) -> None:
        if self.closing:
            raise Refusal("unavailable", "The server is shutting down. Try again later.")

    def _check_deadline(self) -> None:
        if (deadline := self._rules.deadline) and time.time() > deadline.timestamp():
            raise Refusal("not_allowed_now", f"Entries closed at {deadline.isoformat(' ')}.")

    def _check_name(self, registry: Registry, entrant: str, name: str) -> None:
        entry, listed = registry.entry(name), {fold(bot.name) for bot in self._tournament.bots}
        is_reserved = fold(registry.reserved_for(name) or entrant) != fold(entrant)
        if fold(name) in listed or is_reserved or (entry and not entry.belongs_to(entrant)):
            raise Refusal("not_yours", f"The name {name!r} is somebody else's. Choose another.")
        others = [other for other in registry.entries() if other.version and other != entry]
        if len(own := [other.name for other in others if other.belongs_to(entrant)]) >= self._rules.bots_per_entrant:
            raise Refusal(
                "not_allowed_now",
                f"An entrant may have {count(self._rules.bots_per_entrant, 'bot')}, and you have {', '.join(own)}. "
                "Submit a new version under the same name.",
            )
        if len(others) + len(listed) >= MAX_BOTS:
            raise Refusal("not_allowed_now", f"The tournament is full, with {MAX_BOTS:,} bots.")

    def _check_rate(self, registry: Registry, entrant: str) -> None:
        recent, limit = registry.attempts_since(entrant, time.time() - _HOUR), self._rules.per_hour
        if len(recent) >= limit:
            minutes = math.ceil((recent[-limit] + _HOUR - time.time()) / 60)
            message = f"The limit is {count(limit, 'submission')} an hour. Try again in {count(minutes, 'minute')}."
            raise Refusal("too_many", message)

    @contextmanager
    def _slot(self, entrant: str) -> Iterator[Path]:
        """Hold an upload slot, and give a scratch folder.

        An entrant has one at most, so that nobody can take them all.
        """
        with self._lock:
            if entrant in self._uploading or len(self._uploading) >= self._rules.uploads_at_once:
                busy = (
                    "Your last submission is still being handled"
                    if entrant in self._uploading
                    else "The server is busy"
                )
                raise Refusal("too_many", f"{busy}. Try again in a minute.")
            self._uploading.add(entrant)
        try:
            with scratch_folder() as scratch:
                yield scratch
        finally:
            self._uploading.remove(entrant)


def _holder(registry: Registry, token: str) -> str:
    if (entrant := registry.holder(token)) is None:
        raise Refusal("unknown_token", "The token is wrong or has been revoked. Ask the organiser for a new one.")
    return entrant


def _receive(header: UploadHeader, chunks: Iterator[bytes], path: Path) -> None:
    digest, size = hashlib.sha256(), 0
    with path.open("wb") as file:
        for chunk in chunks:
            if (size := size + len(chunk)) > header.size:
                raise BadInput("The upload is longer than its header says.")
            digest.update(chunk)
            file.write(chunk)
    if size < header.size:
        raise BadInput(f"The upload broke off after {size:,} of {header.size:,} bytes. Submit it again.")
    if digest.digest() != header.sha256:
        raise BadInput("The upload does not match its checksum. Submit it again.")


def _open_received(header: UploadHeader, scratch: Path) -> Upload:
    if header.kind == "image_tar":
        return Tarball(scratch / "upload")
    if header.kind != "source_zip":
        raise BadInput("The upload's kind must be SOURCE_ZIP or IMAGE_TAR.")
    source = open_source((scratch / "upload").rename(scratch / "upload.zip"))  # any archive is known by its content
    if source.has_dockerfile:
        raise BadInput(
            "This server builds no Dockerfile. Build it yourself and send the image, as `elevators submit` does."
        )
    return source


def _own_bots(store: Reader, entrant: str) -> list[StoredBot]:
    return [bot for bot in store.current_bots() if bot.owner is not None and fold(bot.owner) == fold(entrant)]


def _faults_of(store: Reader, bots: list[StoredBot]) -> Iterator[FaultEntry]:
    names = {bot.name for bot in bots}
    return (entry for entry in store.faults() if entry.bot in names)
