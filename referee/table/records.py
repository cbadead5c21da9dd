"""What goes to a table and what comes back."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from elevators import Move, Ruleset, State
from elevators.history import MOVE_BYTES, OPENING_BYTES
from elevators.moves import from_numbers
from referee.config.terms import MAX_BATCH, Terms
from referee.sandbox.box import Program

Reason = Literal["startup", "error", "illegal_move", "protocol", "timeout", "crash", "out_of_memory"]
REASONS: tuple[Reason, ...] = get_args(Reason)
ABSENT = "not asked to play: disqualified"


class Fault(NamedTuple):
    """A forfeit. `turn` counts the game's moves from 0; it is None for a bot that was already disqualified."""

    seat: int
    reason: Reason
    turn: int | None
    detail: str
    log: str = ""


class Incident(NamedTuple):
    """A failed start or request that forfeited no game by itself."""

    bot: str
    reason: Reason
    detail: str
    log: str


class Fixture(NamedTuple):
    """A game to play. `seating` gives each seat's index into the unit's programs."""

    id: str
    seed: bytes
    seating: tuple[int, ...]
    prelude: int = 0  # seeded random moves that are played before anybody is asked


@dataclass(frozen=True)
class Unit:
    """The unit of work: some games at one table. It holds those games' seeds, never the tournament's."""

    terms: Terms
    programs: tuple[Program, ...]
    fixtures: tuple[Fixture, ...]
    batch_size: int = MAX_BATCH
    absent: Mapping[str, Reason] = field(default_factory=dict)  # disqualified bots, by name
    # By name, the forfeits in this unit alone that make a bot's disqualification certain.
    forfeit_limits: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class GameRecord:
    id: str
    seats: tuple[str, ...]
    seed: bytes  # this game's own; the tournament's cannot be worked out from it
    deals: bytes  # for each round: the starter, the hands, the card that opens each queue, and the piles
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

    def replay(self, ruleset: Ruleset) -> Iterator[tuple[State, Move]]:
        """Each move with the state before it, which is the caller's to keep or change."""
        state = State(len(self.seats), seed=self.seed, ruleset=ruleset)
        for move in self.played():
            yield state.copy(), move
            state.play(move)


def pack_moves(logs: Iterable[bytes]) -> bytes:
    """From the rounds' histories, two bytes a move: 4 × card + queue, and 4 × drag + pile."""
    moves = b"".join(log[OPENING_BYTES:] for log in logs)
    cards, queues, drags, piles = (int.from_bytes(moves[start::MOVE_BYTES]) for start in range(4))
    count = len(moves) // MOVE_BYTES
    packed = bytearray(2 * count)
    # Whole columns at once, as large numbers: no byte carries into the next.
    packed[::2], packed[1::2] = (4 * cards + queues).to_bytes(count), (4 * drags + piles).to_bytes(count)
    return bytes(packed)


@dataclass
class Conduct:
    """How one bot fared in a unit, apart from its games."""

    cpu_seconds: float = 0.0
    turns: int = 0
    startup_seconds: float = 0.0
    peak_memory: int = 0
    log: str = ""
    incidents: list[Incident] = field(default_factory=list)
    never_started: bool = False


@dataclass(frozen=True)
class UnitResult:
    games: tuple[GameRecord, ...]
    conduct: tuple[Conduct, ...]  # by program
    worker: str = ""
