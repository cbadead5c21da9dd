"""A move, and which moves a position allows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from elevators.cards import CARDS, FAMILY_OF, LOST_CHILD, OF_FAMILY, PERSON_OF, Card, spell, without

NO_PILE = 3
# By card, those in the queues that make no difference to its moves: all, or all but a lost child's family.
CANNOT_DRAG = {
    card: without(bytes(CARDS), OF_FAMILY[FAMILY_OF[card]] if PERSON_OF[card] == LOST_CHILD else b"") for card in CARDS
}
_TEXT = re.compile(r"(\S+)\s+(?:to\s+)?(\d)(?:\s+(?:drag\s+)?(\S+-\S+))?(?:\s+(?:draw\s+)?(\d))?", re.ASCII)


class IllegalMove(ValueError):
    """The rules forbid this move here. The message says why."""


@dataclass(frozen=True, slots=True, repr=False)
class Move:
    """A whole turn: put `card` in `queue`, drag `drag` behind it (lost children only), and draw from `pile`."""

    card: Card
    queue: int
    drag: Card | None = None
    pile: int | None = None
    note: str = field(default="", compare=False)

    @classmethod
    def from_text(cls, text: str) -> Move:
        """Read what `str(move)` writes: `red-lost_child to 0 drag red-boy draw 2`."""
        match = _TEXT.fullmatch(text.strip().lower())
        if match is None:
            raise ValueError(f"{text!r} is not a move: write CARD to QUEUE [drag CARD] [draw PILE]")
        card, queue, drag, pile = match.groups()
        return cls(Card(card), int(queue), Card(drag) if drag else None, int(pile) if pile else None)

    def with_note(self, note: str) -> Move:
        """The same move with a remark for the replay. Opponents never see it."""
        return Move(self.card, self.queue, self.drag, self.pile, note)

    def __str__(self) -> str:
        drag = "" if self.drag is None else f" drag {self.drag}"
        draw = "" if self.pile is None else f" draw {self.pile}"
        return f"{self.card} to {self.queue}{drag}{draw}"

    def __repr__(self) -> str:
        note = f", note={self.note!r}" if self.note else ""
        return f"Move({self.card!r}, queue={self.queue!r}, drag={self.drag!r}, pile={self.pile!r}{note})"

    def __hash__(self) -> int:
        # hash(None) differs between processes before Python 3.12, and so would the order of a set of moves.
        return hash((self.card, self.queue, self.drag or 0, NO_PILE if self.pile is None else self.pile))


def require_move(move: object) -> Move:
    """What a bot returned, if it has the shape of a move. Whether it is legal is another question."""
    if not isinstance(move, Move):
        raise TypeError(f"play() must return a Move, such as one of view.legal_moves, not {type(move).__name__}")
    if type(move.card) is not Card or (move.drag is not None and type(move.drag) is not Card):
        raise TypeError(f"a move's card and drag must be Card objects, such as Card('red-girl'): {move!r}")
    return move


@cache
def from_numbers(card: int, queue: int, drag: int, pile: int) -> Move:
    """The move with these numbers, as a history writes them. The caller keeps them in range."""
    return Move(CARDS[card], queue, CARDS[drag] if drag else None, None if pile == NO_PILE else pile)


@cache
def _with_draws(card: int, queue: int, drag: int, open_piles: int) -> tuple[Move, ...]:
    piles = [pile for pile in range(3) if open_piles >> pile & 1] or [NO_PILE]
    return tuple(from_numbers(card, queue, drag, pile) for pile in piles)


@cache
def _in_any_queue(card: int, open_piles: int) -> tuple[Move, ...]:
    return tuple(move for queue in range(3) for move in _with_draws(card, queue, 0, open_piles))


# By open piles and then by hand, the moves of hands with no lost child, for which the queues do not matter.
_KNOWN: list[dict[bytes, list[Move]]] = [{} for _ in range(8)]


def legal_moves(hand: bytes, queues: Sequence[bytes], piles: Sequence[object]) -> list[Move]:
    """Every legal move, by card, queue, drag and pile. An entry of `piles` is true if that pile has cards."""
    open_piles = (1 if piles[0] else 0) + (2 if piles[1] else 0) + (4 if piles[2] else 0)
    known = _KNOWN[open_piles]
    if hand in known:
        return known[hand].copy()
    moves: list[Move] = []
    drags = False
    for card in hand:
        if PERSON_OF[card] != LOST_CHILD:
            moves += _in_any_queue(card, open_piles)
            continue
        drags, strangers = True, CANNOT_DRAG[card]
        for index in (0, 1, 2):
            for drag in queues[index].translate(None, strangers) or (0,):
                moves += _with_draws(card, index, drag, open_piles)
    if not drags:
        known[hand] = moves.copy()
    return moves


def check(move: Move, hand: bytes, queues: Sequence[bytes], piles: Sequence[object]) -> None:
    """Raise IllegalMove unless `move` is one of `legal_moves`."""
    card, drag, pile = move.card.number, move.drag, move.pile
    if card not in hand:
        raise IllegalMove(f"{move.card} is not in the hand ({spell(hand)})")
    if move.queue not in (0, 1, 2):
        raise IllegalMove(f"there is no queue {move.queue!r}: choose 0, 1 or 2")
    if PERSON_OF[card] == LOST_CHILD and (relatives := _relatives(card, queues[move.queue])):
        if drag is None or drag.number not in relatives:
            raise IllegalMove(f"{move.card} must drag one of its family in queue {move.queue}: {spell(relatives)}")
    elif drag is not None:
        raise IllegalMove(f"{move.card} cannot drag {drag}: only a lost child drags, from its own family and queue")
    if pile is None:
        if any(piles):
            raise IllegalMove("the move must name a pile to draw from while any has cards")
    elif pile not in (0, 1, 2):
        raise IllegalMove(f"there is no pile {pile!r}: choose 0, 1 or 2")
    elif not piles[pile]:
        raise IllegalMove(f"pile {pile} is empty")


def _relatives(child: int, queue: bytes) -> bytes:
    return queue.translate(None, CANNOT_DRAG[child])
