"""The SQLite file: its tables, its format version, and opening it."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from referee.errors import BadInput, HostError

FILE_NAME = "tournament.sqlite"
FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"Elev")
_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);  -- JSON
-- One row for each version of each bot. `disqualified` is a fault's reason, and `verdict` says it in words.
CREATE TABLE bots (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, content_hash TEXT NOT NULL, owner TEXT,
    current INTEGER NOT NULL DEFAULT 0, disqualified TEXT, verdict TEXT, UNIQUE (name, content_hash));
-- `bots` is a JSON list of ids. `position` is the place in the schedule, or NULL for a table that has left it.
-- Games 0 to `played` - 1 are stored.
CREATE TABLE tables (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, bots TEXT NOT NULL UNIQUE, position INTEGER,
    played INTEGER NOT NULL DEFAULT 0);
CREATE INDEX tables_by_key ON tables (key);
-- packing.py gives the layout of the blobs.
CREATE TABLE games (
    table_id INTEGER NOT NULL, number INTEGER NOT NULL, worker TEXT NOT NULL,
    outcome BLOB NOT NULL, record BLOB NOT NULL, seal BLOB NOT NULL, UNIQUE (table_id, number));
CREATE TABLE faults (
    table_id INTEGER NOT NULL, number INTEGER NOT NULL, seat INTEGER NOT NULL, bot_id INTEGER NOT NULL,
    reason TEXT NOT NULL, turn INTEGER NOT NULL, detail TEXT NOT NULL, log TEXT NOT NULL,
    UNIQUE (table_id, number, seat));
CREATE TABLE incidents (
    table_id INTEGER NOT NULL, bot_id INTEGER NOT NULL, reason TEXT NOT NULL, detail TEXT NOT NULL, log TEXT NOT NULL);
-- What a bot did in the unit that starts with game `first`.
CREATE TABLE usage (
    table_id INTEGER NOT NULL, first INTEGER NOT NULL, bot_id INTEGER NOT NULL, games INTEGER NOT NULL,
    forfeits INTEGER NOT NULL, turns INTEGER NOT NULL, cpu_seconds REAL NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One unchanging view of the store, even while a run writes to it."""
    path = folder if folder.name == FILE_NAME else folder / FILE_NAME
    if not os.path.isfile(path):
        raise BadInput(
            f"{folder} holds no tournament: it has no {FILE_NAME}. Name the folder that `elevators run` wrote."
        )
    # Reading a write-ahead log needs a writable folder, and a finished store has no such log.
    frozen = not os.access(path.parent, os.W_OK) and not os.path.exists(f"{path}-wal")
    with _connected(path, "immutable=1" if frozen else "mode=rw") as db:
        db.execute("PRAGMA query_only = ON")
        db.execute("BEGIN")
        if not _has_schema(db, path) or not db.execute("SELECT 1 FROM settings").fetchone():
            raise BadInput(f"{folder} holds no games yet. Play them with `elevators run`.")
        yield db


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """Creates the store if need be, and keeps other runs out of the folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise BadInput(f"Cannot make the folder {folder}: {error.strerror}. Choose another with --out.") from None
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInput(
                f"Another run is using {folder}. Wait for it, or choose another folder with --out."
            ) from None
        path = folder / FILE_NAME
        if not path.exists():
            path.touch(0o600)  # it holds the seed
        with _connected(path, "mode=rw") as db:
            is_new = not _has_schema(db, path)
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")  # a power cut may lose the last units, which are played again
            if is_new:
                db.executescript(_SCHEMA)
            yield db
    finally:
        os.close(lock)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def _connected(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    try:
        db = sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, isolation_level=None, timeout=30)
        try:
            yield db
        finally:
            db.close()
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR")):
            raise BadInput(
                f"{path} is damaged or is no tournament store ({error}). Use a backup or a new folder."
            ) from error
        raise HostError(
            f"Cannot use {path}: {error}. Check the disk's free space and the folder's permissions."
        ) from error


def _has_schema(db: sqlite3.Connection, path: Path) -> bool:
    if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        return False
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise BadInput(f"{path} is some other program's database. Choose another folder.")
    if (found := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
        raise BadInput(f"{path} has format {found}, and this release reads format {FORMAT}. Upgrade elevators-arena.")
    return True


def scratch_copy(folder: Path) -> sqlite3.Connection:
    """A store in memory with the folder's settings, bots and schedule, if it has any, but not its games."""
    copy = sqlite3.connect(":memory:", isolation_level=None)
    copy.executescript(_SCHEMA)
    if os.path.isfile(path := folder / FILE_NAME):
        with _connected(path, "mode=rw") as db:
            for table in ("settings", "bots", "tables") if _has_schema(db, path) else ():
                rows = db.execute(f"SELECT * FROM {table}")
                copy.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows.description))})", rows)
    return copy
