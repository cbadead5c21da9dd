"""What a player knows on its turn, in the game's words."""

from __future__ import annotations

import random
from dataclasses import dataclass
from functools import cached_property
from operator import add
from typing import TYPE_CHECKING

from elevators import moves, notation
from elevators.cards import BYTE, FAMILIES, FAMILY_NUMBERS, Card, Family, unpack
from elevators.history import CardSet, RoundHistory, unpack_round, unpack_sets
from elevators.moves import Move
from elevators.packed_view import PackedView, unseen_cards
from elevators.queues import play_card
from elevators.ruleset import DEFAULT_RULESET, Elevator, Ruleset
from elevators.sampling import Guess, guess_hidden_cards, read_guess
from elevators.setups import Setup
from elevators.turn_random import TurnRandom

if TYPE_CHECKING:
    from elevators.state import State

DEFAULT_CPU_BUDGET = 0.045


@dataclass(frozen=True, slots=True)
class Pile:
    """A face-down pile. `back` is the family of the top card, or None if the pile is empty."""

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

    def __init__(self, setup: Setup, packed: PackedView, seed: int, cpu_budget: float = DEFAULT_CPU_BUDGET) -> None:
        self._setup = setup
        self._packed = packed
        self._seed = seed
        self._rng: random.Random | None = None
        self.cpu_budget = cpu_budget

    @classmethod
    def from_text(cls, text: str, ruleset: Ruleset = DEFAULT_RULESET) -> View:
        """A position from lines such as `hand: red-girl blue-boy` and `queue 0: green-boy`; `str(view)` writes them."""
        return cls(*notation.read(text, ruleset))

    @property
    def players(self) -> int:
        return self._setup.players

    @property
    def ruleset(self) -> Ruleset:
        return self._setup.ruleset

    @property
    def seat(self) -> int:
        return self._packed.seat

    @property
    def round(self) -> int:
        """The round: 0, 1 or 2."""
        return self._packed.round

    @property
    def turns_left(self) -> int:
        """The turns left in this round, for all seats, this turn included."""
        return self._packed.turns_left

    @property
    def rng(self) -> random.Random:
        """Random numbers seeded for this turn. A bot that takes all its randomness from here plays repeatable games."""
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
        return unpack(self._packed.hand)

    @property
    def hand_backs(self) -> tuple[tuple[Family, ...], ...]:
        """The families in each seat's hand."""
        return tuple(tuple(FAMILIES[back] for back in backs) for backs in self._packed.hand_backs)

    @cached_property
    def queues(self) -> tuple[tuple[Card, ...], ...]:
        """The three queues, door first."""
        return tuple(map(unpack, self._packed.queues))

    @property
    def elevators(self) -> tuple[Elevator, ...]:
        """This round's elevators, one for each queue."""
        return self._setup.elevators[self.round]

    @property
    def piles(self) -> tuple[Pile, ...]:
        packed = self._packed
        return tuple(
            Pile(size, FAMILIES.get(back)) for size, back in zip(packed.pile_sizes, packed.pile_backs, strict=True)
        )

    @property
    def sets(self) -> tuple[CardSet, ...]:
        """The sets taken in this round."""
        return unpack_sets(self._setup, self._packed.sets)

    @property
    def unseen(self) -> tuple[Card, ...]:
        """The cards that you have not seen in this round: in piles, in other hands, or boxed."""
        return unpack(unseen_cards(self._setup, self._packed))

    @property
    def scores(self) -> tuple[int, ...]:
        """Each seat's total from the finished rounds."""
        return tuple(self._packed.scores)

    @property
    def projected_scores(self) -> tuple[int, ...]:
        """Each seat's total if the elevators left now."""
        return self._project(list(self._packed.queues), self._packed.sets)

    @cached_property
    def history(self) -> tuple[RoundHistory, ...]:
        """The rounds so far, this one last. A position written without its history has none."""
        kept = dict(enumerate(self._packed.kept))
        logs = enumerate(self._packed.history)
        return tuple(unpack_round(self._setup, round, log, kept.get(round)) for round, log in logs if log)

    @property
    def legal_moves(self) -> list[Move]:
        """Every move that the rules allow: never none, and always in the same order."""
        packed = self._packed
        return moves.legal_moves(packed.hand, packed.queues, packed.pile_sizes)

    def preview(self, move: Move) -> Preview:
        """What a move would do to the queues and the score. Raises IllegalMove if it is not allowed."""
        packed = self._packed
        moves.check(move, packed.hand, packed.queues, packed.pile_sizes)
        queues, shown = list(packed.queues), list(self.queues)
        queues[move.queue], taken = play_card(
            queues[move.queue], move.card.number, move.drag.number if move.drag else 0
        )
        shown[move.queue] = unpack(queues[move.queue])
        new_set = BYTE[packed.seat] + taken if taken else b""
        took = unpack_sets(self._setup, new_set)[0] if taken else None
        return Preview(tuple(shown), took, self._project(queues, packed.sets + new_set))

    def sample_state(
        self, rng: random.Random | None = None, *, hands: Guess | None = None, piles: Guess | None = None
    ) -> State:
        """A full game that agrees with all you know, its hidden cards drawn by `rng` (by default `self.rng`).

        `hands` and `piles` are your own guess at some or all of them, by seat and by pile, with piles top first.
        """
        from elevators.state import state_from_view  # late, as a State gives views too

        setup, packed = self._setup, self._packed
        placed = read_guess(setup, packed, hands, piles)
        return state_from_view(setup, packed, guess_hidden_cards(setup, packed, rng or self.rng, *placed))

    def _project(self, queues: list[bytes], sets: bytes) -> tuple[int, ...]:
        return tuple(map(add, self._packed.scores, self._setup.round_scores(self._packed.round, queues, sets)))

    def __str__(self) -> str:
        return notation.write(self._setup, self._packed, self._seed)

    def __repr__(self) -> str:
        ruleset = "" if self.ruleset == DEFAULT_RULESET else f", {self.ruleset!r}"
        return f'View.from_text("""\n{self}\n"""{ruleset})'
