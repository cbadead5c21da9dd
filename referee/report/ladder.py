"""What the standings page says beyond the standings: how sure each rank is, and the plot's scale."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from referee.ratings.elo import Ratings, Z
from referee.standings.compute import Standing, Standings

SURE = NormalDist().cdf(Z)  # the 95% interval of the gap just leaves out zero
_MOST_GROWTH = 100  # past this, the gap is so small beside its error that a number of games would mean nothing


@dataclass(frozen=True)
class Gap:
    """From a bot to the next. `growth` is the factor on their games that would settle it, if the gap held."""

    next: Standing
    chance: float | None
    growth: float | None
    more_games: int | None  # for each of the two

    @property
    def close(self) -> bool:
        return self.chance is None or self.chance < SURE


def gaps(standings: Standings) -> dict[str, Gap]:
    """By name, for each rated bot but the last."""
    rated = [bot for bot in standings.bots if bot.elo is not None]
    found = {}
    for better, worse in itertools.pairwise(rated):
        chance = _chance(standings.ratings, standings.index[better.name], standings.index[worse.name])
        growth = more = None
        if chance is not None and NormalDist().cdf(Z / math.sqrt(_MOST_GROWTH)) <= chance < SURE:
            growth = (Z / NormalDist().inv_cdf(chance)) ** 2  # errors shrink with the root of the games
            more = round_up((growth - 1) * (better.games + worse.games) / 2)
        found[better.name] = Gap(worse, chance, growth, more)
    return found


def _chance(ratings: Ratings, better: int, worse: int) -> float | None:
    if math.isfinite(ratings.deviation(better, worse)):
        return ratings.chance_better(better, worse)
    # Open intervals face each other. If the two met, one won every time, which has this weight under a flat prior.
    wins = float(ratings.points[better, worse])
    return 1 - 0.5 ** (wins + 1) if wins else None


def round_up(number: float) -> int:
    """To two significant figures."""
    whole = math.ceil(number)
    unit: int = 10 ** max(0, len(str(whole)) - 2)
    return -(-whole // unit) * unit


class Axis:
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
