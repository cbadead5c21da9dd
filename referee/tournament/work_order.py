"""List the units that a store lacks, in the order in which they are to be played."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from referee.model.programs import BotVersion
from referee.model.settings import MAX_BATCH
from referee.schedule.fair_order import fair_order
from referee.schedule.games import largest_unit, unit_ranges
from referee.store.reader import Reader, StoredTable

_LARGEST_LIVE_UNIT = 48  # a league's newcomer waits for the units in hand


class Work(NamedTuple):
    table: StoredTable
    numbers: Sequence[int]  # ascending
    copies: tuple[int, ...] | None = None  # of the table's bots' programs, if some must not share a process
    # A unit may be played in parts, and is still judged whole. Each part has the whole one's limits.
    forfeit_limits: Mapping[str, int] | None = None
    has_more_parts: bool = False


def missing_work(store: Reader, is_live: bool = False) -> Iterator[Work]:
    """The games that are to be played again, and then the new ones in a fair order."""
    limits, largest = store.settings.game_settings.limits, _LARGEST_LIVE_UNIT if is_live else MAX_BATCH
    for table in store.reopened_tables():
        numbers = sorted(number for number in store.reopened(table) if number < table.games)
        for unit in unit_ranges(len(numbers), limits, largest):
            yield Work(table, numbers[unit.start : unit.stop])
    tables = list(store.tables())
    versions = sorted(BotVersion(bot.name, bot.content_hash) for bot in store.current_bots())
    index = {bot: number for number, bot in enumerate(versions)}
    seats = np.fromiter((index[bot] for table in tables for bot in table.bots), np.int64)
    played = np.array([min(table.played, table.games) for table in tables], np.int64)
    scheduled = np.array([table.games for table in tables], np.int64)
    seats = seats.reshape(-1, store.settings.game_settings.players)
    for place, games in fair_order(seats, played, scheduled, largest_unit(limits, largest), is_live):
        yield Work(tables[place], games)
