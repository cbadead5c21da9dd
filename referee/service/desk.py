"""The server's rules: who may submit what and when, and what an entrant may read."""

import hashlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from grpc import StatusCode

from referee._proto import submissions_pb2 as pb
from referee.config.terms import Tournament
from referee.config.tournament_file import MAX_BOTS, clean_name
from referee.errors import BadInput
from referee.kit.seat_record import seat_record
from referee.sandbox.yard import scratch_folder
from referee.store.reader import FaultEntry, Reader, StoredBot, open_results
from referee.submissions.intake import Intake
from referee.submissions.parcel import Parcel, Tarball, open_zip
from referee.submissions.registry import Registry, open_registry
from referee.text import count, fold
from referee.tournament.missing import log_path

_FAULTS_SHOWN = 20
_LOG_SHOWN = 16 << 10
_HOUR = 3600


class Refusal(Exception):
    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class Desk:
    def __init__(self, tournament: Tournament, out: Path, say: Callable[[str], None]) -> None:
        self._tournament, self._rules, self._out, self._say = tournament, tournament.submissions, out, say
        self._uploading: set[str] = set()
        self._lock = threading.Lock()
        self._checking = threading.Lock()  # one check at a time, which leaves the other cores to the games
        self.closing = False

    def entrant(self, token: str) -> str:
        with open_registry(self._tournament) as registry:
            return _holder(registry, token)

    def submit(self, token: str, header: pb.Header, chunks: Iterator[bytes]) -> pb.Verdict:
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
                self._tournament, name, entrant, scratch, self._say, may_enter=may_enter, check_in=self._check_in
            )
            try:
                with self._checking:
                    self._check_in()
                    verdict = intake.take(_parcel(header, scratch))
            except BadInput as error:
                raise BadInput(str(error).replace(str(scratch), "upload")) from None
        self._say(f"{entrant} submitted {name}: {verdict.outcome}.")
        checks = [pb.Check(subject=subject, passed=holds, seen=seen) for subject, holds, seen in verdict.checks]
        return pb.Verdict(outcome=verdict.outcome.upper(), version=verdict.version, checks=checks)

    def status(self, token: str) -> pb.StatusReply:
        entrant, deadline = self.entrant(token), self._rules.deadline
        reply = pb.StatusReply(entrant=entrant, deadline=deadline.isoformat() if deadline else "")
        reply.standings_json = (self._out / "standings.json").read_text("utf-8")
        with open_registry(self._tournament) as registry, open_results(self._out) as store:
            playing = {bot.name: bot for bot in _own_bots(store, entrant)}
            for entry in registry.entries():
                if not entry.belongs_to(entrant):
                    continue
                own = reply.bots.add(name=entry.name, version=entry.version)
                bot = playing.get(entry.name)
                if (
                    bot
                    and entry.version
                    and bot.content_hash == registry.versions(entry.name)[entry.version].content_hash
                ):
                    for game, _, fault in islice(_faults_of(store, [bot]), _FAULTS_SHOWN):
                        own.faults.add(game=game, **fault._asdict())
                    if (log := log_path(self._out, bot.name, bot.content_hash)).exists():
                        own.log = log.read_bytes()[-_LOG_SHOWN:].decode(errors="ignore")
        return reply

    def fetch_game(self, token: str, game_id: str) -> pb.GameReply:
        entrant = self.entrant(token)
        with open_results(self._out) as store:
            for game, _, fault in _faults_of(store, _own_bots(store, entrant)):
                if game == game_id:
                    record = seat_record(store.game(game), store.settings.terms.ruleset, fault.seat)
                    return pb.GameReply(seat_json=record.to_json())
        raise Refusal(StatusCode.PERMISSION_DENIED, "Only a game that one of your own bots forfeited can be fetched.")

    def _check_in(self) -> None:
        if self.closing:
            raise Refusal(StatusCode.UNAVAILABLE, "The server is shutting down. Try again later.")

    def _check_deadline(self) -> None:
        if (deadline := self._rules.deadline) and time.time() > deadline.timestamp():
            raise Refusal(StatusCode.FAILED_PRECONDITION, f"Entries closed at {deadline.isoformat(' ')}.")

    def _check_name(self, registry: Registry, entrant: str, name: str) -> None:
        entry, listed = registry.entry(name), {fold(bot.name) for bot in self._tournament.bots}
        if fold(name) in listed or (entry and not entry.belongs_to(entrant)):
            raise Refusal(StatusCode.PERMISSION_DENIED, f"The name {name!r} is somebody else's. Choose another.")
        others = [other for other in registry.entries() if other.version and other != entry]
        if len(own := [other.name for other in others if other.belongs_to(entrant)]) >= self._rules.bots_per_entrant:
            raise Refusal(
                StatusCode.FAILED_PRECONDITION,
                f"An entrant may have {count(self._rules.bots_per_entrant, 'bot')}, and you have {', '.join(own)}. "
                "Submit a new version under the same name.",
            )
        if len(others) + len(listed) >= MAX_BOTS:
            raise Refusal(StatusCode.FAILED_PRECONDITION, f"The tournament is full, with {MAX_BOTS:,} bots.")

    def _check_rate(self, registry: Registry, entrant: str) -> None:
        recent, limit = registry.attempts_since(entrant, time.time() - _HOUR), self._rules.per_hour
        if len(recent) >= limit:
            minutes = math.ceil((recent[-limit] + _HOUR - time.time()) / 60)
            message = f"The limit is {count(limit, 'submission')} an hour. Try again in {count(minutes, 'minute')}."
            raise Refusal(StatusCode.RESOURCE_EXHAUSTED, message)

    @contextmanager
    def _slot(self, entrant: str) -> Iterator[Path]:
        """One for each entrant at most, so that nobody can take them all. Gives a scratch folder."""
        with self._lock:
            if entrant in self._uploading or len(self._uploading) >= self._rules.uploads_at_once:
                busy = (
                    "Your last submission is still being handled"
                    if entrant in self._uploading
                    else "The server is busy"
                )
                raise Refusal(StatusCode.RESOURCE_EXHAUSTED, f"{busy}. Try again in a minute.")
            self._uploading.add(entrant)
        try:
            with scratch_folder() as scratch:
                yield scratch
        finally:
            self._uploading.remove(entrant)


def _holder(registry: Registry, token: str) -> str:
    if (entrant := registry.holder(token)) is None:
        raise Refusal(
            StatusCode.UNAUTHENTICATED, "The token is wrong or has been revoked. Ask the organiser for a new one."
        )
    return entrant


def _receive(header: pb.Header, chunks: Iterator[bytes], path: Path) -> None:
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


def _parcel(header: pb.Header, scratch: Path) -> Parcel:
    if header.kind == pb.Header.IMAGE_TAR:
        return Tarball(scratch / "upload")
    if header.kind != pb.Header.SOURCE_ZIP:
        raise BadInput("The upload's kind must be SOURCE_ZIP or IMAGE_TAR.")
    source = open_zip(scratch / "upload", scratch)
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
