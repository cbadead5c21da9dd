"""Fill in the cards that a seat cannot see."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from elevators.cards import BYTE, FAMILY_OF, LOST_CHILD, OF_PERSON, PERSON_OF, without
from elevators.history import packed_moves, shown_cards
from elevators.packed_view import PackedView, unseen_cards
from elevators.setups import Setup

_TRIES = 200


class HiddenCards(NamedTuple):
    """All that a full game has and a view lacks."""

    seed: bytes  # of the later rounds' deals
    boxed: bytes
    hands: list[bytes]
    piles: list[bytes]
    kept: tuple[bytes, ...]  # by seat, the card left over from each finished round


def guess_hidden_cards(setup: Setup, packed: PackedView, rng: random.Random) -> HiddenCards:
    unseen = unseen_cards(setup, packed)
    # A card that turned up in any round is not in the box.
    never_seen = without(unseen, b"".join(map(shown_cards, packed.history)) + packed.kept)
    boxable = [card for card in never_seen if card in setup.boxable]
    for _ in range(_TRIES):
        boxed = BYTE[rng.choice(boxable)] if boxable else b""
        stock = _shuffled(without(unseen, boxed), rng)
        hands = [
            packed.hand if seat == packed.seat else bytes(sorted(_take(stock, back) for back in backs))
            for seat, backs in enumerate(packed.hand_backs)
        ]
        if setup.players != 2 or _could_be_dealt(
            setup, packed.history[-1], 1 - packed.seat, hands[1 - packed.seat], rng
        ):
            break
    else:
        raise ValueError("no deal agrees with this position's history")
    tops = [BYTE[_take(stock, back)] if back else b"" for back in packed.pile_backs]
    rng.shuffle(stock)  # taking the first card of a family has pushed its relatives towards the end
    seed = rng.randbytes(16)
    piles = [
        top + bytes(stock.pop() for _ in range(size - 1)) for top, size in zip(tops, packed.pile_sizes, strict=True)
    ]
    return HiddenCards(seed, boxed, hands, piles, _kept_cards(setup, packed, boxed, rng))


def _shuffled(cards: bytes, rng: random.Random) -> list[int]:
    stock = list(cards)
    rng.shuffle(stock)
    return stock


def _take(stock: list[int], family: int) -> int:
    for index, card in enumerate(stock):
        if FAMILY_OF[card] == family:
            return stock.pop(index)
    raise ValueError("the position shows more backs of a family than it has unseen cards")


def _could_be_dealt(setup: Setup, log: bytes, seat: int, hand: Sequence[int], rng: random.Random) -> bool:
    """Whether the seat could have come to this hand.

    Nobody is dealt two lost children, which only a player with two families could be. Undo its moves and look.
    """
    if not any(PERSON_OF[card] == LOST_CHILD for card in hand):
        return True
    cards = list(hand)
    for mover, (card, _, _, _, back) in reversed(list(packed_moves(log, setup.players))):
        if mover == seat:
            if back:
                cards.remove(rng.choice([held for held in cards if FAMILY_OF[held] == back]))
            cards.append(card)
    return not log or bool(without(bytes(cards), OF_PERSON[LOST_CHILD]))


def _kept_cards(setup: Setup, packed: PackedView, boxed: bytes, rng: random.Random) -> tuple[bytes, ...]:
    """What each seat had left after the earlier rounds: the cards nobody showed, matched to the backs."""
    kept = [b""] * setup.players
    for log, mine in zip(packed.history, packed.kept, strict=False):
        stock = _shuffled(without(setup.deck, shown_cards(log) + boxed + BYTE[mine]), rng) if log else []
        # Of the families that a seat was dealt or drew, all but one were played, so sums give the last.
        backs = [families[0] + families[-1] for families in setup.families]
        for seat, move in packed_moves(log, setup.players):
            backs[seat] += move[4] - FAMILY_OF[move[0]]
        for seat, back in enumerate(backs):
            kept[seat] += BYTE[mine if seat == packed.seat else _take(stock, back) if log else 0]
    return tuple(kept)
