"""Deals from a seed. The shuffle is our own, since `random.shuffle` may change between Pythons."""

import hashlib
import struct
from collections.abc import Sequence
from typing import NamedTuple

from elevators.cards import BYTE, LOST_CHILD, OF_FAMILY, OF_PERSON, PERSON_OF, without
from elevators.setups import Setup

# One for each card's number, to sort by, and then some for the hands. At 32 bits, ties and remainders bias a
# deal by under one part in a million.
_NUMBERS = struct.Struct(">52I")
_FOR_HANDS = 36


class Deal(NamedTuple):
    hands: list[bytes]
    openers: bytes  # the card that starts each queue
    piles: list[bytes]  # top first


def _numbers(seed: bytes, purpose: bytes) -> tuple[int, ...]:
    return _NUMBERS.unpack(hashlib.shake_256(purpose + b"\0" + seed).digest(_NUMBERS.size))


def _shuffled(cards: bytes, numbers: Sequence[int]) -> bytes:
    return bytes(sorted(cards, key=list(numbers).__getitem__))


def boxed_card(setup: Setup, seed: bytes) -> bytes:
    """The card that stays out of a three-player game; empty otherwise."""
    return _shuffled(setup.boxable, _numbers(seed, b"box"))[:1] if setup.boxable else b""


def deal_round(setup: Setup, seed: bytes, round: int, boxed: bytes) -> Deal:
    numbers = _numbers(seed, b"round %d" % round)
    hands = [_deal_hand(families, numbers, _FOR_HANDS + 4 * seat) for seat, families in enumerate(setup.families)]
    stock = _shuffled(without(setup.deck, b"".join(hands) + boxed), numbers)
    if setup.ruleset.lost_child_may_start_queue:
        openers, stock = stock[:3], stock[3:]
    else:  # the children that were passed over must not be left on top
        openers = without(stock, OF_PERSON[LOST_CHILD])[:3]
        stock = _shuffled(without(stock, openers), _numbers(seed, b"round %d again" % round))
    first, second, _ = setup.pile_sizes
    return Deal(hands, openers, [stock[:first], stock[first : first + second], stock[first + second :]])


def _deal_hand(families: tuple[int, ...], numbers: Sequence[int], at: int) -> bytes:
    """Deal a seat its two cards, using the four numbers from `at` on."""
    one = OF_FAMILY[families[0]][numbers[at] % 7]
    choices = OF_FAMILY[families[-1]].replace(BYTE[one], b"")
    hand = [one, choices[numbers[at + 1] % len(choices)]]
    if PERSON_OF[hand[0]] == PERSON_OF[hand[1]] == LOST_CHILD:
        returned = numbers[at + 2] % 2
        hand[returned] = without(OF_FAMILY[families[returned]], bytes(hand))[numbers[at + 3] % 6]
    hand.sort()
    return bytes(hand)
