"""What the seat to move knows in each of many games. Observations are made from this alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elevators.learning.cards import Cards, Integers, by_family, from_rows
from elevators.learning.queues import PLACES
from elevators.packed_view import PackedView, unseen_cards
from elevators.setups import Setup


class ViewArrays(NamedTuple):
    """Like a `PackedView`, it has no room for a hidden card. The comments give the axes before the game's."""

    seat: Integers
    round: Integers
    turns_left: Integers
    hand: Cards  # 2
    queues: Cards  # 3, PLACES
    unseen: Cards  # 5, as `by_family` gives them
    hand_backs: Cards  # the other seats from the next one on, 2
    pile_backs: Cards  # 3
    pile_sizes: Cards  # 3
    secured: Integers  # seats: the points from finished rounds and from this round's sets

    def select(self, games: Integers) -> "ViewArrays":
        return ViewArrays._make(array.take(games, axis=-1) for array in self)


def from_views(setup: Setup, views: Sequence[PackedView]) -> ViewArrays:
    def small_numbers(rows: list[bytes], *shape: int) -> Cards:
        return np.moveaxis(np.frombuffer(b"".join(rows), np.uint8).reshape(-1, *shape), 0, -1)

    players = setup.players
    backs = [view.hand_backs[(view.seat + step) % players] for view in views for step in range(1, players)]
    from_sets = [setup.round_scores(view.round, (b"", b"", b""), view.sets) for view in views]
    return ViewArrays(
        seat=np.array([view.seat for view in views]),
        round=np.array([view.round for view in views]),
        turns_left=np.array([view.turns_left for view in views]),
        hand=from_rows([view.hand for view in views], 2),
        queues=from_rows([queue for view in views for queue in view.queues], 3, PLACES),
        unseen=by_family(from_rows([unseen_cards(setup, view) for view in views], len(setup.deck))),
        hand_backs=small_numbers([each.ljust(2, b"\0") for each in backs], players - 1, 2),
        pile_backs=small_numbers([view.pile_backs for view in views], 3),
        pile_sizes=small_numbers([view.pile_sizes for view in views], 3),
        secured=np.add([view.scores for view in views], from_sets).T,
    )
