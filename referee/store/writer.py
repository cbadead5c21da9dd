"""Make every change to a results store."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from referee.model.faults import Reason
from referee.model.options_asked import OptionsAsked
from referee.model.programs import BotVersion
from referee.model.units import UnitResult
from referee.schedule.tables import Owners, Table, table_key
from referee.store import database, packing
from referee.store.game_output import save_words
from referee.store.reader import RatingPoint, Reader
from referee.store.sqlite import transaction
from referee.store.stored_json import Checkpoint, StoredSettings, Trial, checkpoint_to_json, settings_to_json
from referee.store.upgrade import move_words_out
from referee.util.errors import BadInput, HostError

WRITE_ERRORS = (sqlite3.OperationalError,)  # a full disk or a lock, for a caller that tries again
_HISTORY_STEP = 0.03  # which leaves about 300 points of a week's


class ResultsDeleted(HostError):
    """The store is no longer where it was opened. Trying again cannot help."""


class Writer:
    """Changes the store in `folder`. The caller holds a `transaction` around each change."""

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db, self.folder = db, folder
        self._file = self._file_identity()

    def _file_identity(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            status = (self.folder / database.FILE_NAME).stat()
            return status.st_dev, status.st_ino
        return None

    def raise_if_deleted(self) -> None:
        """Raise ResultsDeleted if the store's file has gone. SQLite would write on, and every game would be lost."""
        if self._file_identity() != self._file:
            raise ResultsDeleted(
                f"{self.folder} was deleted or moved during the run, so play has stopped. "
                "Put it back to carry on from its games, or run the command again to start afresh."
            )

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def is_empty(self) -> bool:
        return not self._db.execute("SELECT 1 FROM settings").fetchone()

    def read(self) -> Reader:
        """A reader with the settings and the bots as they stand now."""
        return Reader(self._db, self.folder)

    def save_settings(self, settings: StoredSettings) -> None:
        rows = [(key, json.dumps(value)) for key, value in settings_to_json(settings).items()]
        self._db.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)

    def save_bans(self, bans: Mapping[str, str]) -> None:
        self._db.execute("INSERT OR REPLACE INTO settings VALUES ('bans', ?)", (json.dumps(bans),))

    def save_renamed(self, renamed: Mapping[str, str]) -> None:
        self._db.execute("INSERT OR REPLACE INTO settings VALUES ('renamed', ?)", (json.dumps(renamed),))

    def add_image_contents(self, contents: Mapping[str, str]) -> None:
        """Remember a digest of each image's contents, by its identity. `save_settings` leaves these as they are."""
        if contents:
            known = json.dumps({**self.read().settings.image_contents, **contents})
            self._db.execute("INSERT OR REPLACE INTO settings VALUES ('image_contents', ?)", (known,))

    def save_executables(self, bot_id: int, names: Sequence[str]) -> bool:
        """Note which of a bot's files are marked as programs, and return whether they were others before."""
        before = self._db.execute("SELECT names FROM executables WHERE bot_id = ?", (bot_id,)).fetchone()
        self._db.execute("INSERT OR REPLACE INTO executables VALUES (?, ?)", (bot_id, json.dumps(names)))
        return before is not None and json.loads(before[0]) != list(names)

    def save_bots(self, owners: Owners) -> dict[BotVersion, int]:
        """Make these the current bots, and return their ids."""
        self._db.execute("UPDATE bots SET current = 0")
        return self.add_bots(owners)

    def add_bots(self, owners: Owners) -> dict[BotVersion, int]:
        """Make these current too, and return the ids of all current bots."""
        query = """INSERT INTO bots (name, content_hash, owner, current) VALUES (?, ?, ?, 1)
                   ON CONFLICT (name, content_hash) DO UPDATE SET owner = excluded.owner, current = 1"""
        self._db.executemany(query, [(bot.name, bot.content_hash, owner) for bot, owner in sorted(owners.items())])
        rows = self._db.execute("SELECT id, name, content_hash FROM bots WHERE current")
        return {BotVersion(name, content_hash): bot_id for bot_id, name, content_hash in rows}

    def save_schedule(self, tables: Iterable[Table], ids: Mapping[BotVersion, int]) -> None:
        """Replace the schedule with these ordinary tables. Those that leave it keep their games."""
        self._db.execute("UPDATE tables SET position = NULL WHERE position IS NOT NULL")
        query = """INSERT INTO tables (key, bots, position) VALUES (?, ?, ?)
                   ON CONFLICT (bots) DO UPDATE SET position = excluded.position"""
        rows = ((table_key(table), _bot_ids(table, ids), position) for position, table in enumerate(tables))
        self._db.executemany(query, rows)
        self._db.execute("""UPDATE extra_games SET ordinary = 1
                            WHERE (SELECT position FROM tables WHERE id = table_id) IS NOT NULL""")
        self._db.execute("""DELETE FROM tables WHERE position IS NULL AND played = 0
                            AND id NOT IN (SELECT table_id FROM extra_games)""")

    def append_to_schedule(self, table_ids: Iterable[int]) -> None:
        (last,) = self._db.execute("SELECT coalesce(max(position), -1) FROM tables").fetchone()
        self._db.executemany("UPDATE tables SET position = ? WHERE id = ?", enumerate(table_ids, last + 1))

    def add_games(self, games: Mapping[Table, int], ids: Mapping[BotVersion, int], ordinary: int) -> dict[int, int]:
        """Schedule so many more at each table, and return them by its id. An ordinary table has `ordinary` already."""
        added, new = {}, []
        for table, more in games.items():
            bots = _bot_ids(table, ids)
            self._db.execute("INSERT OR IGNORE INTO tables (key, bots) VALUES (?, ?)", (table_key(table), bots))
            table_id, position = self._db.execute("SELECT id, position FROM tables WHERE bots = ?", (bots,)).fetchone()
            if position is None:
                new.append(table_id)
                self._db.execute("DELETE FROM extra_games WHERE table_id = ?", (table_id,))
            self._db.execute("INSERT OR IGNORE INTO extra_games VALUES (?, 0, ?, 0)", (table_id, position is not None))
            query = "UPDATE extra_games SET stop = max(stop, ? * ordinary) + ? WHERE table_id = ?"
            self._db.execute(query, (ordinary, more, table_id))
            added[table_id] = more
        self.append_to_schedule(new)
        return added

    def save_checkpoint(self, checkpoint: Checkpoint) -> None:
        self._db.execute("INSERT INTO checkpoints (choice) VALUES (?)", (json.dumps(checkpoint_to_json(checkpoint)),))

    def forget_checkpoints(self) -> None:
        """Begin settling afresh. The extra games that are played go on counting, and the rest are dropped."""
        if self._db.execute("DELETE FROM checkpoints").rowcount:
            self._db.execute("UPDATE extra_games SET stop = min(stop, (SELECT played FROM tables WHERE id = table_id))")
            self._db.execute("UPDATE extra_games SET inherited = stop")

    def save_unit(self, table_id: int, numbers: Sequence[int], ids: Mapping[str, int], result: UnitResult) -> None:
        """Save a table's next unit. `ids` has its bots by name."""
        db, games, faults, times, forfeits = self._db, [], [], [], dict.fromkeys(ids.values(), 0)
        private, size = [], packing.record_size(len(result.games[0].seats))
        for number, game in zip(numbers, result.games, strict=True):
            outcome, record = packing.pack_outcome(game, ids), packing.pack_record(game)
            checksum = packing.checksum(game.seed, outcome, record, game.move_times, game.faults)
            seal, words = packing.split_game(game.seed, outcome, record, game.move_times, game.faults, checksum, size)
            games.append((table_id, number, result.worker, outcome, record[:size], seal))
            if words:
                private.append(((table_id, number, seal), words))
            if game.move_times:
                times.append((table_id, number, game.move_times))
            for fault in game.faults:
                name = game.seats[fault.seat]
                forfeits[ids[name]] += 1
                if fault.turn is not None:
                    causes = packing.pack_causes(fault.causes)
                    faults.append((table_id, number, fault.seat, ids[name], fault.reason, fault.turn, causes))
        accounts = [(incident.detail, incident.log) for stats in result.stats for incident in stats.incidents]
        keys = iter(save_words(self.folder, private, accounts))
        db.executemany("INSERT INTO games VALUES (?, ?, ?, ?, ?, ?)", games)
        db.executemany("INSERT INTO faults VALUES (?, ?, ?, ?, ?, ?, '', '', ?)", faults)
        db.executemany("INSERT INTO move_times VALUES (?, ?, ?)", times)
        (seated,) = db.execute("SELECT bots FROM tables WHERE id = ?", (table_id,)).fetchone()
        for bot, stats in zip(json.loads(seated), result.stats, strict=True):
            usage = (table_id, numbers[0], bot, len(games), forfeits[bot], stats.turns, stats.cpu_seconds)
            db.execute("INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)", usage)
            if stats.options_asked is not None:
                self._add_options_asked(bot, stats.options_asked, max(0, len(games) - forfeits[bot]))
            for incident in stats.incidents:
                row = (table_id, bot, incident.reason, packing.pack_causes(incident.causes), numbers[0], numbers[-1])
                db.execute("INSERT INTO incidents VALUES (?, ?, ?, '', '', ?, ?, ?, ?)", (*row, next(keys)))
        db.execute("UPDATE tables SET played = max(played, ?) WHERE id = ?", (numbers[-1] + 1, table_id))
        db.execute(
            "DELETE FROM reopened WHERE table_id = ? AND number BETWEEN ? AND ?", (table_id, numbers[0], numbers[-1])
        )
        if result.pace_ms is not None:
            db.execute("INSERT OR REPLACE INTO workers VALUES (?, ?)", (result.worker, result.pace_ms))

    def _add_options_asked(self, bot_id: int, asked: OptionsAsked, games: int) -> None:
        query = "SELECT names, is_all, games FROM options_asked WHERE bot_id = ?"
        names, is_all, before = self._db.execute(query, (bot_id,)).fetchone() or ("[]", False, 0)
        asked = asked.plus(OptionsAsked(frozenset(json.loads(names)), is_all))
        row = (bot_id, json.dumps(sorted(asked.names)), asked.is_all, before + games)
        self._db.execute("INSERT OR REPLACE INTO options_asked VALUES (?, ?, ?, ?)", row)

    def schedule_deals(
        self, table: Table, ids: Mapping[BotVersion, int], seeds: Mapping[int, bytes]
    ) -> tuple[int, range]:
        """Give a table one more game for each deal, whose seeds these are. Return its id and the games' numbers."""
        query = "INSERT OR IGNORE INTO tables (key, bots, position) SELECT ?, ?, count(*) FROM tables"
        self._db.execute(query, (table_key(table), _bot_ids(table, ids)))
        query = """SELECT id, (SELECT coalesce(max(number) + 1, 0) FROM paired_games WHERE table_id = id)
                   FROM tables WHERE bots = ?"""
        table_id, first = self._db.execute(query, (_bot_ids(table, ids),)).fetchone()
        rows = [(table_id, number, deal, seed) for number, (deal, seed) in enumerate(seeds.items(), first)]
        self._db.executemany("INSERT INTO paired_games VALUES (?, ?, ?, ?, 0)", rows)
        return table_id, range(first, first + len(seeds))

    def count_games(self, table_id: int, numbers: Sequence[int], counted: bool = True) -> None:
        query = "UPDATE paired_games SET counted = ? WHERE table_id = ? AND number = ?"
        self._db.executemany(query, [(counted, table_id, number) for number in numbers])

    def drop_uncounted(self) -> None:
        """Drop the games that an experiment has not counted, played or not. They are the last of their tables."""
        uncounted = "(SELECT table_id, number FROM paired_games WHERE NOT counted)"
        self._db.execute(f"DELETE FROM usage WHERE (table_id, first) IN {uncounted}")
        for table in ("games", "faults", "move_times", "paired_games"):
            self._db.execute(f"DELETE FROM {table} WHERE (table_id, number) IN {uncounted}")
        self._db.execute("UPDATE tables SET played = (SELECT count(*) FROM games WHERE table_id = id)")
        self._drop_incidents_without_games()

    def _drop_incidents_without_games(self) -> None:
        """Drop those of units with no game left, which would be counted twice once the games were played again."""
        self._db.execute("""DELETE FROM incidents WHERE NOT EXISTS (SELECT 1 FROM games
                            WHERE table_id = incidents.table_id AND number BETWEEN first AND last)""")

    def clear_experiment(self) -> None:
        """Drop all that an experiment holds, so that it can begin again."""
        for table in ("games", "faults", "move_times", "usage", "incidents", "paired_games", "trials", "tables"):
            self._db.execute(f"DELETE FROM {table}")
        self.save_bots({})

    def save_trial(self, trial: Trial) -> None:
        row = (trial.name, json.dumps(trial.options), json.dumps(list(trial.scores.items())), trial.is_broken)
        self._db.execute("INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?)", row)

    def reopen(self, games: Collection[tuple[int, int]]) -> None:
        """Mark these games, each a table's id and a number, to be played again, and drop their records."""
        for table in ("games", "faults", "move_times"):
            self._db.executemany(f"DELETE FROM {table} WHERE table_id = ? AND number = ?", games)
        self._db.executemany("INSERT INTO reopened VALUES (?, ?)", games)
        self._drop_incidents_without_games()

    def save_rating(self, bot_id: int, point: RatingPoint) -> None:
        """Add to a bot's history. The last point gives way if it is near the one before, for the version's age."""
        query = "SELECT time, elo FROM rating_history WHERE bot_id = ? ORDER BY time DESC LIMIT 2"
        latest = self._db.execute(query, (bot_id,)).fetchall()
        if latest and latest[0][1] == point.elo:
            return
        if len(latest) == 2:
            (first,) = self._db.execute("SELECT min(time) FROM rating_history WHERE bot_id = ?", (bot_id,)).fetchone()
            if latest[0][0] - latest[1][0] < _HISTORY_STEP * (point.time - first):
                self._db.execute("DELETE FROM rating_history WHERE bot_id = ? AND time = ?", (bot_id, latest[0][0]))
        self._db.execute("INSERT OR REPLACE INTO rating_history VALUES (?, ?, ?, ?, ?, ?)", (bot_id, *point))

    def reinstate(self, bot_id: int) -> None:
        self._db.execute("UPDATE bots SET disqualified = NULL, verdict = NULL WHERE id = ?", (bot_id,))

    def disqualify(self, bot_id: int, reason: Reason, grounds: str) -> None:
        self._db.execute("UPDATE bots SET disqualified = ?, verdict = ? WHERE id = ?", (reason, grounds, bot_id))


def _bot_ids(table: Table, ids: Mapping[BotVersion, int]) -> str:
    return str([ids[bot] for bot in table])


@contextmanager
def write_results(folder: Path) -> Iterator[Writer]:
    """Open a results folder to write, making it if need be, and keep other runs out."""
    with database.writing(folder) as db:
        if db.execute("SELECT 1 FROM dealt").fetchone():
            raise BadInput(f"{folder} is a published copy, which has no seed to play on. Name the original folder.")
        move_words_out(db, folder)
        yield Writer(db, folder)


@contextmanager
def draft_results(folder: Path) -> Iterator[Writer]:
    """Open a copy of a folder's settings and schedule, in memory, to try a plan on."""
    with database.scratch_copy(folder) as db:
        yield Writer(db, folder)
