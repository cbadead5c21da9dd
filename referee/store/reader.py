"""Read a tournament back. The current games are those of scheduled tables, below the file's `games`."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from referee.model.faults import Fault, Incident, Reason
from referee.model.games import GameRecord, ScheduledGame
from referee.model.programs import BotVersion
from referee.schedule.games import scheduled_games
from referee.schedule.tables import Table
from referee.store import database
from referee.store.packing import DECODE_ERRORS, unpack_game
from referee.store.stored_json import settings_from_json
from referee.util.errors import BadInput


class StoredBot(NamedTuple):
    id: int
    name: str
    content_hash: str
    owner: str | None
    current: bool
    disqualified: Reason | None
    grounds: str | None


class StoredTable(NamedTuple):
    id: int
    key: str
    bots: Table
    current: bool
    played: int


class StoredGame(NamedTuple):
    """A game's row as it stands, beside the scheduled game that the seed gives for it."""

    scheduled: ScheduledGame
    outcome: bytes
    record: bytes
    checksum: bytes
    worker: str
    faults: list[Fault]


class BotTotals(NamedTuple):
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
        self._db = db
        try:
            values = {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM settings")}
            self.settings = settings_from_json(values)
        except DECODE_ERRORS as error:
            raise BadInput(f"The store's settings are damaged ({error!r}). Use a backup or a new folder.") from None
        query = "SELECT id, name, content_hash, owner, current, disqualified, verdict FROM bots"
        self.bots = {row[0]: StoredBot(*row) for row in db.execute(query)}
        self._names = {bot.id: bot.name for bot in self.bots.values()}

    def current_bots(self) -> list[StoredBot]:
        return [bot for bot in self.bots.values() if bot.current]

    def tables(self) -> Iterator[StoredTable]:
        """The schedule, in order."""
        return self._tables("position IS NOT NULL")

    def unfinished_tables(self) -> list[StoredTable]:
        """The scheduled tables that lack games, read at once so that the store can be written meanwhile."""
        return list(self._tables("position IS NOT NULL AND played < ?", self.settings.games))

    def tables_at(self, positions: Iterable[int]) -> Iterator[StoredTable]:
        """The tables at these places in the schedule, in its order."""
        return self._tables("position IN (SELECT value FROM json_each(?))", json.dumps(list(positions)))

    def played_tables(self) -> Iterator[StoredTable]:
        """The tables that have games, whether or not they are still scheduled."""
        return self._tables("played")

    def all_tables(self) -> Iterator[StoredTable]:
        return self._tables("1")

    def _tables(self, where: str, *values: Any) -> Iterator[StoredTable]:
        versions = {bot.id: BotVersion(bot.name, bot.content_hash) for bot in self.bots.values()}
        query = (
            f"SELECT id, key, bots, position, played FROM tables WHERE {where} ORDER BY position IS NULL, position, id"
        )
        for table_id, key, bots, position, played in self._db.execute(query, values):
            yield StoredTable(
                table_id, key, tuple(versions[bot] for bot in json.loads(bots)), position is not None, played
            )

    def progress(self) -> tuple[int, int, int]:
        """Games that are current, games that are scheduled, and stored games that no longer count."""
        query = """SELECT total(min(played, ?)) FILTER (WHERE position IS NOT NULL), count(position), total(played)
                   FROM tables"""
        current, tables, stored = self._db.execute(query, (self.settings.games,)).fetchone()
        return int(current), tables * self.settings.games, int(stored - current)

    def totals(self) -> dict[int, BotTotals]:
        """Each bot's totals over the current units, by its id."""
        query = """SELECT bot_id, sum(games), sum(forfeits), sum(turns), sum(cpu_seconds)
                   FROM usage JOIN tables ON tables.id = table_id
                   WHERE position IS NOT NULL AND first < ? GROUP BY bot_id"""
        return {bot: BotTotals(*totals) for bot, *totals in self._db.execute(query, (self.settings.games,))}

    def outcomes(self) -> bytearray:
        """The current games' outcomes, end to end: `players` seats a game, each laid out as packing.SEAT_FIELDS."""
        query = """SELECT outcome FROM games CROSS JOIN tables ON tables.id = table_id
                   WHERE position IS NOT NULL AND number < ?"""
        rows, joined = self._db.execute(query, (self.settings.games,)), bytearray()
        while chunk := rows.fetchmany(4096):
            joined += b"".join([row[0] for row in chunk])
        return joined

    def placed_outcomes(self, chunk: int) -> Iterator[list[tuple[int, int, bytes]]]:
        """Each current game's table's place in the schedule, its number and its outcome, so many at a time."""
        query = """SELECT position, number, outcome FROM games CROSS JOIN tables ON tables.id = table_id
                   WHERE position IS NOT NULL AND number < ?"""
        rows = self._db.execute(query, (self.settings.games,))
        return iter(lambda: rows.fetchmany(chunk), [])

    def rows(self, table: StoredTable, first: int = 0, stop: int = 2**62) -> Iterator[tuple[int, StoredGame]]:
        """A table's games with their numbers, not yet unpacked."""
        faults: dict[int, list[Fault]] = {}
        span = "WHERE table_id = ? AND number >= ? AND number < ? ORDER BY number"
        for number, *fault in self._db.execute(
            f"SELECT number, seat, reason, turn, detail, log FROM faults {span}, seat", (table.id, first, stop)
        ):
            faults.setdefault(number, []).append(Fault(*fault))
        for number, outcome, record, checksum, worker in self._db.execute(
            f"SELECT number, outcome, record, seal, worker FROM games {span}", (table.id, first, stop)
        ):
            (scheduled,) = scheduled_games(self.settings.secret, table.bots, range(number, number + 1))
            yield number, StoredGame(scheduled, outcome, record, checksum, worker, faults.get(number, []))

    def unpack(self, row: StoredGame) -> GameRecord:
        try:
            return unpack_game(row.scheduled.id, row.scheduled.seed, row.outcome, row.record, self._names, row.faults)
        except DECODE_ERRORS:
            raise BadInput(
                f"The record of game {row.scheduled.id} is damaged. `elevators verify` checks them all."
            ) from None

    def games(self, superseded: bool = False) -> Iterator[GameRecord]:
        """The current games in the schedule's order, and with `superseded` all others too."""
        for table in self.played_tables() if superseded else self.tables():
            for _, row in self.rows(table, stop=table.played if superseded else self.settings.games):
                yield self.unpack(row)

    def game(self, game_id: str) -> GameRecord:
        """Find a game by its id. An id's first part may be cut short, so long as only one table starts that way."""
        parts = re.fullmatch(r"([0-9a-f]{1,12})-(\d{1,9})", game_id.strip().lower())
        if parts:
            number = int(parts[2])
            tables = list(self._tables("key >= ? AND key < ? AND played > ?", parts[1], parts[1] + "g", number))
            if len(tables) > 1:
                raise BadInput(f"More than one game has an id like {game_id}. Give the whole id.")
            for table in tables:
                for _, row in self.rows(table, number, number + 1):
                    return self.unpack(row)
        example = next((f", such as {table.key}-0" for table in self.played_tables()), "")
        raise BadInput(
            f"There is no game {game_id!r}. `elevators export` and `elevators faults` show the ids{example}."
        )

    def faults(self) -> Iterator[FaultEntry]:
        """The forfeits in current games, less those of bots that were disqualified and not asked."""
        query = """SELECT key, number, bot_id, seat, reason, turn, detail, log
                   FROM faults JOIN tables ON tables.id = table_id
                   WHERE position IS NOT NULL AND number < ? ORDER BY position, number, seat"""
        for key, number, bot, *fault in self._db.execute(query, (self.settings.games,)):
            yield FaultEntry(f"{key}-{number}", self._names[bot], Fault(*fault))

    def fault_counts(self, bot_id: int) -> tuple[int, int]:
        """A bot's stored faults, counted or not, and those of them that are failed starts."""
        query = "SELECT count(*), total(detail LIKE '%failed start%') FROM faults WHERE bot_id = ?"
        faults, starts = self._db.execute(query, (bot_id,)).fetchone()
        return faults, int(starts)

    def incidents(self) -> Iterator[Incident]:
        query = """SELECT bot_id, reason, detail, log FROM incidents JOIN tables ON tables.id = table_id
                   WHERE position IS NOT NULL ORDER BY incidents.rowid"""
        for bot, *incident in self._db.execute(query):
            yield Incident(self._names[bot], *incident)


@contextmanager
def open_results(folder: Path) -> Iterator[Reader]:
    with database.reading(folder) as db:
        yield Reader(db)
