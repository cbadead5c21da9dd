"""Cards in arrays. A card's code is 8 × family + person, so that a shift and a mask take it apart, and 0 is none.

In this package an array's last axis is the game: numpy is quick along a long axis, and slow along a queue.
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from elevators.cards import CARDS, FAMILY_OF, PERSON_OF

Cards = NDArray[np.uint8]
Integers = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]

_Number = TypeVar("_Number", bound=np.generic)

CODES = 48
_CODE_OF = bytes(8 * FAMILY_OF[number] + PERSON_OF[number] for number in range(256))
_NUMBER_OF = bytes.maketrans(bytes(CARDS).translate(_CODE_OF), bytes(CARDS))
_PERSON_BITS = np.array([0, 1, 2, 4, 8, 16, 32, 64], np.uint8)


def to_codes(numbers: bytes) -> Cards:
    return np.frombuffer(numbers.translate(_CODE_OF), np.uint8)


def to_numbers(cards: Cards) -> bytes:
    return cards.tobytes().translate(_NUMBER_OF)


def from_rows(rows: list[bytes], *shape: int) -> Cards:
    """Rows of card numbers, so many for each game, as an array of this shape and then the game."""
    padded = to_codes(b"".join([row.ljust(shape[-1], b"\0") for row in rows]))
    return np.moveaxis(padded.reshape(-1, *shape), 0, -1).copy()


def pick(rows: NDArray[_Number], chosen: NDArray[Any]) -> NDArray[_Number]:
    """For each game, its entries in the chosen rows. It is `take_along_axis`, in half the time."""
    games = rows.shape[-1]
    return np.asarray(rows.take(chosen.astype(np.intp, copy=False) * games + np.arange(games)))


def seats_in_turn(players: int, first: Integers) -> Integers:
    """The seats of each game, from this one on."""
    return ((np.arange(players)[:, None] + np.arange(players)) % players).take(first, axis=1)


def family(cards: Cards) -> Cards:
    return np.asarray(cards >> 3, np.uint8)


def person(cards: Cards) -> Cards:
    return np.asarray(cards & 7, np.uint8)


def person_bit(cards: Cards) -> Cards:
    return _PERSON_BITS.take(person(cards))


def by_family(cards: Cards) -> Cards:
    """Each game's cards as a set: for each of the five families, a bit for each person."""
    families = np.arange(1, 6, dtype=np.uint8)[:, None, None]
    return np.asarray(np.bitwise_or.reduce((family(cards) == families) * person_bit(cards), axis=1))
