"""Take a tournament from its field to its standings, for `elevators run` and `elevators serve` alike."""

import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import replace
from pathlib import Path

from referee.images.builder import BotBuilder
from referee.images.built_with import record_of
from referee.images.pinning import how_it_was_read, pin_bot
from referee.images.rebuilt_images import contents_by_identity
from referee.images.sandbox_choice import choose_sandbox
from referee.images.toolchains import NoToolchain
from referee.model.programs import BotVersion, Program
from referee.model.settings import BotSpec, SandboxChoice, SandboxKind, Tournament
from referee.model.units import UnitResult
from referee.report.analysis import Analysis
from referee.report.folder import ForeignFolder
from referee.report.site import write_report
from referee.standings.compute import Standings, compute_standings
from referee.standings.formats import write_standings
from referee.standings.names import some_names
from referee.store.reader import Reader
from referee.store.writer import Writer, write_results
from referee.submissions.registry import open_registry
from referee.tournament.disqualifier import Disqualifier, review_disqualifications
from referee.tournament.field import Field, gather_field, stored_sandbox
from referee.tournament.plan import replay_after_chmod, sync_schedule
from referee.tournament.play_games import play_work
from referee.tournament.results_folders import remember_results
from referee.tournament.settle import Lap, add_checkpoint, out_of_time
from referee.tournament.size import full_tables, size_advice
from referee.tournament.unread_options import OptionCheck
from referee.tournament.work_order import Work, missing_work
from referee.util.errors import BadInput
from referee.util.news import muted, say
from referee.util.text import count
from referee.workers.pool import WorkerPool
from referee.workers.start import Machines, start_workers

# Given the games played and scheduled, it gives a function that hears of the games played since.
Progress = Callable[[int, int], AbstractContextManager[Callable[[float], None]]]


class TournamentRun(ExitStack):
    """Brings a results folder up to date with a field: `plan`, then `build` and `play` while it `has_work`.

    `elevators run` plans once, and `elevators serve` whenever the entries change. Programs, workers and their warm
    bots last until it is closed, after which it can be used again.
    """

    def __init__(self, sandbox: SandboxKind, results: Writer, machines: Machines) -> None:
        super().__init__()
        self._sandbox, self._results, self._machines = sandbox, results, machines
        self._builder: BotBuilder | None = None
        self._worker_pool: WorkerPool | None = None
        self._built: dict[BotVersion, Program] = {}
        self._given_out: dict[int, int] = {}
        self._said_sparse = False
        self._lap = Lap()

    def plan(self, field: Field, quietly: bool = False) -> None:
        """Save the field's settings and schedule, and judge who is disqualified. The caller holds a transaction."""
        with muted(quietly):
            store = sync_schedule(self._results, field.tournament, self._sandbox, field.owners, field.stage)
        settings = store.settings
        if settings.went_sparse and not self._said_sparse:
            say(
                f"With {count(len(field.owners), 'bot')}, all {full_tables(field.tournament):,} tables would be too "
                f"many, so the schedule is sparse, as with `tables_per_bot: {settings.tables_per_bot}`. "
                "Games that are played still count. Set `tables_per_bot` to choose another number."
            )
        self._results.add_image_contents(contents_by_identity(field.pinned.values()))
        replay_after_chmod(self._results, field.pinned)
        review_disqualifications(self._results)
        self._field, self._said_sparse = field, settings.went_sparse

    def has_work(self) -> bool:
        """Whether games are missing. Once none is, `settle` may schedule more. The caller holds a transaction."""
        while (progress := self._results.read().progress())[0] == progress[1]:
            lap, self._lap = self._lap, Lap()
            if not add_checkpoint(self._results, lap):
                return False
            review_disqualifications(self._results)  # it may have chosen games that are stored already
        return True

    def build(self, on_failure: Callable[[BotSpec, BotVersion, str], None] | None = None) -> None:
        """Make each new bot's program. With `on_failure`, a bot that does not build holds up only its own tables."""
        tournament = self._field.tournament
        if self._builder is None:
            limits = tournament.game_settings.limits
            runtime = "" if self._machines.cluster else tournament.runtime  # only those who play need it
            self._builder = self.enter_context(BotBuilder(self._sandbox, limits, None, runtime, tournament.languages))
            self.callback(self._forget_programs_and_workers)
        for bot, version in zip(tournament.bots, self._field.owners, strict=True):
            try:
                if version not in self._built:
                    pinned = self._field.pinned.get(bot.name) or pin_bot(bot)
                    for line in how_it_was_read(pinned):
                        say(line)
                    record = record_of(bot, pinned.content_hash, self._results.folder)
                    self._built[version] = replace(self._builder.program(pinned, record), name=bot.name)
            except (BadInput, NoToolchain) as error:
                if on_failure is None:
                    raise
                on_failure(bot, version, str(error))

    def _forget_programs_and_workers(self) -> None:
        self._builder, self._worker_pool, self._built, self._given_out = None, None, {}, {}

    def play(
        self,
        progress: Progress,
        order: Callable[[Reader], Iterable[Work]] = missing_work,
        wanted: Callable[[Work], bool] = lambda work: True,
        on_saved: Callable[[Work, UnitResult], None] = lambda work, result: None,
        may_start: Callable[[int], bool] = lambda playing: True,
    ) -> None:
        """Play the missing games in this order. Work that is no longer `wanted` is dropped, even in mid-unit."""
        tournament, store = self._field.tournament, self._results.read()
        programs = {bot.name: self._built[bot] for bot in self._field.owners if bot in self._built}
        if self._worker_pool is None:
            assert self._builder is not None
            spec = replace(self._builder.sandbox_spec, runtime=tournament.runtime)
            is_live = self._field.stage == "live"
            machines = replace(self._machines, pace_ms=self._machines.pace_ms or store.usual_pace())
            self._worker_pool = start_workers(
                spec, programs, tournament.game_settings, machines, expects_newcomers=is_live
            )
            self.callback(self._worker_pool.close)
        done, total, _ = store.progress()
        say(_describe_work(store, total - done))
        work = (job for job in order(store) if all(bot.name in programs for bot in job.table.bots))
        started = time.monotonic()
        with progress(done, total) as played:
            units = play_work(
                self._results,
                work,
                programs,
                self._worker_pool,
                Disqualifier(store),
                batch_size=tournament.batch_size,
                given_out=self._given_out,
                progress=played,
                wanted=wanted,
                may_start=may_start,
                look_ahead=self._field.stage != "live",  # a newcomer would wait for all that was taken in hand
            )
            with closing(units):
                for saved in units:
                    on_saved(saved.work, saved.result)
                    for name, grounds in saved.disqualified.items():
                        say(f"{tournament.renamed.get(name, name)} is disqualified: {grounds}.")
        self._lap = Lap(self._lap.games + store.progress()[0] - done, self._lap.seconds + time.monotonic() - started)

    @property
    def workers(self) -> int:
        """How many can play at once, or 0 while there are none."""
        return self._worker_pool.size() if self._worker_pool else 0

    def release_workers(self) -> None:
        """Let the workers clear up while the results are published. There is no more play until it is closed."""
        if self._worker_pool:
            self._worker_pool.release()

    def publish_standings(self) -> Standings:
        self._results.raise_if_deleted()
        standings = compute_standings(self._results.read())
        write_standings(standings, self._results.folder)
        return standings

    def publish_report(self, standings: Standings, analysis: Analysis | None = None) -> None:
        try:
            write_report(self._results.read(), standings, self._results.folder, analysis)
        except ForeignFolder as refusal:  # the tournament is complete all the same
            say(str(refusal))


def _describe_work(store: Reader, missing: int) -> str:
    if store.settings.settle and (checkpoints := store.checkpoints()):
        chosen = (table for table in store.tables() if table.id in checkpoints[-1].added)
        names = some_names(sorted({bot.name for table in chosen for bot in table.bots}))
        return f"Settling the top, round {len(checkpoints)}: {count(missing, 'game')} to play among {names}."
    bots, tables = count(len(store.current_bots()), "bot"), count(store.table_count(), "table")
    return f"{bots}, {tables}, {count(missing, 'game')} to play."


def run_tournament(tournament: Tournament, out: Path, machines: Machines, progress: Progress, final: bool) -> Standings:
    """`elevators run`: play what the folder lacks, and publish."""
    if machines.cluster:
        from referee.workers.cluster import check_address

        check_address(machines.cluster, tournament.sandbox)
    field = gather_field(tournament, out, final)
    sandbox = _sandbox(field.tournament, out, machines)
    with write_results(out) as results, TournamentRun(sandbox, results, machines) as run:
        remember_results(tournament.file.parent, out)
        with results.transaction():  # so that a bot that does not build changes nothing
            run.plan(field)
            if has_work := run.has_work():
                run.build()
            if final:
                with open_registry(tournament) as registry:
                    mark = registry.final_seed.mark_rehearsal if field.is_a_rehearsal else registry.final_seed.mark_used
                    mark(results.read().settings.secret)
        if not has_work:
            say(f"Nothing to play: {out} already holds every game.")
        elif advice := size_advice(field.tournament, results.read().table_count()):
            say(advice)
        options = OptionCheck(results, field.pinned.values(), may_stop=False)
        while has_work:
            run.play(progress, on_saved=lambda work, _: options.after_block([bot.name for bot in work.table.bots]))
            with results.transaction():
                has_work = run.has_work()
        options.at_end()
        run.release_workers()
        standings = run.publish_standings()
        if standings.settled is False:
            limit = "max_minutes" if out_of_time(results.read()) else "max_games"
            say(f"`settle` stopped before every place was sure. To play on, raise its {limit} and run again.")
        run.publish_report(standings)
        return standings


def _sandbox(tournament: Tournament, out: Path, machines: Machines) -> SandboxKind:
    choice: SandboxChoice = "docker" if machines.cluster else tournament.sandbox
    if tournament.runtime:
        if choice == "process":
            raise BadInput(
                f"{tournament.file} names a `runtime`, which is for containers. Use --sandbox docker, or take that out."
            )
        choice = "docker"
    if choice == "auto" and (began := stored_sandbox(out)):
        if began == "docker":
            choice = "docker"
        elif all(bot.kind == "sample" for bot in tournament.bots):
            say("These sample bots began as plain processes, so they go on that way.")
            choice = "process"
    return choose_sandbox(choice, tournament.bots)
