"""Play a duel, a gauntlet or a tuning into a results folder, as run.py does a tournament."""

import heapq
import os
from collections import defaultdict
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile
from pathlib import Path
from typing import NamedTuple

from referee.model.games import GameRecord
from referee.model.programs import BotVersion
from referee.model.seeds import game_seed
from referee.model.settings import MAX_BATCH, GameSettings, SandboxKind
from referee.schedule.paired_deals import Deal, Seated, Series
from referee.store.database import FILE_NAME
from referee.store.reader import FaultEntry, Reader, StoredTable, stored_settings
from referee.store.stored_json import Experiment, StoredSettings, Trial
from referee.store.writer import Writer, write_results
from referee.tournament.changed_settings import require_same_terms
from referee.tournament.disqualifier import Disqualifier
from referee.tournament.play_games import Saved, play_work
from referee.tournament.unit_sizer import UnitSizer
from referee.tournament.work_order import Work
from referee.util.errors import BadInput
from referee.workers.local import LocalWorkerPool

# These change no game that was counted. To play a game again for another limit would change when the test stopped.
_CAN_BE_RAISED = ("forfeits", "forfeit_share")


class TooManyFaults(Exception):
    """A bot faults so much that there is nothing to measure."""

    def __init__(self, name: str) -> None:
        self.name = name


@dataclass(eq=False)
class Block:
    """Some deals of one lineup, in a unit for each seat of the bot: a series' block, or as much as the pace allows.

    Forfeits are judged only where the seed ends a block, so only one that `is_judged` is sure to stand, with those
    before it. One that `is_broken` has the deals and the units of the whole block that disqualified a bot.
    """

    series: Series
    numbers: list[int]
    is_judged: bool
    units: list[Saved] = field(default_factory=list)
    is_broken: bool = False
    trial: Trial | None = None  # that it was counted for

    def deals(self) -> list[Deal]:
        by_deal = zip(*(unit.result.games for unit in self.units), strict=True)
        return [] if self.is_broken else [Deal(*deal) for deal in zip(self.numbers, by_deal, strict=True)]


class _Planned(NamedTuple):
    """One of `Series.blocks`."""

    series: Series
    tables: list[Seated]
    deals: list[int]


@dataclass(eq=False)
class _Stretch:
    """Whole blocks that stand or fall together, and the parts that they have been cut into so far."""

    planned: list[_Planned]
    parts: list[Block] = field(default_factory=list)
    handed_on: int = 0  # of the parts
    forfeits: int = 0

    @property
    def is_doubtful(self) -> bool:
        """Whether it may well disqualify a bot. The rest is then played at once, and none of it counts before."""
        return 2 * self.forfeits >= self.planned[0].series.game_settings.limits.forfeits

    def broken_by(self, last: Saved) -> Block:
        """What there would be of a lone block, had it been played uncut as far as this unit."""
        ((series, _, deals),) = self.planned
        seats = len(next(part for part in self.parts if part.units and part.units[-1] is last).units)
        units = [
            unit
            for seat in range(seats)
            for unit in _within_limit([part.units[seat] for part in self.parts if len(part.units) > seat], seat)
        ]
        return Block(series, list(series.block_of(deals[0])), True, units, is_broken=True)


def _within_limit(parts: Sequence[Saved], seat: int) -> Iterator[Saved]:
    """A unit's parts, short of the forfeits in this seat that it would have been spared uncut, once past its limit."""
    work = parts[0].work
    forfeited = [
        number
        for part in parts
        for number, game in zip(part.work.numbers, part.result.games, strict=True)
        if any(fault.seat == seat and fault.turn is not None for fault in game.faults)
    ]
    spared = forfeited[(work.forfeit_limits or {})[work.table.bots[seat].name] :]
    for part in parts:
        numbers = [number for number in part.work.numbers if not spared or number < spared[0]]
        yield part._replace(work=part.work._replace(numbers=numbers))


class ExperimentRun:
    """Plays series of paired deals. Each unit is saved, but stays only if the experiment goes on to `count` it."""

    def __init__(self, results: Writer, worker_pool: LocalWorkerPool) -> None:
        self.results, self.worker_pool = results, worker_pool
        self.seed = results.read().settings.secret
        self.after_block: Callable[[], None] = lambda: None  # called before each is yielded, and may raise to stop
        self._sizer = UnitSizer()

    def counted_deals(self, bot: str) -> list[Deal]:
        """The deals that a duel or a gauntlet of this bot has counted so far, in order."""
        store, by_deal = self.results.read(), defaultdict[int, list[GameRecord]](list)
        for number, game in store.counted_games():
            if bot in game.seats:
                by_deal[number].append(game)
        for number, games in by_deal.items():
            if len(games) != store.settings.game_settings.players:
                raise BadInput(f"{self.results.folder / FILE_NAME} lacks a game of deal {number}. Use a new folder.")
            games.sort(key=lambda game: game.seats.index(bot))
        return [Deal(number, tuple(games)) for number, games in sorted(by_deal.items())]

    def saved_games(self) -> int:
        """The games that the store keeps for resuming."""
        store = self.results.read()
        if trials := store.trials():
            return store.settings.game_settings.players * sum(len(trial.scores) for trial in trials.values())
        return sum(len(store.deal_numbers(table, counted_only=True)) for table in store.tables())

    def play(
        self,
        series: Sequence[Series],
        progress: Callable[[float], None],
        may_break: Container[str] = (),
        in_step: bool = False,
    ) -> Generator[Block, None, None]:
        """Play these series, and yield their blocks in order. Raises TooManyFaults if a bot is disqualified.

        What was counted since the last block that `is_judged` is then taken back. A bot that `may_break` only ends its
        own series. Series that are `in_step` take turns, as do their lineups, and none may break. `progress` hears how
        many games' worth are played but not yet yielded.
        """
        programs = {program.name: program for each in series for program in (each.bot, *each.opponents)}
        with self.results.transaction():
            ids = _enter(self.results, [BotVersion(name, program.content_hash) for name, program in programs.items()])
        disqualifier, ended, yielded = _disqualifier(self.results.read(), series), set[Series](), 0
        places: dict[tuple[int, int], tuple[_Stretch, Block]] = {}  # of each unit, by its table and its first game

        def schedule() -> Iterator[Work]:
            for stretch in _stretches(series, in_step, ended):
                for block, work in self._cut(stretch, ids, disqualifier):
                    if block.series in ended:
                        break
                    places[work.table.id, work.numbers[0]] = stretch, block
                    yield work

        units = play_work(
            self.results,
            schedule(),
            programs,
            self.worker_pool,
            disqualifier,
            batch_size=MAX_BATCH,
            given_out={},
            progress=lambda games: progress(games - yielded),
            wanted=lambda work: places[work.table.id, work.numbers[0]][1].series not in ended,
            timed=self._sizer.note,
        )
        with closing(units):
            for saved in units:
                stretch, block = places.pop((saved.work.table.id, saved.work.numbers[0]))
                block.units.append(saved)
                stretch.forfeits += sum(len(game.faults) for game in saved.result.games)
                is_whole = len(block.units) == block.series.game_settings.players
                if saved.disqualified:
                    self._take_back(stretch)
                    if lost := [name for name in saved.disqualified if name not in may_break]:
                        raise TooManyFaults(lost[0])
                    ended.add(block.series)
                elif not is_whole or (stretch.is_doubtful and not block.is_judged):
                    continue
                ready = stretch.parts[stretch.handed_on : stretch.parts.index(block) + 1]
                stretch.handed_on += len(ready)
                yielded += sum(len(each.units) * len(each.numbers) for each in ready)
                for each in [stretch.broken_by(saved)] if saved.disqualified else ready:
                    self.after_block()
                    yield each

    def _cut(
        self, stretch: _Stretch, ids: Mapping[BotVersion, int], disqualifier: Disqualifier
    ) -> Iterator[tuple[Block, Work]]:
        """Cut a stretch's units by the pace as it is when each is needed. All end in the last pass, in their order."""
        wholes = [
            [self._schedule(each, seated, ids, disqualifier) for seated in each.tables] for each in stretch.planned
        ]
        names = {program.name for each in stretch.planned for program in each.tables[0]}
        left = max(len(each.deals) for each in stretch.planned)
        while before := left:
            left = 0 if stretch.is_doubtful else max(0, left - self._sizer.games(names))
            for each, units in zip(stretch.planned, wholes, strict=True):
                part = slice(-before, -left or None)
                if deals := each.deals[part]:
                    block = Block(each.series, deals, is_judged=not left and each is stretch.planned[-1])
                    stretch.parts.append(block)
                    for whole in units:
                        yield block, whole._replace(numbers=whole.numbers[part], has_more_parts=left > 0)

    def _schedule(
        self, planned: _Planned, seated: Seated, ids: Mapping[BotVersion, int], disqualifier: Disqualifier
    ) -> Work:
        series, _, deals = planned
        bots = tuple(BotVersion(program.name, program.content_hash) for program in seated)
        with self.results.transaction():
            table_id, numbers = self.results.schedule_deals(bots, ids, {n: game_seed(series.seed, n) for n in deals})
        store = self.results.read()
        table = store.table(table_id)
        if earlier := set(series.block_of(deals[0])) - set(deals):
            disqualifier.resume_unit(_games_at(store, table, earlier))
        limits = disqualifier.forfeit_limits([bot.name for bot in bots], len(numbers))
        return Work(table, numbers, tuple(program.copy for program in seated), limits)

    def _take_back(self, stretch: _Stretch) -> None:
        with self.results.transaction():
            for block in stretch.parts[: stretch.handed_on]:
                for unit in block.units:
                    self.results.count_games(unit.work.table.id, unit.work.numbers, counted=False)
                if trial := block.trial:
                    trial.scores = {deal: score for deal, score in trial.scores.items() if deal not in block.numbers}
                    self.results.save_trial(trial)

    def count(self, block: Block, deals: int | None = None, trial: Trial | None = None) -> None:
        """Keep a block, or its first so many deals, together with the trial that they are for."""
        block.trial = trial
        with self.results.transaction():
            for unit in block.units:
                self.results.count_games(unit.work.table.id, unit.work.numbers[:deals])
            if trial:
                self.results.save_trial(trial)

    def finish(self) -> list[FaultEntry]:
        """Drop the games that were not counted, and return the forfeits in the rest."""
        with self.results.transaction():
            self.results.drop_uncounted()
        return list(self.results.read().faults())


def _stretches(series: Sequence[Series], in_step: bool, ended: Container[Series]) -> Iterator[_Stretch]:
    """Each block by itself, or for series in step, all their blocks of one lap round the opponents."""

    def blocks(each: Series) -> Iterator[_Planned]:
        return takewhile(lambda _: each not in ended, (_Planned(each, *block) for block in each.blocks()))

    if not in_step:
        return (_Stretch([block]) for each in series for block in blocks(each))
    merged = heapq.merge(*map(blocks, series), key=lambda block: block.series.block_of(block.deals[0]).start)
    return (_Stretch(list(lap)) for _, lap in groupby(merged, lambda block: block.deals[0] // block.series.lap))


def _disqualifier(store: Reader, series: Sequence[Series]) -> Disqualifier:
    """Each stage of a tuning is judged by its own deals, less those that broke a trial which has a second chance."""
    experiment = store.settings.experiment
    if experiment is None or experiment.command != "tune":
        return Disqualifier(store)
    is_wanted = experiment.has_every_game and any(any(each.blocks()) for each in series)
    return Disqualifier(store, only=[game for each in series if is_wanted for game in _games_played(store, each)])


def _games_played(store: Reader, series: Series) -> Iterator[GameRecord]:
    for table in store.tables():
        if any(bot.name == series.bot.name for bot in table.bots):
            yield from _games_at(store, table, series.played)


def _games_at(store: Reader, table: StoredTable, wanted: Container[int]) -> list[GameRecord]:
    """A table's games of these deals. Of a deal that was played again, it is the latest."""
    deals = store.deal_numbers(table)
    latest = {deals[number]: row for number, row in store.rows(table) if deals[number] in wanted}
    return [store.unpack(row) for row in latest.values()]


@contextmanager
def open_experiment(
    folder: Path, experiment: Experiment, game_settings: GameSettings, sandbox: SandboxKind, seed: str | None
) -> Iterator[Writer]:
    """Begin an experiment in a folder, or carry on with the one that is there. With no seed, that one's is used."""
    way_out = f"{folder} is left as it is. Name another folder with --out."
    if found := stored_settings(folder):
        found.require_kind(experiment.command, way_out)
    name, secret = f"{experiment.command} of {experiment.bots[0].name}", seed or (found.secret if found else "")
    settings = StoredSettings(
        name, secret or os.urandom(4).hex(), game_settings, sandbox, 0, None, False, experiment=experiment
    )
    with write_results(folder) as results:
        with results.transaction():
            _begin(results, settings, experiment, way_out)
        yield results


def _begin(results: Writer, settings: StoredSettings, experiment: Experiment, way_out: str) -> None:
    store = None if results.is_empty() else results.read()
    if store:
        store.settings.require_kind(experiment.command, way_out)
    if store and store.settings.experiment and store.has_measurements():
        require_same_terms(results.folder, store.settings, settings, _CAN_BE_RAISED)
        settings = replace(settings, experiment=store.settings.experiment)
        results.drop_uncounted()
    else:
        results.clear_experiment()
    results.save_settings(settings)
    _enter(results, experiment.bots)


def _enter(results: Writer, bots: Iterable[BotVersion]) -> dict[BotVersion, int]:
    """Make these bots current and in good standing, and return every current bot's id."""
    owners = dict.fromkeys(bots)
    ids = results.add_bots(owners)
    for bot in owners:
        results.reinstate(ids[bot])
    return ids
