"""Spread a computation over this machine's cores."""

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any

from referee.util.errors import HostError
from referee.util.system import leave_stopping_to_parent, shielding_children

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
_BATCHES_AHEAD = 4  # for each process


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def process_map(workers: int, if_killed: str) -> Iterator[Map]:
    """Gives a `map` that works in so many processes or, for fewer than two, in this one.

    It keeps the order, and takes only a few batches ahead. `if_killed` is the error for the loss of a process.
    """
    if workers < 2:
        yield map
        return
    from concurrent.futures import ProcessPoolExecutor  # a small job is spared the import

    pool = ProcessPoolExecutor(workers, _Context(), _begin_worker)

    def spread(job: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
        waiting = deque[Future[Any]]()
        for batch in batches:
            with shielding_children():
                waiting.append(pool.submit(job, batch))
            if len(waiting) > _BATCHES_AHEAD * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    try:
        yield spread
    except BrokenExecutor:
        if sys.version_info < (3, 11, 5):  # these would wait for ever to write to a full pipe
            pool._call_queue._reader.close()  # type: ignore[attr-defined]
        raise HostError(if_killed) from None
    finally:
        pool.shutdown(cancel_futures=True)


class _Worker(SpawnProcess):
    def terminate(self) -> None:
        """A broken pool calls this and then waits, which would be for ever, as a worker ignores SIGTERM."""
        self.kill()


class _Context(SpawnContext):
    Process = _Worker


def _begin_worker() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    leave_stopping_to_parent()
    threading.Thread(target=end_with_parent, daemon=True).start()
