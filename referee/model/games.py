"""A game before it is played, and its record afterwards."""

import struct
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from elevators import Move, Ruleset, State
from elevators.history import MOVE_BYTES, OPENING_BYTES
from elevators.moves import from_numbers
from elevators.setups import turns_a_round
from referee.model.deals import unpack_deals
from referee.model.faults import Fault
from referee.model.move_times import only_seat, unpack_move_times


class ScheduledGame(NamedTuple):
    """A game to play. `seating` gives each seat's index into the unit's programs."""

    id: str
    seed: bytes
    seating: tuple[int, ...]
    opening_moves: int = 0  # seeded random moves that are played before anybody is asked


class Printed(NamedTuple):
    """What a seat's bot printed during a turn, not yet escaped. The turn after the last stands for `game_over`."""

    turn: int
    seat: int
    text: str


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
    move_times: bytes = b""  # see move_times.py
    output: tuple[Printed, ...] = ()  # private, so it is stored apart and read only when asked for

    def movers(self) -> list[int]:
        """The seat that moves on each turn."""
        players = len(self.seats)
        starters = [starter for starter, _ in unpack_deals(self.deals, players)]
        return [(starter + turn) % players for starter in starters for turn in range(turns_a_round(players))]

    def cpu_ms(self) -> list[float | None]:
        """The CPU time of each turn as its bot reported it, or None."""
        return unpack_move_times(self.move_times, self.movers())

    def private_to(self, seat: int | None) -> "GameRecord":
        """The game with the notes, times, output and faults' details of one seat alone, or of none."""
        movers = self.movers()
        return replace(
            self,
            notes={turn: note for turn, note in self.notes.items() if movers[turn] == seat},
            move_times=b"" if seat is None else only_seat(self.move_times, seat, len(self.seats)),
            output=tuple(printed for printed in self.output if printed.seat == seat),
            faults=tuple(f if f.seat == seat else Fault(f.seat, f.reason, f.turn, "") for f in self.faults),
        )

    def played(self) -> list[Move]:
        """The moves in order, with their notes."""
        moves = unpack_moves(self.moves)
        for turn, note in self.notes.items():
            moves[turn] = moves[turn].with_note(note)
        return moves

    def replay(self, ruleset: Ruleset) -> Iterator[tuple[State, Move]]:
        """Each move with the state before it, which is the caller's to keep or change."""
        state = State(len(self.seats), seed=self.seed, ruleset=ruleset)
        for move in self.played():
            yield state.copy(), move
            state.play(move)


def pack_moves(logs: Iterable[bytes]) -> bytes:
    """Pack the rounds' histories into two bytes a move: 4 × card + queue, and 4 × drag + pile."""
    moves = struct.iter_unpack(f"{MOVE_BYTES}B", b"".join(log[OPENING_BYTES:] for log in logs))
    return bytes([byte for card, queue, drag, pile, _ in moves for byte in (4 * card + queue, 4 * drag + pile)])


def unpack_moves(packed: bytes) -> list[Move]:
    pairs = zip(packed[::2], packed[1::2], strict=True)
    return [from_numbers(first >> 2, first & 3, second >> 2, second & 3) for first, second in pairs]
