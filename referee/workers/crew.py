"""Give units to a crew of workers, and take their results back in the order given."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from referee.errors import HostError
from referee.table.records import Unit, UnitResult

ATTEMPTS = 4
_LEAD = 16  # units a worker may run ahead of the oldest unfinished one
_tickets = itertools.count()

# A ticket's news: games' worth of moves played so far, its result, or why its worker failed.
Report = tuple[int, float | UnitResult | HostError]


class Crew(Protocol):
    def size(self) -> int:
        """Workers, busy or not."""

    def has_room(self) -> bool: ...

    def submit(self, ticket: int, unit: Unit) -> None: ...

    def cancel(self, ticket: int) -> None:
        """Its result is no longer wanted."""

    def reports(self, timeout: float) -> list[Report]: ...

    def release(self) -> None:
        """There is no more work: start clearing up. `close` waits for that."""

    def close(self) -> None: ...


Job = TypeVar("Job")


@dataclass(eq=False)
class _Slot(Generic[Job]):
    job: Job
    unit: Unit
    ticket: int | None = None
    result: UnitResult | None = None
    played: float = 0
    failures: int = 0
    not_before: float = 0


def results_in_order(
    crew: Crew,
    jobs: Iterable[tuple[Job, Unit]],
    amend: Callable[[Job, Unit], Unit | None] = lambda job, unit: unit,
    progress: Callable[[float], None] = lambda games: None,
) -> Generator[tuple[Job, UnitResult], None, None]:
    """Whatever the workers do, the caller sees what one worker would have made of the jobs in turn.

    `amend` sees each unit until it is yielded: one that it changes is played again, and one that it turns to None
    is dropped. `progress` hears how many games' worth are played but not yet yielded, and may raise to stop.
    """
    upcoming = iter(jobs)
    window: deque[_Slot[Job]] = deque()
    try:
        while True:
            while crew.has_room():
                slot = next((slot for slot in window if slot.ticket is None), None)
                if slot is None and len(window) < _LEAD * crew.size() and (entry := next(upcoming, None)):
                    window.append(_Slot(*entry))
                    _amend(crew, window, window[-1], amend)
                    continue
                if slot is None and not window:
                    return
                if slot is None or slot.not_before > time.monotonic():
                    break
                slot.ticket = next(_tickets)
                crew.submit(slot.ticket, slot.unit)
            if window and window[0].result is not None:
                result = window[0].result
                yield window.popleft().job, result
            else:
                _listen(crew, window)
            for slot in list(window):
                _amend(crew, window, slot, amend)
            progress(sum(slot.played for slot in window))
    finally:
        for slot in window:
            _withdraw(crew, slot)


def _amend(crew: Crew, window: deque[_Slot[Job]], slot: _Slot[Job], amend: Callable[[Job, Unit], Unit | None]) -> None:
    if (unit := amend(slot.job, slot.unit)) is not slot.unit:
        _withdraw(crew, slot)
        if unit is None:
            window.remove(slot)
        else:
            slot.unit = unit


def _withdraw(crew: Crew, slot: _Slot[Job]) -> None:
    if slot.ticket is not None and slot.result is None:
        crew.cancel(slot.ticket)
    slot.ticket, slot.result, slot.played = None, None, 0


def _listen(crew: Crew, window: deque[_Slot[Job]]) -> None:
    for ticket, news in crew.reports(0.2):
        slot = next((slot for slot in window if slot.ticket == ticket), None)
        if slot is None:
            continue
        if isinstance(news, UnitResult):
            slot.result, slot.played = news, len(news.games)
        elif isinstance(news, HostError):
            slot.failures += 1
            if slot.failures == ATTEMPTS:
                raise news
            slot.ticket, slot.played = None, 0
            slot.not_before = time.monotonic() + 2 ** (slot.failures - 1) - 1
        else:
            slot.played = news
