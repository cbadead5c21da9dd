"""Sum the costs of a bot's moves in many games, by when they were made and by what they did."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from elevators import Move, View
from elevators.setups import turns_a_round
from referee.report.review import JudgedMove

GROUPS = {
    "round": ("round 1", "round 2", "round 3"),
    "phase": ("early in a round", "mid-round", "late in a round"),
    "kind": ("takes a set", "drags", "cuts in", "joins the back"),
    "card": ("its own card", "a rival's card", "nobody's card"),
    "part": ("placing the card", "choosing the pile"),
}
# Student's t for a 95% interval, by degrees of freedom. Beyond these, a series in their reciprocal is within 1%.
_T_95 = {1: 12.71, 2: 4.30, 3: 3.18}


class Mean(NamedTuple):
    value: float
    give_or_take: float | None  # half the width of its 95% interval, which takes two deals


class CostSum(NamedTuple):
    moves: int
    a_move: Mean
    a_game: Mean


class CostSums(NamedTuple):
    whole: CostSum
    groups: dict[str, dict[str, CostSum]]  # as in GROUPS, less the rows with no move. Each adds up to the whole.


def sum_costs(moves: Sequence[JudgedMove], deals: Mapping[str, Hashable]) -> CostSums:
    """`deals` tells each game's deal. Games on one deal are alike, so an interval counts them as one trial."""
    numbers = {deal: number for number, deal in enumerate(dict.fromkeys(deals.values()))}
    games = np.bincount([numbers[deal] for deal in deals.values()])
    rows: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    for move in moves:
        deal, cost, draw_cost = numbers[deals[move.record.game]], move.screened.cost.mean, move.screened.draw_cost
        for row in ("whole", *_rows_of(move.view, move.played)):
            rows[row].append((deal, cost))
        placing, drawing = GROUPS["part"]
        rows[placing].append((deal, cost - draw_cost))
        if move.played.pile is not None:
            rows[drawing].append((deal, draw_cost))

    def summed(row: str) -> CostSum:
        where, costs = zip(*rows[row], strict=True)
        totals = np.bincount(where, costs, len(games))
        return CostSum(len(costs), _ratio(totals, np.bincount(where, minlength=len(games))), _ratio(totals, games))

    groups = {group: {row: summed(row) for row in names if row in rows} for group, names in GROUPS.items()}
    return CostSums(summed("whole"), groups)


def weakest_spot(sums: CostSums) -> tuple[str, CostSum] | None:
    """The sort of move whose cost is most surely above the bot's mean, if any is. Later rounds just pay more."""

    def surely_above(each: CostSum) -> float:
        value, give_or_take = each.a_move
        return 0 if give_or_take is None else value - give_or_take - max(0.0, sums.whole.a_move.value)

    rows = [row for group in ("phase", "kind", "card") for row in sums.groups[group].items()]
    worst = max(rows, key=lambda row: surely_above(row[1]) * row[1].moves)
    return worst if surely_above(worst[1]) > 0 else None


def _rows_of(view: View, move: Move) -> tuple[str, ...]:
    turns, after, owner = turns_a_round(view.players), view.preview(move), view.owner(move.card.family)
    return (
        GROUPS["round"][view.round],
        GROUPS["phase"][3 * (turns - view.turns_left) // turns],
        GROUPS["kind"][0 if after.took else 1 if move.drag else 2 if after.queues[move.queue][-1] != move.card else 3],
        GROUPS["card"][0 if owner == view.seat else 2 if owner is None else 1],
    )


def _ratio(totals: np.ndarray, counts: np.ndarray) -> Mean:
    """The ratio of two sums over the deals, with the usual error of a ratio."""
    value, freedom = float(totals.sum() / counts.sum()), int(np.count_nonzero(counts)) - 1
    if not freedom:
        return Mean(value, None)
    error = (((totals - value * counts) ** 2).sum() * (freedom + 1) / freedom) ** 0.5 / counts.sum()
    return Mean(value, float(error * _T_95.get(freedom, 1.96 + 2.4 / freedom + 3.3 / freedom**2)))
