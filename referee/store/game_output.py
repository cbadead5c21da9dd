"""The private database: bots' options, what they printed, and their words, which are notes and accounts of failures."""

import itertools
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from referee.model.games import GameRecord, Printed
from referee.model.programs import Program
from referee.store.packing import DECODE_ERRORS, GameWords
from referee.store.sqlite import Format, connected, ensure_schema, stored_version, transaction
from referee.util.errors import BadInput

FILE_NAME = "output.sqlite"
BYTES_A_BOT = 32 << 20  # compressed; beyond it, only the games that the bot forfeits are kept
_FORMAT = Format(
    b"ElOu",
    [
        """
-- `turns` is a compressed JSON list of turns and texts, and `bot_id` is that of the main store.
CREATE TABLE output (
    game TEXT NOT NULL, seat INTEGER NOT NULL, bot_id INTEGER NOT NULL, size INTEGER NOT NULL, turns BLOB NOT NULL,
    UNIQUE (game, seat));
CREATE INDEX output_by_bot ON output (bot_id, size);
""",
        """
-- `game_seal` is the seal in the main store, so no other playing of a game is ever given these words.
CREATE TABLE game_words (
    table_id INTEGER NOT NULL, number INTEGER NOT NULL, game_seal BLOB NOT NULL,
    notes BLOB NOT NULL, accounts TEXT NOT NULL, seal BLOB NOT NULL, UNIQUE (table_id, number, game_seal));
-- `key` is random, and is the `words` of an incident in the main store.
CREATE TABLE incident_words (key BLOB NOT NULL UNIQUE, detail TEXT NOT NULL, log TEXT NOT NULL);
-- The options, as JSON, of each version of a bot that has any. Its hash covers them, but does not show them.
CREATE TABLE options (content_hash TEXT PRIMARY KEY, options TEXT NOT NULL);
""",
    ],
)
Playing = tuple[int, int, bytes]  # a game's table's id, its number and its seal


@contextmanager
def _writing(folder: Path) -> Iterator[sqlite3.Connection]:
    if not (path := folder / FILE_NAME).exists():
        path.touch(0o600)
    with connected(path) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        ensure_schema(db, path, _FORMAT)
        with transaction(db):
            yield db


def _look_up(folder: Path | None, query: str, keys: Sequence[Sequence[object]]) -> list[list[Any]]:
    """The rows for each key. There are none without the file."""
    if folder and keys and os.path.isfile(path := folder / FILE_NAME):
        with connected(path, "mode=rw" if os.access(path, os.W_OK) else "mode=ro") as db:
            db.execute("BEGIN")
            if found := stored_version(db, path, _FORMAT):
                _FORMAT.read_as_current(db, found)
                return [db.execute(query, key).fetchall() for key in keys]
    return [[] for _ in keys]


def save_words(
    folder: Path, games: Iterable[tuple[Playing, GameWords]], incidents: Sequence[tuple[str, str]]
) -> list[bytes]:
    """Save games' words and incidents' details and logs, and return the incidents' keys.

    Call it before the main store commits: words without a game do no harm, but a game without its words has lost them.
    """
    rows = ((*playing, words.notes, json.dumps(words.accounts), words.seal) for playing, words in games)
    first, keyed = list(itertools.islice(rows, 1)), [(os.urandom(8), *incident) for incident in incidents]
    if first or keyed:
        with _writing(folder) as db:
            db.executemany("INSERT OR REPLACE INTO game_words VALUES (?, ?, ?, ?, ?, ?)", itertools.chain(first, rows))
            db.executemany("INSERT INTO incident_words VALUES (?, ?, ?)", keyed)
    return [key for key, _, _ in keyed]


def game_words(folder: Path | None, games: Sequence[Playing]) -> list[GameWords | None]:
    query = "SELECT notes, accounts, seal FROM game_words WHERE table_id = ? AND number = ? AND game_seal = ?"
    try:
        return [_words(*rows[0]) if rows else None for rows in _look_up(folder, query, games)]
    except DECODE_ERRORS as error:
        raise _damaged(folder, error) from None


def _damaged(folder: Path | None, error: Exception) -> BadInput:
    return BadInput(f"{folder}/{FILE_NAME} is damaged ({error!r}). Use a backup, or move it away.")


def _words(notes: bytes, accounts: str, seal: bytes) -> GameWords:
    return GameWords(notes, {int(seat): (detail, log) for seat, (detail, log) in json.loads(accounts).items()}, seal)


def incident_words(folder: Path | None, keys: Sequence[bytes | None]) -> list[tuple[str, str] | None]:
    found = _look_up(folder, "SELECT detail, log FROM incident_words WHERE key = ?", [(key,) for key in keys])
    return [rows[0] if rows else None for rows in found]


def save_options(folder: Path, programs: Iterable[Program]) -> None:
    if rows := [(program.content_hash, program.options) for program in programs if program.options]:
        with _writing(folder) as db:
            db.executemany("INSERT OR REPLACE INTO options VALUES (?, ?)", rows)


def options_of(folder: Path | None, content_hash: str) -> dict[str, object]:
    (rows,) = _look_up(folder, "SELECT options FROM options WHERE content_hash = ?", [(content_hash,)])
    try:
        return dict(json.loads(rows[0][0])) if rows else {}
    except DECODE_ERRORS as error:
        raise _damaged(folder, error) from None


def save_output(folder: Path, games: Sequence[GameRecord], bot_ids: Mapping[str, int]) -> None:
    """Save the output of a unit's games, in place of any from an earlier playing of them."""
    if not any(game.output for game in games) and not (folder / FILE_NAME).exists():
        return
    with _writing(folder) as db:
        db.executemany("DELETE FROM output WHERE game = ?", [(game.id,) for game in games])
        query = "SELECT total(size) FROM output WHERE bot_id = ?"
        room = {name: BYTES_A_BOT - db.execute(query, (bot,)).fetchone()[0] for name, bot in bot_ids.items()}
        for game in games:
            for seat in {printed.seat for printed in game.output}:
                name = game.seats[seat]
                if room[name] > 0 or any(fault.seat == seat for fault in game.faults):
                    texts = [(printed.turn, printed.text) for printed in game.output if printed.seat == seat]
                    turns = zlib.compress(json.dumps(texts).encode())
                    room[name] -= len(turns)
                    row = (game.id, seat, bot_ids[name], len(turns), turns)
                    db.execute("INSERT INTO output VALUES (?, ?, ?, ?, ?)", row)


def with_output(folder: Path, game: GameRecord) -> GameRecord:
    """The game with what its bots printed."""
    (rows,) = _look_up(folder, "SELECT seat, turns FROM output WHERE game = ? ORDER BY seat", [(game.id,)])
    output = (Printed(turn, seat, text) for seat, turns in rows for turn, text in json.loads(zlib.decompress(turns)))
    return replace(game, output=tuple(output))
