"""Run the real command, and watch it from outside."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

ELEVATORS = str(Path(sys.executable).with_name("elevators"))
Bots = Sequence[dict[str, str]]
Watch = Callable[[psutil.Process], None]


@dataclass(frozen=True)
class Run:
    seconds: float
    results: Path

    def bots(self) -> dict[str, Any]:
        return {bot["name"]: bot for bot in json.loads((self.results / "standings.json").read_text())["bots"]}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def copies(sample: str, count: int) -> Bots:
    return [{"name": f"{sample} {number}", "sample": sample} for number in range(count)]


class PeakMemory:
    """A watch on the command and its workers together. Bots in containers are not its children.

    Finding children means reading every process of the machine, so it slows a wide field more than a narrow one.
    """

    bytes = 0

    def __call__(self, command: psutil.Process) -> None:
        with suppress(psutil.Error):  # it has just gone
            self.bytes = max(self.bytes, sum(each.memory_info().rss for each in [command, *command.children()]))


def run(folder: Path, bots: Bots, *options: str, watches: Sequence[Watch] = (), **keys: object) -> Run:
    """A tournament in containers, timed as a whole command. The watches are called five times a second."""
    folder.mkdir(parents=True)
    file = {"sandbox": "docker", "seed": "the seed of the benchmarks", "bots": bots, **keys}
    (folder / "tournament.yaml").write_text(json.dumps(file))
    started = time.monotonic()
    with (folder / "log").open("w") as log:
        process = psutil.Popen([ELEVATORS, "run", str(folder), *options], stdout=log, stderr=log)
        while True:
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                code = process.wait(0.2)
                break
            for watch in watches:
                watch(process)
    if code:
        sys.exit((folder / "log").read_text())
    return Run(time.monotonic() - started, folder / "results")


def warm_up(folder: Path, bots: Bots, **keys: Any) -> None:
    """Build the images, which a user does once."""
    run(folder / "warm-up", bots, games=1, **keys)
