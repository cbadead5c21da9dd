"""Throughput against peers, the second core, and the time to show help."""

import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

from benchmarks.harness import ELEVATORS, copies, run, warm_up
from elevators import State

GAMES = 10_000
TRIALS = 3
DECISIONS_A_GAME = 84
_HERE = Path(__file__).parent
_EMPTY_APP = "import typer\napp = typer.Typer()\n@app.command()\ndef main() -> None: pass\napp()\n"


def peer(name: str) -> float:
    python = _HERE.parent / ".venv-bench/bin/python"
    done = subprocess.run([python, "-P", _HERE / "peers.py", name], capture_output=True, text=True, check=True)
    return float(done.stdout.split()[-1])


def _playouts() -> float:
    rng, moves, started = random.Random(0), 0, time.monotonic()
    while time.monotonic() - started < 12:
        state = State(4, seed=moves)
        while not state.is_over:
            state.play(rng.choice(state.legal_moves))
            moves += 1
    return moves / (time.monotonic() - started)


def against_peers(scratch: Path) -> Iterator[str]:
    bots = copies("random", 4)
    warm_up(scratch, bots)
    # Shared cores change pace from one minute to the next, so the sides take turns, for about as long each.
    trials = [
        (
            peer("open_spiel"),
            peer("kaggle"),
            GAMES * DECISIONS_A_GAME / run(scratch / str(n), bots, games=GAMES).seconds,
            _playouts(),
        )
        for n in range(TRIALS)
    ]
    spiel, kaggle, ours, playouts = map(median, zip(*trials, strict=True))
    ratios = [sorted(trial[one] / trial[other] for trial in trials) for one, other in ((2, 0), (2, 1), (3, 0))]
    to_spiel, to_kaggle, playouts_to_spiel = map(median, ratios)
    yield f"OpenSpiel, hearts: {spiel:,.0f} decisions/s; kaggle-environments, connectx: {kaggle:,.0f}"
    yield f"in containers: {ours:,.0f} decisions/s, {to_spiel:.2f}x OpenSpiel, {to_kaggle:.0f}x kaggle"
    yield f"  against OpenSpiel, the trials gave {', '.join(f'{ratio:.2f}' for ratio in ratios[0])}"
    yield f"random playouts: {playouts:,.0f} moves/s, {playouts_to_spiel:.1f}x OpenSpiel"


def two_workers(scratch: Path) -> Iterator[str]:
    bots = copies("search", 4)
    warm_up(scratch, bots)
    one, two = (run(scratch / n, bots, "--workers", n, games=288) for n in ("1", "2"))
    ratio = one.seconds / two.seconds
    yield f"288 games of search bots: {one.seconds:.0f} s with one worker, {two.seconds:.0f} s with two, {ratio:.2f}x"
    # The bots do the same work in both runs, so any change in its CPU time is the machine's change of pace.
    first, second = (fmean(bot["cpu_ms_per_move"] for bot in done.bots().values()) for done in (one, two))
    yield f"the same moves took {first:.1f} and {second:.1f} ms of CPU; at one pace, {ratio * second / first:.2f}x"


def help_time(scratch: Path) -> Iterator[str]:
    (scratch / "empty.py").write_text(_EMPTY_APP)
    (scratch / "plain.py").write_text(_EMPTY_APP.replace("Typer()", "Typer(rich_markup_mode=None)"))
    commands = [[ELEVATORS], *([sys.executable, str(scratch / name)] for name in ("empty.py", "plain.py"))]

    def timed(command: list[str]) -> float:
        started = time.monotonic()
        subprocess.run([*command, "--help"], stdout=subprocess.DEVNULL, check=True)
        return time.monotonic() - started

    ours, empty, plain = map(min, zip(*([timed(command) for command in commands] for _ in range(15)), strict=True))
    yield f"{ours * 1000:.0f} ms: {ours / empty:.2f}x an empty typer app, {ours / plain:.2f}x one with plain help"
