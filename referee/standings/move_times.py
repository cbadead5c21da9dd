"""Sum up the CPU times that bots report for their moves, in memory that does not grow with the games."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from referee.model.move_times import NUMPY_TYPE
from referee.standings.bot_index import index_by_id
from referee.store.packing import SEAT_FIELDS
from referee.store.reader import Reader

_CHUNK = 4096
# Positive half floats sort as their bits do. Dropping the last three leaves bins that are under 1% wide.
_DROPPED_BITS = 3
_BINS = 1 << 15 - _DROPPED_BITS


class MoveTimes(NamedTuple):
    """One bot's moves, in milliseconds."""

    mean: float
    percentile_99: float
    worst: float


class MoveTimeTally:
    def __init__(self, bots: int) -> None:
        self._counts = np.zeros((bots, _BINS), np.int64)
        self._sums, self._worst = np.zeros(bots), np.zeros(bots)

    def add(self, bots: NDArray[Any], packed: bytes) -> None:
        """Enter games' packed times, end to end. `bots` has the bot in each of their seats, in the same order."""
        halves = np.frombuffer(packed, NUMPY_TYPE).reshape(len(bots), -1)
        seconds = halves.astype(np.float32)
        known = np.isfinite(seconds) & (seconds >= 0)
        seconds[~known] = 0
        np.add.at(self._sums, bots, seconds.sum(axis=1, dtype=np.float64))
        np.maximum.at(self._worst, bots, seconds.max(axis=1))
        cells = bots[:, None] * _BINS + (halves.view(np.uint16) >> _DROPPED_BITS) % _BINS
        np.add.at(self._counts.reshape(-1), cells[known], 1)

    def of(self, bot: int) -> MoveTimes | None:
        """The bot's figures, or None if it has reported no time."""
        so_far = self._counts[bot].cumsum()
        if not so_far[-1]:
            return None
        high = np.array(np.searchsorted(so_far, 0.99 * so_far[-1]) << _DROPPED_BITS, np.uint16).view(np.float16)
        return MoveTimes(*(1000 * float(time) for time in (self._sums[bot] / so_far[-1], high, self._worst[bot])))


def move_times_by_bot(store: Reader) -> dict[str, MoveTimes | None]:
    """Each current bot's figures over its current games, by name."""
    bots = store.current_bots()
    index_of = index_by_id(store, bots).astype(np.int64)
    tally = MoveTimeTally(len(bots))
    for chunk in store.timed_outcomes(_CHUNK):
        outcomes, times = map(b"".join, zip(*chunk, strict=True))
        tally.add(index_of[np.frombuffer(outcomes, SEAT_FIELDS)["bot"]], times)
    return {bot.name: tally.of(index) for index, bot in enumerate(bots)}
