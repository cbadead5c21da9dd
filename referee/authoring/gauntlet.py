"""Rate one bot against a mixed field, on paired deals."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace

from referee.authoring.journal import Journal
from referee.authoring.paired_deals import Deal, Series, TooManyFaults, play_blocks
from referee.ratings.sequential import Samples
from referee.util.errors import BadInput
from referee.workers.pool import WorkerPool


@dataclass
class Gauntlet:
    """A deal is one sample, overall and for each opponent at its table, as the games of a deal are not independent."""

    series: Series
    overall: Samples = field(default_factory=Samples)
    by_opponent: defaultdict[str, Samples] = field(default_factory=lambda: defaultdict(Samples))
    firsts: float = 0  # games won, with a shared first place split

    @property
    def games(self) -> int:
        return self.overall.samples * self.series.game_settings.players

    def resume(self, journal: Journal) -> None:
        if journal.deals and (last := journal.deals[-1].number) >= self.series.deals:
            needed = (last + 1) * self.series.game_settings.players
            raise BadInput(
                f"{journal.folder} holds games beyond those asked for. "
                f"Give --games {needed} or more to carry on, or name another folder with --out."
            )
        for deal in journal.deals:
            self._add(deal)
        self.series = replace(self.series, played={deal.number for deal in journal.deals})

    def play(self, worker_pool: WorkerPool, journal: Journal, progress: Callable[[float], None]) -> None:
        with closing(play_blocks(worker_pool, [self.series], progress)) as blocks:
            for block in blocks:
                journal.save(block)
                if block.broken:
                    raise TooManyFaults(block.broken)
                for deal in block.deals():
                    self._add(deal)

    def _add(self, deal: Deal) -> None:
        self.overall.add(deal.score())
        for name in set(deal.games[0].seats[1:]):
            self.by_opponent[name].add(deal.score(name))
        for seat, game in enumerate(deal.games):
            self.firsts += (game.ranks[seat] == min(game.ranks)) / game.ranks.count(min(game.ranks))
