"""Is NEW better than OLD? Each deal is played once with NEW in each seat, against copies of OLD."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import KW_ONLY, dataclass

from referee.authoring.same_moves import same_moves
from referee.model.programs import Program
from referee.model.settings import GameSettings
from referee.ratings.sequential import Estimate, SequentialTest
from referee.schedule.paired_deals import Deal, Series
from referee.tournament.experiment import ExperimentRun
from referee.util.errors import BadInput


@dataclass
class Duel:
    new: Program
    old: Program
    game_settings: GameSettings
    seed: str
    max_games: int
    stops_early: bool
    _: KW_ONLY
    test: SequentialTest
    has_same_moves: bool = True  # in all the deals so far

    @property
    def games(self) -> int:
        """NEW's games that count."""
        return self.test.samples * self.game_settings.players

    @property
    def is_over(self) -> bool:
        is_decided = self.stops_early and self.test.decision != "inconclusive"
        return is_decided or self.games + self.game_settings.players > self.max_games

    @property
    def is_worse(self) -> bool:
        """Whether the whole interval lies below zero. With a negative --elo0, a small loss can still pass."""
        high = self.elo().high
        return high is not None and high < 0 and self.test.decision != "better"

    def elo(self) -> Estimate:
        return self.test.elo_at_stop() if self.stops_early else self.test.elo()

    def resume(self, run: ExperimentRun) -> None:
        """Take up the stored deals, unless an unbroken duel would have stopped short of them."""
        deals = run.counted_deals(self.new.name)
        for deal in deals:
            self._require_room(run, deals)
            self._add(deal)

    def play(self, run: ExperimentRun, progress: Callable[[float], None]) -> None:
        """Play until the test decides or the games run out. Games past the verdict are dropped."""
        if self.is_over:
            return
        with closing(run.play([self._series(self.new, (self.old,))], progress)) as blocks:
            for block in blocks:
                before = self.test.samples
                for deal in block.deals():
                    if not self.is_over:
                        self._add(deal)
                run.count(block, self.test.samples - before)
                if self.is_over and block.is_judged:
                    return

    def _series(self, bot: Program, opponents: tuple[Program, ...]) -> Series:
        deals = self.max_games // self.game_settings.players
        return Series(bot, opponents, self.game_settings, self.seed, deals, range(self.test.samples))

    def _add(self, deal: Deal) -> None:
        self.test.add(deal.score())
        self.has_same_moves = self.has_same_moves and same_moves([deal])

    def _require_room(self, run: ExperimentRun, stored: Sequence[Deal]) -> None:
        if self.is_over:
            held = len(stored) * self.game_settings.players
            raise BadInput(
                f"{run.results.folder} holds {held:,} games of {self.new.name}, and this duel would end after "
                f"{self.games:,}. Give --games {held} or more to carry on, or name another folder with --out."
            )
