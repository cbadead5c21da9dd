"""List the units that a store lacks, in the order in which they are to be played."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from referee.model.programs import BotVersion
from referee.schedule.games import unit_ranges
from referee.schedule.tables import teams
from referee.store.reader import Reader, StoredTable


class Work(NamedTuple):
    table: StoredTable
    numbers: Sequence[int]  # ascending


def missing_work(store: Reader) -> Iterator[Work]:
    """The missing work, in the schedule's order."""
    for table in store.unfinished_tables():
        yield from table_work(store, table)


def table_work(store: Reader, table: StoredTable) -> Iterator[Work]:
    """A table's missing games, unit by unit."""
    reopened = store.reopened(table)
    for unit in unit_ranges(store.settings.games, store.settings.game_settings.limits):
        if numbers := [*sorted(filter(unit.__contains__, reopened)), *range(max(unit.start, table.played), unit.stop)]:
            yield Work(table, numbers)


def fair_order(store: Reader) -> Iterator[Work]:
    """The missing work, a unit for each entrant in turn, from each of that entrant's tables in turn."""
    games = store.game_counts()
    bots = sorted(store.current_bots(), key=lambda bot: games[bot.id])
    team = teams({BotVersion(bot.name, bot.content_hash): bot.owner for bot in bots})
    queues: dict[object, deque[Iterator[Work]]] = {each: deque() for each in team.values()}
    for table in sorted(store.unfinished_tables(), key=lambda table: table.played):
        units = table_work(store, table)  # shared by the table's entrants, so its units still come in order
        for bot in table.bots:
            queues[team[bot]].append(units)
    while any(queues.values()):
        for queue in queues.values():
            while queue:
                if work := next(queue[0], None):
                    queue.rotate(-1)
                    yield work
                    break
                queue.popleft()
