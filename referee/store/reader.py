"""Read a tournament back. The current games are those of scheduled tables, below the file's `games`."""

import json
import re
import sqlite3
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from referee.config.terms import SandboxKind, Terms
from referee.errors import BadInput
from referee.schedule.games import fixtures
from referee.schedule.tables import Table, Version
from referee.store import database
from referee.store.packing import unpack_game, unpack_terms
from referee.table.records import Fault, Fixture, GameRecord, Incident, Reason

# What unpacking a row raises when someone has tampered with it.
DAMAGE = (struct.error, zlib.error, ValueError, LookupError, TypeError, AttributeError, OverflowError)


@dataclass(frozen=True)
class Settings:
    name: str
    secret: str
    terms: Terms
    sandbox: SandboxKind
    games: int
    tables_per_bot: int | None
    provisional: bool  # submissions may still change the field
    final: bool = False  # the field is frozen


class StoredBot(NamedTuple):
    id: int
    name: str
    content_hash: str
    owner: str | None
    current: bool
    disqualified: Reason | None
    verdict: str | None


class StoredTable(NamedTuple):
    id: int
    key: str
    bots: Table
    current: bool
    played: int


class StoredGame(NamedTuple):
    """A row as it stands, beside the fixture that the seed gives for it."""

    fixture: Fixture
    outcome: bytes
    record: bytes
    seal: bytes
    worker: str
    faults: list[Fault]


class Usage(NamedTuple):
    games: int = 0
    forfeits: int = 0
    turns: int = 0
    cpu_seconds: float = 0.0


class FaultEntry(NamedTuple):
    game: str
    bot: str
    fault: Fault


class Reader:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        try:
            values = {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM settings")}
            self.settings = Settings(**{**values, "terms": unpack_terms(values["terms"])})
        except DAMAGE as error:
            raise BadInput(f"The store's settings are damaged ({error!r}). Use a backup or a new folder.") from None
        self.bots = {row[0]: StoredBot(*row) for row in db.execute(f"SELECT {', '.join(StoredBot._fields)} FROM bots")}
        self._names = {bot.id: bot.name for bot in self.bots.values()}

    def current_bots(self) -> list[StoredBot]:
        return [bot for bot in self.bots.values() if bot.current]

    def tables(self, where: str = "position IS NOT NULL", *values: Any) -> Iterator[StoredTable]:
        """By default the schedule, in order."""
        versions = {bot.id: Version(bot.name, bot.content_hash) for bot in self.bots.values()}
        query = (
            f"SELECT id, key, bots, position, played FROM tables WHERE {where} ORDER BY position IS NULL, position, id"
        )
        for table_id, key, bots, position, played in self.db.execute(query, values):
            yield StoredTable(
                table_id, key, tuple(versions[bot] for bot in json.loads(bots)), position is not None, played
            )

    def progress(self) -> tuple[int, int, int]:
        """Games that are current, games that are scheduled, and stored games that no longer count."""
        query = """SELECT total(min(played, ?)) FILTER (WHERE position IS NOT NULL), count(position), total(played)
                   FROM tables"""
        current, tables, stored = self.db.execute(query, (self.settings.games,)).fetchone()
        return int(current), tables * self.settings.games, int(stored - current)

    def usage(self) -> dict[int, Usage]:
        """By bot id, over the current units."""
        query = """SELECT bot_id, sum(games), sum(forfeits), sum(turns), sum(cpu_seconds)
                   FROM usage JOIN tables ON tables.id = table_id
                   WHERE position IS NOT NULL AND first < ? GROUP BY bot_id"""
        return {bot: Usage(*totals) for bot, *totals in self.db.execute(query, (self.settings.games,))}

    def outcomes(self) -> bytearray:
        """Those of the current games, end to end: `players` seats a game, each laid out as packing.SEAT_FIELDS."""
        query = """SELECT outcome FROM games CROSS JOIN tables ON tables.id = table_id
                   WHERE position IS NOT NULL AND number < ?"""
        rows, joined = self.db.execute(query, (self.settings.games,)), bytearray()
        while chunk := rows.fetchmany(4096):
            joined += b"".join([row[0] for row in chunk])
        return joined

    def rows(self, table: StoredTable, first: int = 0, stop: int = 2**62) -> Iterator[tuple[int, StoredGame]]:
        """A table's games with their numbers, not yet unpacked."""
        faults: dict[int, list[Fault]] = {}
        span = "WHERE table_id = ? AND number >= ? AND number < ? ORDER BY number"
        for number, *fault in self.db.execute(
            f"SELECT number, seat, reason, turn, detail, log FROM faults {span}, seat", (table.id, first, stop)
        ):
            faults.setdefault(number, []).append(Fault(*fault))
        for number, outcome, record, seal, worker in self.db.execute(
            f"SELECT number, outcome, record, seal, worker FROM games {span}", (table.id, first, stop)
        ):
            (fixture,) = fixtures(self.settings.secret, table.bots, range(number, number + 1))
            yield number, StoredGame(fixture, outcome, record, seal, worker, faults.get(number, []))

    def unpack(self, row: StoredGame) -> GameRecord:
        try:
            return unpack_game(row.fixture.id, row.fixture.seed, row.outcome, row.record, self._names, row.faults)
        except DAMAGE:
            raise BadInput(
                f"The record of game {row.fixture.id} is damaged. `elevators verify` checks them all."
            ) from None

    def games(self, superseded: bool = False) -> Iterator[GameRecord]:
        """The current games in the schedule's order, and with `superseded` all others too."""
        for table in self.tables("played") if superseded else self.tables():
            for _, row in self.rows(table, stop=table.played if superseded else self.settings.games):
                yield self.unpack(row)

    def game(self, game_id: str) -> GameRecord:
        """An id's first part may be cut short, so long as only one table starts that way."""
        parts = re.fullmatch(r"([0-9a-f]{1,12})-(\d{1,9})", game_id.strip().lower())
        if parts:
            number = int(parts[2])
            tables = list(self.tables("key >= ? AND key < ? AND played > ?", parts[1], parts[1] + "g", number))
            if len(tables) > 1:
                raise BadInput(f"More than one game has an id like {game_id}. Give the whole id.")
            for table in tables:
                for _, row in self.rows(table, number, number + 1):
                    return self.unpack(row)
        example = next((f", such as {table.key}-0" for table in self.tables("played")), "")
        raise BadInput(
            f"There is no game {game_id!r}. `elevators export` and `elevators faults` show the ids{example}."
        )

    def faults(self) -> Iterator[FaultEntry]:
        """The forfeits in current games, less those of bots that were disqualified and not asked."""
        query = """SELECT key, number, bot_id, seat, reason, turn, detail, log
                   FROM faults JOIN tables ON tables.id = table_id
                   WHERE position IS NOT NULL AND number < ? ORDER BY position, number, seat"""
        for key, number, bot, *fault in self.db.execute(query, (self.settings.games,)):
            yield FaultEntry(f"{key}-{number}", self._names[bot], Fault(*fault))

    def incidents(self) -> Iterator[Incident]:
        query = """SELECT bot_id, reason, detail, log FROM incidents JOIN tables ON tables.id = table_id
                   WHERE position IS NOT NULL ORDER BY incidents.rowid"""
        for bot, *incident in self.db.execute(query):
            yield Incident(self._names[bot], *incident)


@contextmanager
def open_results(folder: Path) -> Iterator[Reader]:
    with database.reading(folder) as db:
        yield Reader(db)
