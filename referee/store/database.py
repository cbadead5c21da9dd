"""The SQLite file: its tables, its format version, and opening it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from referee.store.old_faults import causes_from_words
from referee.store.packing import pack_causes
from referee.store.sqlite import NETWORK_DISK, Format, connected, ensure_schema, mode_to_read, stored_version
from referee.util.errors import BadInput, HostError
from referee.util.locks import Locked, holding

FILE_NAME = "tournament.sqlite"
LOCK_NAME = ".elevators.lock"
_VERSION_1 = """
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);  -- JSON
-- One row for each version of each bot. `disqualified` is a fault's reason, and `verdict` says it in words.
-- Both are worked out again whenever the schedule is.
CREATE TABLE bots (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, content_hash TEXT NOT NULL, owner TEXT,
    current INTEGER NOT NULL DEFAULT 0, disqualified TEXT, verdict TEXT, UNIQUE (name, content_hash));
-- `bots` is a JSON list of ids. `position` is the place in the schedule, or NULL for a table that has left it.
-- Games 0 to `played` - 1 are stored, but for those in `reopened`.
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
"""
_VERSION_2 = """
-- model/move_times.py gives the layout. A game in which no bot reported a time has no row.
CREATE TABLE move_times (
    table_id INTEGER NOT NULL, number INTEGER NOT NULL, times BLOB NOT NULL,
    PRIMARY KEY (table_id, number)) WITHOUT ROWID;
-- Games that are to be played again, as a bot that is no longer disqualified was not asked in them.
CREATE TABLE reopened (table_id INTEGER NOT NULL, number INTEGER NOT NULL, PRIMARY KEY (table_id, number));
-- A cluster worker's CPU time for a fixed piece of work, by the name that its games carry.
CREATE TABLE workers (name TEXT PRIMARY KEY, pace_ms REAL NOT NULL);
"""
_VERSION_3 = """
-- With `settle`, games 0 to `stop` - 1 of this table count too. If it is not `ordinary`, no others do.
-- `inherited` is where `stop` stood when the ordinary schedule last changed.
CREATE TABLE extra_games (
    table_id INTEGER PRIMARY KEY, stop INTEGER NOT NULL, ordinary INTEGER NOT NULL,
    inherited INTEGER NOT NULL DEFAULT 0);
-- Each choice of extra games since the ordinary schedule last changed, as JSON: see stored_json.py.
CREATE TABLE checkpoints (number INTEGER PRIMARY KEY, choice TEXT NOT NULL);
-- The files of a bot that were marked as programs when it last played, as JSON. Its hash does not cover that.
CREATE TABLE executables (bot_id INTEGER PRIMARY KEY, names TEXT NOT NULL);
-- The ratings that `elevators serve` has published, thinned out as they age.
CREATE TABLE rating_history (
    bot_id INTEGER NOT NULL, time REAL NOT NULL, games INTEGER NOT NULL, elo REAL NOT NULL, low REAL, high REAL,
    PRIMARY KEY (bot_id, time));
-- In an experiment, a table lists its bots by seat, and each of its games is of a numbered deal of some seed.
-- A row is written when its game is scheduled. It is `counted` once the experiment has taken in the whole deal.
CREATE TABLE paired_games (
    table_id INTEGER NOT NULL, number INTEGER NOT NULL, deal INTEGER NOT NULL, seed BLOB NOT NULL,
    counted INTEGER NOT NULL, PRIMARY KEY (table_id, number)) WITHOUT ROWID;
-- What `elevators tune` has measured. `options` is a JSON object, and `scores` a JSON list of deals and scores.
CREATE TABLE trials (name TEXT PRIMARY KEY, options TEXT NOT NULL, scores TEXT NOT NULL, broken INTEGER NOT NULL);
"""
# As blobs, since Python's functions are given text only up to its first NUL.
_OLD_CAUSES = "old_causes(CAST(reason AS BLOB), CAST(detail AS BLOB), CAST(log AS BLOB))"
_DEALT = """
-- Only in a copy with aliases, which has neither the seed nor the names that these follow from.
CREATE TABLE dealt (
    table_id INTEGER NOT NULL, number INTEGER NOT NULL, seed BLOB NOT NULL, seats BLOB NOT NULL,
    PRIMARY KEY (table_id, number)) WITHOUT ROWID;
"""
_OPTIONS_ASKED = """
-- The options that a bot with some says it has asked for, as a JSON list, and the games that it finished meanwhile.
CREATE TABLE options_asked (
    bot_id INTEGER PRIMARY KEY, names TEXT NOT NULL, is_all INTEGER NOT NULL, games INTEGER NOT NULL);
"""
_VERSION_4 = f"""
-- packing.py gives the layout of `causes`.
ALTER TABLE faults ADD COLUMN causes TEXT NOT NULL DEFAULT '';
ALTER TABLE incidents ADD COLUMN causes TEXT NOT NULL DEFAULT '';
UPDATE faults SET causes = {_OLD_CAUSES};
UPDATE incidents SET causes = {_OLD_CAUSES};
-- The first and last games of an incident's unit. An older one is taken to be of all the games that its table had.
ALTER TABLE incidents ADD COLUMN first INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN last INTEGER NOT NULL DEFAULT 0;
UPDATE incidents SET last = coalesce((SELECT played - 1 FROM tables WHERE id = table_id), 0);
-- So that counting them reads no logs.
CREATE INDEX incidents_by_bot ON incidents (bot_id, reason, causes, table_id, first);
-- Notes, and the `detail` and `log` of faults and incidents, are now in game_output.py's file, where this is the key.
ALTER TABLE incidents ADD COLUMN words BLOB;
-- It stays until upgrade.py has moved those that are here.
INSERT INTO settings SELECT 'holds_words', 'true' FROM settings LIMIT 1;
-- Format 3 marked no game of a tuning as counted.
UPDATE paired_games SET counted = 1 WHERE EXISTS (SELECT 1 FROM trials);
{_DEALT}{_OPTIONS_ASKED}"""
_VIEWS_4 = f"""
CREATE TEMP VIEW faults AS SELECT *, {_OLD_CAUSES} AS causes FROM main.faults;
CREATE TEMP VIEW incidents AS
    SELECT rowid AS rowid, *, {_OLD_CAUSES} AS causes, 0 AS first, NULL AS words FROM main.incidents;
{_DEALT}{_OPTIONS_ASKED}"""
_FORMAT = Format(b"Elev", [_VERSION_1, _VERSION_2, _VERSION_3, _VERSION_4], {4: _VIEWS_4})


class FolderInUse(BadInput):
    pass


class NoGamesYet(BadInput):
    pass


@contextmanager
def _connected(path: Path | None, mode: str = "mode=rw") -> Iterator[sqlite3.Connection]:
    def old_causes(*words: bytes) -> str:
        return pack_causes(causes_from_words(*(each.decode(errors="replace") for each in words)))

    with connected(path, mode) as db:
        db.create_function("old_causes", 3, old_causes, deterministic=True)
        yield db


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One unchanging view of the store, even while a run writes to it."""
    path = folder if folder.name == FILE_NAME else folder / FILE_NAME
    if not os.path.isfile(path):
        raise BadInput(
            f"{folder} holds no tournament: it has no {FILE_NAME}. Name the folder that `elevators run` wrote, "
            "or the --out of a duel, a gauntlet or a tuning."
        )
    with _connected(path, mode_to_read(path)) as db:
        db.execute("BEGIN")
        if not (found := stored_version(db, path, _FORMAT)) or not db.execute("SELECT 1 FROM settings").fetchone():
            raise NoGamesYet(f"{folder} holds no games yet. Play them with `elevators run`.")
        _FORMAT.read_as_current(db, found)
        db.execute("PRAGMA query_only = ON")
        yield db


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open the store to write, creating it if need be, and keep other runs out of the folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise BadInput(f"Cannot make the folder {folder}: {error.strerror}. Choose another with --out.") from None
    with ExitStack() as stack:
        try:
            stack.enter_context(holding(folder / LOCK_NAME))
        except Locked:
            raise FolderInUse(
                f"Another run is using {folder}. Wait for it, or choose another folder with --out."
            ) from None
        except PermissionError as error:
            raise HostError(f"Cannot write in {folder}: {error.strerror}. Check the folder's permissions.") from None
        except OSError as error:
            raise HostError(f"Cannot lock {folder}: {error.strerror}. {NETWORK_DISK}") from None
        path = folder / FILE_NAME
        if not path.exists():
            path.touch(0o600)  # it holds the seed
        with _connected(path) as db:
            ensure_schema(db, path, _FORMAT)
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")  # a power cut may lose the last units, which are played again
            yield db


@contextmanager
def scratch_copy(folder: Path) -> Iterator[sqlite3.Connection]:
    """A store in memory with all of the folder's that planning needs, if it has any, but not its games' moves."""
    whole = ("settings", "bots", "tables", "faults", "usage", "reopened", "extra_games", "checkpoints", "executables")
    queries = {table: f"SELECT * FROM {table}" for table in whole}
    queries["games"] = """SELECT table_id, number, '', outcome, x'', x'' FROM games
                          WHERE table_id IN (SELECT table_id FROM usage WHERE forfeits)"""
    with _connected(None) as copy:
        _FORMAT.upgrade(copy)
        if os.path.isfile(path := folder / FILE_NAME):
            with _connected(path) as db:
                db.execute("BEGIN")
                if found := stored_version(db, path, _FORMAT):
                    _FORMAT.read_as_current(db, found)
                    for table, query in queries.items():
                        rows = db.execute(query)
                        copy.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows.description))})", rows)
        yield copy
