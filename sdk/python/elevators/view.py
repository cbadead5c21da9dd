"""What a player knows on its turn, in the game's words."""

from __future__ import annotations

import random
from dataclasses import dataclass
from functools import cached_property
from operator import add
from typing import TYPE_CHECKING

from elevators import moves
from elevators.cards import BYTE, FAMILIES, FAMILY_NUMBERS, Card, Family, unpack, without
from elevators.history import CardSet, RoundHistory, unpack_round, unpack_sets
from elevators.moves import Move
from elevators.queues import play_card
from elevators.ruleset import DEFAULT_RULESET, Elevator, Ruleset
from elevators.setups import Setup
from elevators.sight import Sight
from elevators.turn_random import TurnRandom

if TYPE_CHECKING:
    from elevators.state import State

DEFAULT_CPU_BUDGET = 0.045


@dataclass(frozen=True, slots=True)
class Pile:
    """`back` is the family of the top card, or None if the pile is empty."""

    size: int
    back: Family | None


@dataclass(frozen=True, slots=True)
class Preview:
    """The table after a move. `scores` are each seat's total if the elevators left then."""

    queues: tuple[tuple[Card, ...], ...]
    took: CardSet | None
    scores: tuple[int, ...]


class View:
    """One seat's knowledge when it is to move. The referee makes it; for tests, see `from_text`."""

    cpu_budget: float
    """This turn's fair share of CPU time, in seconds as `time.process_time` counts them."""

    def __init__(self, setup: Setup, sight: Sight, seed: int, cpu_budget: float = DEFAULT_CPU_BUDGET) -> None:
        self._setup = setup
        self._sight = sight
        self._seed = seed
        self._rng: random.Random | None = None
        self.cpu_budget = cpu_budget

    @classmethod
    def from_text(cls, text: str, ruleset: Ruleset = DEFAULT_RULESET) -> View:
        """A position from lines such as `hand: red-girl blue-boy` and `queue 0: green-boy`; `str(view)` writes them."""
        from elevators.notation import read

        return cls(*read(text, ruleset))

    @property
    def players(self) -> int:
        return self._setup.players

    @property
    def ruleset(self) -> Ruleset:
        return self._setup.ruleset

    @property
    def seat(self) -> int:
        return self._sight.seat

    @property
    def round(self) -> int:
        """0, 1 or 2."""
        return self._sight.round

    @property
    def turns_left(self) -> int:
        """In this round, for all seats, this turn included."""
        return self._sight.turns_left

    @property
    def rng(self) -> random.Random:
        """Seeded for this turn. A bot that takes all its randomness from here plays repeatable games."""
        if self._rng is None:
            self._rng = TurnRandom(self._seed)
        return self._rng

    @property
    def families(self) -> tuple[Family, ...]:
        """The families that score for you."""
        return tuple(FAMILIES[family] for family in self._setup.families[self.seat])

    def owner(self, family: Family) -> int | None:
        """The seat that a family scores for, or None if it is nobody's."""
        return self._setup.owners.get(FAMILY_NUMBERS[family])

    @property
    def hand(self) -> tuple[Card, ...]:
        return unpack(self._sight.hand)

    @property
    def hand_backs(self) -> tuple[tuple[Family, ...], ...]:
        """The families in each seat's hand."""
        return tuple(tuple(FAMILIES[back] for back in backs) for backs in self._sight.hand_backs)

    @cached_property
    def queues(self) -> tuple[tuple[Card, ...], ...]:
        """Door first."""
        return tuple(map(unpack, self._sight.queues))

    @property
    def elevators(self) -> tuple[Elevator, ...]:
        """This round's, one for each queue."""
        return self._setup.elevators[self.round]

    @property
    def piles(self) -> tuple[Pile, ...]:
        sight = self._sight
        return tuple(
            Pile(size, FAMILIES.get(back)) for size, back in zip(sight.pile_sizes, sight.pile_backs, strict=True)
        )

    @property
    def sets(self) -> tuple[CardSet, ...]:
        """Those taken in this round."""
        return unpack_sets(self._setup, self._sight.sets)

    @property
    def unseen(self) -> tuple[Card, ...]:
        """The cards that you have not seen in this round: in piles, in other hands, or boxed."""
        return unpack(unseen_cards(self._setup, self._sight))

    @property
    def scores(self) -> tuple[int, ...]:
        """Each seat's total from the finished rounds."""
        return tuple(self._sight.scores)

    @property
    def projected_scores(self) -> tuple[int, ...]:
        """Each seat's total if the elevators left now."""
        return self._project(list(self._sight.queues), self._sight.sets)

    @cached_property
    def history(self) -> tuple[RoundHistory, ...]:
        """The rounds so far, this one last. A position written without its history has none."""
        kept = dict(enumerate(self._sight.kept))
        logs = enumerate(self._sight.history)
        return tuple(unpack_round(self._setup, round, log, kept.get(round)) for round, log in logs if log)

    @property
    def legal_moves(self) -> list[Move]:
        """Never empty, and always in the same order."""
        sight = self._sight
        return moves.legal_moves(sight.hand, sight.queues, sight.pile_sizes)

    def preview(self, move: Move) -> Preview:
        """What a move would do to the queues and the score. Raises IllegalMove if it is not allowed."""
        sight = self._sight
        moves.check(move, sight.hand, sight.queues, sight.pile_sizes)
        queues, shown = list(sight.queues), list(self.queues)
        queues[move.queue], taken = play_card(
            queues[move.queue], move.card.number, move.drag.number if move.drag else 0
        )
        shown[move.queue] = unpack(queues[move.queue])
        new_set = BYTE[sight.seat] + taken if taken else b""
        took = unpack_sets(self._setup, new_set)[0] if taken else None
        return Preview(tuple(shown), took, self._project(queues, sight.sets + new_set))

    def sample_state(self, rng: random.Random | None = None) -> State:
        """A full game that agrees with all you know, its hidden cards drawn by `rng` (by default `self.rng`)."""
        from elevators.sampling import sample

        return sample(self._setup, self._sight, rng or self.rng)

    def _project(self, queues: list[bytes], sets: bytes) -> tuple[int, ...]:
        return tuple(map(add, self._sight.scores, self._setup.round_scores(self._sight.round, queues, sets)))

    def __str__(self) -> str:
        from elevators.notation import write

        return write(self._setup, self._sight, self._seed)

    def __repr__(self) -> str:
        ruleset = "" if self.ruleset == DEFAULT_RULESET else f", {self.ruleset!r}"
        return f'View.from_text("""\n{self}\n"""{ruleset})'


def unseen_cards(setup: Setup, sight: Sight) -> bytes:
    in_sets = sight.sets[1::4] + sight.sets[2::4] + sight.sets[3::4]
    return without(setup.deck, b"".join(sight.queues) + sight.hand + in_sets)
