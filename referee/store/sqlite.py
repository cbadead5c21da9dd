"""Opening a versioned SQLite file, with errors that say what to do."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from referee.util.errors import BadInput, HostError


class Format(NamedTuple):
    application: bytes  # four bytes that tell our kinds of file apart
    version: int
    tables: str

    def create(self, db: sqlite3.Connection) -> None:
        """Create the tables. The caller holds a transaction, which `executescript` would commit."""
        statement = ""
        for line in self.tables.splitlines(keepends=True):
            if sqlite3.complete_statement(statement := statement + line):
                db.execute(statement)
                statement = ""
        db.execute(f"PRAGMA application_id = {int.from_bytes(self.application)}")
        db.execute(f"PRAGMA user_version = {self.version}")


@contextmanager
def connected(path: Path | None, mode: str = "mode=rw") -> Iterator[sqlite3.Connection]:
    """Open a database or, with no path, an empty one in memory."""
    address = f"{path.resolve().as_uri()}?{mode}" if path else ":memory:"
    try:
        db = sqlite3.connect(address, uri=True, isolation_level=None, timeout=30)
        try:
            yield db
        finally:
            db.close()
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR")):
            raise BadInput(f"{path} is damaged or is not ours ({error}). Use a backup or a new folder.") from error
        raise HostError(
            f"Cannot use {path}: {error}. Check the disk's free space and the folder's permissions."
        ) from error


def has_schema(db: sqlite3.Connection, path: Path, expected: Format) -> bool:
    """Whether the database has its tables. It is refused if it is of another kind or of an unknown format."""
    if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        return False
    if db.execute("PRAGMA application_id").fetchone()[0] != int.from_bytes(expected.application):
        raise BadInput(f"{path} is some other program's database. Choose another folder.")
    if (found := db.execute("PRAGMA user_version").fetchone()[0]) != expected.version:
        raise BadInput(
            f"{path} has format {found}, and this release reads {expected.version}. Upgrade elevators-arena."
        )
    return True


def ensure_schema(db: sqlite3.Connection, path: Path, expected: Format) -> None:
    if not has_schema(db, path, expected):
        with transaction(db):
            if not has_schema(db, path, expected):  # another process may have been quicker
                expected.create(db)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield
