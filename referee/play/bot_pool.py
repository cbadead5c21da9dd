"""A worker's live bots. They outlast a unit, paused while they are not seated, up to a number that fits in memory."""

from collections import OrderedDict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from referee.model.programs import Program, SandboxSpec
from referee.model.settings import GameSettings
from referee.model.units import Unit
from referee.play.connection import BotConnection
from referee.play.failures import Failure
from referee.play.running_bot import RunningBot
from referee.sandbox.docker_sandbox import DockerSandbox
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
        self._successors: dict[Program, RunningBot] = {}
        self._game_settings = GameSettings()
        self._units_met: dict[Program, set[bytes]] = {}  # by each live process, as their first games' seeds
        self._unit = b""
        self._seated: Collection[Program] = ()
        self.games_at_once: dict[Program, int] = {}  # for the programs that have turned out to need a limit

    def prepare(self, programs: Collection[Program], unit: Unit) -> None:
        """Make room for these to play the unit, wake those that are alive, and pause all others."""
        if unit.game_settings != self._game_settings:
            self.clear()
            self.games_at_once.clear()
            self._game_settings = unit.game_settings
        self._unit, self._seated = unit.scheduled_games[0].seed, programs
        for program in programs:
            if self._unit in self._units_met.get(program, ()):  # it is played again, and no process meets a deal twice
                self.discard(program)
        self.make_room()
        self.pause_all(but=programs)
        for program in programs:
            if bot := self._bots.get(program):
                self._bots.move_to_end(program)
                bot.sandbox.resume()
                bot.stopwatch.reset()
                self._units_met[program].add(self._unit)

    def make_room(self, extra: int = 0) -> bool:
        """Remove paused bots until the seated ones and so many more fit, and return whether they do."""
        spare = [program for program in self._bots if program not in self._seated]
        room = self._max_live_bots - len(self._seated) - len(self._successors) - extra
        for program in spare[: max(0, len(spare) - room)]:
            self.discard(program)
        return room >= 0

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
        try:
            successor = self._successors.pop(program, None)
            self._bots[program] = successor or self._start(program)
        except CannotStart as error:
            raise Failure("startup", str(error)) from None
        self._units_met[program] = {self._unit}
        return self._bots[program]

    def start_successor(self, program: Program) -> None:
        """Start the program's next process now, if memory allows, for `launch` to take if the present one has hung."""
        if program not in self._successors and self.make_room(extra=1):
            with suppress(CannotStart):
                self._successors[program] = self._start(program)

    def discard_successor(self, program: Program) -> None:
        if successor := self._successors.pop(program, None):
            successor.close()

    def _start(self, program: Program) -> RunningBot:
        with ExitStack() as cleanup:
            connection = cleanup.enter_context(closing(BotConnection(self._run_dir.new_folder())))
            sandbox = cleanup.enter_context(closing(self._start_sandbox(program, connection)))
            bot = RunningBot(sandbox, connection, self._game_settings, self._raise_if_cancelled)
            cleanup.pop_all()
        return bot

    def _start_sandbox(self, program: Program, connection: BotConnection) -> Sandbox:
        memory_mb = self._game_settings.limits.memory_mb
        if self._spec.kind == "process":
            return ProcessSandbox(program, connection.address, memory_mb)
        return DockerSandbox(self._run_dir, self._spec, program, connection.address, memory_mb)

    def discard(self, program: Program) -> None:
        self._units_met.pop(program, None)
        if bot := self._bots.pop(program, None):
            bot.close()

    def clear(self) -> None:
        with ThreadPoolExecutor(MAX_LIVE_BOTS) as threads:
            list(threads.map(self.discard, list(self._bots)))
            list(threads.map(self.discard_successor, list(self._successors)))

    def close(self) -> None:
        self.clear()
        self._run_dir.close()
        remove_orphans_in(self._spec)

    def __enter__(self) -> "BotPool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
