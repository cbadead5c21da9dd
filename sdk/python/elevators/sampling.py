"""Fill in the cards that a seat cannot see."""

import random
from collections.abc import Sequence

from elevators.cards import BYTE, FAMILY_OF, LOST_CHILD, OF_PERSON, PERSON_OF, without
from elevators.history import packed_moves, shown_cards
from elevators.setups import Setup
from elevators.sight import Sight
from elevators.state import State
from elevators.view import unseen_cards

_TRIES = 200


def sample(setup: Setup, sight: Sight, rng: random.Random) -> State:
    unseen = unseen_cards(setup, sight)
    # A card that turned up in any round is not in the box.
    never_seen = without(unseen, b"".join(map(shown_cards, sight.history)) + sight.kept)
    boxable = [card for card in never_seen if card in setup.boxable]
    for _ in range(_TRIES):
        boxed = BYTE[rng.choice(boxable)] if boxable else b""
        stock = _shuffled(without(unseen, boxed), rng)
        hands = [
            sight.hand if seat == sight.seat else bytes(sorted(_take(stock, back) for back in backs))
            for seat, backs in enumerate(sight.hand_backs)
        ]
        if setup.players != 2 or _could_be_dealt(setup, sight.history[-1], 1 - sight.seat, hands[1 - sight.seat], rng):
            break
    else:
        raise ValueError("no deal agrees with this position's history")
    tops = [BYTE[_take(stock, back)] if back else b"" for back in sight.pile_backs]
    rng.shuffle(stock)  # taking the first card of a family has pushed its relatives towards the end

    state = object.__new__(State)
    state._setup, state._seed, state._boxed = setup, rng.randbytes(16), boxed
    state._round, state._seat, state._turns_left = sight.round, sight.seat, sight.turns_left
    state._hands, state._queues = hands, list(sight.queues)
    state._piles = [
        top + bytes(stock.pop() for _ in range(size - 1)) for top, size in zip(tops, sight.pile_sizes, strict=True)
    ]
    state._sets, state._scores = sight.sets, tuple(sight.scores)
    state._log, state._earlier_logs = sight.history[-1], tuple(sight.history[:-1])
    state._kept = _kept_cards(setup, sight, boxed, rng)
    return state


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
    """Nobody is dealt two lost children, which only a player with two families could be. Undo its moves and look."""
    if not any(PERSON_OF[card] == LOST_CHILD for card in hand):
        return True
    cards = list(hand)
    for mover, (card, _, _, _, back) in reversed(list(packed_moves(log, setup.players))):
        if mover == seat:
            if back:
                cards.remove(rng.choice([held for held in cards if FAMILY_OF[held] == back]))
            cards.append(card)
    return not log or bool(without(bytes(cards), OF_PERSON[LOST_CHILD]))


def _kept_cards(setup: Setup, sight: Sight, boxed: bytes, rng: random.Random) -> tuple[bytes, ...]:
    """What each seat had left after the earlier rounds: the cards nobody showed, matched to the backs."""
    kept = [b""] * setup.players
    for log, mine in zip(sight.history, sight.kept, strict=False):
        stock = _shuffled(without(setup.deck, shown_cards(log) + boxed + BYTE[mine]), rng) if log else []
        # Of the families that a seat was dealt or drew, all but one were played, so sums give the last.
        backs = [families[0] + families[-1] for families in setup.families]
        for seat, move in packed_moves(log, setup.players):
            backs[seat] += move[4] - FAMILY_OF[move[0]]
        for seat, back in enumerate(backs):
            kept[seat] += BYTE[mine if seat == sight.seat else _take(stock, back) if log else 0]
    return tuple(kept)
