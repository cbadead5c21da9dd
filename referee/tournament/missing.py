"""Play the games that a store lacks, and save each unit whole or not at all."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from referee.sandbox.box import Program
from referee.schedule.games import fixtures, unit_ranges
from referee.store import writer
from referee.store.reader import Reader, StoredTable
from referee.store.sqlite import transaction
from referee.table.records import Unit
from referee.text import file_stem
from referee.tournament.judge import Judge
from referee.workers.crew import Crew, results_in_order

LOG_BYTES = 1 << 20


class Work(NamedTuple):
    table: StoredTable
    numbers: range


def missing_work(store: Reader) -> Iterator[Work]:
    """In the schedule's order. The tables are read at once, so that the store can be written meanwhile."""
    games = store.settings.games
    for table in list(store.tables("position IS NOT NULL AND played < ?", games)):
        yield from table_work(store, table)


def table_work(store: Reader, table: StoredTable) -> Iterator[Work]:
    for numbers in unit_ranges(store.settings.games, store.settings.terms.limits):
        if numbers.stop > table.played:
            yield Work(table, range(max(numbers.start, table.played), numbers.stop))


def play_work(
    store: Reader,
    work: Iterable[Work],
    programs: Mapping[str, Program],
    crew: Crew,
    *,
    batch_size: int,
    out: Path,
    say: Callable[[str], None],
    progress: Callable[[float], None],
    wanted: Callable[[Work], bool] = lambda work: True,
) -> None:
    """Each table's units must come in order. `progress` hears the games played in this call, and may raise to stop.

    Once some work is no longer `wanted`, it and the rest of its table are dropped, even in mid-unit.
    """
    judge, settings = Judge(store), store.settings
    ids = {bot.name: bot.id for bot in store.current_bots()}
    saved, dropped = 0, set[int]()

    def amend(job: Work, unit: Unit) -> Unit | None:
        if job.table.id in dropped or not wanted(job):
            dropped.add(job.table.id)
            return None
        return judge.amend(unit)

    def units() -> Iterator[tuple[Work, Unit]]:
        for job in work:
            names = [bot.name for bot in job.table.bots]
            games = tuple(fixtures(settings.secret, job.table.bots, job.numbers))
            limits = judge.forfeit_limits(names, len(games))
            yield job, Unit(settings.terms, tuple(programs[n] for n in names), games, batch_size, forfeit_limits=limits)

    results = results_in_order(crew, units(), amend, lambda games: progress(saved + games))
    with closing(results):
        for job, result in results:
            if job.table.id in dropped:
                continue
            seated = {bot.name: ids[bot.name] for bot in job.table.bots}
            verdicts = list(judge.review(seated, result))
            with transaction(store.db):
                writer.save_unit(store.db, job.table.id, job.numbers.start, seated, result)
                for name, reason, verdict in verdicts:
                    writer.disqualify(store.db, ids[name], reason, verdict)
            saved += len(result.games)
            for name, _, verdict in verdicts:
                say(f"{name} is disqualified: {verdict}.")
            for bot, conduct in zip(job.table.bots, result.conduct, strict=True):
                if conduct.log:
                    _append_log(log_path(out, *bot), conduct.log)
    progress(saved)


def log_path(out: Path, name: str, content_hash: str) -> Path:
    """One for each version, so that an old one's flood cannot crowd out a new one's words."""
    return out / "logs" / f"{file_stem(name)}.{content_hash.removeprefix('sha256:')[:8]}.log"


def _append_log(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as log:
        if (room := LOG_BYTES - log.tell()) > 0:
            data = text.encode()
            notice = f"\n[log capped at {LOG_BYTES >> 20} MiB: the rest is dropped]\n".encode()
            log.write(data if len(data) < room else data[:room].decode(errors="ignore").encode() + notice)
