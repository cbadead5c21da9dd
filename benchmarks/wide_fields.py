"""Dozens of bots that play a few games at each table."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from benchmarks.harness import ELEVATORS, copies, run, warm_up
from referee.model.settings import Limits
from referee.sandbox.engine import Engine
from referee.sandbox.interface import Meter
from referee.sandbox.meters import container_meter
from referee.util import shipped
from referee.util.errors import HostError

_BUDGET_MB = 8192
_Found = TypeVar("_Found")


def _forty_against_four(scratch: Path, games: int, trials: int) -> Iterator[str]:
    warm_up(scratch, copies("greedy", 4))
    ratios = []
    for trial in range(trials):
        narrow = run(scratch / f"4-{trial}", copies("greedy", 4), games=games)
        wide = run(scratch / f"40-{trial}", copies("greedy", 40), games=games // 80, tables_per_bot=8)
        ratios.append(wide.seconds / narrow.seconds)
        yield f"{games:,} games: {narrow.seconds:.0f} s among 4 bots and {wide.seconds:.0f} s among 40"
    yield f"median ratio: {statistics.median(ratios):.2f}x"


def few_games(scratch: Path) -> Iterator[str]:
    return _forty_against_four(scratch, 960, trials=3)


def many_games(scratch: Path) -> Iterator[str]:
    return _forty_against_four(scratch, 9600, trials=1)


class _ContainerWatch:
    """Samples the run's containers from outside: how many there are, what they use, and what they could grow to."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._looked = engine, 0.0
        self.meters: dict[str, Meter] = {}
        self.alive = self.used_mb = self.possible_mb = 0

    def __call__(self) -> None:
        if time.monotonic() - self._looked < 3:
            return
        self._looked, used, possible = time.monotonic(), 0, 0
        containers = self._engine.api.containers(filters={"label": "elevators.yard"})
        for container in containers:
            with suppress(HostError):  # it has just gone
                if container["Id"] not in self.meters:
                    self.meters[container["Id"]] = container_meter(self._engine, container["Id"])
                mb = (self.meters[container["Id"]].paused_memory() or 0) >> 20
                used, possible = used + mb, possible + (mb if container["State"] == "paused" else Limits.memory_mb)
        self.alive = max(self.alive, len(containers))
        self.used_mb, self.possible_mb = max(self.used_mb, used), max(self.possible_mb, possible)


def two_hundred_bots(scratch: Path) -> Iterator[str]:
    warm_up(scratch, copies("greedy", 4))
    with Engine() as engine:
        watch, options = _ContainerWatch(engine), ("--memory-mb", str(_BUDGET_MB))
        done = run(scratch / "timed", copies("greedy", 200), *options, watch=watch, games=24, tables_per_bot=9)
    bots = done.bots().values()
    games, forfeits = sum(bot["games"] for bot in bots) // 4, sum(sum(bot["forfeits"].values()) for bot in bots)
    yield f"200 bots, {games:,} games, {forfeits} forfeits, in {done.seconds:.0f} s with --memory-mb {_BUDGET_MB}"
    yield f"at most {watch.alive} containers alive, of at least {len(watch.meters):,} started"
    yield f"peak: {watch.used_mb:,} MiB used, or {watch.possible_mb:,} with the running ones at their limits"
    yield f"peak of the command and its workers: {done.peak_bytes >> 20} MiB"


def first_rating(scratch: Path) -> Iterator[str]:
    """Submit to a league that is in full play, and whose file sets no `tables_per_bot`."""
    for size in (15, 30, 60):
        (folder := scratch / str(size)).mkdir()
        (folder / "tournament.yaml").write_text(json.dumps({"bots": copies("greedy", size)}))
        with (folder / "log").open("w") as log:
            server = subprocess.Popen([ELEVATORS, "serve", "--listen", "127.0.0.1:0"], cwd=folder, stderr=log)
        try:
            waits = list(_waits_for_a_rating(folder))
        finally:
            server.terminate()
            server.wait()
        yield f"{size} bots: {', '.join(f'{wait:.1f}' for wait in waits)} s from acceptance to a first rating"


def _waits_for_a_rating(folder: Path) -> Iterator[float]:
    def unrated() -> set[str]:
        bots = json.loads((folder / "results/standings.json").read_text())["bots"]
        return {*names, *(bot["name"] for bot in bots)} - {bot["name"] for bot in bots if bot["elo"] is not None}

    names: list[str] = []
    address = _wait_for(lambda: re.search(r"Listening on (\S+:\d+)", (folder / "log").read_text()))[1]
    _wait_for(lambda: not unrated())
    for name in ("ann", "bob", "cyd"):
        token = subprocess.run([ELEVATORS, "tokens", "issue", name], cwd=folder, capture_output=True, text=True).stdout
        command = [ELEVATORS, "submit", str(shipped.sample_folder("selfish")), "--name", name, "--to", address]
        subprocess.run(command, env={**os.environ, "ELEVATORS_TOKEN": token.strip()}, capture_output=True, check=True)
        accepted = time.monotonic()
        names.append(name)
        _wait_for(lambda: not unrated())
        yield time.monotonic() - accepted


def _wait_for(look: Callable[[], _Found | None]) -> _Found:
    deadline = time.monotonic() + 600
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError("The league has stalled.")
        time.sleep(0.2)
    return found
