"""Deals from a seed. The shuffle is our own, since `random.shuffle` may change between Pythons."""

import hashlib
from typing import NamedTuple

from elevators.cards import BYTE, LOST_CHILD, OF_FAMILY, OF_PERSON, PERSON_OF, without
from elevators.setups import Setup


class Deal(NamedTuple):
    hands: tuple[bytes, ...]
    openers: bytes  # the card that starts each queue
    piles: tuple[bytes, ...]  # top first


class Draws:
    """Choices read off one 320-bit number as mixed-radix digits. A deal uses under 150 bits, so none is biased."""

    def __init__(self, seed: bytes, purpose: bytes) -> None:
        self._number = int.from_bytes(hashlib.shake_256(purpose + b"\0" + seed).digest(40))

    def pick(self, cards: bytes) -> int:
        self._number, index = divmod(self._number, len(cards))
        return cards[index]

    def shuffled(self, cards: bytes) -> bytes:
        number, left, order = self._number, list(cards), []
        for size in range(len(left), 0, -1):
            number, index = divmod(number, size)
            order.append(left.pop(index))
        self._number = number
        return bytes(order)


def boxed_card(setup: Setup, seed: bytes) -> bytes:
    """The card that stays out of a three-player game; empty otherwise."""
    return BYTE[Draws(seed, b"box").pick(setup.boxable)] if setup.boxable else b""


def deal_round(setup: Setup, seed: bytes, round: int, boxed: bytes) -> Deal:
    draws = Draws(seed, b"round %d" % round)
    hands = tuple(_deal_hand(draws, families) for families in setup.families)
    rest = without(setup.deck, b"".join(hands) + boxed)
    may_open = rest if setup.ruleset.lost_child_may_start_queue else without(rest, OF_PERSON[LOST_CHILD])
    openers = b""
    for _ in range(3):
        openers += BYTE[draws.pick(without(may_open, openers))]
    stock = draws.shuffled(without(rest, openers))
    first, second, _ = setup.pile_sizes
    return Deal(hands, openers, (stock[:first], stock[first : first + second], stock[first + second :]))


def _deal_hand(draws: Draws, families: tuple[int, ...]) -> bytes:
    first = draws.pick(OF_FAMILY[families[0]])
    hand = [first, draws.pick(without(OF_FAMILY[families[-1]], BYTE[first]))]
    if PERSON_OF[hand[0]] == PERSON_OF[hand[1]] == LOST_CHILD:
        returned = draws.pick(b"\0\1")
        hand[returned] = draws.pick(without(OF_FAMILY[families[returned]], bytes(hand)))
    return bytes(sorted(hand))
