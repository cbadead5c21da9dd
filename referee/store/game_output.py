"""Keep what bots printed in each game, in a file of its own: the main store is published after a contest."""

import json
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from referee.model.games import GameRecord, Printed
from referee.store.sqlite import Format, connected, ensure_schema, stored_version, transaction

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
"""
    ],
)


def save_output(folder: Path, games: Sequence[GameRecord], bot_ids: Mapping[str, int]) -> None:
    """Save the output of a unit's games, in place of any from an earlier playing of them."""
    path = folder / FILE_NAME
    if not path.exists():
        if not any(game.output for game in games):
            return
        path.touch(0o600)
    with connected(path) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        ensure_schema(db, path, _FORMAT)
        with transaction(db):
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
    if not os.path.isfile(path := folder / FILE_NAME):
        return game
    with connected(path, "mode=rw" if os.access(path, os.W_OK) else "mode=ro") as db:
        query = "SELECT seat, turns FROM output WHERE game = ? ORDER BY seat"
        rows = db.execute(query, (game.id,)).fetchall() if stored_version(db, path, _FORMAT) else []
    output = (Printed(turn, seat, text) for seat, turns in rows for turn, text in json.loads(zlib.decompress(turns)))
    return replace(game, output=tuple(output))
