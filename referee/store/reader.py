"""Read a tournament back. The current games are those of scheduled tables, up to the number that each is to play."""

import copy
import hashlib
import hmac
import json
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from referee.model.faults import BY_ORGANISER, Cause, Fault, Incident, Reason
from referee.model.games import GameRecord, ScheduledGame
from referee.model.options_asked import OptionsAsked
from referee.model.programs import BotVersion
from referee.model.seeds import seed_hash
from referee.schedule.games import scheduled_games
from referee.schedule.tables import Table
from referee.store import database
from referee.store.damaged_games import damaged_game
from referee.store.game_output import game_words, incident_words, options_of
from referee.store.packing import DECODE_ERRORS, SEAT, unpack_causes, unpack_game, xor
from referee.store.stored_json import Checkpoint, StoredSettings, Trial, checkpoint_from_json, settings_from_json
from referee.util.errors import BadInput, HostError
from referee.util.text import fold

# The games that a scheduled row of `tables` is to play, where ?1 is the file's `games`.
_GAMES = "coalesce(nullif(?1, 0), played)"
_GAMES_WITH_SETTLE = "coalesce((SELECT max(stop, ?1 * ordinary) FROM extra_games WHERE table_id = tables.id), ?1)"
_SETTLING_ONLY = "id IN (SELECT table_id FROM extra_games WHERE NOT ordinary)"
_FAULT = "seat, reason, turn, detail, log, causes"
_SEAL = "(SELECT seal FROM games WHERE table_id = faults.table_id AND number = faults.number)"
_CHUNK = 500  # rows whose words are looked up together
IncidentCounts = Counter[tuple[Reason, frozenset[Cause]]]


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
    games: int  # that it is to play
    is_ordinary: bool  # or else only `settle` chose it


class StoredGame(NamedTuple):
    """A game's row as it stands, beside the scheduled game that the seed gives for it."""

    scheduled: ScheduledGame
    outcome: bytes
    record: bytes
    times: bytes
    checksum: bytes
    worker: str
    faults: list[Fault]


class BotTotals(NamedTuple):
    turns: int = 0
    cpu_seconds: float = 0.0


class UnaskedSeat(NamedTuple):
    """A seat that random moves filled because its bot was disqualified."""

    table_id: int
    number: int
    bot_id: int


class FaultEntry(NamedTuple):
    game: str
    bot: str
    fault: Fault


class RatingPoint(NamedTuple):
    """A bot's rating and its interval at one moment of a live league."""

    time: float
    games: int
    elo: float
    low: float | None
    high: float | None


class Reader:
    """With the store's `folder`, it adds bots' words from the private database there, if there is one."""

    def __init__(self, db: sqlite3.Connection, folder: Path | None = None) -> None:
        self._db, self._folder = db, folder
        try:
            values = {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM settings")}
            self.settings = settings_from_json(values)
        except DECODE_ERRORS as error:
            raise BadInput(f"The store's settings are damaged ({error!r}). Use a backup or a new folder.") from None
        self.is_aliased_copy = "seed_hash" in values  # which `elevators publish` wrote, without the seed
        self.seed_hash: str = values.get("seed_hash") or seed_hash(self.settings.secret)
        query = "SELECT id, name, content_hash, owner, current, disqualified, verdict FROM bots"
        self.bots = {row[0]: StoredBot(*row) for row in db.execute(query)}
        self._names = {bot.id: bot.name for bot in self.bots.values()}
        self._versions = {bot.id: BotVersion(bot.name, bot.content_hash) for bot in self.bots.values()}
        self._is_anonymous, self._has_notes = False, True
        self._games = _GAMES_WITH_SETTLE if self.settings.settle else _GAMES
        self._counts = f"position IS NOT NULL AND number < {self._games}"
        self._current_incidents = f"""incidents CROSS JOIN tables ON tables.id = incidents.table_id
                                      WHERE position IS NOT NULL AND first < {self._games}"""

    def _query(self, query: str, *values: Any) -> sqlite3.Cursor:
        """Run a query whose first parameter is the file's `games`."""
        return self._db.execute(query, (self.settings.games, *values))

    def alias(self, name: str) -> str:
        """What is published for a bot's stored name. An alias follows from the seed, so nobody can work it out."""
        if self.settings.public_names is None:
            return self.settings.renamed.get(name, name)
        if name in self.settings.public_names:
            return name
        return f"bot-{self._disguise(fold(name))[:8]}"

    def _disguise(self, text: str) -> str:
        return hmac.digest(f"alias\0{self.settings.secret}".encode(), text.encode(), "sha256").hex()

    def without_notes(self) -> "Reader":
        """The store with no notes in its games. It does not read the private database."""
        quiet = copy.copy(self)
        quiet._folder, quiet._has_notes = None, False
        return quiet

    def with_aliases(self, wanted: bool, but: tuple[str, ...] = ()) -> "Reader":
        """The store as if its tournament were anonymous, `but` for these bots, or were not."""
        other = copy.copy(self)
        named = but or self.settings.public_names or self.settings.house
        other.settings = replace(self.settings, public_names=named if wanted else None)
        return other

    def renamed(self) -> "Reader":
        """The store with bots and games under today's names. Tables keep the first ones, which deals follow from.

        An anonymous store stays as it is, since its aliases follow from the first names too.
        """
        return self._under_aliases() if self.settings.renamed and self.settings.public_names is None else self

    def _under_aliases(self) -> "Reader":
        other = copy.copy(self)
        other._names = {bot: self.alias(name) for bot, name in self._names.items()}
        other.bots = {bot.id: bot._replace(name=other._names[bot.id]) for bot in self.bots.values()}
        if anchor := self.settings.anchor:
            name = next((bot.name for bot in self.current_bots() if fold(bot.name) == fold(anchor.bot)), anchor.bot)
            other.settings = replace(self.settings, anchor=replace(anchor, bot=self.alias(name)))
        return other

    def public(self) -> "Reader":
        """The store as it is published. If it is anonymous, bots and games have aliases, and no owners or notes."""
        if self.settings.public_names is None or self._is_anonymous:
            return self.renamed()
        public = self.without_notes()._under_aliases()
        public._is_anonymous, public.settings = True, replace(public.settings, renamed={})
        public.bots = {
            bot.id: bot._replace(
                content_hash=self._disguise(bot.content_hash),  # or names could be tried against the games' ids
                owner=None,
                grounds="by the organiser" if bot.disqualified == BY_ORGANISER else bot.grounds,
            )
            for bot in public.bots.values()
        }
        return public

    def columns(self, table: str, columns: str) -> Iterator[dict[str, Any]]:
        """Some columns of a whole table, for public_copy.py."""
        rows = self._db.execute(f"SELECT {columns} FROM {table}")
        names = [column[0] for column in rows.description]
        return (dict(zip(names, row, strict=True)) for row in rows)

    def current_bots(self) -> list[StoredBot]:
        return [bot for bot in self.bots.values() if bot.current]

    def tables(self) -> Iterator[StoredTable]:
        """The schedule, in order."""
        return self._tables("position IS NOT NULL")

    def reopened_tables(self) -> list[StoredTable]:
        """The scheduled tables with games to play again."""
        return list(self._tables("position IS NOT NULL AND id IN (SELECT table_id FROM reopened)"))

    def reopened(self, table: StoredTable) -> set[int]:
        """The numbers, below `table.played`, of the games that are to be played again."""
        return {number for (number,) in self._db.execute("SELECT number FROM reopened WHERE table_id = ?", (table.id,))}

    def tables_at(self, positions: Iterable[int]) -> Iterator[StoredTable]:
        """The tables at these places in the schedule, in its order."""
        return self._tables("position IN (SELECT value FROM json_each(?2))", json.dumps(list(positions)))

    def played_tables(self) -> Iterator[StoredTable]:
        """The tables that have games, whether or not they are still scheduled."""
        return self._tables("played")

    def table(self, table_id: int) -> StoredTable:
        (table,) = self._tables("id = ?2", table_id)
        return table

    def all_tables(self) -> Iterator[StoredTable]:
        return self._tables("1")

    def _tables(self, where: str, *values: Any) -> Iterator[StoredTable]:
        query = f"""SELECT id, key, bots, position IS NOT NULL, played, {self._games}, {_SETTLING_ONLY}
                    FROM tables WHERE {where} ORDER BY position IS NULL, position, id"""
        for table_id, key, bots, current, played, games, settling_only in self._query(query, *values):
            seated = tuple([self._versions[bot] for bot in json.loads(bots)])
            yield StoredTable(table_id, key, seated, bool(current), played, games, not settling_only)

    def settling_tables(self) -> Iterator[StoredTable]:
        """The tables that only `settle` chose, whether or not they are still scheduled."""
        return self._tables(_SETTLING_ONLY)

    def usual_pace(self) -> float | None:
        """The median pace of the cluster workers that have played here, if any have."""
        paces: list[float] = [pace for (pace,) in self._db.execute("SELECT pace_ms FROM workers ORDER BY pace_ms")]
        return paces[(len(paces) - 1) // 2] if paces else None

    def table_count(self) -> int:
        return int(self._db.execute("SELECT count(position) FROM tables").fetchone()[0])

    def schedule_digest(self) -> str:
        """A hash of the ordinary schedule and its bots' owners."""
        query = f"SELECT key FROM tables WHERE position IS NOT NULL AND NOT {_SETTLING_ONLY} ORDER BY key"
        owners = sorted((bot.name, bot.content_hash, bot.owner) for bot in self.current_bots())
        facts = [self.settings.games, owners, self._db.execute(query).fetchall()]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]

    def checkpoints(self) -> list[Checkpoint]:
        rows = self._db.execute("SELECT choice FROM checkpoints ORDER BY number")
        try:
            return [checkpoint_from_json(json.loads(choice)) for (choice,) in rows]
        except DECODE_ERRORS as error:
            raise BadInput(f"The store's checkpoints are damaged ({error!r}). Use a backup or a new folder.") from None

    def games_before_checkpoints(self) -> dict[int, int]:
        """For each scheduled table that has extra games, by its id: the games that it had before any checkpoint."""
        query = """SELECT table_id, max(inherited, ?1 * ordinary) FROM extra_games JOIN tables ON tables.id = table_id
                   WHERE position IS NOT NULL"""
        return dict(self._query(query))

    def extra_games(self) -> int:
        """The scheduled games that are beyond the ordinary schedule."""
        query = f"""SELECT total({self._games} - ?1 * ordinary) FROM extra_games AS extra
                    JOIN tables ON tables.id = extra.table_id WHERE position IS NOT NULL"""
        return int(self._query(query).fetchone()[0])

    def progress(self) -> tuple[int, int, int]:
        """Games that are current, games that are scheduled, and stored games that no longer count."""
        query = f"""SELECT total(min(played, {self._games})) FILTER (WHERE position IS NOT NULL),
                    total({self._games}) FILTER (WHERE position IS NOT NULL), total(played) FROM tables"""
        current, scheduled, stored = map(int, self._query(query).fetchone())
        query = f"""SELECT count(*) FILTER (WHERE {self._counts}), count(*)
                    FROM reopened JOIN tables ON tables.id = table_id"""
        reopened_current, reopened = self._query(query).fetchone()
        current, stored = current - reopened_current, stored - reopened
        return current, scheduled, stored - current

    def game_counts(self) -> Counter[int]:
        """Each bot's current games, those that are reopened included, by its id."""
        query = f"""SELECT value, sum(min(played, {self._games})) FROM tables, json_each(bots)
                    WHERE position IS NOT NULL AND played GROUP BY value"""
        return Counter(dict(self._query(query)))

    def unasked_seats(self) -> Iterator[UnaskedSeat]:
        """The seats of current games that were forfeited with no fault of their own."""
        asked = set(self._db.execute("SELECT table_id, number, seat FROM faults"))
        query = f"""SELECT table_id, number, outcome FROM games JOIN tables ON tables.id = table_id
                    WHERE {self._counts} AND table_id IN (SELECT table_id FROM usage WHERE forfeits)"""
        for table_id, number, outcome in self._query(query):
            for seat, (bot_id, _, _, fault) in enumerate(SEAT.iter_unpack(outcome)):
                if fault and (table_id, number, seat) not in asked:
                    yield UnaskedSeat(table_id, number, bot_id)

    def totals(self) -> dict[int, BotTotals]:
        """Each bot's turns and billed CPU time over the current units, by its id."""
        query = f"""SELECT bot_id, sum(turns), sum(cpu_seconds) FROM usage JOIN tables ON tables.id = table_id
                    WHERE position IS NOT NULL AND first < {self._games} GROUP BY bot_id"""
        return {bot: BotTotals(*totals) for bot, *totals in self._query(query)}

    def outcomes(self) -> bytearray:
        """The current games' outcomes, end to end: `players` seats a game, each laid out as packing.SEAT_FIELDS."""
        joined = bytearray()
        for chunk in self._current_games("outcome", 4096):
            joined += b"".join([row[0] for row in chunk])
        return joined

    def placed_outcomes(self, chunk: int) -> Iterator[list[tuple[int, int, bytes]]]:
        """Each current game's table's place in the schedule, its number and its outcome, so many at a time."""
        return self._current_games("position, number, outcome", chunk)

    def numbered_outcomes(self, chunk: int) -> Iterator[list[tuple[int, int, bytes]]]:
        """Each current game's table's id, its number and its outcome, so many at a time."""
        return self._current_games("table_id, number, outcome", chunk)

    def timed_outcomes(self, chunk: int) -> Iterator[list[tuple[bytes, bytes]]]:
        """The outcome and the move times of each current game that has any, so many at a time."""
        return self._current_games("outcome, times", chunk, "move_times CROSS JOIN games USING (table_id, number)")

    def _current_games(self, columns: str, chunk: int, source: str = "games") -> Iterator[list[Any]]:
        query = f"SELECT {columns} FROM {source} CROSS JOIN tables ON tables.id = games.table_id WHERE {self._counts}"
        return _chunks(self._query(query), chunk)

    def rows(self, table: StoredTable, first: int = 0, stop: int = 2**62) -> Iterator[tuple[int, StoredGame]]:
        """A table's games with their numbers, not yet unpacked."""
        faults: dict[int, list[Fault]] = {}
        span = "WHERE table_id = ? AND number >= ? AND number < ? ORDER BY number"
        for number, *fault in self._db.execute(
            f"SELECT number, {_FAULT} FROM faults {span}, seat", (table.id, first, stop)
        ):
            faults.setdefault(number, []).append(_fault(*fault))
        query = f"""SELECT number, outcome, record, coalesce(times, x''), seal, worker
                    FROM games LEFT JOIN move_times USING (table_id, number) {span}"""
        for chunk in _chunks(self._db.execute(query, (table.id, first, stop))):
            found = game_words(self._folder, [(table.id, row[0], row[4]) for row in chunk])
            dealt = self.scheduled(table, [row[0] for row in chunk])
            for (number, outcome, record, times, seal, worker), words, game in zip(chunk, found, dealt, strict=True):
                own = faults.get(number, [])
                if words:
                    record, seal, own = record + words.notes, xor(seal, words.seal), list(map(words.added_to, own))
                yield number, StoredGame(game, outcome, record, times, seal, worker, own)

    def scheduled(self, table: StoredTable, numbers: Sequence[int]) -> list[ScheduledGame]:
        """The seeds and seats of a table's games, by ascending number. Those not listed follow from the secret."""
        span = "WHERE table_id = ?1 AND number BETWEEN ?2 AND ?3"
        query = f"SELECT number, seed, seats FROM dealt {span} UNION SELECT number, seed, NULL FROM paired_games {span}"
        listed = {
            number: ScheduledGame(f"{table.key}-{number}", seed, tuple(seats or range(len(table.bots))))
            for number, seed, seats in self._db.execute(query, (table.id, numbers[0], numbers[-1]))
        }
        unlisted = scheduled_games(self.settings.secret, table.bots, (n for n in numbers if n not in listed))
        return [listed.get(number) or next(unlisted) for number in numbers]

    def lists_seeds(self, table: StoredTable) -> bool:
        """Whether `scheduled` takes any of the table's seeds from the store, and not from the secret."""
        query = "SELECT 1 FROM dealt WHERE table_id = ?1 UNION ALL SELECT 1 FROM paired_games WHERE table_id = ?1"
        return bool(self._db.execute(query, (table.id,)).fetchone())

    def deal_numbers(self, table: StoredTable, counted_only: bool = False) -> dict[int, int]:
        """Which of an experiment's deals each of a table's games is, by the game's number."""
        query = "SELECT number, deal FROM paired_games WHERE table_id = ? AND counted >= ?"
        return dict(self._db.execute(query, (table.id, counted_only)))

    def counted_games(self) -> Iterator[tuple[int, GameRecord]]:
        """The games that count towards an experiment's result, each with its deal's number."""
        for table in self.tables():
            deals = self.deal_numbers(table, counted_only=True)
            yield from ((deals[number], self.unpack(row)) for number, row in self.rows(table) if number in deals)

    def has_every_game(self) -> bool:
        """Format 3 kept only the forfeits of a tuning, and of the deals that another experiment did not count."""
        query = """SELECT 1 FROM settings, paired_games
                   WHERE key = 'experiment' AND json_extract(value, '$.has_every_game') IS NULL AND NOT counted"""
        experiment = self.settings.experiment
        return experiment is None or (experiment.has_every_game and not self._db.execute(query).fetchone())

    def has_measurements(self) -> bool:
        """Whether an experiment has got any way, so that starting afresh would lose something."""
        query = """SELECT 1 FROM trials WHERE scores != '[]' UNION ALL
                   SELECT 1 FROM paired_games WHERE counted AND NOT EXISTS (SELECT 1 FROM trials)"""
        return bool(self._db.execute(query).fetchone())

    def trials(self) -> dict[str, Trial]:
        try:
            return {
                name: Trial(name, dict(json.loads(options)), dict(json.loads(scores)), bool(broken))
                for name, options, scores, broken in self._db.execute("SELECT * FROM trials")
            }
        except DECODE_ERRORS as error:
            raise BadInput(f"The store's trials are damaged ({error!r}). Use a backup or a new folder.") from None

    def options_asked(self) -> dict[int, tuple[OptionsAsked, int]]:
        """What each bot that says so has asked for, and over how many finished games, by its id."""
        rows = self._db.execute("SELECT bot_id, names, is_all, games FROM options_asked")
        return {
            bot: (OptionsAsked(frozenset(json.loads(names)), bool(is_all)), games) for bot, names, is_all, games in rows
        }

    def unpack(self, row: StoredGame) -> GameRecord:
        try:
            game = unpack_game(
                row.scheduled.id, row.scheduled.seed, row.outcome, row.record, row.times, self._names, row.faults
            )
        except DECODE_ERRORS:
            raise damaged_game(row.scheduled.id) from None
        return game if self._has_notes or not game.notes else replace(game, notes={})

    def games(self, superseded: bool = False) -> Iterator[GameRecord]:
        """The current games in the schedule's order, and with `superseded` all others too."""
        for table in self.played_tables() if superseded else self.tables():
            for _, row in self.rows(table, stop=table.played if superseded else table.games):
                yield self.unpack(row)

    def game(self, game_id: str) -> GameRecord:
        """Find a game by its id. An id's first part may be cut short, so long as only one table starts that way."""
        parts = re.fullmatch(r"([0-9a-f]{1,12})-(\d{1,9})", game_id.strip().lower())
        if parts:
            number = int(parts[2])
            tables = list(self._tables("key >= ?2 AND key < ?3 AND played > ?4", parts[1], parts[1] + "g", number))
            if len(tables) > 1:
                raise BadInput(f"More than one game has an id like {game_id}. Give the whole id.")
            for table in tables:
                for _, row in self.rows(table, number, number + 1):
                    return self.unpack(row)
        example = next((f", such as {table.key}-0" for table in self.played_tables()), "")
        raise BadInput(f"There is no game {game_id!r}. `elevators games` and `elevators faults` show the ids{example}.")

    def owners_in(self, game_id: str) -> dict[str, str | None]:
        """The owner of each version that played a game, by its bot's name."""
        owners = {self._versions[bot.id]: bot.owner for bot in self.bots.values()}
        tables = self._tables("key = ?2", game_id.partition("-")[0])
        return {bot.name: owners[bot] for table in tables for bot in table.bots}

    def options_in(self, game: GameRecord, seat: int) -> dict[str, object]:
        """The options that a seat's bot played with, if the private database has them."""
        seated = {bot for table in self._tables("key = ?2", game.id.partition("-")[0]) for bot in table.bots}
        named = (self._versions[bot] for bot, name in self._names.items() if name == game.seats[seat])
        return options_of(self._folder, next(bot.content_hash for bot in named if bot in seated))

    def faults(self, bot_id: int | None = None) -> Iterator[FaultEntry]:
        """The forfeits in current games, or one bot's, less those of bots that were disqualified and not asked."""
        query = f"""SELECT table_id, number, {_SEAL}, key, bot_id, {_FAULT}
                    FROM faults JOIN tables ON tables.id = table_id
                    WHERE {self._counts} AND bot_id = coalesce(?2, bot_id) ORDER BY position, number, seat"""
        for (_, number, _, key, bot), fault in self._with_words(self._query(query, bot_id)):
            yield FaultEntry(f"{key}-{number}", self._names[bot], fault)

    def _with_words(self, rows: sqlite3.Cursor) -> Iterator[tuple[Any, Fault]]:
        """Split rows that begin with a table's id, a game's number and its seal, and end with a fault's columns."""
        for chunk in _chunks(rows):
            for row, words in zip(chunk, game_words(self._folder, [row[:3] for row in chunk]), strict=True):
                fault = _fault(*row[-6:])
                yield row[:-6], words.added_to(fault) if words else fault

    def outcomes_with(self, groups: Sequence[Collection[int]], is_any: bool) -> Iterator[tuple[str, bytes]]:
        """The id and the outcome of each game that has a bot from each group of ids, the last tables first.

        They are the games that count, or with `is_any` all that are stored.
        """
        seated = " AND EXISTS (SELECT 1 FROM json_each(bots) WHERE value IN (SELECT value FROM json_each(?{})))"
        where = "played AND (?2 OR position IS NOT NULL)" + "".join(map(seated.format, range(3, 3 + len(groups))))
        tables = list(self._tables(where, is_any, *(json.dumps(list(group)) for group in groups)))
        query = "SELECT number, outcome FROM games WHERE table_id = ? AND number < ? ORDER BY number DESC"
        for table in reversed(tables):
            for number, outcome in self._db.execute(query, (table.id, table.played if is_any else table.games)):
                yield f"{table.key}-{number}", outcome

    def rating_history(self, bot_id: int) -> list[RatingPoint]:
        query = "SELECT time, games, elo, low, high FROM rating_history WHERE bot_id = ? ORDER BY time"
        return [RatingPoint(*row) for row in self._db.execute(query, (bot_id,))]

    def games_with_faults_of(self, bot_id: int) -> list[tuple[int, int]]:
        """The table's id and the number of each stored game that the bot forfeited when it was asked."""
        return self._db.execute("SELECT table_id, number FROM faults WHERE bot_id = ?", (bot_id,)).fetchall()

    def stored_faults(self) -> list[tuple[tuple[int, int], Fault]]:
        """Every fault, counted or not, with its table's id and its game's number."""
        rows = self._db.execute(f"SELECT table_id, number, {_SEAL}, {_FAULT} FROM faults")
        return [((table_id, number), fault) for (table_id, number, _), fault in self._with_words(rows)]

    def asked_forfeits(self) -> list[tuple[int, int, int]]:
        """The same forfeits, each as its table's place in the schedule, its game's number and its seat."""
        query = f"SELECT position, number, seat FROM faults JOIN tables ON tables.id = table_id WHERE {self._counts}"
        return self._query(query).fetchall()

    def fault_counts(self, bot_id: int) -> tuple[int, int]:
        """A bot's stored faults, counted or not, and those of them in which it never started."""
        query = "SELECT count(*), total(instr(causes, 'never_started') > 0) FROM faults WHERE bot_id = ?"
        faults, starts = self._db.execute(query, (bot_id,)).fetchone()
        return faults, int(starts)

    def incidents(self) -> Iterator[Incident]:
        """The restarts in current units, oldest first."""
        return self._incidents("ORDER BY incidents.rowid")

    def latest_incident(self, bot_id: int) -> Incident | None:
        latest = f"SELECT max(incidents.rowid) FROM {self._current_incidents} AND bot_id = ?2"
        return next(self._incidents(f"AND incidents.rowid = ({latest})", bot_id), None)

    def _incidents(self, clause: str, *values: Any) -> Iterator[Incident]:
        query = f"SELECT bot_id, reason, detail, log, causes, words FROM {self._current_incidents} {clause}"
        for chunk in _chunks(self._query(query, *values)):
            found = incident_words(self._folder, [row[-1] for row in chunk])
            for (bot, reason, detail, log, causes, _), words in zip(chunk, found, strict=True):
                detail, log = words or (detail, log)
                yield Incident(self._names[bot], reason, detail, log, unpack_causes(causes))

    def incident_counts(self, bot_id: int | None = None) -> defaultdict[int, IncidentCounts]:
        """The restarts in current units of every bot or of one, by its id."""
        whose = "?2 IS NULL" if bot_id is None else "bot_id = ?2"
        query = f"""SELECT bot_id, reason, causes, count(*) FROM {self._current_incidents} AND {whose}
                    GROUP BY bot_id, reason, causes"""
        counts = defaultdict[int, IncidentCounts](Counter)
        for bot, reason, causes, times in self._query(query, bot_id):
            counts[bot][reason, unpack_causes(causes)] += times
        return counts


def _chunks(rows: sqlite3.Cursor, size: int = _CHUNK) -> Iterator[list[Any]]:
    return iter(lambda: rows.fetchmany(size), [])


def _fault(seat: int, reason: Reason, turn: int, detail: str, log: str, causes: str) -> Fault:
    return Fault(seat, reason, turn, detail, log, unpack_causes(causes))


@contextmanager
def open_results(folder: Path) -> Iterator[Reader]:
    with database.reading(folder) as db:
        yield Reader(db, folder.parent if folder.name == database.FILE_NAME else folder)


def stored_settings(folder: Path) -> StoredSettings | None:
    """Look at a store without bringing it up to this release's format. One that is unfit is refused when written to."""
    with suppress(BadInput), open_results(folder) as store:
        return store.settings
    return None


def holds_games(folder: Path) -> bool:
    """Whether the folder has a store that can be read, with a game that counts."""
    with suppress(BadInput, HostError), open_results(folder) as store:
        return store.progress()[0] > 0
    return False
