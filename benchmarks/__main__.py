import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

import elevators
import referee
from benchmarks import (
    batching,
    clock,
    cpp_search,
    duel_cost,
    error_rates,
    first_result,
    learning,
    lines,
    live_contest,
    practice,
    reading_back,
    reviewing,
    rust_playouts,
    scale,
    settling,
    speed,
    starts,
    strength,
    tuning,
    waits,
    wide_fields,
)

PARTS = {
    "waits": waits.table,
    "speed": speed.against_peers,
    "kaggle": speed.against_kaggle,
    "lines": lines.against_the_python_sample,
    "rust": rust_playouts.against_python,
    "cpp": cpp_search.against_python,
    "workers": speed.two_workers,
    "growth": scale.ten_times_the_games,
    "standings": scale.million_games,
    "read-back": reading_back.against_playing,
    "start": starts.against_an_empty_container,
    "wide": wide_fields.few_games,
    "wide-long": wide_fields.many_games,
    "200-bots": wide_fields.two_hundred_bots,
    "200-processes": wide_fields.two_hundred_processes,
    "league": live_contest.first_rating,
    "crowd": live_contest.crowd,
    "rush": live_contest.rush,
    "practice": practice.run_to_replay,
    "podium": settling.games_for_the_podium,
    "settle": settling.error_rates,
    "clock": clock.under_load,
    "batching": batching.awkward_bots,
    "duel": error_rates.duel_error_rates,
    "duel-field": error_rates.field_error_rates,
    "duel-cost": duel_cost.second_patch,
    "first-result": first_result.slow_and_quick_bots,
    "tune": tuning.mis_set_weight,
    "strength": strength.search_against_greedy,
    "learned": strength.learned_against_search,
    "simulator": learning.simulator,
    "play-many": learning.whole_requests,
    "gym": learning.environments,
    "ppo": learning.maskable_ppo,
    "samples": strength.samples_in_order,
    "review-time": reviewing.one_game,
    "review": reviewing.samples_in_order,
    "judge": reviewing.a_bot_as_judge,
    "blunders": reviewing.planted_blunders,
    "games": reviewing.list_a_million,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"There is no part {unknown.pop()!r}. The parts are: {', '.join(PARTS)}.")
    for package in (elevators, referee):  # as pip does when it installs a wheel
        compileall.compile_dir(package.__path__[0], quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in sys.argv[1:] or PARTS:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            for line in PARTS[name](Path(scratch)):
                print(f"  {line}", flush=True)
