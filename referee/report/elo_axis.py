"""The Elo scale of the plot on the standings page."""

import itertools
import math
from collections.abc import Sequence

from referee.standings.compute import Standing


class EloAxis:
    """The Elo scale of the plot: wide enough for every finite bound."""

    def __init__(self, bots: Sequence[Standing]) -> None:
        values = [value for bot in bots for value in (bot.elo, bot.elo_low, bot.elo_high) if value is not None]
        least, most = min(values, default=1500), max(values, default=1500)
        margin = max(10, (most - least) / 25)  # room for the arrow of an open interval
        self._least, self._span = least - margin, most - least + 2 * margin
        steps = (digit * 10**power for power in itertools.count(1) for digit in (1, 2, 5))
        step = next(step for step in steps if self._span / step <= 7)
        self.ticks = range(math.ceil(self._least / step) * step, math.floor(most + margin) + 1, step)

    def percent(self, elo: float) -> float:
        return round(100 * (elo - self._least) / self._span, 2)
