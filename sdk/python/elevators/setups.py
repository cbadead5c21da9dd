"""What the number of players and the ruleset fix for a game: who owns what, the deck, and what scores."""

from collections.abc import Sequence
from functools import lru_cache

from elevators.cards import CARDS, FAMILY_OF, LOST_CHILD, OF_FAMILY, PERSON_OF
from elevators.ruleset import ROUNDS, Elevator, Ruleset

GREEN, BROWN = 4, 5
_FAMILIES: dict[int, tuple[tuple[int, ...], ...]] = {
    2: ((1, 2), (3, 4)),
    3: ((1,), (2,), (3,)),
    4: ((1,), (2,), (3,), (4,)),
}
_PILES = {2: (10, 9, 9), 3: (6, 6, 6), 4: (8, 8, 8)}


def turns_a_round(players: int) -> int:
    return sum(_PILES[players]) + players


class Setup:
    def __init__(self, players: int, ruleset: Ruleset) -> None:
        if players not in _FAMILIES:
            raise ValueError(f"the game is for 2, 3 or 4 players, not {players!r}")
        self.players = players
        self.ruleset = ruleset
        self.families = _FAMILIES[players]
        self.owners = {family: seat for seat, families in enumerate(self.families) for family in families}
        self.deck = bytes(card for card in CARDS if players != 3 or FAMILY_OF[card] != BROWN)
        self.boxable = OF_FAMILY[GREEN] if players == 3 else b""
        self.pile_sizes = _PILES[players]
        self.turns = turns_a_round(players)
        self.elevators = [ruleset.elevators_in(round, players) for round in range(ROUNDS)]
        self._worths = [[self._worths_at(elevator) for elevator in elevators] for elevators in self.elevators]

    def _worths_at(self, elevator: Elevator) -> list[dict[int, tuple[int, int]]]:
        """For each place, and each card that scores there, its owner's seat and its points."""
        return [
            {
                number: (self.owners[FAMILY_OF[number]], points * (2 if card.person in elevator.doubles else 1))
                for number, card in CARDS.items()
                if FAMILY_OF[number] in self.owners and PERSON_OF[number] != LOST_CHILD
            }
            for points in elevator.points
        ]

    def set_points(self, card: int) -> int:
        lost = PERSON_OF[card] == LOST_CHILD
        return self.ruleset.lost_child_set_points if lost else self.ruleset.family_set_points

    def round_scores(self, round: int, queues: Sequence[bytes], sets: bytes) -> list[int]:
        """Each seat's points if the round ended now. `sets` has four bytes a set: the taker and the cards."""
        scores = [0] * self.players
        for index, places in enumerate(self._worths[round]):
            for card, worths in zip(queues[index], places):  # noqa: B905 (either may be the longer)
                if card in worths:
                    seat, points = worths[card]
                    scores[seat] += points
        for start in range(0, len(sets), 4):
            scores[sets[start]] += self.set_points(sets[start + 1])
        return scores


@lru_cache(maxsize=64)
def setup_for(players: int, ruleset: Ruleset) -> Setup:
    return Setup(players, ruleset)
