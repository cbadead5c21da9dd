"""A crew of processes on this machine."""

import multiprocessing
import os
import random
import signal
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

import psutil

from referee.config.terms import Terms
from referee.errors import HostError
from referee.sandbox.box import SandboxSpec
from referee.signals import STOP_SIGNALS
from referee.table.records import Unit
from referee.table.stable import STALLS, sweep_up
from referee.workers.crew import Report
from referee.workers.worker import work

_EXIT_SECONDS = 8


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def fit_memory(workers: int, terms: Terms, budget_mb: int | None, most_stalls: int = STALLS) -> tuple[int, int]:
    """Workers, and live bots for each, whose memory limits add up to the budget at most. One table always fits."""
    budget_mb = budget_mb or psutil.virtual_memory().total * 3 // 4 >> 20
    bots = budget_mb // terms.limits.memory_mb
    workers = max(1, min(workers, bots // terms.players))
    return workers, max(terms.players, min(most_stalls, bots // workers))


@dataclass
class _Worker:
    process: BaseProcess
    pipe: Connection
    core: int | None
    ticket: int | None = None


class LocalCrew:
    """Workers start when there is work for them."""

    def __init__(self, sandbox: SandboxSpec, size: int, stalls: int = STALLS) -> None:
        self._sandbox, self._size, self._stalls = sandbox, size, stalls
        self._workers: list[_Worker] = []
        self._hired = 0

    def size(self) -> int:
        return self._size

    def has_room(self) -> bool:
        return sum(worker.ticket is not None for worker in self._workers) < self._size

    def submit(self, ticket: int, unit: Unit) -> None:
        worker = next((worker for worker in self._workers if worker.ticket is None), None) or self._hire()
        worker.ticket = ticket
        with suppress(OSError):  # `reports` will find it dead
            worker.pipe.send((ticket, unit))

    def cancel(self, ticket: int) -> None:
        for worker in self._workers:
            if worker.ticket == ticket:
                with suppress(OSError):
                    worker.pipe.send((ticket, None))

    def reports(self, timeout: float) -> list[Report]:
        ready = wait([worker.pipe for worker in self._workers], timeout)
        reports: list[Report] = []
        for worker in [worker for worker in self._workers if worker.pipe in ready]:
            try:
                reports.append(worker.pipe.recv())
                if not isinstance(reports[-1][1], float):
                    worker.ticket = None
            except (EOFError, OSError):
                self._dismiss([worker])
                if worker.ticket is not None:
                    reports.append((worker.ticket, HostError(f"A worker died (exit code {worker.process.exitcode}).")))
        return reports

    def _hire(self) -> _Worker:
        context = multiprocessing.get_context("spawn")  # a fork would inherit live gRPC objects, and hang
        ours, theirs = context.Pipe()
        self._hired += 1
        core = self._free_core()
        arguments = (theirs, replace(self._sandbox, core=core), self._stalls, f"local-{self._hired}")
        worker = _Worker(context.Process(target=work, args=arguments), ours, core)
        # The worker inherits the mask, so Ctrl-C cannot break into its imports. Starting the tracker would lift it.
        resource_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            worker.process.start()
            self._workers.append(worker)
        finally:
            theirs.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return worker

    def _free_core(self) -> int | None:
        """A worker and its bots take turns, and hand over faster on one core. A crew that leaves cores idle roams."""
        if not (self._sandbox.can_pin and hasattr(os, "sched_setaffinity") and self._size == cores()):
            return None
        return random.choice(list(os.sched_getaffinity(0) - {worker.core for worker in self._workers}))

    def _dismiss(self, workers: list[_Worker]) -> None:
        deadline = time.monotonic() + _EXIT_SECONDS
        for worker in workers:
            worker.pipe.close()
            self._workers.remove(worker)
        for worker in workers:
            worker.process.join(max(0, deadline - time.monotonic()))
            worker.process.kill()
            worker.process.join()
        if any(worker.process.exitcode for worker in workers):
            sweep_up(self._sandbox)

    def release(self) -> None:
        for worker in self._workers:
            worker.pipe.close()

    def close(self) -> None:
        self._dismiss(list(self._workers))
