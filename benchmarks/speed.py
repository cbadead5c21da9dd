"""Throughput against peers, and the second core."""

import random
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median

from benchmarks.harness import copies, run, warm_up
from elevators import State

GAMES = 10_000
TRIALS, _TRIALS_OF_THE_COMMAND = 3, 5
DECISIONS_A_GAME = 84
_HERE = Path(__file__).parent


def peer(name: str) -> float:
    python = _HERE.parent / (".venv-bench" if name == "open_spiel" else ".venv-heavy") / "bin/python"
    done = subprocess.run([python, "-P", _HERE / "peers.py", name], capture_output=True, text=True, check=True)
    return float(done.stdout.split()[-1])


def _playouts(seconds: float = 12) -> float:
    rng, moves, started = random.Random(0), 0, time.monotonic()
    while time.monotonic() - started < seconds:
        state = State(4, seed=moves)
        while not state.is_over:
            state.play(rng.choice(state.legal_moves))
            moves += 1
    return moves / (time.monotonic() - started)


def _trials(scratch: Path, name: str) -> Iterator[tuple[float, float]]:
    """Our decisions a second, and a peer's. Shared cores change pace from one minute to the next, so they alternate."""
    bots = copies("random", 4)
    warm_up(scratch, bots)
    for trial in range(_TRIALS_OF_THE_COMMAND):
        yield GAMES * DECISIONS_A_GAME / run(scratch / str(trial), bots, games=GAMES).seconds, peer(name)


def _compare(trials: Sequence[tuple[float, float]], name: str) -> Iterator[str]:
    ours, theirs = map(median, zip(*trials, strict=True))
    ratios = [one / other for one, other in trials]
    yield f"{GAMES:,} games in containers: {ours:,.0f} decisions/s; {name}: {theirs:,.0f}"
    yield f"{median(ratios):.2f}x; by trial, {', '.join(f'{ratio:.2f}' for ratio in ratios)}"


def against_peers(scratch: Path) -> Iterator[str]:
    trials, playouts = zip(*[(trial, _playouts(2)) for trial in _trials(scratch, "open_spiel")], strict=True)
    yield from _compare(trials, "OpenSpiel's hearts")
    yield f"random playouts: {median(playouts):,.0f} moves/s"


def against_kaggle(scratch: Path) -> Iterator[str]:
    yield from _compare(list(_trials(scratch, "kaggle")), "kaggle-environments' connectx")


def two_workers(scratch: Path) -> Iterator[str]:
    bots = copies("search", 4)
    warm_up(scratch, bots)
    one, two = (run(scratch / n, bots, "--workers", n, games=288) for n in ("1", "2"))
    ratio = one.seconds / two.seconds
    yield f"288 games of search bots: {one.seconds:.0f} s with one worker, {two.seconds:.0f} s with two, {ratio:.2f}x"
    # The bots do the same work in both runs, so any change in its CPU time is the machine's change of pace.
    first, second = (fmean(bot["cpu_ms_per_move"] for bot in done.bots().values()) for done in (one, two))
    yield f"the same moves took {first:.1f} and {second:.1f} ms of CPU; at one pace, {ratio * second / first:.2f}x"
