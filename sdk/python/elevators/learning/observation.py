"""The observation: what a seat knows, as zeros and ones.

docs/entrant/reference/arrays.md describes it, and it never changes.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from elevators.cards import FAMILIES, PERSON_NUMBERS
from elevators.learning.cards import CODES, Integers, family, person, person_bit, pick, seats_in_turn
from elevators.learning.queues import PLACES
from elevators.learning.view_arrays import ViewArrays
from elevators.ruleset import ROUNDS
from elevators.setups import BROWN, GREEN, Setup

Bits = NDArray[np.int8]
Words = NDArray[np.uint32]
_Array = TypeVar("_Array", bound=NDArray[Any])

ENCODING_VERSION = 1
_LEADS = (-30, -20, -14, -9, -5, -2, -1, 0, 1, 2, 3, 6, 10, 15, 21, 31)
_LARGEST_PILE, _MOST_TURNS = 10, 30
_SHAPES = {
    "queues": (3, PLACES, 13),
    "hand": (2, 12),
    "unseen": (5, 7),
    "hand_backs": (3, 2, 5),
    "pile_backs": (3, 5),
    "pile_sizes": (3, _LARGEST_PILE + 1),
    "turns_left": (_MOST_TURNS + 1,),
    "round": (ROUNDS,),
    "players": (3,),
    "leads": (3, len(_LEADS)),
}
FEATURES = sum(map(math.prod, _SHAPES.values()))

# A field is one row of a part, such as a card.
_COUNTS = [math.prod(shape[:-1]) for shape in _SHAPES.values()]
_FIELDS = {name: slice(*rows) for name, rows in zip(_SHAPES, pairwise(np.cumsum([0, *_COUNTS])), strict=True)}
_WIDTHS = np.repeat([shape[-1] for shape in _SHAPES.values()], _COUNTS)
_STARTS = _WIDTHS.cumsum() - _WIDTHS
_SHIFTS = (_STARTS % 32).astype(np.uint32)[:, None]
_FIELDS_OF_WORDS = list(pairwise(_STARTS.searchsorted(range(0, FEATURES + 1, 32)).tolist()))
_BIT = (1 << np.arange(_MOST_TURNS + 1)).astype(np.uint32)
_LEAD_BITS = _BIT[np.searchsorted(_LEADS, range(_LEADS[0] - 1, _LEADS[-1] + 1), "right")] - np.uint32(1)


def split(observations: _Array) -> dict[str, _Array]:
    """The parts of observations by name, each in its own shape. They share the array's memory."""
    if observations.shape[-1:] != (FEATURES,):
        raise ValueError(f"an observation has {FEATURES} features, and this array's shape is {observations.shape}")
    parts: dict[str, Any] = {}
    start = 0
    for name, shape in _SHAPES.items():
        parts[name] = observations[..., start : (start := start + math.prod(shape))].reshape(
            *observations.shape[:-1], *shape
        )
    return parts


class _Tables(NamedTuple):
    """The bits for each card and back, as each seat sees it."""

    families: Integers  # by place in the observation and seat: the family, from 0
    backs: Words  # by seat and family
    cards: Words  # by seat and code
    queued: Words  # by queue, seat and code


@lru_cache(maxsize=64)
def _tables(setup: Setup) -> _Tables:
    players, codes = setup.players, np.arange(CODES, dtype=np.uint8)
    nobodys = (BROWN, GREEN) if players == 3 else (BROWN,)  # so that the one in play is always last
    owned = [[f for step in range(players) for f in setup.families[(seat + step) % players]] for seat in range(players)]
    order = np.array([[*families, *nobodys] for families in owned])
    backs = np.pad(1 << order.argsort(axis=1), [(0, 0), (1, 0)]).astype(np.uint32)
    cards = person_bit(codes) | backs[:, family(codes)] << 7
    doubled = [np.isin(person(codes), [PERSON_NUMBERS[each] for each in e.doubles]) for e in setup.ruleset.elevators]
    queued = cards | np.array(doubled, np.uint32)[:, None] << 12
    return _Tables(order.T - 1, backs.ravel(), cards.astype(np.uint32).ravel(), queued.astype(np.uint32).ravel())


def families_in_order(setup: Setup, seats: Integers) -> Integers:
    """The five families, from 0, in the order that each game's observation has them."""
    return _tables(setup).families.take(seats, axis=1)


def encode(setup: Setup, views: ViewArrays) -> Bits:
    """The observations, with a row a game.

    Each row of a part is first a number, whose bits are spread out at the end: that takes a third of the time.
    """
    tables, seat, players = _tables(setup), views.seat, setup.players
    fields = np.zeros((len(_WIDTHS), len(seat)), np.uint32)
    parts = {name: fields[rows].reshape(*_SHAPES[name][:-1], -1) for name, rows in _FIELDS.items()}
    first_card, first_back = (CODES * seat).astype(np.uint16), (len(FAMILIES) + 1) * seat
    first_in_queue = np.arange(3, dtype=np.uint16)[:, None, None] * (players * CODES) + first_card
    longest = np.count_nonzero(views.queues.max(axis=(0, 2)))
    parts["queues"][:, :longest] = tables.queued.take(first_in_queue + views.queues[:, :longest])
    parts["hand"][:] = tables.cards.take(first_card + views.hand)
    parts["unseen"][:] = pick(views.unseen, families_in_order(setup, seat))
    parts["hand_backs"][: players - 1] = tables.backs.take(first_back + views.hand_backs)
    parts["pile_backs"][:] = tables.backs.take(first_back + views.pile_backs)
    parts["pile_sizes"][:] = _BIT.take(np.minimum(views.pile_sizes, _LARGEST_PILE))
    parts["turns_left"][:] = _BIT.take(views.turns_left, mode="clip")
    parts["round"][:] = _BIT.take(views.round)
    parts["players"][:] = _BIT[players - 2]
    secured = pick(views.secured, seats_in_turn(players, seat))
    parts["leads"][: players - 1] = _LEAD_BITS.take(secured[0] - secured[1:] - (_LEADS[0] - 1), mode="clip")
    return _spread(fields)


def _spread(fields: Words) -> Bits:
    """Lay the fields end to end in words of 32 bits, and give each bit a byte."""
    words = np.empty((FEATURES // 32, fields.shape[1]), "<u4")
    for word, (first, stop) in zip(words, _FIELDS_OF_WORDS, strict=True):
        np.bitwise_or.reduce(fields[first:stop] << _SHIFTS[first:stop], axis=0, out=word)
        if first and (begun := 32 - int(_SHIFTS[first - 1, 0])) < _WIDTHS[first - 1]:  # a field that runs over
            word |= fields[first - 1] >> begun
    return np.unpackbits(words.T.copy().view(np.uint8), axis=1, bitorder="little").view(np.int8)
