"""Where points come from, as the SDK's scoring gives it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from elevators.cards import BYTE, Card
from elevators.queues import play_card
from elevators.setups import Setup
from referee.model.deals import unpack_deals
from referee.model.games import GameRecord


@lru_cache(maxsize=4096)
def worth(setup: Setup, round: int, elevator: int, place: int, card: int) -> tuple[int | None, int]:
    """The seat that a card in this place scores for, if any, and its points. It is scored with nobody else there."""
    queues = [b"", b"", b""]
    queues[elevator] = bytes(place) + BYTE[card]
    scores = setup.round_scores(round, queues, b"")
    return (scores.index(points) if (points := max(scores)) else None), points


def worths(setup: Setup, round: int, elevator: int, queue: Sequence[Card]) -> list[int]:
    """The points of those in a queue who would ride."""
    riders = queue[: len(setup.elevators[round][elevator].points)]
    return [worth(setup, round, elevator, place, card.number)[1] for place, card in enumerate(riders)]


@dataclass
class Sources:
    """Points over `games` seats. `places` are each elevator's plain points, and `doubles` what it added to them."""

    games: int = 0
    places: list[int] = field(default_factory=lambda: [0, 0, 0])
    doubles: list[int] = field(default_factory=lambda: [0, 0, 0])
    sets: int = 0

    @property
    def total(self) -> int:
        return sum(self.places) + sum(self.doubles) + self.sets

    def add(self, other: "Sources") -> None:
        self.games += other.games
        self.sets += other.sets
        for elevator in range(3):
            self.places[elevator] += other.places[elevator]
            self.doubles[elevator] += other.doubles[elevator]


def sources_by_seat(game: GameRecord, setup: Setup) -> list[Sources]:
    """Raises ValueError if the moves do not lead to the scores.

    It follows the queues alone. A report samples thousands of games, and a whole `State` takes three times as long.
    """
    seats, moves = [Sources(games=1) for _ in game.seats], iter(game.played())
    for round, (starter, deal) in enumerate(unpack_deals(game.deals, setup.players)):
        queues = [BYTE[card] for card in deal.openers]
        for turn, move in enumerate(islice(moves, setup.turns), starter):
            card, drag = move.card.number, move.drag.number if move.drag else 0
            queues[move.queue], taken = play_card(queues[move.queue], card, drag)
            if taken:
                seats[turn % setup.players].sets += setup.set_points(card)
        for index, (queue, elevator) in enumerate(zip(queues, setup.elevators[round], strict=True)):
            for place, (card, plain) in enumerate(zip(queue, elevator.points, strict=False)):
                seat, points = worth(setup, round, index, place, card)
                if seat is not None:
                    seats[seat].places[index] += plain
                    seats[seat].doubles[index] += points - plain
    if tuple(seat.total for seat in seats) != game.scores:
        raise ValueError("its moves do not lead to its scores")
    return seats
