"""Deal a round of many games at once. The deals are as likely as `State`'s, but follow from numpy's generator."""

import numpy as np

from elevators.cards import LOST_CHILD
from elevators.learning.cards import Cards, person, to_codes
from elevators.setups import Setup

_LAST = 2.0  # a key that sorts after all random ones


def box_cards(setup: Setup, rng: np.random.Generator, games: int) -> Cards:
    """The card that stays out of each three-player game; 0 otherwise."""
    return rng.choice(to_codes(setup.boxable or b"\0"), games)


def deal_hands(setup: Setup, rng: np.random.Generator, games: int) -> Cards:
    """By seat, each seat's two cards, ascending."""
    people = rng.integers(1, 8, (setup.players, 2, games), np.uint8)
    if len(setup.families[0]) == 1:  # the second is any other of the family
        people[:, 1] = (people[:, 0] + rng.integers(0, 6, (setup.players, games), np.uint8)) % 7 + 1
    else:  # one of two lost children goes back
        seats, unlucky = np.nonzero((people == LOST_CHILD).all(axis=1))
        people[seats, rng.integers(0, 2, len(seats)), unlucky] = rng.integers(1, LOST_CHILD, len(seats))
    families = np.array([(own[0], own[-1]) for own in setup.families], np.uint8)
    return np.sort(8 * families[:, :, None] + people, axis=1)


def shuffle_stock(setup: Setup, rng: np.random.Generator, taken: Cards) -> Cards:
    """The deck less each game's `taken` cards, in a random order. The first three open the queues."""
    deck = to_codes(setup.deck)
    keys = rng.random((taken.shape[1], len(deck)))
    keys[(deck[:, None, None] == taken).any(axis=1).T] = _LAST
    if not setup.ruleset.lost_child_may_start_queue:
        openers = np.where(person(deck) == LOST_CHILD, _LAST, keys).argsort(axis=1)[:, :3]
        keys = np.where(keys == _LAST, _LAST, rng.random(keys.shape))  # or children would lie on top
        np.put_along_axis(keys, openers, np.arange(-3, 0), axis=1)
    return deck[keys.argsort(axis=1)[:, : 3 + sum(setup.pile_sizes)].T]
