"""One game in progress. Every command plays through this class."""

import hashlib
import struct
from collections.abc import Sequence
from operator import sub

from elevators import Move, State
from elevators.ruleset import ROUNDS
from elevators.setups import turns_a_round
from elevators.state import deal_of, rank, sight_of
from referee.config.terms import Terms
from referee.table.records import Fault, Fixture, GameRecord, Reason, pack_moves


def turn_seeds(game_seed: bytes, players: int, purpose: bytes = b"turns") -> tuple[int, ...]:
    """A number for each turn. Knowing any of them tells nothing of the others or of the deal."""
    turns = ROUNDS * turns_a_round(players)
    return struct.unpack(f">{turns}Q", hashlib.shake_256(purpose + b"\0" + game_seed).digest(8 * turns))


class Game:
    def __init__(self, fixture: Fixture, terms: Terms, handle: int) -> None:
        self.fixture = fixture
        self.handle = handle
        self.state = State(terms.players, seed=fixture.seed, ruleset=terms.ruleset)
        self.turn = 0
        self.mover: int | None = fixture.seating[self.state.seat]  # the program to move; None when the game is over
        self.seeds = turn_seeds(fixture.seed, terms.players)
        self.faults: dict[int, Fault] = {}
        self._turns_a_round = turns_a_round(terms.players)
        self._stand_in_seeds: tuple[int, ...] = ()
        self.deals = deal_of(self.state)
        self._notes: dict[int, str] = {}
        self._totals = [self.state.scores]
        for _ in range(fixture.prelude):
            self._apply(self.stand_in_move())

    def play(self, move: Move, note: str = "") -> None:
        """Raises IllegalMove, with nothing changed, if the rules forbid the move."""
        self._apply(move)
        if note:
            self._notes[self.turn - 1] = note
        if self.faults:
            self._stand_in()

    def forfeit(self, seat: int, reason: Reason, detail: str, log: str = "", asked: bool = True) -> None:
        """From here on seeded random moves fill the seat."""
        self.faults[seat] = Fault(seat, reason, self.turn if asked else None, detail, log)
        self._stand_in()

    def stand_in_move(self) -> Move:
        self._stand_in_seeds = self._stand_in_seeds or turn_seeds(self.fixture.seed, self.state.players, b"stand-in")
        moves = self.state.legal_moves
        return moves[self._stand_in_seeds[self.turn] % len(moves)]

    @property
    def ranks(self) -> tuple[int, ...]:
        return rank(self.state.scores, self.faults)

    def record(self, names: Sequence[str]) -> GameRecord:
        """`names` are by program."""
        totals = self._totals
        return GameRecord(
            id=self.fixture.id,
            seats=tuple(names[index] for index in self.fixture.seating),
            seed=self.fixture.seed,
            deals=self.deals,
            moves=pack_moves(sight_of(self.state).history),
            notes=self._notes,
            round_scores=tuple(tuple(map(sub, totals[round + 1], totals[round])) for round in range(ROUNDS)),
            scores=self.state.scores,
            ranks=self.ranks,
            faults=tuple(sorted(self.faults.values())),
        )

    def _stand_in(self) -> None:
        while not self.state.is_over and self.state.seat in self.faults:
            self._apply(self.stand_in_move())

    def _apply(self, move: Move) -> None:
        self.state.play(move)
        self.turn += 1
        self.mover = self.fixture.seating[self.state.seat]
        if not self.turn % self._turns_a_round:
            self._totals.append(self.state.scores)
            if self.state.is_over:
                self.mover = None
            else:
                self.deals += deal_of(self.state)
