"""What a review found in one seat's moves. Costs are in points of lead over the other seats' mean score."""

from typing import NamedTuple

from elevators import Move


class CostlyMove(NamedTuple):
    turn: int
    played: Move
    better: Move
    cost: float
    give_or_take: float  # half the width of the cost's 95% interval


class Review(NamedTuple):
    seat: int
    moves: int  # that were reviewed
    mean_cost: float  # over all of them
    costly: tuple[CostlyMove, ...]  # the costliest first
