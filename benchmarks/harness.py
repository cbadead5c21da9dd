"""Run the real command, and watch it from outside."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ELEVATORS = str(Path(sys.executable).with_name("elevators"))
Bots = Sequence[dict[str, str]]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int  # the command and its workers together; bots in containers are not its children
    results: Path

    def bots(self) -> dict[str, Any]:
        return {bot["name"]: bot for bot in json.loads((self.results / "standings.json").read_text())["bots"]}


def copies(sample: str, count: int) -> Bots:
    return [{"name": f"{sample} {number}", "sample": sample} for number in range(count)]


def run(folder: Path, bots: Bots, *options: str, watch: Callable[[], None] = lambda: None, **keys: object) -> Run:
    """A tournament in containers, timed as a whole command."""
    folder.mkdir(parents=True)
    file = {"sandbox": "docker", "seed": "the seed of the benchmarks", "bots": bots, **keys}
    (folder / "tournament.yaml").write_text(json.dumps(file))
    started, peak = time.monotonic(), 0
    with (folder / "log").open("w") as log:
        process = psutil.Popen([ELEVATORS, "run", str(folder), *options], stdout=log, stderr=log)
        while True:
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                code = process.wait(0.2)
                break
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
            watch()
    if code:
        sys.exit((folder / "log").read_text())
    return Run(time.monotonic() - started, peak, folder / "results")


def warm_up(folder: Path, bots: Bots, **keys: Any) -> None:
    """Build the images, which a user does once."""
    run(folder / "warm-up", bots, games=1, **keys)
