"""Play a guessed deal on for a few moves, each seat taking the move after which its lead is largest."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from elevators import Move, View
from elevators.cards import BYTE, FAMILY_OF
from elevators.moves import legal_moves
from elevators.queues import play_card
from elevators.setups import setup_for
from elevators.state import deal_of

DEPTH = 8  # moves after the one that is judged, unless the round ends first
_NO_PILES = (0, 0, 0)
_PILE_ORDERS = ((0, 1, 2), (0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0))


class Guess(NamedTuple):
    """Hidden cards that agree with a view, and the dice that break ties in each later turn."""

    hands: list[bytes]
    piles: list[bytes]
    dice: bytes


class _Placing(NamedTuple):
    gain: int  # in the mover's lead, times the number of other seats, which keeps it whole
    own_gain: int  # the same for the seat whose view it is
    queue: bytes


class Playouts:
    """The playouts from one view. It is given nothing else, so it cannot use a card that the seat did not know.

    The rules come from the SDK, but the turns are not played through a `State`: see `_best_placing`.
    """

    def __init__(self, view: View) -> None:
        self._view = view
        self._setup = setup_for(view.players, view.ruleset)
        self._queues = [bytes(card.number for card in queue) for queue in view.queues]
        self._placings: dict[tuple[int, int, int, bytes], _Placing] = {}

    def guess(self, rng: random.Random) -> Guess:
        deal = deal_of(self._view.sample_state(rng))
        return Guess(deal.hands, deal.piles, rng.randbytes(min(DEPTH, self._view.turns_left - 1)))

    def gain(self, move: Move, guess: Guess) -> float:
        """How much the seat's lead over the others' mean grows by the playout's end, if it makes this move."""
        players, families, known = self._setup.players, self._setup.families, self._placings
        seat, queues, hands, piles = self._view.seat, self._queues[:], guess.hands[:], guess.piles[:]
        card, index, pile = move.card.number, move.queue, move.pile
        _, total, queues[index] = self._place(seat, card, index, queues[index], move.drag.number if move.drag else 0)
        for die in guess.dice:
            hands[seat] = hands[seat].replace(BYTE[card], b"")
            if pile is not None:
                hands[seat] += piles[pile][:1]
                piles[pile] = piles[pile][1:]
            seat = (seat + 1) % players

            best, order = None, _PILE_ORDERS[die % 6]
            for held in hands[seat]:
                for at in order:
                    key = (seat, held, at, queues[at])
                    placing = known.get(key) or known.setdefault(key, self._best_placing(*key))
                    if best is None or placing[0] > best[0]:
                        best, card, index = placing, held, at
            assert best is not None
            total, queues[index] = total + best[1], best[2]

            pile = None  # one with its own family on top if there is one, and else any
            for at in _PILE_ORDERS[die // 6 % 6]:
                if piles[at]:
                    pile = at
                    if FAMILY_OF[piles[at][0]] in families[seat]:
                        break
        return total / (players - 1)

    def _best_placing(self, seat: int, card: int, index: int, queue: bytes) -> _Placing:
        """The best way to put a card in a queue. It depends on no other queue, so playouts can share it."""
        moves = legal_moves(BYTE[card], (queue, b"", b""), _NO_PILES)
        drags = [move.drag.number if move.drag else 0 for move in moves if move.queue == 0]
        if len(drags) == 1:
            return self._place(seat, card, index, queue, drags[0])
        return max((self._place(seat, card, index, queue, drag) for drag in drags), key=lambda placing: placing.gain)

    def _place(self, seat: int, card: int, index: int, queue: bytes, drag: int) -> _Placing:
        after, taken = play_card(queue, card, drag)
        old, new = self._scores(index, queue, b""), self._scores(index, after, taken and BYTE[seat] + taken)
        players, own, everyone = len(old), self._view.seat, sum(new) - sum(old)
        return _Placing(players * (new[seat] - old[seat]) - everyone, players * (new[own] - old[own]) - everyone, after)

    def _scores(self, index: int, queue: bytes, sets: bytes) -> Sequence[int]:
        queues = [b"", b"", b""]
        queues[index] = queue
        return self._setup.round_scores(self._view.round, queues, sets)
