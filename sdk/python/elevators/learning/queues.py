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
_AHEAD = np.arange(-1, PLACES)
_CUTS_BEFORE = np.array(CUTS_BEFORE, np.uint8)
_QUEUE = np.arange(3)[:, None, None]


def play_cards(queues: Cards, chosen: Cards, cards: Cards, drags: Cards) -> tuple[Cards, Flags]:
    """The three queues after each game's card has joined its chosen one, and whether that took a set."""
    is_chosen = chosen == _QUEUE
    queue, took = join_queue((queues * is_chosen).sum(axis=0, dtype=np.uint8), cards, drags)
    return queues * ~is_chosen + queue * is_chosen, took


def join_queue(waiting: Cards, cards: Cards, drags: Cards) -> tuple[Cards, Flags]:
    """One queue of each game after a card has joined it, and whether that took a set."""
    queue = np.zeros((PLACES + 1, len(cards)), np.uint8)
    queue[:PLACES] = waiting
    dragging = np.flatnonzero(drags > 0)
    if len(dragging):
        queue[:, dragging] = _close_up(queue[:, dragging], queue[:, dragging] == drags[dragging])

    # It stops at the first person that it cuts in before, or else at the back. A dragged card goes behind it.
    stops = (person(queue) == _CUTS_BEFORE.take(person(cards))) | (queue == 0)
    place = PLACES - (stops * _PLACE[::-1]).max(axis=0)
    queue = queue * (place > _PLACE) + cards * (place == _PLACE) + queue[_AHEAD] * (place < _PLACE)
    queue[place[dragging] + 1, dragging] = drags[dragging]

    alike = person(queue) == person(cards)
    took = alike.sum(axis=0, dtype=np.uint8) == 3
    taking = np.flatnonzero(took)
    if len(taking):
        queue[:, taking] = _close_up(queue[:, taking], alike[:, taking])
    return queue[:PLACES], took


def _close_up(queue: Cards, leaving: Flags) -> Cards:
    closed = np.zeros((PLACES + 2, queue.shape[1]), np.uint8)  # those who leave go to an extra place in front
    closed[(~leaving).cumsum(axis=0, dtype=np.uint8) * ~leaving, np.arange(queue.shape[1])] = queue
    return closed[1:]


def set_points(setup: Setup, cards: Cards, took: Flags) -> Integers:
    rules = setup.ruleset
    return np.where(person(cards) == LOST_CHILD, rules.lost_child_set_points, rules.family_set_points) * took


def riders_points(setup: Setup, rounds: Integers, queues: Cards) -> Integers:
    """Each seat's points from the elevators, if they left now."""
    first, second, third = (queue_points(setup, rounds, index, queue) for index, queue in enumerate(queues))
    return first + second + third


def queue_points(setup: Setup, rounds: Integers, elevators: int | Cards | Integers, queue: Cards) -> Integers:
    """Each seat's points from one queue of each game, which waits for this elevator."""
    points, first = np.zeros((len(rounds), 4), np.int32), CODES * (3 * rounds + elevators)
    for worths, cards in zip(_worths(setup), queue, strict=False):
        points += worths.take(first + cards, axis=0)
    return points.T[: setup.players]


@lru_cache(maxsize=64)
def _worths(setup: Setup) -> Integers:
    """For each place that ever rides, what each card scores there for each seat, by round and elevator."""
    riders = min(PLACES, max(len(places) for elevators in setup._worths for places in elevators))
    table = np.zeros((riders, ROUNDS, 3, CODES, 4), np.int32)
    codes = dict(zip(CARDS, to_codes(bytes(CARDS)).tolist(), strict=True))
    for round, elevators in enumerate(setup._worths):
        for queue, places in enumerate(elevators):
            for place, worths in enumerate(places[:PLACES]):
                for card, (seat, points) in worths.items():
                    table[place, round, queue, codes[card], seat] = points
    return table.reshape(riders, ROUNDS * 3 * CODES, 4)
