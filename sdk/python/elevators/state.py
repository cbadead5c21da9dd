"""A whole game, hidden cards included. The referee plays by this class, and so can a bot's search."""

from __future__ import annotations

import os
import struct
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from operator import add
from typing import Any

from elevators import moves
from elevators.cards import BYTE, FAMILY_OF, LOST_CHILD, PERSON_OF, Card, unpack
from elevators.deal import Deal, boxed_card, deal_round
from elevators.exported_game import exported_deals, exported_moves, exported_setup, reading_an_export
from elevators.history import CardSet, unpack_sets
from elevators.moves import NO_PILE, IllegalMove, Move
from elevators.packed_view import PackedView
from elevators.queues import play_card
from elevators.ruleset import DEFAULT_RULESET, ROUNDS, Elevator, Ruleset
from elevators.sampling import HiddenCards
from elevators.setups import Setup, setup_for
from elevators.view import View

_HANDS = [[bytes(sorted((one, other))) for other in range(36)] for one in range(36)]
_pack_move, _pack_three = struct.Struct("5B").pack, struct.Struct("3B").pack


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a game ended, by seat. Ranks run 1, 1, 3."""

    scores: tuple[int, ...]
    ranks: tuple[int, ...]


def rank(scores: Sequence[int], forfeited: Collection[int] = ()) -> tuple[int, ...]:
    """Rank the seats. Equal totals share a rank, and seats that forfeited share the last."""
    merits = [-1 if seat in forfeited else score for seat, score in enumerate(scores)]
    best_first = sorted(merits, reverse=True)
    return tuple([1 + best_first.index(merit) for merit in merits])


class State:
    """A game from its first deal. The same `seed` gives the same deals on every machine."""

    __slots__ = (
        *("_setup", "_seed", "_boxed", "_round", "_seat", "_turns_left", "_hands", "_queues", "_piles", "_sets"),
        *("_scores", "_log", "_earlier_logs", "_kept"),
    )
    _setup: Setup
    _seed: bytes | tuple[Deal, ...]  # or else the deals themselves, of a game whose seed is not known
    _boxed: bytes
    _round: int
    _seat: int
    _turns_left: int
    _hands: list[bytes]
    _queues: list[bytes]
    _piles: list[bytes]
    _sets: bytes
    _scores: tuple[int, ...]  # of finished rounds
    _log: bytes  # this round's history; empty in a position that was written without one
    _earlier_logs: tuple[bytes, ...]
    _kept: tuple[bytes, ...]  # by seat, the card left over from each finished round

    def __init__(
        self, players: int = 4, *, seed: int | str | bytes | None = None, ruleset: Ruleset = DEFAULT_RULESET
    ) -> None:
        if seed is None:
            seed = os.urandom(16)
        setup, seed = setup_for(players, ruleset), seed if isinstance(seed, bytes) else str(seed).encode()
        self._begin_game(setup, seed, boxed_card(setup, seed))

    @classmethod
    def from_export(cls, game: Mapping[str, Any], turn: int = 0) -> State:
        """A game that `elevators export` printed, after its first `turn` moves. Later deals are as recorded."""
        state = object.__new__(cls)
        with reading_an_export():
            setup = exported_setup(game)
            state._begin_game(setup, *exported_deals(game, setup))
            played, whole = exported_moves(game), state.copy()
            try:
                for move in played:
                    whole.play(move)
                if not whole.is_over or list(whole.scores) != game["scores"]:
                    raise ValueError("its moves do not lead to its scores")
            except ValueError as error:  # other points also give other starters
                raise ValueError(f"{error}. If it had another ruleset than the default, export it again") from None
        if not 0 <= turn <= len(played):
            raise ValueError(f"this game has {len(played)} moves, so turn runs from 0 to {len(played)}, not {turn}")
        for move in played[:turn]:
            state.play(move)
        return state

    @property
    def players(self) -> int:
        return self._setup.players

    @property
    def round(self) -> int:
        """The round: 0, 1 or 2."""
        return self._round

    @property
    def seat(self) -> int:
        """The seat to move."""
        return self._seat

    @property
    def turns_left(self) -> int:
        """The turns left in this round, for all seats. After the last, the round is scored and the next is dealt."""
        return self._turns_left

    @property
    def is_over(self) -> bool:
        return not self._turns_left

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        return tuple(map(unpack, self._hands))

    @property
    def queues(self) -> tuple[tuple[Card, ...], ...]:
        """The three queues, door first."""
        return tuple(map(unpack, self._queues))

    @property
    def piles(self) -> tuple[tuple[Card, ...], ...]:
        """The three piles, top first."""
        return tuple(map(unpack, self._piles))

    @property
    def elevators(self) -> tuple[Elevator, ...]:
        return self._setup.elevators[self._round]

    @property
    def sets(self) -> tuple[CardSet, ...]:
        """The sets taken in this round."""
        return unpack_sets(self._setup, self._sets)

    @property
    def scores(self) -> tuple[int, ...]:
        """Each seat's total from the finished rounds."""
        return self._scores

    @property
    def projected_scores(self) -> tuple[int, ...]:
        """Each seat's total if the elevators left now."""
        if self.is_over:
            return self._scores
        return tuple(map(add, self._scores, self._setup.round_scores(self._round, self._queues, self._sets)))

    @property
    def outcome(self) -> Outcome | None:
        return Outcome(self._scores, rank(self._scores)) if self.is_over else None

    @property
    def legal_moves(self) -> list[Move]:
        return moves.legal_moves(self._hands[self._seat], self._queues, self._piles) if self._turns_left else []

    def view(self, seed: int = 0) -> View:
        """What the seat to move knows. `seed` is for the view's `rng`."""
        if self.is_over:
            raise ValueError("the game is over, so no seat is to move")
        return View(self._setup, pack_view(self), seed)

    def copy(self) -> State:
        """An independent game with the same hidden cards and the same deals to come."""
        twin = object.__new__(State)
        twin._setup, twin._seed, twin._boxed = self._setup, self._seed, self._boxed
        twin._round, twin._seat, twin._turns_left = self._round, self._seat, self._turns_left
        twin._sets, twin._scores, twin._kept = self._sets, self._scores, self._kept
        twin._log, twin._earlier_logs = self._log, self._earlier_logs
        twin._hands, twin._queues, twin._piles = self._hands[:], self._queues[:], self._piles[:]
        return twin

    __copy__ = copy

    def play(self, move: Move) -> None:
        """Make the move for the seat whose turn it is. An IllegalMove changes nothing."""
        if not self._turns_left:
            raise IllegalMove("the game is over")
        seat, queues, piles = self._seat, self._queues, self._piles
        hand = self._hands[seat]
        card, queue, pile = move.card.number, move.queue, move.pile
        drag = 0 if move.drag is None else move.drag.number
        other = hand[1] if hand[0] == card else hand[0]
        plain = not drag and _HANDS[card][other] == hand and PERSON_OF[card] != LOST_CHILD and 0 <= queue <= 2
        if not (plain and pile is not None and 0 <= pile <= 2 and piles[pile]):  # most moves need no closer look
            moves.check(move, hand, queues, piles)

        # Cut in or drag, and take a set.
        queues[queue], taken = play_card(queues[queue], card, drag)
        if taken:
            self._sets += BYTE[seat] + taken

        # Draw. Hands stay sorted, or their backs would tell which card is the older.
        if pile is None:
            drawn, pile = 0, NO_PILE
            self._hands[seat] = BYTE[other]
        else:
            drawn, piles[pile] = piles[pile][0], piles[pile][1:]
            self._hands[seat] = _HANDS[other][drawn]

        # Pass the turn.
        if self._log:
            self._log += _pack_move(card, queue, drag, pile, FAMILY_OF[drawn])
        self._seat = (seat + 1) % self._setup.players
        self._turns_left -= 1
        if not self._turns_left:
            self._end_round()

    def _begin_game(self, setup: Setup, seed: bytes | tuple[Deal, ...], boxed: bytes) -> None:
        self._setup, self._seed, self._boxed = setup, seed, boxed
        self._scores, self._earlier_logs, self._kept = (0,) * setup.players, (), (b"",) * setup.players
        self._begin_round(0, starter=0)

    def _begin_round(self, round: int, starter: int) -> None:
        seed = self._seed
        deal = deal_round(self._setup, seed, round, self._boxed) if isinstance(seed, bytes) else seed[round]
        self._round, self._seat, self._turns_left = round, starter, self._setup.turns
        self._hands, self._piles = deal.hands[:], deal.piles[:]
        self._queues = [BYTE[card] for card in deal.openers]
        self._sets = b""
        self._log = BYTE[starter] + deal.openers

    def _end_round(self) -> None:
        scores = self._setup.round_scores(self._round, self._queues, self._sets)
        self._scores = tuple(map(add, self._scores, scores))
        if self._round + 1 == ROUNDS:
            return
        self._earlier_logs += (self._log,)
        self._kept = tuple(map(add, self._kept, self._hands))
        # Turns are equal, so play has come back to the starter; max() keeps the earliest of tied seats.
        order = [(self._seat + step) % self.players for step in range(self.players)]
        self._begin_round(self._round + 1, starter=max(order, key=scores.__getitem__))

    def __repr__(self) -> str:
        stage = "over" if self.is_over else f"round {self._round}, seat {self._seat} to move"
        return f"<State: {stage}, scores {self._scores}>"


def pack_view(state: State, seat: int | None = None) -> PackedView:
    """All that a seat may know, and nothing else. It is the one to move, unless another is named."""
    seat = state._seat if seat is None else seat
    first, second, third = state._piles
    tops = _pack_three(first[0] if first else 0, second[0] if second else 0, third[0] if third else 0)
    return PackedView(
        seat,
        state._round,
        state._turns_left,
        state._hands[seat],
        tuple(state._queues),
        _pack_three(len(first), len(second), len(third)),
        tops.translate(FAMILY_OF),
        tuple(b"\0".join(state._hands).translate(FAMILY_OF).split(b"\0")),
        state._sets,
        state._scores,
        (*state._earlier_logs, state._log),
        state._kept[seat],
    )


def state_from_view(setup: Setup, packed: PackedView, hidden: HiddenCards) -> State:
    """The game in which a seat sees `packed` and the cards that it cannot see are `hidden`."""
    state = object.__new__(State)
    state._setup = setup
    state._seed, state._boxed, state._hands, state._piles, state._kept = hidden
    state._round, state._seat, state._turns_left = packed.round, packed.seat, packed.turns_left
    state._queues, state._sets, state._scores = list(packed.queues), packed.sets, tuple(packed.scores)
    state._log, state._earlier_logs = packed.history[-1], tuple(packed.history[:-1])
    return state


def deal_of(state: State) -> Deal:
    """The cards as they lie at the start of a round."""
    return Deal(state._hands[:], b"".join(state._queues), state._piles[:])
