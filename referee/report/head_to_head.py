"""Results between pairs of bots, for the heat map and for each bot's page."""

from typing import NamedTuple

import numpy as np

from referee.report.tally import Tally

TABLE_BOTS = 16  # up to here the heat map is a table with its figures in it; beyond, a picture
MOST_BOTS = 250  # in the picture, and among a bot's opponents


class Meetings(NamedTuple):
    opponent: int
    ahead: int
    level: int
    behind: int

    @property
    def games(self) -> int:
        return self.ahead + self.level + self.behind

    @property
    def share(self) -> float:
        return (self.ahead + self.level / 2) / self.games


def meetings(tally: Tally, bot: int) -> list[Meetings]:
    """A bot's results against each bot that it met, best opponent first."""
    counts = np.stack([np.arange(len(tally.ahead)), tally.ahead[bot], tally.level[bot], tally.ahead[:, bot]], axis=1)
    return [Meetings(*row) for row in counts[counts[:, 1:].any(axis=1)].tolist()]


def nearest_meetings(met: list[Meetings], bot: int) -> list[Meetings]:
    return sorted(sorted(met, key=lambda row: abs(row.opponent - bot))[:MOST_BOTS])
