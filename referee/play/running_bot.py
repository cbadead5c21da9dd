"""One live process of a bot: wait for it to start, send it requests, and name what went wrong when it fails."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from elevators import wire
from elevators._proto import arena_pb2 as pb
from referee.model.faults import Cause, Reason
from referee.model.options_asked import OptionsAsked, bounded
from referee.model.settings import GameSettings
from referee.play.clock import NO_TIME, TimeUsed
from referee.play.connection import Connection, Hangup
from referee.play.failures import Failure
from referee.play.game import Game
from referee.play.grpc_connection import GrpcConnection
from referee.play.messages import Position, games_over, turn_request, welcome
from referee.play.move_watch import MoveWatch, Order
from referee.play.stopwatch import (
    POLL_SECONDS,
    UNSEEN_WAIT,
    Stopwatch,
    is_reading_input,
    scheduler_view,
    waits_only_for_input,
)
from referee.play.track_record import TrackRecord
from referee.sandbox.interface import Exit, MovableSandbox, Sandbox
from referee.util.system import describe_exit_code

_ALIVE_SECONDS = 0.25  # between asking the sandbox whether a silent bot still runs
TimeCheck = Callable[[TimeUsed], None]  # raises Failure once a request has taken too long
_CODE_BYTES = 32 << 20  # of a memory limit, about what a bot needs for the files that it runs from
_GLANCE_SECONDS = 0.001
_DELIVERY_SECONDS = 0.1  # after which a line is taken to have reached the bot, though it has not stirred
_STARVED_SECONDS = 0.5  # the longest that a bot which has just run is taken to be waiting for a core
_PONG_SECONDS = 0.1  # that a pause waits for a bot to read the answer to its ping
_SHELL_CODES: dict[int, Cause] = {126: "cannot_execute", 127: "command_not_found"}
_DYING_SECONDS = 2  # that a bot may spend idle between hanging up and exiting, and still count as a crash


class RunningBot:
    track_record: TrackRecord  # its program's, on the way to another worker

    def __init__(
        self,
        sandbox: Sandbox,
        connection: Connection,
        game_settings: GameSettings,
        while_waiting: Callable[[], None],
    ) -> None:
        """Take over a started sandbox and its connection.

        `while_waiting` is called at each poll, and may raise to abandon the work.
        """
        self.sandbox, self._connection, self._game_settings = sandbox, connection, game_settings
        self._while_waiting = while_waiting
        self._turns_asked, self._is_ready, self._takes_packed_turns = 0, False, False
        self.units_met: set[bytes] = set()  # as their first games' seeds
        self._live_games: set[int] = set()
        self._own_memory = 0  # what it needs whatever the number of games
        self.stopwatch = Stopwatch(sandbox.meter)
        self._watch = MoveWatch(sandbox)
        self._stirs_unseen = False  # its last `game_over` was too quick for the ticks of its meter
        self.games_met = 0
        self.has_whole_warmup, self.warmup_drawn = True, 0.0
        self.options_asked: OptionsAsked | None = None

    @property
    def hung_up(self) -> bool:
        return self._connection.hung_up

    def pause(self) -> None:
        """Pause it, but not in the middle of a ping: its keepalive would run out, and it would hang up as it woke."""
        self._let_it_hear_pongs()
        self.sandbox.pause()
        if self._is_owed_a_pong():  # it pinged at the last moment
            self.sandbox.resume()
            self._let_it_hear_pongs()
            self.sandbox.pause()

    def _let_it_hear_pongs(self) -> None:
        deadline = time.monotonic() + _PONG_SECONDS
        while self._is_owed_a_pong() and time.monotonic() < deadline:
            time.sleep(_GLANCE_SECONDS)

    def _is_owed_a_pong(self) -> bool:
        return isinstance(self._connection, GrpcConnection) and self._connection.is_owed_a_pong()

    def knows(self, game: Game) -> bool:
        return game.handle in self._live_games

    def wait_until_ready(self) -> TimeUsed:
        """Wait until the bot is ready, and return the time that it took."""
        limits, idle_on_its_own = self._game_settings.limits, 0.0

        def check_time(usage: TimeUsed) -> None:
            nonlocal idle_on_its_own
            if usage.cpu + usage.idle > limits.startup_s and usage.wall > limits.startup_s:
                raise Failure("timeout", f"not ready within startup_s ({limits.startup_s:g} s)").because("startup_s")
            # It thinks that it has answered. Its author need not wait for startup_s, three times, to hear otherwise.
            if not (usage.idle and waits_only_for_input(self.sandbox.meter.threads() or ())):
                idle_on_its_own = usage.idle
            if usage.idle - idle_on_its_own > limits.wall_s and not self._connection.has_message():
                detail = f"not ready after wall_s ({limits.wall_s:g} s), and waiting for more input"
                raise Failure("timeout", detail).because("wall_s")

        try:
            message, usage = self._exchange(welcome(self._game_settings), check_time)
        except Failure as failure:
            reason: Reason = "out_of_memory" if failure.reason == "out_of_memory" else "startup"
            early = " before it wrote `ready`" * (failure.reason == "crash" and self._connection.speaks_lines)
            raise replace(failure, reason=reason, detail=failure.detail + early) from None
        self._is_ready = True
        if self.sandbox.meter.tick:  # or its first moves would pay for the part of its start that was on credit
            self.stopwatch.reset()
        if message.ready.protocol != wire.PROTOCOL:
            raise self._failure("startup", f"its first message must be Ready with protocol {wire.PROTOCOL}")
        self._takes_packed_turns = message.ready.takes_packed_turns
        self._own_memory = self.sandbox.meter.memory()
        return usage

    def ask(
        self, games: Sequence[Position], allowed: float, share: float, check_time: TimeCheck, order: Order
    ) -> tuple[list[pb.Answer], TimeUsed]:
        """Ask for a move in each game, and return the answers in the games' order.

        A lines bot does not say what a move cost it or what it printed, but with one game that can be seen.
        """
        ids = range(self._turns_asked + 1, self._turns_asked + 1 + len(games))
        self._turns_asked += len(games)
        known = len(self._live_games)
        self._live_games.update([game.handle for game in games])
        self.games_met += len(self._live_games) - known
        self._begin_watching(order)
        request = turn_request(games, ids, allowed, share, self._takes_packed_turns)
        reply, usage = self._request(request, len(ids), check_time)
        if order != "mixed" and self._can_be_watched:
            self._watch.end_turn(reply.answers[0], self.stopwatch.last_reading, order)
        answers = {answer.turn: answer for answer in reply.answers[:]}
        try:
            return [answers[turn] for turn in ids], usage
        except KeyError as error:
            detail = f"its reply has a stale or repeated turn id, and none for turn {error}"
            raise self._failure("protocol", detail) from None

    def tell(
        self, seats: Mapping[Game, int], allowed: float, check_time: TimeCheck, order: Order
    ) -> tuple[pb.Reply, TimeUsed]:
        """Tell the bot that these games are over."""
        if self.games_met == 1:
            self._own_memory = max(self._own_memory, self.sandbox.meter.memory())
        self._watch.look_away()  # so that it is woken and at rest first, or its waking would pass for its reading this
        self._begin_watching(order)
        cpu_before = self.sandbox.meter.cpu_seconds() if self._can_be_watched else 0.0
        reply, usage = self._request(games_over(seats, allowed), 0, check_time)
        if self._can_be_watched:
            usage = self._wait_until_quiet(usage, check_time, cpu_before)
            if order != "mixed":
                reply.outputs.add(game=next(iter(seats)).handle, output=self._watch.end_game(order))
        self._live_games.difference_update([game.handle for game in seats])
        return reply, usage

    def _begin_watching(self, order: Order) -> None:
        if order != "mixed" and self._can_be_watched:
            self._watch.begin(order)
        else:
            self._watch.look_away()

    @property
    def _can_be_watched(self) -> bool:
        return self._connection.speaks_lines and not self.sandbox.meter.slow

    def _wait_until_quiet(self, earlier: TimeUsed, check_time: TimeCheck, cpu_before: float) -> TimeUsed:
        """Wait out a message that has no answer, so that the bot gets to handle it and its games pay for that."""
        self.stopwatch.start()
        meter, usage, pause, is_quiet = self.sandbox.meter, NO_TIME, _GLANCE_SECONDS, False
        ran_until = 0.0
        while True:
            self._while_waiting()
            was_writing = self._connection.is_writing
            time.sleep(0 if is_quiet else pause)
            if self.hung_up:
                raise self._after_hangup()
            before, reading = usage, self.stopwatch.last_reading
            usage, threads = self.stopwatch.read(), meter.threads() or ()
            try:
                check_time(earlier.plus(usage))
            except Failure as failure:
                raise replace(failure, log=self.sandbox.log.tail()) from None
            if is_quiet:  # the reading comes after that was seen, or it could miss the last of the bot's work
                self.stopwatch.mark_billed()
                self._stirs_unseen = meter.tick > 0 and self.stopwatch.last_reading - cpu_before < 2 * meter.tick
                return earlier.plus(usage)
            has_stirred = self.stopwatch.last_reading > cpu_before or self._stirs_unseen
            has_arrived = not was_writing and (has_stirred or usage.wall > _DELIVERY_SECONDS)
            is_still = usage.cpu <= before.cpu
            if meter.tick:  # a bot that is at work may go without one for a while, above all on a busy host
                ran_until = usage.wall if self.stopwatch.last_reading > reading else ran_until
                patience = min(UNSEEN_WAIT * (self.stopwatch.last_reading - cpu_before), _STARVED_SECONDS)
                is_still = usage.wall - ran_until >= 2 * meter.tick + patience
            is_asleep = is_still and not any(scheduler_view(thread)[1] for thread in threads)
            is_quiet = has_arrived and (is_asleep or any(map(is_reading_input, threads)))
            pause = min(2 * max(pause, meter.tick), POLL_SECONDS)

    def _request(self, request: pb.RefereeMessage, turns: int, check_time: TimeCheck) -> tuple[pb.Reply, TimeUsed]:
        message, usage = self._exchange(request, check_time, turns * self._game_settings.limits.move_ms / 1000)
        if not message.HasField("reply"):
            raise self._failure("protocol", "it sent a message that is not a Reply")
        if len(message.reply.answers) != turns:
            raise self._failure("protocol", f"its reply has {len(message.reply.answers)} answers for {turns} turns")
        if message.reply.HasField("options"):
            self.options_asked = bounded(message.reply.options.names, message.reply.options.all)
        return message.reply, usage

    def _exchange(
        self, message: pb.RefereeMessage, check_time: TimeCheck, earned: float = 0.0
    ) -> tuple[pb.BotMessage, TimeUsed]:
        self.sandbox.resume()  # the pool may have paused it while it waited
        self.stopwatch.start(earned)
        self._connection.send(message)
        asked = time.monotonic()
        while True:
            self._while_waiting()
            try:
                reply = self._connection.receive(POLL_SECONDS)
            except Hangup:
                raise self._after_hangup() from None
            except Failure as garbled:
                self.sandbox.log.wait_for_quiet()
                raise replace(garbled, log=self.sandbox.log.tail()) from None
            if reply is not None and reply.HasField("ready"):  # or its first turns might pay for its start
                self.sandbox.meter.find_new_processes()
            usage = self.stopwatch.read(self._connection.has_message if reply is None else lambda: True)
            try:
                if reply is None and earned:
                    self._check_memory()
                check_time(usage)
            except Failure as failure:
                if ended := self.sandbox.exit():
                    raise self._death(ended) from None
                is_silent = reply is None and not failure.causes.isdisjoint({"startup_s", "wall_s"})
                explained = self._connection.explain_silence(failure) if is_silent else failure
                raise replace(explained, log=self.sandbox.log.tail()) from None
            if self.sandbox.has_exceeded_memory() and (ended := self.sandbox.exit()):
                raise self._death(ended)
            if reply is not None:
                self.stopwatch.mark_billed()
                return reply, usage
            if time.monotonic() - asked > _ALIVE_SECONDS:
                asked = time.monotonic()
                if ended := self.sandbox.exit():
                    raise self._death(ended)

    def _check_memory(self) -> None:
        """Give up on a process that its other games have brought near the limit.

        Left alone it would not be killed for minutes, while the kernel drops its code and reads it back in.
        """
        if self.games_met > 1:
            limit, held = self._game_settings.limits.memory_mb << 20, self.sandbox.meter.memory()
            margin = min(max(_CODE_BYTES, limit // 10), (limit - self._own_memory) // 2)
            if held > limit - margin:
                detail = f"it held {held >> 20} MiB, near the limit of {limit >> 20} MiB"
                raise Failure("out_of_memory", detail).because("memory_mb")

    def _after_hangup(self) -> Failure:
        self.stopwatch.reset()
        while (ended := self.sandbox.exit()) is None:
            usage = self.stopwatch.read()
            if usage.cpu + usage.idle > _DYING_SECONDS:
                return self._failure("protocol", "it closed its stream and kept running")
            self._while_waiting()
            time.sleep(POLL_SECONDS / 2)
        return self._death(ended)

    def _death(self, ended: Exit) -> Failure:
        self.sandbox.log.wait_for_end()
        if ended.out_of_memory:
            detail = f"it was killed for using over {self._game_settings.limits.memory_mb} MiB"
            return self._failure("out_of_memory", detail).because("memory_mb")
        detail = f"it exited with code {describe_exit_code(ended.code)}"
        if ended.code in _SHELL_CODES and (said := self.sandbox.log.tail().strip()):  # by a shell, or the engine's init
            detail += f": {said.splitlines()[-1][:300]}"
        failure = self._failure("crash", detail).minding_memory(self.sandbox.log.tail())
        if ended.code == 0 and not self._is_ready:
            return failure.because("ended_before_ready" if self._connection.speaks_lines else "ended_without_run")
        return failure.because(_SHELL_CODES[ended.code]) if ended.code in _SHELL_CODES else failure

    def _failure(self, reason: Reason, detail: str) -> Failure:
        return Failure(reason, detail, self.sandbox.log.tail())

    @property
    def can_hand_over(self) -> bool:
        is_movable = isinstance(self.sandbox, MovableSandbox) and self.sandbox.can_hand_over
        return is_movable and not self._connection.is_writing

    def detach(self, new_run_dir: Path) -> None:
        """Make a paused bot that `can_hand_over` fit to be sent to another worker, which calls `attach`."""
        cast(MovableSandbox, self.sandbox).detach(new_run_dir)  # first, as its output may go to the connection
        self._connection.detach()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_while_waiting": None}

    def attach(self, while_waiting: Callable[[], None], core: int | None) -> None:
        """Raises HostError if it cannot be moved to the core. It can be closed then."""
        self._while_waiting, sandbox = while_waiting, cast(MovableSandbox, self.sandbox)
        self._connection.attach()
        sandbox.attach()
        sandbox.move_to_core(core)

    def close(self) -> None:
        self.sandbox.close()
        self._connection.close()
