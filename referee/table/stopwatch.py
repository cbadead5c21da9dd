"""Measure what a bot spends on a request, and tell a sleeping bot from one that the host is starving."""

import time
from collections.abc import Callable
from contextlib import suppress

from referee.sandbox.box import Meter
from referee.table.clock import Usage

POLL_SECONDS = 0.05
FREE_CPU = 0.005  # of a core; an idle gRPC client burns about 0.002
_GRACE_SECONDS = 0.1  # of each request, never counted as idle: it covers the referee's own delays
_LATE_SECONDS = 0.5  # a poll this late means that the host was suspended or swamped
_UNSEEN_WAIT = 9  # where threads cannot be seen, a second of CPU may have taken this many more of waiting


def scheduler_view(thread: int) -> tuple[float, bool]:
    """How long a thread has waited for a core in all, and whether it wants one now."""
    waited, runnable = 0.0, False
    with suppress(OSError, IndexError):
        with open(f"/proc/{thread}/task/{thread}/stat", "rb") as file:
            runnable = file.read().rpartition(b") ")[2].startswith(b"R")
        with open(f"/proc/{thread}/task/{thread}/schedstat", "rb") as file:
            waited = int(file.read().split()[1]) / 1e9
    return waited, runnable


class Stopwatch:
    def __init__(
        self,
        meter: Meter,
        now: Callable[[], float] = time.monotonic,
        look: Callable[[int], tuple[float, bool]] = scheduler_view,
    ) -> None:
        self._meter, self._now, self._look = meter, now, look
        self.reset()

    def reset(self) -> None:
        """Charge nothing that the bot has used up to now."""
        self._cpu = self._settled_cpu = self._meter.cpu_seconds()
        self._time = self._settled_time = self._now()
        self.start()

    def start(self) -> None:
        """A request goes out. CPU used since the last reply stays on the bill."""
        self._time = self._started = self._now()
        self._idle = 0.0
        self._waits: dict[int, float] | None = None

    def read(self) -> Usage:
        """Call it at least every POLL_SECONDS while waiting."""
        cpu, now = self._meter.cpu_seconds(), self._now()
        if now - self._started > _GRACE_SECONDS:
            self._count_idle(cpu - self._cpu, now - self._time)
        self._cpu, self._time = cpu, now
        billed = cpu - self._settled_cpu - FREE_CPU * (now - self._settled_time)
        return Usage(max(0.0, billed), now - self._started, max(0.0, self._idle))

    def settle(self) -> None:
        """What was last read has been charged."""
        self._settled_cpu, self._settled_time = self._cpu, self._time

    def _count_idle(self, ran: float, elapsed: float) -> None:
        threads = self._meter.threads()
        seen = {thread: self._look(thread) for thread in threads or ()}
        before, self._waits = self._waits, {thread: waited for thread, (waited, _) in seen.items()}
        if before is None or elapsed > _LATE_SECONDS or any(runnable for _, runnable in seen.values()):
            return
        if threads is None:
            waited = ran * _UNSEEN_WAIT
        else:  # the longest wait, not the sum, which a bot could swell by waking many threads at once
            waited = max((total - before.get(thread, 0.0) for thread, total in self._waits.items()), default=0.0)
        self._idle += max(0.0, elapsed - ran - waited)
