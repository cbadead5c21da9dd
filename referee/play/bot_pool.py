"""A worker's live bots. They outlast a unit, paused while they are not seated, up to a number that fits in memory."""

import itertools
from collections import OrderedDict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor

from referee.model.programs import Program, SandboxSpec
from referee.model.settings import GameSettings
from referee.play.connection import BotConnection
from referee.play.running_bot import Failure, RunningBot
from referee.sandbox.docker_sandbox import DockerSandbox
from referee.sandbox.engine import Engine
from referee.sandbox.interface import CannotStart, Sandbox
from referee.sandbox.orphans import remove_orphans_in
from referee.sandbox.process_sandbox import ProcessSandbox
from referee.sandbox.run_directory import RunDirectory
from referee.util.errors import HostError

MAX_LIVE_BOTS = 8


class BotPool:
    def __init__(
        self,
        sandbox: SandboxSpec,
        max_live_bots: int = MAX_LIVE_BOTS,
        raise_if_cancelled: Callable[[], None] = lambda: None,
    ) -> None:
        self._spec, self._max_live_bots, self._raise_if_cancelled = sandbox, max_live_bots, raise_if_cancelled
        self._run_dir = RunDirectory()
        self._bots: OrderedDict[Program, RunningBot] = OrderedDict()  # least recently seated first
        self._engines: dict[Program, Engine] = {}  # one each, so that they can be removed side by side
        self._game_settings = GameSettings()
        self.game_handles = itertools.count(1)

    def prepare(self, programs: Collection[Program], game_settings: GameSettings) -> None:
        """Make room for these, wake those that are alive, and pause all others."""
        if game_settings != self._game_settings:
            self.clear()
            self._game_settings = game_settings
        spare = [program for program in self._bots if program not in programs]
        for program in spare[: max(0, len(spare) + len(programs) - self._max_live_bots)]:
            self.discard(program)
        self.pause_all(but=programs)
        for program in programs:
            if bot := self._bots.get(program):
                self._bots.move_to_end(program)
                bot.sandbox.resume()
                bot.stopwatch.reset()

    def pause_all(self, but: Collection[Program] = ()) -> None:
        for program, bot in list(self._bots.items()):
            try:
                if bot.hung_up:  # between units, where it costs no game
                    self.discard(program)
                elif program not in but:
                    bot.sandbox.pause()
            except HostError:
                self.discard(program)

    def running(self, program: Program) -> RunningBot | None:
        return self._bots.get(program)

    def launch(self, program: Program) -> RunningBot:
        """Start a process of the program. It is not ready yet."""
        connection = BotConnection(self._run_dir.new_folder())
        try:
            sandbox = self._start_sandbox(program, connection)
        except BaseException as error:
            connection.close()
            self.discard(program)
            if isinstance(error, CannotStart):
                raise Failure("startup", str(error)) from None
            raise
        try:
            self._bots[program] = RunningBot(sandbox, connection, self._game_settings, self._raise_if_cancelled)
        except BaseException:
            sandbox.close()
            connection.close()
            raise
        return self._bots[program]

    def _start_sandbox(self, program: Program, connection: BotConnection) -> Sandbox:
        memory_mb = self._game_settings.limits.memory_mb
        if self._spec.kind == "process":
            return ProcessSandbox(program, connection.address, memory_mb)
        engine = self._engines[program] = Engine()
        return DockerSandbox(engine, self._run_dir, self._spec, program, connection.address, memory_mb)

    def discard(self, program: Program) -> None:
        if bot := self._bots.pop(program, None):
            bot.close()
        if engine := self._engines.pop(program, None):
            engine.close()

    def clear(self) -> None:
        with ThreadPoolExecutor(MAX_LIVE_BOTS) as threads:
            list(threads.map(self.discard, list(self._bots)))

    def close(self) -> None:
        self.clear()
        self._run_dir.close()
        remove_orphans_in(self._spec)

    def __enter__(self) -> "BotPool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
