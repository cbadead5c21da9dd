"""Where points come from, as the SDK's scoring gives it."""

from dataclasses import dataclass, field
from functools import lru_cache

from elevators.cards import BYTE
from elevators.setups import Setup
from referee.model.games import GameRecord


@lru_cache(maxsize=4096)
def worth(setup: Setup, round: int, elevator: int, place: int, card: int) -> tuple[int | None, int]:
    """The seat that a card in this place scores for, if any, and its points. It is scored with nobody else there."""
    queues = [b"", b"", b""]
    queues[elevator] = bytes(place) + BYTE[card]
    scores = setup.round_scores(round, queues, b"")
    return (scores.index(points) if (points := max(scores)) else None), points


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
    seats = [Sources(games=1) for _ in game.seats]
    for state, move in game.replay(setup.ruleset, round_ends_only=True):
        last = state.view().preview(move)
        for taken in filter(None, (*state.sets, last.took)):
            seats[taken.seat].sets += taken.points
        for index, (queue, elevator) in enumerate(zip(last.queues, state.elevators, strict=True)):
            for place, (card, plain) in enumerate(zip(queue, elevator.points, strict=False)):
                seat, points = worth(setup, state.round, index, place, card.number)
                if seat is not None:
                    seats[seat].places[index] += plain
                    seats[seat].doubles[index] += points - plain
    return seats
