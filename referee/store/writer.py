"""Every change to the store. The caller holds the transaction."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict

from referee.schedule.tables import Owners, Table, Version, table_key
from referee.store import packing
from referee.store.reader import Settings
from referee.table.records import Reason, UnitResult


def save_settings(db: sqlite3.Connection, settings: Settings) -> None:
    rows = [(key, json.dumps(value)) for key, value in asdict(settings).items()]
    db.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)


def enrol(db: sqlite3.Connection, owners: Owners) -> dict[Version, int]:
    """Make these the current bots, and return their ids."""
    db.execute("UPDATE bots SET current = 0")
    query = """INSERT INTO bots (name, content_hash, owner, current) VALUES (?, ?, ?, 1)
               ON CONFLICT (name, content_hash) DO UPDATE SET owner = excluded.owner, current = 1"""
    db.executemany(query, [(*bot, owner) for bot, owner in sorted(owners.items())])
    return {
        Version(*bot): bot_id for bot_id, *bot in db.execute("SELECT id, name, content_hash FROM bots WHERE current")
    }


def save_schedule(db: sqlite3.Connection, tables: Iterable[Table], ids: Mapping[Version, int]) -> None:
    """Tables that leave the schedule keep their games."""
    db.execute("UPDATE tables SET position = NULL WHERE position IS NOT NULL")
    query = """INSERT INTO tables (key, bots, position) VALUES (?, ?, ?)
               ON CONFLICT (bots) DO UPDATE SET position = excluded.position"""
    db.executemany(query, ((table_key(t), str([ids[bot] for bot in t]), position) for position, t in enumerate(tables)))
    db.execute("DELETE FROM tables WHERE position IS NULL AND played = 0")


def save_unit(db: sqlite3.Connection, table_id: int, first: int, ids: Mapping[str, int], result: UnitResult) -> None:
    """`ids` has the table's bots by name, in the order of the unit's programs. A table's units come in order."""
    games, faults, forfeits = [], [], dict.fromkeys(ids, 0)
    for number, game in enumerate(result.games, first):
        outcome, record = packing.pack_outcome(game, ids), packing.pack_record(game)
        games.append(
            (table_id, number, result.worker, outcome, record, packing.seal(game.seed, outcome, record, game.faults))
        )
        for fault in game.faults:
            forfeits[game.seats[fault.seat]] += 1
            if fault.turn is not None:
                faults.append((table_id, number, fault.seat, ids[game.seats[fault.seat]], *fault[1:]))
    db.executemany("INSERT INTO games VALUES (?, ?, ?, ?, ?, ?)", games)
    db.executemany("INSERT INTO faults VALUES (?, ?, ?, ?, ?, ?, ?, ?)", faults)
    for (name, bot), conduct in zip(ids.items(), result.conduct, strict=True):
        usage = (table_id, first, bot, len(games), forfeits[name], conduct.turns, conduct.cpu_seconds)
        db.execute("INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)", usage)
        db.executemany(
            "INSERT INTO incidents VALUES (?, ?, ?, ?, ?)", [(table_id, bot, *i[1:]) for i in conduct.incidents]
        )
    db.execute("UPDATE tables SET played = ? WHERE id = ?", (first + len(games), table_id))


def disqualify(db: sqlite3.Connection, bot_id: int, reason: Reason, verdict: str) -> None:
    db.execute("UPDATE bots SET disqualified = ?, verdict = ? WHERE id = ?", (reason, verdict, bot_id))
