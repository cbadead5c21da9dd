"""The public record of a round, and its packed form (see `history` in proto/arena.proto)."""

from collections.abc import Iterator
from dataclasses import dataclass

from elevators.cards import BYTE, CARDS, FAMILIES, Card, Family, unpack
from elevators.moves import Move, from_numbers
from elevators.queues import play_card
from elevators.setups import Setup

OPENING_BYTES = 4
MOVE_BYTES = 5


@dataclass(frozen=True, slots=True)
class CardSet:
    """Three of a kind, taken by `seat`."""

    seat: int
    cards: tuple[Card, ...]
    points: int


@dataclass(frozen=True, slots=True)
class Played:
    """A past move, with the back of the card that it drew and the set that it took."""

    seat: int
    move: Move
    drew: Family | None
    took: CardSet | None


@dataclass(frozen=True, slots=True)
class RoundHistory:
    """One round's public record.

    `openers` started the queues. `scores` and `kept`, your last card, are None until the round ends.
    """

    starter: int
    openers: tuple[Card, ...]
    moves: tuple[Played, ...]
    scores: tuple[int, ...] | None
    kept: Card | None


def packed_moves(log: bytes, players: int) -> Iterator[tuple[int, bytes]]:
    """Each move's seat and its five bytes."""
    for turn, start in enumerate(range(OPENING_BYTES, len(log), MOVE_BYTES)):
        yield (log[0] + turn) % players, log[start : start + MOVE_BYTES]


def shown_cards(log: bytes) -> bytes:
    return log[1:OPENING_BYTES] + log[OPENING_BYTES::MOVE_BYTES]


def unpack_sets(setup: Setup, sets: bytes) -> tuple[CardSet, ...]:
    return tuple(
        CardSet(sets[at], unpack(sets[at + 1 : at + 4]), setup.set_points(sets[at + 1]))
        for at in range(0, len(sets), 4)
    )


def unpack_round(setup: Setup, round: int, log: bytes, kept: int | None) -> RoundHistory:
    queues = [BYTE[card] for card in log[1:OPENING_BYTES]]
    sets, moves = b"", []
    for seat, (card, queue, drag, pile, back) in packed_moves(log, setup.players):
        queues[queue], taken = play_card(queues[queue], card, drag)
        took = None
        if taken:
            sets += BYTE[seat] + taken
            took = unpack_sets(setup, sets)[-1]
        moves.append(Played(seat, from_numbers(card, queue, drag, pile), FAMILIES.get(back), took))
    scores = None if kept is None else tuple(setup.round_scores(round, queues, sets))
    return RoundHistory(log[0], unpack(log[1:OPENING_BYTES]), tuple(moves), scores, CARDS.get(kept or 0))
