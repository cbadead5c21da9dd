"""A worker's live bots. They outlast a unit, paused while they are not seated, up to a number that fits in memory."""

import itertools
from collections import OrderedDict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor

from referee.config.terms import Terms
from referee.errors import HostError
from referee.sandbox.box import Box, CannotStart, Program, SandboxSpec
from referee.sandbox.docker_box import DockerBox
from referee.sandbox.engine import Engine
from referee.sandbox.process_box import ProcessBox
from referee.sandbox.yard import Yard, sweep
from referee.table.link import Link
from referee.table.running_bot import Failure, RunningBot

STALLS = 8


class Stable:
    def __init__(self, sandbox: SandboxSpec, stalls: int = STALLS, check_in: Callable[[], None] = lambda: None) -> None:
        self._sandbox, self._stalls, self._check_in = sandbox, stalls, check_in
        self._yard = Yard()
        self._bots: OrderedDict[Program, RunningBot] = OrderedDict()  # least recently seated first
        self._engines: dict[Program, Engine] = {}  # one each, so that they can be removed side by side
        self._terms = Terms()
        self.game_handles = itertools.count(1)

    def seat(self, programs: Collection[Program], terms: Terms) -> None:
        """Make room for these, wake those that are alive, and pause all others."""
        if terms != self._terms:
            self.clear()
            self._terms = terms
        spare = [program for program in self._bots if program not in programs]
        for program in spare[: max(0, len(spare) + len(programs) - self._stalls)]:
            self.discard(program)
        self.rest(but=programs)
        for program in programs:
            if bot := self._bots.get(program):
                self._bots.move_to_end(program)
                bot.box.resume()
                bot.stopwatch.reset()

    def rest(self, but: Collection[Program] = ()) -> None:
        for program, bot in list(self._bots.items()):
            try:
                if bot.hung_up:  # between units, where it costs no game
                    self.discard(program)
                elif program not in but:
                    bot.box.pause()
            except HostError:
                self.discard(program)

    def running(self, program: Program) -> RunningBot | None:
        return self._bots.get(program)

    def launch(self, program: Program) -> RunningBot:
        """Start a process of the program. It has yet to be greeted."""
        link = Link(self._yard.new_folder())
        try:
            box = self._box(program, link)
        except BaseException as error:
            link.close()
            self.discard(program)
            if isinstance(error, CannotStart):
                raise Failure("startup", str(error)) from None
            raise
        try:
            self._bots[program] = RunningBot(box, link, self._terms, self._check_in)
        except BaseException:
            box.close()
            link.close()
            raise
        return self._bots[program]

    def _box(self, program: Program, link: Link) -> Box:
        memory_mb = self._terms.limits.memory_mb
        if self._sandbox.kind == "process":
            return ProcessBox(program, link.address, memory_mb)
        engine = self._engines[program] = Engine()
        return DockerBox(engine, self._yard, self._sandbox, program, link.address, memory_mb)

    def discard(self, program: Program) -> None:
        if bot := self._bots.pop(program, None):
            bot.close()
        if engine := self._engines.pop(program, None):
            engine.close()

    def clear(self) -> None:
        with ThreadPoolExecutor(STALLS) as threads:
            list(threads.map(self.discard, list(self._bots)))

    def close(self) -> None:
        self.clear()
        self._yard.close()
        sweep_up(self._sandbox)

    def __enter__(self) -> "Stable":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def sweep_up(sandbox: SandboxSpec) -> None:
    if sandbox.kind == "process":
        sweep(None)
        return
    try:
        with Engine() as engine:
            sweep(engine)
    except HostError:
        sweep(None)
