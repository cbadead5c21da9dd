"""A sequential probability ratio test on paired samples, in the short form that fishtest uses.

docs/authoring.md#duel gives the formula.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

Decision = Literal["better", "not_better", "inconclusive"]

BOUND = math.log(0.95 / 0.05)  # for 5% errors either way
MIN_SAMPLES = 48
# As if one more sample had fallen a quarter of a point from the mean: twins' variance is zero, and so would
# be the width of their interval.
_SPARE_SQUARE = 0.25**2


def expected_score(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


def _elo(score: float) -> float | None:
    return 400 * math.log10(score / (1 - score)) if 0 < score < 1 else None


@dataclass
class SequentialTest:
    """Tests whether the gain is `elo1` rather than `elo0`. A sample is a score from 0 to 1."""

    elo0: float
    elo1: float
    samples: int = 0
    _sum: float = 0.0
    _squares: float = 0.0

    def add(self, score: float, times: int = 1) -> None:
        self.samples += times
        self._sum += score * times
        self._squares += score * score * times

    @property
    def mean(self) -> float:
        return self._sum / self.samples if self.samples else 0.5

    @property
    def _variance(self) -> float:
        return (max(0.0, self._squares - self._sum * self.mean) + _SPARE_SQUARE) / max(1, self.samples)

    @property
    def llr(self) -> float:
        off0, off1 = (self.mean - expected_score(elo) for elo in (self.elo0, self.elo1))
        return self.samples / 2 * math.log((self._variance + off0**2) / (self._variance + off1**2))

    @property
    def decision(self) -> Decision:
        if self.samples < MIN_SAMPLES or abs(self.llr) < BOUND:
            return "inconclusive"
        return "better" if self.llr > 0 else "not_better"

    def elo(self) -> tuple[float, float | None, float | None]:
        """The difference and its 95% interval. A clean sweep gets a finite estimate and an open bound."""
        samples = max(1, self.samples)
        margin = NormalDist().inv_cdf(0.975) * math.sqrt(self._variance / samples)
        if self.samples < MIN_SAMPLES:
            margin = max(margin, 1 / math.sqrt(samples))  # too few to trust their variance: take the largest there is
        elif self.mean in (0, 1):
            margin = 3 / samples  # the rule of three
        edge = 1 / (4 * samples)
        return _elo(min(max(self.mean, edge), 1 - edge)) or 0.0, _elo(self.mean - margin), _elo(self.mean + margin)
