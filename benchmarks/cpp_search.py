"""The C++ header: its random playouts against Python's, and its search example against the sample `search`."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed import TRIALS, _playouts
from benchmarks.strength import _duel
from referee.authoring.new import copy_sample

GAMES = {2: 120, 4: 240}  # by seats
_PLAYOUTS = """
#include "elevators.hpp"
using namespace elevators;

int main() {
    const Setup setup(4);
    Rng rng(0);
    const Stopwatch stopwatch;
    double moves = 0, points = 0;
    while (stopwatch.ms() < 2000)
        for (int game = 0; game < 100; ++game) {
            State state(setup, rng);
            for (; !state.is_over(); ++moves) {
                if (!state.turns_left) state.next_round(rng);
                state.play(state.random_move(rng));
            }
            points += state.scores[0];  // printed, so that the scoring is not optimised away
        }
    std::printf("%f %f", moves / stopwatch.ms() * 1000, points);
}
"""


def _pythons_pace() -> float:
    """By CPU time, as the other side's is."""
    wall, cpu = time.monotonic(), time.process_time()
    return _playouts() * (time.monotonic() - wall) / (time.process_time() - cpu)


def against_python(scratch: Path) -> Iterator[str]:
    if not shutil.which("g++"):
        yield "skipped: g++ is not installed"
        return
    copy_sample(bot := scratch / "bot", "search", "cpp")
    command = ["g++", "-std=c++20", "-O2", f"-I{bot}", "-xc++", "-", "-o", str(program := scratch / "playouts")]
    subprocess.run(command, input=_PLAYOUTS, text=True, check=True)
    # Shared cores change pace from one minute to the next, so the sides take turns.
    rates = [(float(subprocess.check_output([program]).split()[0]), _pythons_pace()) for _ in range(TRIALS)]
    pace, ratio = median(ours for ours, _ in rates), median(ours / python for ours, python in rates)
    yield f"random playouts: {pace:,.0f} moves/s, {ratio:.0f}x Python"
    for players, games in GAMES.items():
        yield _duel(players, str(bot), "search", "--games", str(games))
