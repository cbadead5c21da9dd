"""`elevators run`, stage by stage."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from elevators.ruleset import ROUNDS
from elevators.setups import turns_a_round
from referee.bots.entrants import Entrant, Workshop, choose_sandbox, identify
from referee.config.terms import SandboxChoice, SandboxKind, Terms, Tournament
from referee.errors import BadInput
from referee.sandbox.box import Program, SandboxSpec
from referee.schedule.games import unit_ranges
from referee.standings.compute import Standings
from referee.store import database
from referee.store.reader import Reader, open_results
from referee.text import count
from referee.tournament.missing import missing_work, play_work
from referee.tournament.plan import check_field, settle
from referee.tournament.publish import publish
from referee.workers.crew import Crew
from referee.workers.local import LocalCrew, cores, fit_memory


@dataclass(frozen=True)
class Machines:
    """Where the games are played. Nothing here changes them."""

    workers: int | None = None
    memory_mb: int | None = None
    cluster: str | None = None


class Screen(Protocol):
    def say(self, text: str) -> None: ...

    def progress(self, done: int, total: int) -> AbstractContextManager[Callable[[float], None]]:
        """Gives a function that takes the games played since."""


@dataclass(frozen=True)
class Forecast:
    bots: int
    tables: int
    games: int
    to_play: int
    workers: int
    longest_seconds: float


def run_tournament(tournament: Tournament, out: Path, machines: Machines, screen: Screen) -> Standings:
    check_field(tournament)
    if machines.cluster:
        from referee.workers.cluster import check_address

        check_address(machines.cluster, tournament.sandbox)
    entrants = identify_field(tournament, out)
    sandbox = _sandbox(tournament, out, machines, screen.say)
    owners = {entrant.version: entrant.spec.owner for entrant in entrants}
    with database.writing(out) as db:
        with ExitStack() as stack:
            with database.transaction(db):  # so that a bot that does not build changes nothing
                store = settle(db, out, tournament, sandbox, owners, screen.say)
                done, total, _ = store.progress()
                workshop = stack.enter_context(Workshop(sandbox, tournament.terms.limits, screen.say))
                programs = {e.spec.name: workshop.program(e) for e in entrants} if done < total else {}
            if done < total:
                crew = stack.enter_context(
                    closing(hire_crew(workshop.sandbox, programs, tournament.terms, machines, screen.say))
                )
                tables = count(total // tournament.games, "table")
                screen.say(f"{count(len(entrants), 'bot')}, {tables}, {count(total - done, 'game')} to play.")
                with screen.progress(done, total) as progress:
                    work = missing_work(store)
                    play_work(
                        store,
                        work,
                        programs,
                        crew,
                        batch_size=tournament.batch_size,
                        out=out,
                        say=screen.say,
                        progress=progress,
                    )
            else:
                screen.say(f"Nothing to play: {out} already holds every game.")
        return publish(Reader(db), out)


def identify_field(tournament: Tournament, out: Path) -> list[Entrant]:
    if any(bot.kind == "path" and Path(bot.where) == out.resolve() for bot in tournament.bots):
        raise BadInput(f"{out} is a bot's own folder. Choose another for the results with --out.")
    private = frozenset({tournament.file.resolve(), out.resolve()})
    return [identify(bot, private) for bot in tournament.bots]


def hire_crew(
    sandbox: SandboxSpec, programs: Mapping[str, Program], terms: Terms, machines: Machines, say: Callable[[str], None]
) -> Crew:
    if machines.cluster:
        from referee.workers.cluster import ClusterCrew

        images = [sandbox.base_image, *(program.image for program in programs.values())]
        return ClusterCrew(machines.cluster, images, terms, machines.memory_mb, say)
    wanted = machines.workers or cores()
    workers, stalls = fit_memory(wanted, terms, machines.memory_mb)
    if workers < wanted:
        say(f"Using {count(workers, 'worker')}, not {wanted}, to keep the bots' memory limits within --memory-mb.")
    return LocalCrew(sandbox, workers, stalls)


def forecast(tournament: Tournament, out: Path, machines: Machines, say: Callable[[str], None]) -> Forecast:
    """What a run would play. It starts and writes nothing: the plan is made in a copy of the schedule."""
    check_field(tournament)
    entrants: Sequence[Entrant] = identify_field(tournament, out)
    with closing(database.scratch_copy(out)) as db:
        began = _began_in(out)
        sandbox = (began or "docker") if tournament.sandbox == "auto" else tournament.sandbox
        store = settle(db, out, tournament, sandbox, {e.version: e.spec.owner for e in entrants}, say)
        done, total, _ = store.progress()
    terms, limits = tournament.terms, tournament.terms.limits
    workers = machines.workers or cores()
    if not machines.cluster:
        workers = fit_memory(workers, terms, machines.memory_mb)[0]
    a_game = (ROUNDS * turns_a_round(terms.players) * limits.move_ms + terms.players * limits.reserve_ms) / 1000
    largest_unit = min(total - done, max(map(len, unit_ranges(tournament.games, limits))))
    # The bound for list scheduling: an even share of all but one unit, and then that unit.
    longest = a_game * ((total - done - largest_unit) / workers + largest_unit)
    return Forecast(len(entrants), total // tournament.games, total, total - done, workers, longest)


def _began_in(out: Path) -> SandboxKind | None:
    if os.path.exists(out / database.FILE_NAME):
        with suppress(BadInput), open_results(out) as store:
            return store.settings.sandbox
    return None


def _sandbox(tournament: Tournament, out: Path, machines: Machines, say: Callable[[str], None]) -> SandboxKind:
    choice: SandboxChoice = "docker" if machines.cluster else tournament.sandbox
    if choice == "auto" and (began := _began_in(out)):
        if began == "docker":
            choice = "docker"
        elif all(bot.kind == "sample" for bot in tournament.bots):
            say("These sample bots began as plain processes, so they go on that way.")
            choice = "process"
    return choose_sandbox(choice, tournament.bots, say)
