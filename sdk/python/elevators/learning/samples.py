"""The sample bots, choosing for many positions at once. Each has the same best moves as the sample itself."""

import runpy
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elevators.bot_class import Bot
from elevators.learning.actions import ACTIONS, take_apart
from elevators.learning.cards import Flags, Integers, person, pick
from elevators.learning.learned import learned_actions
from elevators.learning.positions import Positions, ways_to_play
from elevators.learning.queues import join_queue, set_points
from elevators.learning.sample_files import sample_file

Policy = Callable[[Positions, np.random.Generator], Integers]


def _random(positions: Positions, rng: np.random.Generator) -> Integers:
    return _any_of(positions._masks, rng)


def _collector(positions: Positions, rng: np.random.Generator) -> Integers:
    views = positions._views
    rows, actions = ways_to_play(views)
    card, _, chosen, drag, _ = take_apart(views.hand.take(rows, axis=1), actions)
    queue = views.queues[chosen, :, rows].T
    _, took = join_queue(queue, card, drag)
    worths = np.where(took, set_points(positions._setup, card, took), -(person(queue) == person(card)).sum(axis=0))
    return _any_best(positions, rows, actions, worths, rng)


def _selfish(positions: Positions, rng: np.random.Generator) -> Integers:
    rows, actions, after = positions._play_each_card()
    return _any_best(positions, rows, actions, pick(positions._project(after).T, after.seat), rng)


def _greedy(positions: Positions, rng: np.random.Generator) -> Integers:
    rows, actions, after = positions._play_each_card()
    scores = positions._project(after).T
    own = pick(scores, after.seat)
    return _any_best(positions, rows, actions, own - (scores.sum(axis=0) - own) / (positions.players - 1), rng)


def _learned(positions: Positions, _: np.random.Generator) -> Integers:
    return learned_actions(positions)


def _any_best(
    positions: Positions, rows: Integers, actions: Integers, worths: NDArray[Any], rng: np.random.Generator
) -> Integers:
    """One of each position's best ways to play a card, with any draw."""
    best = np.maximum.reduceat(worths, rows.searchsorted(np.arange(len(positions))))
    is_best = np.zeros((len(positions), ACTIONS // 4), np.bool_)
    is_best[rows, actions // 4] = worths == best.take(rows)
    return _any_of(is_best.repeat(4, axis=1) & positions._masks, rng)


def _any_of(masks: Flags, rng: np.random.Generator) -> Integers:
    allowed = np.flatnonzero(masks)
    bounds = allowed.searchsorted(ACTIONS * np.arange(len(masks) + 1))
    chosen = bounds[:-1] + (rng.random(len(masks)) * (bounds[1:] - bounds[:-1])).astype(np.intp)
    return allowed.take(chosen) % ACTIONS


BATCHED: dict[str, Policy] = {
    "random": _random,
    "collector": _collector,
    "selfish": _selfish,
    "greedy": _greedy,
    "learned": _learned,
}


@cache
def search_class() -> type[Bot]:
    """The one sample that needs whole views, and so plays as itself."""
    found: type[Bot] = runpy.run_path(str(sample_file("search", "bot.py")))["Search"]
    return found
