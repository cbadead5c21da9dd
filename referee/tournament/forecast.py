"""`elevators run --dry-run`: count what a run would play, and bound its time."""

from dataclasses import dataclass
from pathlib import Path

from elevators.ruleset import ROUNDS
from elevators.setups import turns_a_round
from referee.model.settings import Tournament
from referee.schedule.fair_order import UNITS_LEFT
from referee.schedule.games import largest_unit, unit_size
from referee.store.writer import draft_results
from referee.tournament.field import gather_field, stored_sandbox
from referee.tournament.run import TournamentRun
from referee.tournament.settle import games_spent, out_of_time
from referee.tournament.size import size_advice
from referee.util.cores import cores
from referee.workers.memory import fit_workers, memory_budget
from referee.workers.start import Machines


@dataclass(frozen=True)
class Forecast:
    bots: int
    tables: int
    games: int
    to_play: int
    workers: int
    longest_seconds: float
    to_settle: int  # the most games that `settle` may add
    settle_seconds: float
    advice: str | None


def forecast(tournament: Tournament, out: Path, machines: Machines, final: bool = False) -> Forecast:
    """What a run would play. It starts no bot and writes no results: the plan is made in a copy of the schedule."""
    field = gather_field(tournament, out, final)
    with draft_results(out) as draft:
        began = stored_sandbox(out)
        sandbox = (began or "docker") if tournament.sandbox == "auto" else tournament.sandbox
        TournamentRun(sandbox, draft, machines).plan(field)
        store = draft.read()
        (done, total, _), tables = store.progress(), store.table_count()
        a_table = max(table.games for table in store.tables()) if store.extra_games() else tournament.games
        settle = None if out_of_time(store) else tournament.settle
        to_settle = max(0, settle.max_games - games_spent(store.checkpoints())) if settle else 0
    game_settings, limits = tournament.game_settings, tournament.game_settings.limits
    workers = machines.workers or cores()
    if not machines.cluster:
        workers = fit_workers(workers, game_settings, memory_budget(machines.memory_mb))
    a_game = (
        ROUNDS * turns_a_round(game_settings.players) * limits.move_ms + game_settings.players * limits.reserve_ms
    ) / 1000
    to_play = total - done
    # A unit of over half a table is played only while there is work enough left for so many others.
    could_be_last = a_table // 2 if workers <= UNITS_LEFT else a_table
    last_unit = min(to_play, a_table, unit_size(largest_unit(limits), could_be_last))
    # The bound for list scheduling: an even share of all but one unit, and then that unit.
    longest = a_game * ((to_play - last_unit) / workers + last_unit)
    advice = size_advice(field.tournament, tables) if to_play else None
    bots, settling = len(field.pinned), a_game * to_settle / workers
    return Forecast(bots, tables, total, to_play, workers, longest, to_settle, settling, advice)
