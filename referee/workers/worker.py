"""The process that plays units on one core."""

import gc
import os
import queue
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from referee.errors import HostError
from referee.sandbox.box import SandboxSpec
from referee.signals import STOP_SIGNALS
from referee.table.play import play_unit
from referee.table.records import Unit, UnitResult
from referee.table.stable import Stable

_REST_AFTER_SECONDS = 0.3
_PROGRESS_SECONDS = 0.2


class Cancelled(Exception):
    pass


def attempt(unit: Unit, stable: Stable, worker: str, report: "Throttle") -> UnitResult | HostError:
    """A unit that does not finish leaves its bots in mid-request, so they all go."""
    try:
        return replace(play_unit(unit, stable, report), worker=worker)
    except (HostError, OSError, Cancelled) as error:
        stable.clear()
        return HostError(str(error) or "The unit was cancelled.")


class Throttle:
    def __init__(self, send: Callable[[float], None]) -> None:
        self._send, self._sent = send, time.monotonic()

    def __call__(self, games: float) -> None:
        if time.monotonic() - self._sent > _PROGRESS_SECONDS:
            self._sent = time.monotonic()
            self._send(games)


class _Orders:
    """The coordinator sends (ticket, unit) to play and (ticket, None) to cancel. If it hangs up or dies, we stop."""

    def __init__(self, pipe: Connection) -> None:
        self.units: queue.SimpleQueue[tuple[int, Unit] | None] = queue.SimpleQueue()
        self.current = -1
        self._cancelled = -2
        self._ended = False
        threading.Thread(target=self._read, args=(pipe,), daemon=True).start()

    def _read(self, pipe: Connection) -> None:
        with suppress(EOFError, OSError):
            while True:
                ticket, unit = pipe.recv()
                if unit is None:
                    self._cancelled = ticket
                else:
                    self.units.put((ticket, unit))
        self._ended = True
        self.units.put(None)

    def check_in(self) -> None:
        if self._ended or self._cancelled == self.current:
            raise Cancelled


def work(pipe: Connection, sandbox: SandboxSpec, stalls: int, name: str) -> None:
    # A signal to the whole group is the coordinator's to act on. Handlers, unlike SIG_IGN, are not passed to bots.
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    if sandbox.core is not None:
        os.sched_setaffinity(0, {sandbox.core})
    gc.freeze()
    orders = _Orders(pipe)
    with suppress(OSError), Stable(sandbox, stalls, orders.check_in) as stable:
        while True:
            try:
                order = orders.units.get(timeout=_REST_AFTER_SECONDS)
            except queue.Empty:
                stable.rest()
                order = orders.units.get()
            if order is None:
                return
            orders.current, unit = order
            report = Throttle(lambda games: pipe.send((orders.current, games)))
            pipe.send((orders.current, attempt(unit, stable, name, report)))
