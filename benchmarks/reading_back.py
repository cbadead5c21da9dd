"""`export --arrays` and `verify`, against the time that it took to play the same games."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness import ELEVATORS, copies, run, warm_up

GAMES = 10_000
TRIALS = 5


def _seconds(*arguments: str | Path) -> float:
    started = time.monotonic()
    subprocess.run([ELEVATORS, *arguments], capture_output=True, check=True)
    return time.monotonic() - started


def against_playing(scratch: Path) -> Iterator[str]:
    bots, archive = copies("random", 4), scratch / "moves.npz"
    warm_up(scratch, bots)
    playing: list[float] = []
    reading: dict[str, list[float]] = {"export --arrays": [], "verify": []}
    for trial in range(TRIALS):
        played = run(scratch / str(trial), bots, games=GAMES)
        playing.append(played.seconds)
        reading["export --arrays"].append(_seconds("export", played.results, "--arrays", archive))
        reading["verify"].append(_seconds("verify", played.results))
    yield f"playing {GAMES:,} games of four random bots in containers: {median(playing):.1f} s"
    for command, seconds in reading.items():
        ratios = sorted(read / play for read, play in zip(seconds, playing, strict=True))
        trials = ", ".join(f"{ratio:.2f}" for ratio in ratios)
        yield f"{command}: {median(seconds):.1f} s, {median(ratios):.2f}x playing; the trials gave {trials}"
    yield f"the archive has {archive.stat().st_size / GAMES:,.0f} bytes a game"
