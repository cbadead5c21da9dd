"""Dozens of bots that play a few games at each table."""

import os
import statistics
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import PeakMemory, Watch, copies, run, warm_up
from referee.model.settings import Limits
from referee.sandbox.cgroups import read_membership
from referee.sandbox.engine import Engine
from referee.sandbox.freezer import Freezer, cgroup_freezer
from referee.sandbox.interface import Meter
from referee.sandbox.meters import cgroup_meter
from referee.util.errors import HostError

_BUDGET_MB = 8192
_PROCESSES_BUDGET_MB = 6144


def _forty_against_four(scratch: Path, games: int, trials: int) -> Iterator[str]:
    warm_up(scratch, copies("greedy", 4))
    ratios = []
    for trial in range(trials):
        narrow = run(scratch / f"4-{trial}", copies("greedy", 4), games=games)
        wide = run(scratch / f"40-{trial}", copies("greedy", 40), games=games // 80, tables_per_bot=8)
        ratios.append(wide.seconds / narrow.seconds)
        yield f"{games:,} games: {narrow.seconds:.1f} s among 4 bots and {wide.seconds:.1f} s among 40"
    # Root pauses a bot through its cgroup, and other users through the engine, which is dearer.
    yield f"median ratio: {statistics.median(ratios):.2f}x, as {'an ordinary user' if os.geteuid() else 'root'}"


def few_games(scratch: Path) -> Iterator[str]:
    return _forty_against_four(scratch, 960, trials=5)


def many_games(scratch: Path) -> Iterator[str]:
    return _forty_against_four(scratch, 9600, trials=3)


class _ContainerWatch:
    """Samples the containers' cgroups: how many there are, what they use, and what they could grow to."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._looked = engine, 0.0
        self.meters: dict[str, Meter] = {}
        self._freezers: dict[str, Freezer | None] = {}
        self.alive = self.used_mb = self.possible_mb = 0

    def __call__(self, command: psutil.Process) -> None:
        if time.monotonic() - self._looked < 3:
            return
        self._looked, states = time.monotonic(), {}
        for container in self._engine.api.containers(filters={"label": "elevators.yard"}):
            with suppress(HostError):  # it has just gone
                if (name := container["Id"]) not in self.meters:
                    membership = read_membership(self._engine, name)
                    if not (meter := cgroup_meter(membership, name)):
                        continue
                    self.meters[name], self._freezers[name] = meter, cgroup_freezer(membership, name)
                states[name] = container["State"]
        # Two looks, as a worker may change tables during one, and both tables would seem to be running.
        running = self._running(states) & self._running(states)
        used = {name: (self.meters[name].paused_memory() or 0) >> 20 for name in states}
        possible = sum(Limits.memory_mb if name in running else mb for name, mb in used.items())
        self.alive = max(self.alive, len(states))
        self.used_mb, self.possible_mb = max(self.used_mb, sum(used.values())), max(self.possible_mb, possible)

    def _running(self, states: Mapping[str, str]) -> set[str]:
        return {name for name, state in states.items() if state != "paused" and self._can_grow(name)}

    def _can_grow(self, name: str) -> bool:
        freezer = self._freezers[name]
        return not (freezer and freezer.is_frozen()) and bool(self.meters[name].threads())


class _ProcessWatch:
    """Samples the memory of the command, its workers and their bots together."""

    def __init__(self) -> None:
        self._looked, self.alive, self.used_mb = 0.0, 0, 0

    def __call__(self, command: psutil.Process) -> None:
        if time.monotonic() - self._looked < 3:
            return
        self._looked, used, processes = time.monotonic(), 0, [command, *command.children(recursive=True)]
        for process in processes:
            with suppress(psutil.Error):  # it has just gone
                used += process.memory_info().rss
        self.alive, self.used_mb = max(self.alive, len(processes)), max(self.used_mb, used >> 20)


def _play_two_hundred(scratch: Path, sandbox: str, budget_mb: int, watch: Watch) -> Iterator[str]:
    keys, peak = {"sandbox": sandbox, "games": 24, "tables_per_bot": 9}, PeakMemory()
    done = run(scratch / "timed", copies("greedy", 200), "--memory-mb", str(budget_mb), watches=[watch, peak], **keys)
    bots = done.bots().values()
    games, forfeits = sum(bot["games"] for bot in bots) // 4, sum(sum(bot["forfeits"].values()) for bot in bots)
    yield f"200 bots, {games:,} games, {forfeits} forfeits, in {done.seconds:.0f} s with --memory-mb {budget_mb}"
    yield f"peak of the command and its workers: {peak.bytes >> 20} MiB"


def two_hundred_bots(scratch: Path) -> Iterator[str]:
    warm_up(scratch, copies("greedy", 4))
    with Engine() as engine:
        yield from _play_two_hundred(scratch, "docker", _BUDGET_MB, watch := _ContainerWatch(engine))
    if not watch.alive:
        yield "the containers' memory is not known, as their cgroups cannot be read here"
        return
    yield f"at most {watch.alive} containers alive, of at least {len(watch.meters):,} started"
    yield f"peak: {watch.used_mb:,} MiB used, or {watch.possible_mb:,} with the running ones at their limits"


def two_hundred_processes(scratch: Path) -> Iterator[str]:
    yield from _play_two_hundred(scratch, "process", _PROCESSES_BUDGET_MB, watch := _ProcessWatch())
    yield f"peak with the bots: {watch.used_mb:,} MiB resident, in at most {watch.alive} processes"
