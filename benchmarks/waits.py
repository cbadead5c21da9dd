"""Time everything that people wait for at three sizes, beside its floor. Run this module to choose rows."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil
import requests

from benchmarks import waits_calls
from benchmarks.harness import ELEVATORS, Cost
from benchmarks.waits_inputs import write_inputs
from benchmarks.waits_rows import CALLS, COMMANDS, FLOOR_NAMES, PAGE_FLOOR, PAGES, Command
from referee.server.web import wheel

SIZES = {"small": 1 / 3, "usual": 1, "large": 10}
_SLACK, _NOISE = 1.5, 0.15
_UNSEEN_SECONDS, _UNSEEN_BYTES = 0.02, 5 << 20  # growth below these is not flagged
_WORST, _FELT_SECONDS = 10, 0.1
_FLOORS = str(Path(__file__).with_name("waits_floors.py"))
# A child's peak memory starts from its parent's, so a small process stands between this one and the command.
_LAUNCHER = """import os, sys, time
started = time.monotonic()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(file=sys.stderr)
print(time.monotonic() - started, used.ru_utime + used.ru_stime, used.ru_maxrss << 10, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))"""


class Measured(NamedTuple):
    name: str
    costs: Sequence[Cost]  # by size
    floor_name: str
    floor: Cost  # at the large size
    grows: bool
    has_containers: bool = False

    def _compared(self, cost: Cost) -> float:
        """CPU time, but wall time where containers do some of the work, as their CPU time is not the command's."""
        return cost.seconds if self.has_containers else cost.cpu_seconds

    @property
    def ratio(self) -> float:
        return self._compared(self.costs[-1]) / self._compared(self.floor)

    def flags(self) -> Iterator[str]:
        if outgrows([cost.cpu_seconds for cost in self.costs], self.grows, _UNSEEN_SECONDS):
            yield "TIME GROWS"
        if outgrows([cost.peak_bytes for cost in self.costs], self.grows, _UNSEEN_BYTES):
            yield "MEMORY GROWS"

    def line(self) -> str:
        large = self.costs[-1]
        times = (*(cost.cpu_seconds for cost in self.costs), large.seconds)
        figures = [*map(_ms, times), *(f"{cost.peak_bytes / 2**20:.1f}" for cost in (self.costs[0], large))]
        floor = f"{_ms(self._compared(self.floor)):>8} {self.floor_name:<14} {self.ratio:6.1f}x"
        return f"{_columns(self.name, figures)} {floor} {', '.join(self.flags())}".rstrip()


def outgrows(by_size: Sequence[float], grows: bool, unseen: float) -> bool:
    """Whether the large size costs well over what the other two predict: a straight line, or a flat one."""
    (small, usual, large), (low, middle, high) = by_size, SIZES.values()
    slope = max(usual - small, _NOISE * usual) / (middle - low) if grows else 0
    return large > _SLACK * (max(small, usual) + slope * (high - middle)) + unseen


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:,.{0 if seconds >= 0.1 else 1 if seconds >= 0.001 else 3}f}"


def _columns(name: str, figures: Sequence[str]) -> str:
    return f"{name[:46]:<46}" + "".join(f"{figure:>9}" for figure in figures)


class Inputs:
    """The inputs of one size, which are written when first needed. Whatever is timed gets a copy."""

    def __init__(self, folder: Path, scale: float, stack: ExitStack) -> None:
        if not (folder / "words.json").exists():
            write_inputs(folder, scale)
        self.folder, self.scale, self._stack = folder, scale, stack
        self.words = json.loads((folder / "words.json").read_text()) | {"wheel": wheel.NAME}
        self.site, self.floor = cache(self._site), cache(self._floor)

    @contextmanager
    def _copy(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as scratch:
            yield Path(shutil.copytree(self.folder, Path(scratch, "copy")))

    def _filled(self, text: str) -> list[str]:
        if "{server}" in text:
            self.site()
        scaled = re.sub(r"\[(\d+)]", lambda usual: str(round(int(usual[1]) * self.scale)), text)
        return [word.format_map(self.words) for word in scaled.split()]

    def _timed(self, *words: str) -> Cost:
        with self._copy() as folder:
            done = subprocess.run(
                [sys.executable, "-S", "-c", _LAUNCHER, *words],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
        if done.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
        seconds, cpu_seconds, peak = done.stderr.split()[-3:]
        return Cost(float(seconds), float(cpu_seconds), int(peak))

    def command(self, row: Command) -> Cost:
        return self.site()[1] if row.words.startswith("serve") else self._timed(ELEVATORS, *self._filled(row.words))

    def _floor(self, floor: str) -> Cost:
        return self._timed(sys.executable, "-P", _FLOORS, *self._filled(floor))

    def _site(self) -> tuple[psutil.Process, Cost]:
        """The server, and what it took until it listened."""
        (words,) = (row.words.split() for row in COMMANDS if row.words.startswith("serve"))
        folder = self._stack.enter_context(self._copy())
        log, started = folder / "log", time.monotonic()
        with log.open("w") as file:
            server = self._stack.enter_context(psutil.Popen([ELEVATORS, *words], cwd=folder, stderr=file))
        self._stack.callback(server.terminate)
        while not (said := re.search(r"Listening on (\S+:\d+)", log.read_text())):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        cost = Cost(time.monotonic() - started, sum(server.cpu_times()[:4]), _peak_bytes(server))
        self.words |= {"server": said[1], "page": min((folder / "results/report/bots").iterdir()).name}
        self._get(server, PAGE_FLOOR)  # the first request of all starts the server's threads
        return server, cost

    def page(self, address: str) -> Cost:
        return self._get(self.site()[0], address)

    def _get(self, server: psutil.Process, address: str) -> Cost:
        """The first request, which no cache answers. Its memory is the most that the server gained meanwhile."""
        token = (self.folder / f"{'organiser' if 'organiser' in address else 'own'}.token").read_text().strip()
        url, headers = f"http://{self.words['server']}{self._filled(address)[0]}", {"authorization": f"Bearer {token}"}
        Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # the peak starts again from here
        started, cpu, memory = time.monotonic(), _site_cpu_seconds(server), _peak_bytes(server)
        requests.get(url, headers=headers, timeout=120).raise_for_status()
        seconds = time.monotonic() - started
        return Cost(seconds, _site_cpu_seconds(server) - cpu, max(0, _peak_bytes(server) - memory))


def _peak_bytes(server: psutil.Process) -> int:
    return int(Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) << 10


def _site_cpu_seconds(server: psutil.Process) -> float:
    """That of all threads but the first, which is the league's. psutil counts only in steps of 10 ms."""
    whole = time.clock_gettime(~server.pid << 3 | 2)  # Linux's clock_getcpuclockid
    return whole - int(Path(f"/proc/{server.pid}/task/{server.pid}/schedstat").read_text().split()[0]) / 1e9


def _measure(sizes: Sequence[Inputs], wanted: re.Pattern[str]) -> Iterator[Measured]:
    large = sizes[-1]
    for call in CALLS:
        if wanted.match(call.name):
            counts, results = [round(call.usual * each.scale) for each in sizes], large.folder / "results"
            costs = [waits_calls.measure(call.code, call.each, count, results) for count in counts]
            floor = waits_calls.measure(call.floor, call.each and "state", counts[-1], results)
            yield Measured(f"{call.name}, {call.usual:,}", costs, FLOOR_NAMES[call.floor], floor, grows=True)
    for row in COMMANDS:
        if wanted.match(row.words):
            costs = [each.command(row) for each in sizes]
            yield Measured(row.words, costs, row.floor, large.floor(row.floor), row.grows, row.has_containers)
    for page in PAGES:
        if wanted.match(page.address):
            costs = [each.page(page.address) for each in sizes]
            yield Measured(page.address, costs, "send a file", large.page(PAGE_FLOOR), page.grows)


def table(scratch: Path, wanted: str = "") -> Iterator[str]:
    rows = []
    yield _columns("", ["CPU ms", "", "", "wall ms", "MiB", ""]) + "       ms"
    yield _columns("", [*SIZES, "large", "small", "large"]) + "    floor"
    with ExitStack() as stack:
        sizes = [Inputs(scratch / name, scale, stack) for name, scale in SIZES.items()]
        for row in _measure(sizes, re.compile(wanted)):
            rows.append(row)
            yield row.line()
    felt = sorted((row for row in rows if row.costs[-1].cpu_seconds >= _FELT_SECONDS), key=lambda row: -row.ratio)
    yield f"The worst ratios of the waits over {_FELT_SECONDS} s:"
    yield from (f"{row.ratio:8.1f}x {row.name}" for row in felt[:_WORST])
    yield f"Growing faster than their job: {'; '.join(row.name for row in rows if any(row.flags())) or 'none'}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="regular expressions for how names begin, such as: report /api View")
    parser.add_argument("--inputs", type=Path, help="a folder in which to keep the inputs for the next run")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for line in table((given.inputs or Path(temporary)).absolute(), "|".join(given.rows)):
            print(line, flush=True)
