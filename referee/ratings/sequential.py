"""A sequential probability ratio test on paired samples, in the short form that fishtest uses.

docs/entrant/reference/methods.md gives the formula.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

from referee.ratings.early_stop import reach_back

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


def _off_the_edge(score: float, samples: int) -> float:
    edge = 1 / (4 * max(1, samples))
    return min(max(score, edge), 1 - edge)


def _finite_elo(score: float, samples: int) -> float:
    return _elo(_off_the_edge(score, samples)) or 0.0


class Estimate(NamedTuple):
    """A difference in Elo and its 95% interval. A bound that is open is None."""

    elo: float
    low: float | None
    high: float | None


@dataclass(kw_only=True)
class Samples:
    """Independent scores from 0 to 1, and the difference in Elo that they show."""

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
    def margin(self) -> float:
        """How far the mean's 95% interval reaches either way."""
        samples = max(1, self.samples)
        margin = NormalDist().inv_cdf(0.975) * math.sqrt(self._variance / samples)
        if self.samples < MIN_SAMPLES:
            return max(margin, 1 / math.sqrt(samples))  # too few to trust their variance: take the largest there is
        return 3 / samples if self.mean in (0, 1) else margin  # the rule of three

    def elo(self) -> Estimate:
        """The difference and its interval. A clean sweep gets a finite estimate and an open bound."""
        return Estimate(self._best_guess(), self._gain(self.mean - self.margin), self._gain(self.mean + self.margin))

    def _best_guess(self) -> float:
        return _finite_elo(self.mean, self.samples)

    def _gain(self, mean: float) -> float | None:
        """The Elo that a mean would show, or None if no finite difference gives it."""
        return _elo(mean)

    def _expected(self, elo: float) -> float:
        """The reverse."""
        return expected_score(elo)


@dataclass(kw_only=True)
class Differences(Samples):
    """What one bot gains on another, from their scores on the same deals against the same opponents.

    A sample is a deal's difference, scaled to lie from 0 to 1. The same gain in Elo moves a score less the further that
    is from 50%, so the two are converted at the level halfway between the bots' scores.
    """

    _their_sum: float = 0.0

    def add_pair(self, ours: float, theirs: float) -> None:
        self.add(0.5 + (ours - theirs) / 2)
        self._their_sum += theirs

    @property
    def scores(self) -> tuple[float, float]:
        """Our mean score, and theirs."""
        theirs = self._their_sum / self.samples if self.samples else 0.5
        return theirs + (2 * self.mean - 1), theirs

    @property
    def _level(self) -> float:
        return _off_the_edge(sum(self.scores) / 2, self.samples)

    def _best_guess(self) -> float:
        ours, theirs = (_finite_elo(score, self.samples) for score in self.scores)
        return ours - theirs

    def _gain(self, mean: float) -> float | None:
        ours, theirs = _elo(self._level + mean - 0.5), _elo(self._level - mean + 0.5)
        return None if ours is None or theirs is None else ours - theirs

    def _expected(self, elo: float) -> float:
        # The root h of (l + h)(1 - l + h) / ((l - h)(1 - l - h)) = 10^(elo/400), a quadratic, where l is the level.
        spread, lead = self._level * (1 - self._level), 2 * expected_score(elo) - 1
        return 0.5 + 2 * lead * spread / (1 + math.sqrt(1 - 4 * lead * lead * spread))


def paired_gain(scores: Sequence[float], baseline: Sequence[float]) -> Estimate:
    """The same for a tuning, whose interval is converted at the baseline's score."""
    differences = Differences()
    for ours, theirs in zip(scores, baseline, strict=True):
        differences.add_pair(ours, theirs)
    before = _finite_elo(differences.scores[1], len(scores))
    score, margin = expected_score(before) + 2 * differences.mean - 1, 2 * differences.margin
    low, high = (None if bound is None else bound - before for bound in (_elo(score - margin), _elo(score + margin)))
    return Estimate(_finite_elo(score, len(scores)) - before, low, high)


@dataclass
class SequentialTest(Samples):
    """Tests whether the gain is `elo1` rather than `elo0`."""

    elo0: float
    elo1: float

    @property
    def llr(self) -> float:
        off0, off1 = (self.mean - self._expected(elo) for elo in (self.elo0, self.elo1))
        return self.samples / 2 * math.log((self._variance + off0**2) / (self._variance + off1**2))

    @property
    def decision(self) -> Decision:
        if self.samples < MIN_SAMPLES or abs(self.llr) < BOUND:
            return "inconclusive"
        return "better" if self.llr > 0 else "not_better"

    def elo_at_stop(self) -> Estimate:
        """The difference, if play ends at the first verdict. Luck hastens one, so the interval reaches further back."""
        plain = self.elo()
        if self.decision == "inconclusive" or self.samples == MIN_SAMPLES:  # the results did not choose this moment
            return plain
        error = math.sqrt(self._variance / self.samples)
        lead = self.mean - (self._expected(self.elo0) + self._expected(self.elo1)) / 2
        reach = max(self.margin, error * reach_back(abs(lead) / error))
        if self.decision == "better":
            return plain._replace(low=self._gain(self.mean - reach))
        return plain._replace(high=self._gain(self.mean + reach))


@dataclass
class PairedTest(SequentialTest, Differences):
    """The same test on the differences between two bots that meet the same opponents."""
