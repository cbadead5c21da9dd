"""A table's games: their ids, seeds and seats, and how they fall into units. None of it depends on the machine."""

import hashlib
import hmac
import math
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
BALANCED_GAMES = math.lcm(*map(len, SEAT_CYCLES.values()))
SMALL_UNIT = 24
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


def largest_unit(limits: Limits, at_most: int = MAX_BATCH) -> int:
    return max(1, min(at_most, int(_UNIT_MOVE_MS / limits.move_ms)))


def unit_size(largest: int, *bounds: int) -> int:
    """The most whole small units within all of these bounds, but at least one, and never over `largest`."""
    return min(largest, SMALL_UNIT * max(1, min(bounds) // SMALL_UNIT))


def unit_ranges(games: int, limits: Limits, largest: int = MAX_BATCH) -> Iterator[range]:
    """Cut a lone table's games into units.

    Units are small at the start, to find a broken bot early, and at the end, so that workers finish together.
    """
    first = 0
    while first < games:
        size = unit_size(largest_unit(limits, largest), first, (games - first) // 2)
        yield range(first, min(games, first + size))
        first += size


def balanced_games(games: float) -> int:
    """Round a table's games up to a number that balances seats and neighbours, at any number of seats."""
    return BALANCED_GAMES * math.ceil(games / BALANCED_GAMES)
