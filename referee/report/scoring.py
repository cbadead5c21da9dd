"""Where points come from, as the SDK's scoring gives it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from elevators.cards import BYTE
from elevators.queues import play_card
from elevators.ruleset import ROUNDS
from elevators.setups import Setup
from referee.store.packing import deal_bytes
from referee.table.records import GameRecord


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
    for round, (queues, sets) in enumerate(_round_ends(game, setup)):
        for taker, card in sets:
            seats[taker].sets += setup.set_points(card)
        for index, (queue, elevator) in enumerate(zip(queues, setup.elevators[round], strict=True)):
            for place, (card, plain) in enumerate(zip(queue, elevator.points, strict=False)):
                seat, points = worth(setup, round, index, place, card)
                if seat is not None:
                    seats[seat].places[index] += plain
                    seats[seat].doubles[index] += points - plain
    return seats


def _round_ends(game: GameRecord, setup: Setup) -> Iterator[tuple[list[bytes], list[tuple[int, int]]]]:
    """Each round's last queues, and a taker and a card for each set. Leaving out the deal saves most of the time."""
    moves, size, players = game.played(), deal_bytes(setup.players), setup.players
    for round in range(ROUNDS):
        deal = game.deals[round * size : (round + 1) * size]
        queues, sets = [BYTE[card] for card in deal[1 + 2 * players : 4 + 2 * players]], []
        for turn, move in enumerate(moves[round * setup.turns : (round + 1) * setup.turns], deal[0]):
            queues[move.queue], taken = play_card(
                queues[move.queue], move.card.number, move.drag.number if move.drag else 0
            )
            if taken:
                sets.append((turn % players, taken[0]))
        yield queues, sets
