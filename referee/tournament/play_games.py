"""Play the games that a store lacks, and save each unit whole or not at all."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from referee.model.programs import Program
from referee.model.units import Unit, UnitResult
from referee.store.game_output import save_options, save_output
from referee.store.logs import append_log, log_path
from referee.store.writer import Writer
from referee.tournament.disqualifier import Disqualifier
from referee.tournament.work_order import Work
from referee.workers.dispatch import results_in_order
from referee.workers.pool import WorkerPool


class Saved(NamedTuple):
    work: Work
    result: UnitResult
    disqualified: dict[str, str]  # the grounds, by name, of the bots that this unit put out


def play_work(
    results: Writer,
    work: Iterable[Work],
    programs: Mapping[str, Program],
    worker_pool: WorkerPool,
    disqualifier: Disqualifier,
    *,
    batch_size: int,
    given_out: dict[int, int],
    progress: Callable[[float], None],
    wanted: Callable[[Work], bool] = lambda work: True,
    look_ahead: bool = False,
    may_start: Callable[[int], bool] = lambda playing: True,
    timed: Callable[[UnitResult, float], None] = lambda result, seconds: None,
) -> Generator[Saved, None, None]:
    """Play and save these units, each table's in order, and yield each once it is saved.

    `progress` hears the games played in this call, and may raise to stop. Once some work is no longer `wanted`, it and
    the rest of its table are dropped, even in mid-unit. `given_out` is kept up to date with the highest game number
    that these workers have had of each table, by its id.
    """
    store = results.read()
    save_options(results.folder, programs.values())
    ids = {bot.name: bot.id for bot in store.current_bots()}
    saved, dropped = 0, set[int]()

    def amend(job: Work, unit: Unit) -> Unit | None:
        if job.table.id in dropped or not wanted(job):
            dropped.add(job.table.id)
            return None
        return disqualifier.amend(unit)

    def units() -> Iterator[tuple[Work, Unit]]:
        for job in work:
            names = [bot.name for bot in job.table.bots]
            games = tuple(store.scheduled(job.table, job.numbers))
            limits = job.forfeit_limits or disqualifier.forfeit_limits(names, len(games))
            seated = tuple(programs[name] for name in names)
            if job.copies:
                seated = tuple(replace(program, copy=copy) for program, copy in zip(seated, job.copies, strict=True))
            highest = given_out.get(job.table.id, -1)
            given_out[job.table.id] = max(highest, job.numbers[-1])
            unit = Unit(store.settings.game_settings, seated, games, batch_size, forfeit_limits=limits)
            yield job, replace(unit, repeats_deals=job.numbers[0] <= highest)

    def on_progress(games: float) -> None:
        results.raise_if_deleted()
        progress(saved + games)

    finished = results_in_order(worker_pool, units(), amend, on_progress, look_ahead, may_start, timed)
    with closing(finished):
        for job, result in finished:
            if job.table.id in dropped:
                continue
            names = [bot.name for bot in job.table.bots]
            seated = {name: ids[name] for name in names}
            new_games = sum(number >= job.table.played for number in job.numbers)
            disqualified = list(disqualifier.review(names, result, new_games, job.has_more_parts))
            results.raise_if_deleted()
            save_output(results.folder, result.games, seated)
            with results.transaction():
                results.save_unit(job.table.id, job.numbers, seated, result)
                for name, reason, grounds in disqualified:
                    results.disqualify(ids[name], reason, grounds)
            saved += len(result.games)
            for bot, stats in zip(job.table.bots, result.stats, strict=True):
                if stats.log:
                    append_log(log_path(results.folder, *bot), stats.log)
            yield Saved(job, result, {name: grounds for name, _, grounds in disqualified})
    progress(saved)
