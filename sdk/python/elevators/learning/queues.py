"""What a played card does to a queue, and what the queues score, in many games at once. `State` is the authority."""

from functools import lru_cache

import numpy as np

from elevators.cards import CARDS, LOST_CHILD
from elevators.learning.cards import CODES, Cards, Flags, Integers, person, to_codes
from elevators.queues import CUTS_BEFORE
from elevators.ruleset import ROUNDS
from elevators.setups import Setup

PLACES = 14  # a third of any of the seven kinds would leave as a set
_PLACE = np.arange(PLACES + 1, dtype=np.uint8)[:, None]  # with room for that third
_CUTS_BEFORE = np.array(CUTS_BEFORE, np.uint8)
_QUEUE = np.arange(3)[:, None, None]


def play_cards(queues: Cards, chosen: Cards, cards: Cards, drags: Cards) -> tuple[Cards, Flags]:
    """The three queues after each game's card has joined its chosen one, and whether that took a set."""
    is_chosen = chosen == _QUEUE
    queue = np.zeros((PLACES + 1, len(cards)), np.uint8)
    (queues * is_chosen).sum(axis=0, out=queue[:PLACES])
    dragging = np.flatnonzero(drags > 0)
    queue[:, dragging] = _close_up(queue[:, dragging], queue[:, dragging] == drags[dragging])

    # It stops at the first person that it cuts in before, or else at the back. A dragged card goes behind it.
    stops = (person(queue) == _CUTS_BEFORE.take(person(cards))) | (queue == 0)
    place = PLACES - (stops * _PLACE[::-1]).max(axis=0)
    queue = queue * (place > _PLACE) + cards * (place == _PLACE) + np.roll(queue, 1, axis=0) * (place < _PLACE)
    queue[place[dragging] + 1, dragging] = drags[dragging]

    alike = person(queue) == person(cards)
    took = alike.sum(axis=0, dtype=np.uint8) == 3
    taking = np.flatnonzero(took)
    queue[:, taking] = _close_up(queue[:, taking], alike[:, taking])
    return queues * ~is_chosen + queue[:PLACES] * is_chosen, took


def _close_up(queue: Cards, leaving: Flags) -> Cards:
    closed = np.zeros((PLACES + 2, queue.shape[1]), np.uint8)  # those who leave go to an extra place in front
    closed[(~leaving).cumsum(axis=0, dtype=np.uint8) * ~leaving, np.arange(queue.shape[1])] = queue
    return closed[1:]


def set_points(setup: Setup, cards: Cards, took: Flags) -> Integers:
    rules = setup.ruleset
    return np.where(person(cards) == LOST_CHILD, rules.lost_child_set_points, rules.family_set_points) * took


def riders_points(setup: Setup, rounds: Integers, queues: Cards) -> Integers:
    """Each seat's points from the elevators, if they left now."""
    worths = _worths(setup)
    points = np.zeros((len(rounds), setup.players), np.int32)
    for queue, place in worths:
        points += worths[queue, place].take(CODES * rounds + queues[queue, place], axis=0)
    return points.T


@lru_cache(maxsize=64)
def _worths(setup: Setup) -> dict[tuple[int, int], Integers]:
    """For each place that ever rides, what each card in each round scores there for each seat."""
    tables: dict[tuple[int, int], Integers] = {}
    codes = dict(zip(CARDS, to_codes(bytes(CARDS)).tolist(), strict=True))
    for round, elevators in enumerate(setup._worths):
        for queue, places in enumerate(elevators):
            for place, worths in enumerate(places[:PLACES]):
                table = tables.setdefault((queue, place), np.zeros((ROUNDS * CODES, setup.players), np.int32))
                for card, (seat, points) in worths.items():
                    table[CODES * round + codes[card], seat] = points
    return tables
