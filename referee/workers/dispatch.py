"""Give units to a pool of workers, and take their results back in the order given."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from referee.model.units import Unit, UnitResult
from referee.util.errors import HostError
from referee.workers.pool import WorkerPool

ATTEMPTS = 4
_LEAD = 16  # units a worker may run ahead of the oldest unfinished one
_CHOICES = 4  # units for each worker to choose from; in a simulation of 60 bots on 8 it saved a third of the starts
_tickets = itertools.count()
Job = TypeVar("Job")


@dataclass(eq=False)
class _Slot(Generic[Job]):
    job: Job
    unit: Unit
    ticket: int | None = None
    result: UnitResult | None = None
    played: float = 0
    passed_over: int = 0
    failures: int = 0
    not_before: float = 0
    given_at: float = 0

    @property
    def is_playing(self) -> bool:
        return self.ticket is not None and self.result is None


def results_in_order(
    worker_pool: WorkerPool,
    jobs: Iterable[tuple[Job, Unit]],
    amend: Callable[[Job, Unit], Unit | None] = lambda job, unit: unit,
    progress: Callable[[float], None] = lambda games: None,
    look_ahead: bool = False,
    may_start: Callable[[int], bool] = lambda playing: True,
    timed: Callable[[UnitResult, float], None] = lambda result, seconds: None,
) -> Generator[tuple[Job, UnitResult], None, None]:
    """Play the units, and yield their results as one worker would have made them in turn.

    `amend` sees each unit until it is yielded: one that it changes is played again, and one that it turns to None is
    dropped. `progress` hears how many games' worth are played but not yet yielded, and may raise to stop. With
    `look_ahead`, a worker is given the unit, of the next few, that it needs to start the fewest bots for. `may_start`
    hears how many units are being played, and can hold the next one back. `timed` hears how long each took, as soon as
    it ends.
    """
    upcoming = iter(jobs)
    window: deque[_Slot[Job]] = deque()
    try:
        while True:
            while worker_pool.has_room() and may_start(sum(slot.is_playing for slot in window)):
                waiting = [slot for slot in window if slot.ticket is None]
                choices = _CHOICES * worker_pool.size() if look_ahead else 1
                has_space = len(waiting) < choices and len(window) < _LEAD * worker_pool.size()
                if has_space and (entry := next(upcoming, None)):
                    window.append(_Slot(*entry))
                    _amend(worker_pool, window, window[-1], amend)
                    continue
                if not window:
                    return
                if not waiting or waiting[0].not_before > time.monotonic():
                    break
                slot = _choose(waiting[:choices], worker_pool.warm_bots())
                slot.ticket, slot.given_at = next(_tickets), time.monotonic()
                worker_pool.submit(slot.ticket, slot.unit)
            if window and window[0].result is not None:
                result = window[0].result
                yield window.popleft().job, result
            else:
                _listen(worker_pool, window, timed)
            for slot in list(window):
                _amend(worker_pool, window, slot, amend)
            progress(sum(slot.played for slot in window))
    finally:
        for slot in window:
            _withdraw(worker_pool, slot)


def _choose(waiting: Sequence[_Slot[Job]], warm_bots: Collection[str]) -> _Slot[Job]:
    """The unit with most warm bots, unless the oldest has waited long enough: later results are held up by it."""
    oldest = waiting[0]
    if oldest.failures or oldest.passed_over >= len(waiting):
        return oldest
    due = [slot for slot in waiting if not slot.failures]
    chosen = max(due, key=lambda slot: sum(program.name in warm_bots for program in slot.unit.programs))
    for slot in waiting[: waiting.index(chosen)]:
        slot.passed_over += 1
    return chosen


def _amend(
    worker_pool: WorkerPool, window: deque[_Slot[Job]], slot: _Slot[Job], amend: Callable[[Job, Unit], Unit | None]
) -> None:
    if (unit := amend(slot.job, slot.unit)) is not slot.unit:
        _withdraw(worker_pool, slot)
        if unit is None:
            window.remove(slot)
        else:
            slot.unit = unit


def _withdraw(worker_pool: WorkerPool, slot: _Slot[Job]) -> None:
    if slot.ticket is not None and slot.result is None:
        worker_pool.cancel(slot.ticket)
    slot.ticket, slot.result, slot.played = None, None, 0


def _listen(worker_pool: WorkerPool, window: deque[_Slot[Job]], timed: Callable[[UnitResult, float], None]) -> None:
    for ticket, news in worker_pool.reports(0.2):
        slot = next((slot for slot in window if slot.ticket == ticket), None)
        if slot is None:
            continue
        if isinstance(news, UnitResult):
            slot.result, slot.played = news, len(news.games)
            timed(news, time.monotonic() - slot.given_at)
        elif isinstance(news, HostError):
            slot.failures += 1
            if slot.failures == ATTEMPTS:
                raise news
            slot.ticket, slot.played = None, 0
            slot.not_before = time.monotonic() + 2 ** (slot.failures - 1) - 1
        else:
            slot.played = news
            if not news:  # its worker has only now begun
                slot.given_at = time.monotonic()
