"""A game before it is played, and its record afterwards."""

import struct
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from elevators import Move, Ruleset, State
from elevators.history import MOVE_BYTES, OPENING_BYTES
from elevators.moves import from_numbers
from referee.model.faults import Fault


class ScheduledGame(NamedTuple):
    """A game to play. `seating` gives each seat's index into the unit's programs."""

    id: str
    seed: bytes
    seating: tuple[int, ...]
    opening_moves: int = 0  # seeded random moves that are played before anybody is asked


@dataclass(frozen=True, slots=True)
class GameRecord:
    id: str
    seats: tuple[str, ...]
    seed: bytes  # this game's own; the tournament's cannot be worked out from it
    deals: bytes  # see deals.py
    moves: bytes  # see pack_moves
    notes: Mapping[int, str]  # by turn
    round_scores: tuple[tuple[int, ...], ...]
    scores: tuple[int, ...]
    ranks: tuple[int, ...]
    faults: tuple[Fault, ...]

    def played(self) -> list[Move]:
        """The moves in order, with their notes."""
        pairs = zip(self.moves[::2], self.moves[1::2], strict=True)
        moves = [from_numbers(first >> 2, first & 3, second >> 2, second & 3) for first, second in pairs]
        for turn, note in self.notes.items():
            moves[turn] = moves[turn].with_note(note)
        return moves

    def replay(self, ruleset: Ruleset, round_ends_only: bool = False) -> Iterator[tuple[State, Move]]:
        """Each move, or each round's last, with the state before it, which is the caller's to keep or change."""
        state = State(len(self.seats), seed=self.seed, ruleset=ruleset)
        for move in self.played():
            if not round_ends_only or state.turns_left == 1:
                yield state.copy(), move
            state.play(move)


def pack_moves(logs: Iterable[bytes]) -> bytes:
    """Pack the rounds' histories into two bytes a move: 4 × card + queue, and 4 × drag + pile."""
    moves = struct.iter_unpack(f"{MOVE_BYTES}B", b"".join(log[OPENING_BYTES:] for log in logs))
    return bytes([byte for card, queue, drag, pile, _ in moves for byte in (4 * card + queue, 4 * drag + pile)])
