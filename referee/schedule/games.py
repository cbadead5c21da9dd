"""A table's games: their ids, seeds and seats, and how they fall into units. None of it depends on the machine."""

import hashlib
import hmac
from collections.abc import Iterable, Iterator

from referee.model.games import ScheduledGame
from referee.model.settings import MAX_BATCH, Limits
from referee.schedule.tables import Table, table_digest, table_key

# Over a whole cycle every bot takes every seat equally often and follows every other bot equally often.
# The rows are ordered so that a part of a cycle is out by at most one on seats, and by as little as that leaves
# on neighbours.
SEAT_CYCLES = {
    2: ((0, 1), (1, 0)),
    3: ((0, 1, 2), (1, 2, 0), (2, 0, 1), (0, 2, 1), (2, 1, 0), (1, 0, 2)),
    4: (
        *((3, 0, 2, 1), (1, 2, 0, 3), (2, 3, 1, 0), (0, 1, 3, 2)),
        *((0, 3, 2, 1), (1, 2, 3, 0), (3, 1, 0, 2), (2, 0, 1, 3)),
        *((0, 1, 2, 3), (3, 2, 1, 0), (1, 3, 0, 2), (2, 0, 3, 1)),
    ),
}
_SMALL_UNIT = 24
_UNIT_MOVE_MS = 24_000  # games × move_ms; at the limit of their clocks, bots need about 35 minutes for that


def scheduled_games(secret: str, table: Table, numbers: Iterable[int]) -> Iterator[ScheduledGame]:
    digest, key, cycle = table_digest(table), table_key(table), SEAT_CYCLES[len(table)]
    # Where games do not fill a cycle, the odd seats must not always fall to the name that sorts first.
    order = sorted(range(len(table)), key=lambda index: digest[8 * index : 8 * index + 8])
    # Not the bare secret: HMAC replaces a long key by its SHA-256, which is just what the standings publish.
    signing_key = hashlib.sha256(b"deals\0" + secret.encode()).digest()
    for number in numbers:
        seed = hmac.digest(signing_key, digest + number.to_bytes(8), "sha256")
        yield ScheduledGame(f"{key}-{number}", seed, tuple(order[place] for place in cycle[number % len(cycle)]))


def unit_ranges(games: int, limits: Limits, largest: int = MAX_BATCH) -> Iterator[range]:
    """Cut a table's games into units.

    Units are small at the start, to find a broken bot early, and at the end, so that workers finish together.
    """
    largest = max(1, min(largest, int(_UNIT_MOVE_MS / limits.move_ms)))
    first = 0
    while first < games:
        size = min(largest, _SMALL_UNIT * max(1, min(first, (games - first) // 2) // _SMALL_UNIT))
        yield range(first, min(games, first + size))
        first += size
