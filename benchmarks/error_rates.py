"""The duel's error rates, by seeded simulation."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from referee.ratings.elo import ELO
from referee.ratings.sequential import PairedTest, SequentialTest, expected_score

TRIALS = 2000
MAX_GAMES = 20_000
Test = TypeVar("Test", bound=SequentialTest)


def _samples(rng: np.random.Generator, players: int, elo: float) -> Iterator[float]:
    """Games ranked by Plackett–Luce, with nothing gained from pairing, which is the hardest case."""
    while True:
        form = rng.gumbel(size=(256, players, players))
        yield from (form[:, :, :1] + elo / ELO > form[:, :, 1:]).mean(axis=(1, 2)).tolist()


def _pairs(rng: np.random.Generator, players: int, score: float, elo: float, changed: float) -> Iterator[list[float]]:
    """A patch's and a baseline's scores on each deal against a field. The patch alters only a share of the games."""

    def games(share: float) -> Any:
        form = rng.gumbel(size=(256, players, players))
        return np.mean(form[:, :, :1] + math.log(share / (1 - share)) > form[:, :, 1:], axis=2)

    gain = expected_score(ELO * math.log(score / (1 - score)) + elo) - score
    while True:
        theirs = games(score)
        ours = np.where(rng.random(theirs.shape) < changed, games(score + gain / changed), theirs)
        yield from np.stack([ours, theirs], axis=1).mean(axis=2).tolist()


def _outcomes(kind: type[Test], add_a_deal: Callable[[Test], None], players: int, elo: float) -> str:
    decisions, games, intervals = Counter[str](), 0, []
    for _trial in range(TRIALS):
        test = kind(0, 20)
        while test.decision == "inconclusive" and test.samples < MAX_GAMES // players:
            add_a_deal(test)
        decisions[test.decision] += 1
        games += test.samples * players
        intervals.append([test.elo_at_stop()[1:], test.elo()[1:]])
    shares = ", ".join(f"{decision} {times / TRIALS:.1%}" for decision, times in sorted(decisions.items()))
    low, high = np.array(intervals, float).T
    covered, plainly = ((low < elo) & (elo < high)).mean(axis=1)
    width, plain_width = (high - low).mean(axis=1)
    return (
        f"truly {elo:+} Elo: {shares}, worse {(high[0] < 0).mean():.1%}; {games / TRIALS:,.0f} games on average; "
        f"covered {covered:.1%} ({plainly:.1%} uncorrected), {width / plain_width - 1:.0%} wider"
    )


def _plain(players: int, elo: int) -> str:
    samples = _samples(np.random.default_rng([players, elo]), players, elo)
    return _outcomes(SequentialTest, lambda test: test.add(next(samples)), players, elo)


def _against_a_field(players: int, changed: float, score: int, elo: int) -> str:
    pairs = _pairs(np.random.default_rng([players, score, elo]), players, score / 100, elo, changed)
    return _outcomes(PairedTest, lambda test: test.add_pair(*next(pairs)), players, elo)


def duel_error_rates(_: Path) -> Iterator[str]:
    for players, elo in itertools.product((2, 3, 4), (0, 10, 20, 40, 100)):
        yield f"{players} seats, {_plain(players, elo)}"


def field_error_rates(_: Path) -> Iterator[str]:
    for (players, changed), score, elo in itertools.product(((4, 1.0), (2, 0.2)), (50, 80, 20), (0, 20)):
        cell = f"{players} seats, {changed:.0%} of games altered, the baseline scoring {score}%"
        yield f"{cell}, {_against_a_field(players, changed, score, elo)}"
