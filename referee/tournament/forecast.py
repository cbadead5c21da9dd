"""`elevators run --dry-run`: count what a run would play, and bound its time."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from elevators.ruleset import ROUNDS
from elevators.setups import turns_a_round
from referee.model.settings import Tournament
from referee.schedule.games import unit_ranges
from referee.store.writer import draft_results
from referee.tournament.field import gather_field, stored_sandbox
from referee.tournament.run import TournamentRun
from referee.workers.local import cores, fit_memory
from referee.workers.start import Machines


@dataclass(frozen=True)
class Forecast:
    bots: int
    tables: int
    games: int
    to_play: int
    workers: int
    longest_seconds: float


def forecast(
    tournament: Tournament, out: Path, machines: Machines, say: Callable[[str], None], final: bool = False
) -> Forecast:
    """What a run would play. It starts and writes nothing: the plan is made in a copy of the schedule."""
    field = gather_field(tournament, out, final)
    with draft_results(out) as draft:
        began = stored_sandbox(out)
        sandbox = (began or "docker") if tournament.sandbox == "auto" else tournament.sandbox
        TournamentRun(field, sandbox, draft, machines, say).plan()
        done, total, _ = draft.read().progress()
    game_settings, limits = tournament.game_settings, tournament.game_settings.limits
    workers = machines.workers or cores()
    if not machines.cluster:
        workers = fit_memory(workers, game_settings, machines.memory_mb)[0]
    a_game = (
        ROUNDS * turns_a_round(game_settings.players) * limits.move_ms + game_settings.players * limits.reserve_ms
    ) / 1000
    largest_unit = min(total - done, max(map(len, unit_ranges(tournament.games, limits))))
    # The bound for list scheduling: an even share of all but one unit, and then that unit.
    longest = a_game * ((total - done - largest_unit) / workers + largest_unit)
    return Forecast(len(field.pinned), total // tournament.games, total, total - done, workers, longest)
