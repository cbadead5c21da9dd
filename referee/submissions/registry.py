"""The entries, their attempts, the roster and the entrants' tokens, in a folder beside the tournament file."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from referee.model.findings import Finding
from referee.model.settings import BotSpec, Tournament
from referee.store.sqlite import connected, ensure_schema, transaction
from referee.submissions.registry_announcements import Announcements
from referee.submissions.registry_contest import Ceremony, Deadlines, FinalSeed, QueuedUpload, Uploads
from referee.submissions.registry_format import FORMAT
from referee.submissions.registry_names import BotNames
from referee.submissions.registry_people import People
from referee.util import shell
from referee.util.errors import BadInput
from referee.util.text import count, fold, nearest

FILE_NAME = "submissions.sqlite"
UNREADABLE = "hand-in"  # the subject of the first finding on one that could not be read, built or entered
CANCELLED = "cancelled"  # the subject of the only finding on an upload that was taken back
Kind = Literal["source", "image"]


class Entry(NamedTuple):
    name: str
    owner: str | None
    version: int | None

    def belongs_to(self, entrant: str) -> bool:
        return self.owner is not None and fold(self.owner) == fold(entrant)


class EntryVersion(NamedTuple):
    number: int
    kind: Kind
    content_hash: str
    origin_hash: str
    submitted: float
    note: str = ""


@dataclass(frozen=True)
class SubmissionResult:
    outcome: Literal["accepted", "unchanged", "failed"]
    version: int | None  # in play afterwards
    checks: tuple[Finding, ...] = ()


class Attempt(NamedTuple):
    """A hand-in and what came of it. One that could not be read or built is `failed`, with the reason as a check."""

    name: str
    owner: str | None
    time: float
    file: str
    digest: str
    late: bool | None  # None if it is unknown
    outcome: Literal["accepted", "unchanged", "failed"]
    version: int | None  # in play afterwards
    checks: tuple[Finding, ...]
    upload: str = ""  # its id, if it came through the server
    by: str | None = None  # the person who made it, where `owner` may be a team

    @property
    def problem(self) -> str:
        """The first thing that failed, in one line."""
        return next((check.summary() for check in self.checks if not check.passed), "")


class Reverted(NamedTuple):
    entry: Entry
    cancelled: int  # waiting uploads

    def in_words(self) -> str:
        also = f" That cancelled {count(self.cancelled, 'waiting upload')}." * bool(self.cancelled)
        return f"{self.entry.name} is in play as version {self.entry.version}.{also}"


class Registry(People):
    def __init__(self, db: sqlite3.Connection, tournament: Tournament) -> None:
        super().__init__(db)
        self._tournament, self.folder = tournament, registry_folder(tournament)
        self.uploads, self.final_seed = Uploads(db, self.folder / "queue"), FinalSeed(db)
        self.deadlines, self.ceremony = Deadlines(db, tournament.submissions.deadline), Ceremony(db)
        self.announcements, self.names = Announcements(db), BotNames(db)

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def _key(self, name: str) -> str:
        """A bot's key, from any name that it has had."""
        return fold(self.names.first(name))

    def entries(self) -> list[Entry]:
        return [Entry(*row) for row in self._db.execute("SELECT name, owner, version FROM entries ORDER BY key")]

    def entry(self, name: str) -> Entry | None:
        row = self._db.execute("SELECT name, owner, version FROM entries WHERE key = ?", (self._key(name),)).fetchone()
        return Entry(*row) if row else None

    def versions(self, name: str) -> dict[int, EntryVersion]:
        query = """SELECT number, kind, content_hash, origin_hash, submitted, note
                   FROM versions WHERE key = ? ORDER BY number"""
        return {row[0]: EntryVersion(*row) for row in self._db.execute(query, (self._key(name),))}

    def content_path(self, content_hash: str) -> Path:
        return self.folder / "files" / content_hash.removeprefix("sha256:")

    def spec(self, entry: Entry, version: EntryVersion) -> BotSpec:
        kind: Literal["path", "image"] = "path" if version.kind == "source" else "image"
        where = str(self.content_path(version.content_hash).resolve())
        return BotSpec(entry.name, kind, where, entry.owner, submitted=version.content_hash)

    def in_play(self, entrant: str | None = None) -> list[BotSpec]:
        """Everybody's bots, or one entrant's."""
        entries = [entry for entry in self.entries() if entrant is None or entry.belongs_to(entrant)]
        return [self.spec(entry, self.versions(entry.name)[entry.version]) for entry in entries if entry.version]

    def with_submissions(self) -> Tournament:
        """The tournament, with the submitted bots that are in play and the organiser's bans."""
        submitted, listed = self.in_play(), {fold(bot.name): bot for bot in self._tournament.bots}
        for bot in submitted:
            if clash := listed.get(fold(bot.name)) or listed.get(fold(self.names.now(bot.name))):
                raise BadInput(
                    f"{clash.origin}: a submitted bot is also named {clash.name!r}. Rename this one, or withdraw that."
                )
        return replace(
            self._tournament, bots=(*self._tournament.bots, *submitted), bans=self.bans(), renamed=self.names.renamed()
        )

    def is_anonymous(self) -> bool:
        """Whether aliases are published. Unless the file says, they are once there has been a roster or an import."""
        in_file = self._tournament.anonymous
        return bool(self.people(former=True)) if in_file is None else in_file

    def enter(self, name: str, owner: str | None, kind: Kind, content_hash: str, origin_hash: str) -> int:
        """Put this content in play under the name, and return its version. The caller holds the transaction."""
        if self._key(name) != fold(name):
            if owner is not None and not self._known(name).belongs_to(owner):
                raise BadInput(f"Somebody else's bot has been renamed to {name!r}. Choose another name.")
            name = self.names.first(name)
        versions = self.versions(name)
        number = next((v.number for v in versions.values() if v.content_hash == content_hash), len(versions) + 1)
        row = (fold(name), number, kind, content_hash, origin_hash, time.time())
        self._db.execute("INSERT OR IGNORE INTO versions VALUES (?, ?, ?, ?, ?, ?, '')", row)
        query = """INSERT INTO entries VALUES (?, ?, ?, ?)
                   ON CONFLICT (key) DO UPDATE
                   SET version = excluded.version, owner = coalesce(excluded.owner, owner)"""
        self._db.execute(query, (fold(name), name, owner, number))
        return number

    def set_note(self, name: str, version: int, note: str) -> None:
        self._db.execute("UPDATE versions SET note = ? WHERE key = ? AND number = ?", (note, self._key(name), version))

    def withdraw(self, name: str) -> Entry:
        """Take a bot out of play. Its waiting uploads are cancelled, or one of them would undo that."""
        with self.transaction():
            entry = self._put_in_play(self._known(name), None)
            self._cancel_uploads(name, "The organiser withdrew the bot after you sent this.")
        return entry

    def withdraw_all(self, owner: str, why: str) -> None:
        """Take an owner's bots out of play, and cancel their waiting uploads. The caller holds the transaction."""
        for bot in self.in_play(owner):
            self._put_in_play(self._known(bot.name), None)
        for upload in self.uploads.waiting():
            if fold(upload.entrant) == fold(owner):
                self.cancel(upload, why)

    def names_in_use(self) -> set[str]:
        """Every name that a person, a team or a bot has or has had here."""
        query = """SELECT name FROM entrants UNION SELECT name FROM entries UNION SELECT owner FROM entries
                   UNION SELECT owner FROM hand_ins UNION SELECT name FROM uploads UNION SELECT key FROM bans
                   UNION SELECT name FROM bot_names"""
        names = {name for (name,) in self._db.execute(query)}
        for person in self.people(former=True):
            names |= {person.name, person.owner, person.bot, *(person.team or ())}
        names |= {name for bot in self._tournament.bots for name in (bot.name, bot.owner)}
        return set(filter(None, names))

    def revert(self, name: str, number: int | None) -> Reverted:
        """Put a version in play: the given one, or else the one before; for a withdrawn bot, its latest.

        The bot's waiting uploads are cancelled, or one of them would undo it. The caller holds the transaction.
        """
        entry, versions = self._known(name), self.versions(name)
        wanted = number or (entry.version - 1 if entry.version else len(versions))
        if wanted not in versions:
            lacks = f"no version {number}" if number else "no earlier version"
            raise BadInput(f"{entry.name} has {lacks}. Its versions are {', '.join(map(str, versions))}.")
        entry = self._put_in_play(entry, wanted)
        return Reverted(
            entry, self._cancel_uploads(name, f"Version {wanted} was put back in play after you sent this.")
        )

    def _cancel_uploads(self, name: str, why: str) -> int:
        overtaken = [upload for upload in self.uploads.waiting() if self._key(upload.name) == self._key(name)]
        for upload in overtaken:
            self.cancel(upload, why)
        return len(overtaken)

    def _put_in_play(self, entry: Entry, version: int | None) -> Entry:
        self._db.execute("UPDATE entries SET version = ? WHERE key = ?", (version, fold(entry.name)))
        return entry._replace(name=self.names.now(entry.name), version=version)

    def _known(self, name: str) -> Entry:
        if entry := self.entry(name):
            return entry
        names = [entry.name for entry in self.entries()]
        raise BadInput(
            f"No bot was submitted as {name!r}. {nearest(name, names) if names else 'There are no entries.'}"
        )

    def record(self, attempt: Attempt) -> None:
        checks = [astuple(check) for check in attempt.checks]
        query = "INSERT INTO hand_ins VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.execute(query, (*attempt[:-3], json.dumps(checks), attempt.upload, attempt.by))

    def cancel(self, upload: QueuedUpload, why: str) -> None:
        """End a waiting upload, as a failed attempt. The caller holds the transaction."""
        version = entry.version if (entry := self.entry(upload.name)) else None
        facts = (upload.name, upload.entrant, upload.received, upload.file, "", False)
        self.record(Attempt(*facts, "failed", version, (Finding(CANCELLED, False, why),), upload.id, upload.by))

    def attempts(self) -> list[Attempt]:
        """Every hand-in, oldest first."""
        return self._attempts("1")

    def attempts_of(self, owner: str) -> list[Attempt]:
        rows = self._db.execute("SELECT DISTINCT owner FROM hand_ins WHERE owner IS NOT NULL")
        spellings = json.dumps([name for (name,) in rows if fold(name) == fold(owner)])
        return self._attempts("owner IN (SELECT value FROM json_each(?))", spellings)

    def attempts_with(self, name: str, digest: str) -> list[Attempt]:
        return self._attempts("name = ? AND digest = ?", name, digest)

    def latest_failures(self, most: int) -> list[Attempt]:
        return self._attempts("id IN (SELECT id FROM hand_ins WHERE outcome = 'failed' ORDER BY id DESC LIMIT ?)", most)

    def attempt_at(self, upload: str) -> Attempt | None:
        return next(iter(self._attempts("upload = ? AND upload != ''", upload)), None)

    def _attempts(self, where: str, *values: object) -> list[Attempt]:
        query = f"""SELECT name, owner, time, file, digest, late, outcome, version, checks, upload, member
                    FROM hand_ins WHERE {where} ORDER BY id"""
        attempts = []
        for each in (Attempt(*row) for row in self._db.execute(query, values)):
            checks = tuple(Finding(*line) for line in json.loads(str(each.checks)))
            attempts.append(each._replace(late=None if each.late is None else bool(each.late), checks=checks))
        return attempts

    def mark_late(self, attempt: Attempt, late: bool | None) -> None:
        self._db.execute("UPDATE hand_ins SET late = ? WHERE name = ? AND time = ?", (late, attempt.name, attempt.time))

    def reserved_for(self, name: str) -> str | None:
        """The owner that the roster gives this bot's name to, unless the bot has one already."""
        if (entry := self.entry(name)) and entry.owner:
            return None
        people = self.people()
        named = (person for person in people if fold(name) in (fold(person.bot), fold(person.entrant.bot)))
        return next((person.entrant.owner for person in named), None)

    def bans(self) -> dict[str, str]:
        """The reason for each bot that the organiser has disqualified, by its folded name."""
        return dict(self._db.execute("SELECT key, reason FROM bans ORDER BY key"))

    def ban(self, name: str, reason: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO bans VALUES (?, ?)", (fold(name), reason))

    def lift_ban(self, name: str) -> None:
        self._db.execute("DELETE FROM bans WHERE key = ?", (fold(name),))

    def attempts_since(self, entrant: str, since: float) -> list[float]:
        query = "SELECT time FROM attempts WHERE entrant_key = ? AND time > ? ORDER BY time"
        return [when for (when,) in self._db.execute(query, (fold(entrant), since))]

    def count_attempt(self, entrant: str) -> None:
        self._db.execute("INSERT INTO attempts VALUES (?, ?)", (fold(entrant), time.time()))


def registry_folder(tournament: Tournament) -> Path:
    return tournament.file.with_suffix(".submissions")


def orphaned_folder(tournament: Tournament) -> str | None:
    """A warning if a folder beside the tournament file has entries and no tournament file of its own."""
    own = registry_folder(tournament)
    for folder in sorted(own.parent.glob("*.submissions")):
        has_file = any(each.is_file() and each.stem == folder.stem for each in own.parent.iterdir())
        if not has_file and os.path.exists(folder / FILE_NAME):
            moves = [*[(own, Path(f"{own}.aside"))] * own.exists(), (folder, own)]
            commands = shell.in_turn(f"{shell.MOVE} {shell.join(move)}" for move in moves)
            return (
                f"Warning: {folder} holds the entries and tokens of a tournament file that is no longer there. "
                f"If that was renamed to {tournament.file.name}, run: {commands}\n"
                "Otherwise move that folder elsewhere."
            )
    return None


@contextmanager
def open_registry(tournament: Tournament, create: bool = False) -> Iterator[Registry]:
    """Open the tournament's registry.

    Unless it is to be created, a registry that does not exist reads as an empty one.
    """
    folder = registry_folder(tournament)
    path = folder / FILE_NAME
    if create:
        folder.mkdir(0o700, exist_ok=True)
    with connected(path if create or os.path.exists(path) else None, "mode=rwc") as db:
        ensure_schema(db, path, FORMAT)
        yield Registry(db, tournament)


def is_anonymous(tournament: Tournament) -> bool:
    with open_registry(tournament) as registry:
        return registry.is_anonymous()


def with_submissions(tournament: Tournament) -> Tournament:
    with open_registry(tournament) as registry:
        return registry.with_submissions()
