"""A pool of worker processes on this machine."""

import multiprocessing
import os
import random
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

from referee.model.programs import Program, SandboxSpec
from referee.model.units import Unit, UnitResult
from referee.play.bot_pool import PoolLimits
from referee.sandbox.orphans import remove_orphans_in
from referee.util.cores import cores
from referee.util.errors import HostError
from referee.util.system import for_child, shielding_children
from referee.workers.pool import Report
from referee.workers.worker import Order, worker_main

_EXIT_SECONDS = 8
_REMOVAL_SECONDS = 0.25  # on top, for each bot that a worker keeps alive


@dataclass
class _Worker:
    process: BaseProcess
    pipe: Any  # a Connection, which has another class on Windows
    core: int | None
    ticket: int | None = None
    warm_bots: frozenset[str] = frozenset()  # after its last unit; others may have taken some since
    seated: frozenset[str] = frozenset()  # in the unit that it is playing
    handover_address: str = ""


class LocalWorkerPool:
    """Runs worker processes, each started when there is work for it."""

    def __init__(self, sandbox: SandboxSpec, size: int, limits: PoolLimits) -> None:
        self._sandbox, self._size, self._limits = sandbox, size, limits
        self._workers: list[_Worker] = []
        self._started = 0

    def size(self) -> int:
        return self._size

    def has_room(self) -> bool:
        return sum(worker.ticket is not None for worker in self._workers) < self._size

    def warm_bots(self) -> frozenset[str]:
        worker = self._idle_worker()
        return frozenset().union(worker.warm_bots if worker else (), *self._holders(but=worker).values())

    def _holders(self, but: _Worker | None) -> dict[str, frozenset[str]]:
        others = (worker for worker in self._workers if worker is not but and worker.handover_address)
        return {worker.handover_address: worker.warm_bots - worker.seated for worker in others}

    def _idle_worker(self) -> _Worker | None:
        return next((worker for worker in self._workers if worker.ticket is None), None)

    def submit(self, ticket: int, unit: Unit) -> None:
        worker = self._idle_worker() or self._start_worker()
        worker.ticket, worker.seated = ticket, frozenset(program.name for program in unit.programs)
        holders = {address: names & worker.seated for address, names in self._holders(but=worker).items()}
        with suppress(OSError):  # `reports` will find it dead
            worker.pipe.send((ticket, Order(unit, holders)))

    def cancel(self, ticket: int) -> None:
        for worker in self._workers:
            if worker.ticket == ticket:
                with suppress(OSError):
                    worker.pipe.send((ticket, None))

    def retire(self, programs: list[Program]) -> None:
        """Stop these programs, which no later unit seats. They would otherwise stay warm until memory ran short."""
        for worker in self._workers:
            with suppress(OSError):
                worker.pipe.send((None, programs))

    def reports(self, timeout: float) -> list[Report]:
        ready = wait([worker.pipe for worker in self._workers], timeout)
        reports: list[Report] = []
        for worker in [worker for worker in self._workers if worker.pipe in ready]:
            try:
                reports.append(worker.pipe.recv())
                if not isinstance(news := reports[-1][1], float):
                    worker.ticket, worker.seated = None, frozenset()
                if isinstance(news, UnitResult):
                    worker.warm_bots, worker.handover_address = news.warm_bots, news.handover_address
            except (EOFError, OSError):
                self._stop([worker])
                if worker.ticket is not None:
                    reports.append((worker.ticket, HostError(f"A worker died (exit code {worker.process.exitcode}).")))
        return reports

    def _start_worker(self) -> _Worker:
        context = multiprocessing.get_context("spawn")  # a fork would inherit a server's threads and locks, and hang
        ours, theirs = context.Pipe()
        self._started += 1
        core = self._free_core()
        arguments = (for_child(theirs), replace(self._sandbox, core=core), self._limits, f"local-{self._started}")
        worker = _Worker(context.Process(target=worker_main, args=arguments), ours, core)
        with theirs, shielding_children():  # or Ctrl-C could break into its imports
            worker.process.start()
            self._workers.append(worker)
        return worker

    def _free_core(self) -> int | None:
        """A core to pin a new worker to, if there is a worker for every core.

        It and its bots hand over faster on one.
        """
        if sys.platform != "linux" or not (self._sandbox.can_pin and self._size == cores()):
            return None
        return random.choice(list(os.sched_getaffinity(0) - {worker.core for worker in self._workers}))

    def _stop(self, workers: list[_Worker]) -> None:
        bots = sum(len(worker.warm_bots) for worker in workers)
        deadline = time.monotonic() + _EXIT_SECONDS + _REMOVAL_SECONDS * bots
        for worker in workers:
            worker.pipe.close()
            self._workers.remove(worker)
        for worker in workers:
            worker.process.join(max(0, deadline - time.monotonic()))
            worker.process.kill()
            worker.process.join()
        if any(worker.process.exitcode for worker in workers):
            remove_orphans_in(self._sandbox)

    def release(self) -> None:
        for worker in self._workers:
            worker.pipe.close()

    def close(self) -> None:
        self._stop(list(self._workers))
