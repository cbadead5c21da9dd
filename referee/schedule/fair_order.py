"""Order the missing games so that, whenever play stops, bots have about equal games against evenly spread opponents."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from referee.schedule.games import unit_size

Integers = NDArray[np.int64]
UNITS_LEFT = 16  # of its size, for a unit to take over half of what its table lacks


def fair_order(
    seats: Integers, played: Integers, scheduled: Integers, largest: int, share_catching_up: bool = False
) -> Iterator[tuple[int, range]]:
    """Each unit's table and game numbers. The arrays have a row a table: its bots, and two counts of its games.

    The next unit follows from those counts alone, so a run that is resumed goes on as it would have. That is not so
    with `share_catching_up`, where every third unit leaves out the bots that are far behind: an entrant who keeps
    resubmitting would otherwise take all the play.
    """
    played, bots = played.copy(), int(seats.max(initial=-1)) + 1
    met = np.zeros((bots, bots), np.int64)  # games together; a bot's own count is on the diagonal
    np.add.at(met, (seats[:, :, None], seats[:, None, :]), played[:, None, None])
    games, left = met.diagonal(), int((scheduled - played).sum())
    tables_of = _tables_by_bot(seats, np.flatnonzero(played < scheduled), bots)

    def neediest(left_out: NDArray[np.bool_] | None = None) -> tuple[int, Integers] | None:
        """The bot with fewest games that has unfinished tables, and those tables."""
        for bot in games.argsort(kind="stable").tolist():
            tables = tables_of[bot] = tables_of[bot][played[tables_of[bot]] < scheduled[tables_of[bot]]]
            if len(tables := tables if left_out is None else tables[~left_out[seats[tables]].any(axis=1)]):
                return bot, tables
        return None

    for turn in itertools.count(1):
        is_shared = share_catching_up and turn % 3 == 0 and left
        found = (neediest(2 * (games + largest) < np.median(games)) if is_shared else None) or neediest()
        if found is None:
            return
        bot, tables = found
        table = int(tables[_best_company(met, bot, seats[tables])])
        first, stop = int(played[table]), int(scheduled[table])
        # A larger unit is quicker, but must not leave a bot far ahead of the rest, or one worker with the last games.
        experience = max(first, int(games[bot]) // 4)
        size = min(stop - first, unit_size(largest, experience, max((stop - first) // 2, left // UNITS_LEFT)))
        yield table, range(first, first + size)
        played[table] += size
        met[np.ix_(seats[table], seats[table])] += size
        left -= size


def _tables_by_bot(seats: Integers, tables: Integers, bots: int) -> dict[int, Integers]:
    sitters = seats[tables].ravel()
    in_order = np.repeat(tables, seats.shape[1])[sitters.argsort(kind="stable")]
    return dict(enumerate(np.split(in_order, np.bincount(sitters, minlength=bots).cumsum())[:-1]))


def _best_company(met: Integers, bot: int, seats: Integers) -> int:
    """Which of a bot's tables has opponents that it has met least, and that are not ahead in games or meetings.

    Being behind a typical bot earns an opponent nothing more, or bots that came late would meet only each other.
    """
    games = met.diagonal()
    typical = games.argsort(kind="stable")[len(games) // 2]
    costs = (met[bot] + 2 * games.clip(games[typical]))[seats].sum(axis=1)
    usual = int(np.median(met[typical]))
    pairs = [met[one, other] for one, other in itertools.combinations(seats.T, 2)]
    costs += sum(meetings.clip(usual) for meetings in pairs)
    best = np.flatnonzero(costs == costs.min())
    return int(best[games[seats[best]].sum(axis=1).argmin()])
