"""Fill in the cards that a seat cannot see."""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from elevators.cards import BYTE, FAMILIES, FAMILY_OF, LOST_CHILD, OF_PERSON, PERSON_OF, Card, spell, without
from elevators.history import packed_moves, shown_cards
from elevators.packed_view import PackedView, unseen_cards
from elevators.setups import Setup

_TRIES = 200
Guess = Mapping[int, Iterable[Card]] | Sequence[Iterable[Card]]


class HiddenCards(NamedTuple):
    """All that a full game has and a view lacks."""

    seed: bytes  # of the later rounds' deals
    boxed: bytes
    hands: list[bytes]
    piles: list[bytes]
    kept: tuple[bytes, ...]  # by seat, the card left over from each finished round


def read_guess(
    setup: Setup, packed: PackedView, hands: Guess | None, piles: Guess | None
) -> tuple[list[bytes], list[bytes]]:
    """The cards that a bot places in each other hand and on each pile. Raises ValueError if the view rules them out."""
    held, stacked = [b""] * setup.players, [b""] * 3
    if hands is None and piles is None:
        return held, stacked
    _read_rows(hands or (), held, "seat")
    _read_rows(piles or (), stacked, "pile")
    if without(held[packed.seat], packed.hand):
        raise ValueError(f"seat {packed.seat} is your own, and holds {spell(packed.hand)}")
    held[packed.seat] = b""
    placed, unseen = b"".join(held + stacked), unseen_cards(setup, packed)
    for card in placed:
        if card not in unseen or placed.count(card) > 1:
            raise ValueError(f"{spell([card])} is {'in the guess twice' if card in unseen else 'not an unseen card'}")
    for seat, (cards, backs) in enumerate(zip(held, packed.hand_backs, strict=True)):
        if len(_other_backs(backs, cards)) != len(backs) - len(cards):
            shown = " and ".join(FAMILIES[back] for back in backs)
            raise ValueError(f"seat {seat} cannot hold {spell(cards)}: its backs show {shown}")
    for pile, (cards, size, back) in enumerate(zip(stacked, packed.pile_sizes, packed.pile_backs, strict=True)):
        if len(cards) > size:
            raise ValueError(f"the size of pile {pile} is {size}, and the guess puts {len(cards)} there")
        if cards and FAMILY_OF[cards[0]] != back:
            raise ValueError(f"{spell(cards[:1])} cannot be on top of pile {pile}, whose back is {FAMILIES[back]}")
    return held, stacked


def _read_rows(guess: Guess, rows: list[bytes], kind: str) -> None:
    for index, cards in guess.items() if isinstance(guess, Mapping) else enumerate(guess):
        if index not in range(len(rows)):
            raise ValueError(f"there is no {kind} {index!r}: they run from 0 to {len(rows) - 1}")
        row = list(cards) if isinstance(cards, Iterable) else None
        if row is None or not all(type(card) is Card for card in row):
            raise TypeError(f"the guess for {kind} {index} must be a list of Card objects, such as [Card('red-girl')]")
        rows[index] = bytes(card.number for card in row)


def _other_backs(backs: bytes, cards: bytes) -> bytes:
    for card in cards:
        backs = backs.replace(BYTE[FAMILY_OF[card]], b"", 1)
    return backs


def guess_hidden_cards(
    setup: Setup, packed: PackedView, rng: random.Random, held: Sequence[bytes], stacked: Sequence[bytes]
) -> HiddenCards:
    """Deal the unseen cards at random, around those that are `held` in each hand and `stacked` on each pile."""
    unseen = without(unseen_cards(setup, packed), b"".join([*held, *stacked]))
    # A card that turned up in any round is not in the box.
    never_seen = without(unseen, b"".join(map(shown_cards, packed.history)) + packed.kept)
    boxable = [card for card in never_seen if card in setup.boxable]
    if setup.boxable and not boxable and (any(held) or any(stacked)):
        raise ValueError("one green card that nobody has seen is in the box, and the guess leaves none")
    for _ in range(_TRIES):
        boxed = BYTE[rng.choice(boxable)] if boxable else b""
        stock = _shuffled(without(unseen, boxed), rng)
        hands = [
            packed.hand if seat == packed.seat else _fill_hand(held[seat], backs, stock)
            for seat, backs in enumerate(packed.hand_backs)
        ]
        if setup.players != 2 or _could_be_dealt(
            setup, packed.history[-1], 1 - packed.seat, hands[1 - packed.seat], rng
        ):
            break
    else:
        raise ValueError(f"no deal agrees with this position's history{' and the guess' * any(held)}")
    tops = [stacked[pile] or (BYTE[_take(stock, back)] if back else b"") for pile, back in enumerate(packed.pile_backs)]
    rng.shuffle(stock)  # taking the first card of a family has pushed its relatives towards the end
    seed = rng.randbytes(16)
    piles = [
        top + bytes(stock.pop() for _ in range(size - len(top)))
        for top, size in zip(tops, packed.pile_sizes, strict=True)
    ]
    return HiddenCards(seed, boxed, hands, piles, _kept_cards(setup, packed, boxed, rng))


def _shuffled(cards: bytes, rng: random.Random) -> list[int]:
    stock = list(cards)
    rng.shuffle(stock)
    return stock


def _fill_hand(cards: bytes, backs: bytes, stock: list[int]) -> bytes:
    return bytes(sorted([*cards, *[_take(stock, back) for back in _other_backs(backs, cards)]]))


def _take(stock: list[int], family: int) -> int:
    for index, card in enumerate(stock):
        if FAMILY_OF[card] == family:
            return stock.pop(index)
    raise ValueError(f"the position shows more {FAMILIES[family]} backs than there are cards left for")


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
