"""`elevators run`, stage by stage."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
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
from referee.store.reader import Reader, Settings, StoredBot, open_results
from referee.store.sqlite import transaction
from referee.submissions.registry import with_submissions
from referee.text import count
from referee.tournament.final import changed_since, frozen_field
from referee.tournament.missing import missing_work, play_work
from referee.tournament.plan import Stage, check_field, settle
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


def run_tournament(
    tournament: Tournament, out: Path, machines: Machines, screen: Screen, final: bool = False
) -> Standings:
    if machines.cluster:
        from referee.workers.cluster import check_address

        check_address(machines.cluster, tournament.sandbox)
    tournament, entrants, stage = _field(tournament, out, final)
    sandbox = _sandbox(tournament, out, machines, screen.say)
    owners = {entrant.version: entrant.spec.owner for entrant in entrants}
    with database.writing(out) as db, ExitStack() as stack:
        with transaction(db):  # so that a bot that does not build changes nothing
            store = settle(db, out, tournament, sandbox, owners, screen.say, stage)
            done, total, _ = store.progress()
            workshop = stack.enter_context(Workshop(sandbox, tournament.terms.limits, screen.say))
            programs = {e.spec.name: workshop.program(e) for e in entrants} if done < total else {}
        if done == total:
            screen.say(f"Nothing to play: {out} already holds every game.")
            return publish(store, out, screen.say)
        crew = hire_crew(workshop.sandbox, programs, tournament.terms, machines, screen.say)
        stack.callback(crew.close)
        tables = count(total // tournament.games, "table")
        screen.say(f"{count(len(entrants), 'bot')}, {tables}, {count(total - done, 'game')} to play.")
        with screen.progress(done, total) as progress:
            work, batch = missing_work(store), tournament.batch_size
            play_work(store, work, programs, crew, batch_size=batch, out=out, say=screen.say, progress=progress)
        crew.release()
        return publish(Reader(db), out, screen.say)


def _field(tournament: Tournament, out: Path, final: bool) -> tuple[Tournament, list[Entrant], Stage]:
    """The file's bots with the submitted ones, or those that a final froze."""
    settings, bots = _stored(out)
    frozen = bots if final and settings and settings.final else []
    tournament = frozen_field(tournament, frozen, out) if frozen else with_submissions(tournament)
    check_field(tournament)
    entrants = identify_field(tournament, out)
    for bot, entrant in zip(frozen, entrants, strict=False):
        if bot.content_hash != entrant.content_hash:
            raise changed_since(bot.name, out)
    if final:
        return replace(tournament, seed=None), entrants, "final"
    return tournament, entrants, "provisional" if any(bot.submitted for bot in tournament.bots) else "plain"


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


def forecast(
    tournament: Tournament, out: Path, machines: Machines, say: Callable[[str], None], final: bool = False
) -> Forecast:
    """What a run would play. It starts and writes nothing: the plan is made in a copy of the schedule."""
    tournament, entrants, stage = _field(tournament, out, final)
    with database.scratch_copy(out) as db:
        began = _began_in(out)
        sandbox = (began or "docker") if tournament.sandbox == "auto" else tournament.sandbox
        store = settle(db, out, tournament, sandbox, {e.version: e.spec.owner for e in entrants}, say, stage)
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


def _stored(out: Path) -> tuple[Settings | None, list[StoredBot]]:
    with suppress(BadInput), open_results(out) as store:  # a store that is unfit is refused when it is opened to write
        return store.settings, store.current_bots()
    return None, []


def _began_in(out: Path) -> SandboxKind | None:
    settings, _ = _stored(out)
    return settings.sandbox if settings else None


def _sandbox(tournament: Tournament, out: Path, machines: Machines, say: Callable[[str], None]) -> SandboxKind:
    choice: SandboxChoice = "docker" if machines.cluster else tournament.sandbox
    if choice == "auto" and (began := _began_in(out)):
        if began == "docker":
            choice = "docker"
        elif all(bot.kind == "sample" for bot in tournament.bots):
            say("These sample bots began as plain processes, so they go on that way.")
            choice = "process"
    return choose_sandbox(choice, tournament.bots, say)
