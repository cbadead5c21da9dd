"""The process that plays units on one core."""

import gc
import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from typing import NamedTuple

from referee.model.programs import Program, SandboxSpec
from referee.model.units import Unit, UnitResult
from referee.play.bot_pool import BotPool, PoolLimits
from referee.play.play_unit import play_unit
from referee.util.errors import HostError
from referee.util.system import leave_stopping_to_parent
from referee.workers.handover import Holders, offer_paused_bots, take_over
from referee.workers.memory import fit_open_files

_REST_AFTER_SECONDS = 0.3
_PROGRESS_SECONDS = 0.2


class Order(NamedTuple):
    unit: Unit
    holders: Holders


class Cancelled(Exception):
    pass


def try_unit(unit: Unit, bot_pool: BotPool, worker: str, report: "ProgressThrottle") -> UnitResult | HostError:
    """Play a unit, or return why the host failed.

    A unit that does not finish leaves its bots in mid-request, so they go. If the host failed, all others go too.
    """
    try:
        return replace(play_unit(unit, bot_pool, report), worker=worker, warm_bots=bot_pool.names())
    except Cancelled:
        bot_pool.discard_running()
        return HostError("The unit was cancelled.")
    except (HostError, OSError) as error:
        bot_pool.clear()
        return HostError(str(error))


class ProgressThrottle:
    def __init__(self, send: Callable[[float], None]) -> None:
        self._send, self._sent = send, time.monotonic()

    def __call__(self, games: float) -> None:
        if time.monotonic() - self._sent > _PROGRESS_SECONDS:
            self._sent = time.monotonic()
            self._send(games)


class _Inbox:
    """Reads the coordinator's messages. If it hangs up, we stop.

    They are (ticket, an Order) to play, (ticket, None) to cancel, and (anything, a list of programs) to stop those.
    """

    def __init__(self, pipe: Connection) -> None:
        self.units: queue.SimpleQueue[tuple[int, Order | list[Program]] | None] = queue.SimpleQueue()
        self.current = -1
        self._cancelled = -2
        self._ended = False
        threading.Thread(target=self._read, args=(pipe,), daemon=True).start()

    def _read(self, pipe: Connection) -> None:
        with suppress(EOFError, OSError):
            while True:
                ticket, order = pipe.recv()
                if order is None:
                    self._cancelled = ticket
                else:
                    self.units.put((ticket, order))
        self._ended = True
        self.units.put(None)

    def raise_if_cancelled(self) -> None:
        if self._ended or self._cancelled == self.current:
            raise Cancelled


def worker_main(pipe: Connection, sandbox: SandboxSpec, limits: PoolLimits, name: str) -> None:
    leave_stopping_to_parent()
    if sys.platform == "linux" and sandbox.core is not None:
        os.sched_setaffinity(0, {sandbox.core})
        with suppress(OSError):  # a thread that wakes then waits its turn, which made units of 12 games 9% quicker
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    gc.freeze()
    inbox = _Inbox(pipe)
    with suppress(OSError), BotPool(sandbox, fit_open_files(limits), inbox.raise_if_cancelled) as bot_pool:
        address = offer_paused_bots(bot_pool) if sandbox.can_hand_over else ""
        while True:
            try:
                message = inbox.units.get(timeout=_REST_AFTER_SECONDS)
            except queue.Empty:
                bot_pool.pause_all()
                message = inbox.units.get()
            if message is None:
                return
            ticket, order = message
            if isinstance(order, list):
                for program in order:
                    bot_pool.discard(program)
                continue
            if inbox.current < 0:
                pipe.send((ticket, 0.0))  # so that this worker's own start is not taken for the pace of its bots
            inbox.current, bot_pool.take_over = ticket, partial(take_over, order.holders, bot_pool.folder)
            report = ProgressThrottle(lambda games: pipe.send((inbox.current, games)))
            news = try_unit(order.unit, bot_pool, name, report)
            pipe.send((ticket, replace(news, handover_address=address) if isinstance(news, UnitResult) else news))
