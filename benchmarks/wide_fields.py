"""Dozens of bots that play a few games at each table."""

import statistics
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.harness import copies, run, warm_up
from referee.model.settings import Limits
from referee.sandbox.engine import Engine
from referee.sandbox.interface import Meter
from referee.sandbox.meters import container_meter
from referee.util.errors import HostError

_BUDGET_MB = 8192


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
