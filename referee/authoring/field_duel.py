"""Is NEW better than OLD against a fixed field? Both play the same deals, and a sample is the difference on one."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from referee.authoring.duel import Duel
from referee.authoring.same_moves import same_moves
from referee.authoring.snapshot_games import SnapshotGames
from referee.model.programs import BotVersion, Program
from referee.ratings.sequential import PairedTest
from referee.schedule.paired_deals import Deal, Series
from referee.store.game_output import save_options
from referee.tournament.copy_deals import copy_deals
from referee.tournament.experiment import Block, ExperimentRun, TooManyFaults
from referee.util.errors import BadInput
from referee.util.files import shortest_path
from referee.util.news import say


@dataclass(kw_only=True)
class FieldDuel(Duel):
    """The results folder gets both sides' games, reused or not, so it stands without the snapshot's."""

    test: PairedTest
    field: tuple[Program, ...]
    snapshot: Path | None = None  # OLD's folder, if it is one
    reused: int = 0  # OLD's games that count, and that this run did not have to play
    _stored: SnapshotGames | None = None
    _has_forfeits: bool = False

    def __post_init__(self) -> None:
        self.field = tuple(sorted(self.field, key=lambda bot: bot.content_hash))  # the order given changes no game

    def resume(self, run: ExperimentRun) -> None:
        ours, theirs = run.counted_deals(self.new.name), run.counted_deals(self.old.name)
        if [deal.number for deal in ours] != [deal.number for deal in theirs]:
            raise BadInput(f"{run.results.folder} has a deal that only one side played. Use a new folder.")
        for pair in zip(ours, theirs, strict=True):
            self._require_room(run, ours)
            self._add_pair(*pair)
        if self.snapshot:
            self._stored = SnapshotGames(self.snapshot, self._old_series, run)
            self._stored.keep(theirs)

    def play(self, run: ExperimentRun, progress: Callable[[float], None]) -> None:
        """Play NEW alone for as long as OLD's deals are stored, and then both."""
        if self._stored and not self.is_over:
            stored = {deal.number: deal for deal in self._stored.deals_from(self.test.samples)}
            games, folder = len(stored) * self.game_settings.players, shortest_path(self._stored.folder)
            if stored:
                say(f"{self.old.name} has {games:,} games to reuse, in {folder}")
                save_options(run.results.folder, [self.old])  # for `debug`, as OLD may play no game here
                series = self._series(self.new, self.field)
                try:
                    self._play(run, [replace(series, deals=min(series.deals, max(stored) + 1))], stored, progress)
                except TooManyFaults:
                    self._take_back_copies(run)
                    raise
            else:
                say(f"{self.old.name} has no games to reuse with this field, seed and settings, so both sides play.")
        if not self.is_over:
            self._play(run, [self._series(self.new, self.field), self._old_series], {}, progress)

    @property
    def _old_series(self) -> Series:
        return replace(self._series(self.old, self.field), side=1)

    def _play(
        self, run: ExperimentRun, series: list[Series], stored: Mapping[int, Deal], progress: Callable[[float], None]
    ) -> None:
        """Take the deals in order of their numbers, so that neither the blocks nor what is stored changes a verdict."""
        waiting = {each: dict[int, tuple[Deal, Block]]() for each in series}
        versions = {bot.name: BotVersion(bot.name, bot.content_hash) for bot in (self.old, *self.field)}
        players = self.game_settings.players

        def tell(in_hand: float) -> None:
            progress((in_hand + players * sum(map(len, waiting.values()))) / len(series))

        with closing(run.play(series, tell, in_step=True)) as blocks:
            for block in blocks:
                waiting[block.series] |= {deal.number: (deal, block) for deal in block.deals()}
                if self._stored and block.series.bot is self.old:
                    self._stored.keep(block.deals())
                taken, reused = dict[Block, int](), list[Deal]()
                while not self.is_over and all(self.test.samples in side for side in waiting.values()):
                    number = self.test.samples
                    played = [side.pop(number) for side in waiting.values()]
                    taken |= {source: source.numbers.index(number) + 1 for _, source in played}
                    reused += [stored[number]] if stored else []
                    self._add_pair(played[0][0], stored[number] if stored else played[1][0])
                with run.results.transaction():  # both sides of a deal, or neither
                    for source, deals in taken.items():
                        for unit in source.units:
                            run.results.count_games(unit.work.table.id, unit.work.numbers[:deals])
                    copy_deals(run.results, reused, versions)
                self.reused += players * len(reused)
                # Forfeits are judged only after a lap of the field, which is too dear to see out for clean bots.
                if self.is_over and (block.is_judged or not self._has_forfeits):
                    return

    def _take_back_copies(self, run: ExperimentRun) -> None:
        """A disqualification takes back NEW's last deals, so OLD's copies of them must not count either."""
        paired, store = len(run.counted_deals(self.new.name)), run.results.read()
        with run.results.transaction():
            for table in list(store.tables()):
                beyond = [number for number, deal in store.deal_numbers(table).items() if deal >= paired]
                run.results.count_games(table.id, beyond, counted=False)

    def _add_pair(self, ours: Deal, theirs: Deal) -> None:
        self.test.add_pair(ours.score(), theirs.score())
        self._has_forfeits |= any(game.faults for game in (*ours.games, *theirs.games))
        self.has_same_moves = self.has_same_moves and same_moves([ours], [theirs])
