"""Take a tournament from its field to its standings, for `elevators run` and `elevators serve` alike."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from referee.bots.builder import BotBuilder
from referee.bots.pinning import pin_bot
from referee.bots.sandbox_choice import choose_sandbox
from referee.model.programs import Program, SandboxSpec
from referee.model.settings import SandboxChoice, SandboxKind, Tournament
from referee.report.folder import ForeignFolder
from referee.report.site import write_report
from referee.standings.compute import Standings, compute_standings
from referee.standings.formats import write_standings
from referee.store.reader import Reader
from referee.store.writer import Writer, write_results
from referee.tournament.disqualifier import review_disqualifications
from referee.tournament.field import Field, gather_field, stored_sandbox
from referee.tournament.plan import sync_schedule
from referee.tournament.play_games import play_work
from referee.tournament.work_order import Work, missing_work
from referee.util.errors import BadInput
from referee.util.text import count
from referee.workers.start import Machines, start_workers

# Given the games played and scheduled, it gives a function that hears of the games played since.
Progress = Callable[[int, int], AbstractContextManager[Callable[[float], None]]]


class TournamentRun(ExitStack):
    """Brings a results folder up to date with a field: `plan`, `build`, `play` and `publish`, in that order.

    `elevators run` does that once, and `elevators serve` whenever the entries change.
    """

    def __init__(
        self, field: Field, sandbox: SandboxKind, results: Writer, machines: Machines, say: Callable[[str], None]
    ) -> None:
        super().__init__()
        self._field, self._sandbox, self._results, self._machines, self._say = field, sandbox, results, machines, say
        self._spec = SandboxSpec(sandbox)
        self._programs: dict[str, Program] = {}

    def plan(self, quietly: bool = False) -> None:
        """Save the field's settings and schedule, and judge who is disqualified. The caller holds a transaction."""
        field, say = self._field, (lambda notice: None) if quietly else self._say
        sync_schedule(self._results, field.tournament, self._sandbox, field.owners, say, field.stage)
        review_disqualifications(self._results, self._say)

    def is_complete(self) -> bool:
        done, total, _ = self._results.read().progress()
        return done == total

    def build(self, on_failure: Callable[[BadInput], None] | None = None) -> None:
        """Make each bot's program. With `on_failure`, a bot that does not build holds up only its own tables."""
        tournament = self._field.tournament
        builder = self.enter_context(BotBuilder(self._sandbox, tournament.game_settings.limits, self._say))
        self._spec, self._programs = builder.sandbox_spec, {}
        for bot in tournament.bots:
            try:
                self._programs[bot.name] = builder.program(self._field.pinned.get(bot.name) or pin_bot(bot))
            except BadInput as error:
                if on_failure is None:
                    raise
                on_failure(error)

    def play(
        self,
        order: Callable[[Reader], Iterable[Work]],
        progress: Progress,
        wanted: Callable[[Work], bool] = lambda work: True,
    ) -> None:
        """Play the missing games in this order. Work that is no longer `wanted` is dropped, even in mid-unit."""
        tournament, programs, store = self._field.tournament, self._programs, self._results.read()
        done, total, _ = store.progress()
        worker_pool = start_workers(self._spec, programs, tournament.game_settings, self._machines, self._say)
        self.callback(worker_pool.close)
        tables = count(total // tournament.games, "table")
        self._say(f"{count(len(tournament.bots), 'bot')}, {tables}, {count(total - done, 'game')} to play.")
        work = (job for job in order(store) if all(bot.name in programs for bot in job.table.bots))
        with progress(done, total) as played:
            play_work(
                self._results,
                work,
                programs,
                worker_pool,
                batch_size=tournament.batch_size,
                say=self._say,
                progress=played,
                wanted=wanted,
            )
        worker_pool.release()

    def publish(self) -> Standings:
        """Write the standings and the report."""
        self._results.raise_if_deleted()
        store, out = self._results.read(), self._results.folder
        standings = compute_standings(store)
        write_standings(standings, out)
        try:
            write_report(store, standings, out)
        except ForeignFolder as refusal:  # the tournament is complete all the same
            self._say(str(refusal))
        return standings


def run_tournament(
    tournament: Tournament, out: Path, machines: Machines, say: Callable[[str], None], progress: Progress, final: bool
) -> Standings:
    """`elevators run`: play what the folder lacks, and publish."""
    if machines.cluster:
        from referee.workers.cluster import check_address

        check_address(machines.cluster, tournament.sandbox)
    field = gather_field(tournament, out, final)
    sandbox = _sandbox(field.tournament, out, machines, say)
    with write_results(out) as results, TournamentRun(field, sandbox, results, machines, say) as run:
        with results.transaction():  # so that a bot that does not build changes nothing
            run.plan()
            if not run.is_complete():
                run.build()
        if run.is_complete():
            say(f"Nothing to play: {out} already holds every game.")
        else:
            run.play(missing_work, progress)
        return run.publish()


def _sandbox(tournament: Tournament, out: Path, machines: Machines, say: Callable[[str], None]) -> SandboxKind:
    choice: SandboxChoice = "docker" if machines.cluster else tournament.sandbox
    if choice == "auto" and (began := stored_sandbox(out)):
        if began == "docker":
            choice = "docker"
        elif all(bot.kind == "sample" for bot in tournament.bots):
            say("These sample bots began as plain processes, so they go on that way.")
            choice = "process"
    return choose_sandbox(choice, tournament.bots, say)
