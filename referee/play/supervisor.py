"""Keep a process of one bot going through a unit: start it, ask it step by step, and stop it when it fails."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from elevators._proto import arena_pb2 as pb
from referee.model.faults import Incident
from referee.model.options_asked import OptionsAsked
from referee.model.programs import Program
from referee.model.units import BotStats, Unit
from referee.play.bot_pool import BotPool
from referee.play.clock import NO_TIME, Allowance, Clock, TimeUsed, describe_timeout
from referee.play.failures import Failure, NeverStarts
from referee.play.game import Game
from referee.play.messages import Position
from referee.play.move_watch import Order, microseconds
from referee.play.running_bot import RunningBot, TimeCheck
from referee.play.track_record import Pace, Warmup
from referee.sandbox.log import KEPT_BYTES
from referee.util.text import count

_IDLE_PATIENCE = 1 / 3  # of `wall_s`
Item = TypeVar("Item")
Reply = TypeVar("Reply")
# Sends one request of a step, given the CPU time to offer for it.
Send = Callable[[RunningBot, Sequence[Item], float, TimeCheck], tuple[Sequence[Reply], TimeUsed]]


class Step(NamedTuple, Generic[Reply]):
    replies: list[Reply]
    usage: TimeUsed
    drawn: float  # from the warm-up


class Supervisor:
    """Its methods raise Failure with the process gone, and NeverStarts if there can be none."""

    process: RunningBot  # the one that was asked last, which may be gone

    def __init__(self, program: Program, unit: Unit, bot_pool: BotPool) -> None:
        self.program, self.limits, self._unit, self._bot_pool = program, unit.game_settings.limits, unit, bot_pool
        self.track_record = bot_pool.track_record(program, self.limits)
        self.stats = BotStats()
        self.has_one_game = True  # if not, a request that seems stuck is given up before the clock has run out

    @property
    def _order(self) -> Order:
        if not self.has_one_game:
            return "mixed"
        return "only_game" if len(self._unit.scheduled_games) == 1 else "one_by_one"

    def knows(self, game: Game) -> bool:
        """Whether the present process is in the middle of the game."""
        bot = self._bot_pool.running(self.program)
        return bot is not None and bot.knows(game)

    def ask(self, games: Sequence[Position], clock: Clock, warmup: Warmup, is_pooled: bool = True) -> Step[pb.Answer]:
        """Ask for a step's moves."""

        def send(
            bot: RunningBot, batch: Sequence[Position], allowed: float, check_time: TimeCheck
        ) -> tuple[list[pb.Answer], TimeUsed]:
            share = clock.share(len(games), bot.sandbox.meter.tick)
            answers, used = bot.ask(batch, allowed, share, check_time, self._order)
            if self._unit.time_every_move and not answers[0].cpu_us:
                answers[0].cpu_us = microseconds(used.cpu)
            return answers, used

        return self._step(games, send, self.track_record.turn_pace, clock, warmup, is_pooled)

    def tell(self, seats: Mapping[Game, int], clock: Clock, warmup: Warmup) -> Step[pb.GameOutput]:
        """Tell the process how these games ended. That is a step like any other on the clock."""

        def send(
            bot: RunningBot, batch: Sequence[Game], allowed: float, check_time: TimeCheck
        ) -> tuple[Sequence[pb.GameOutput], TimeUsed]:
            reply, used = bot.tell({game: seats[game] for game in batch}, allowed, check_time, self._order)
            return reply.outputs, used

        return self._step(list(seats), send, self.track_record.game_over_pace, clock, warmup, is_pooled=True)

    def start(self) -> RunningBot:
        """The present process, or a new one that is ready."""
        return self._bot_pool.running(self.program) or self._start()

    def stop(self) -> None:
        if bot := self._bot_pool.running(self.program):
            self._collect(bot)
            self._bot_pool.discard(self.program)

    def finish(self) -> None:
        """Collect the log. The process stays in the pool."""
        if bot := self._bot_pool.running(self.program):
            bot.sandbox.log.wait_for_quiet()
            self._collect(bot)

    def incident(self, failure: Failure, event: str) -> Incident:
        return Incident(self.program.name, failure.reason, f"{event}: {failure.detail}", failure.log, failure.causes)

    def _step(
        self,
        items: Sequence[Item],
        send: Send[Item, Reply],
        pace: Pace,
        clock: Clock,
        warmup: Warmup,
        is_pooled: bool,
    ) -> Step[Reply]:
        """Send a step in as many requests as it takes. If one fails, the whole step has."""
        self.process = bot = self.start()
        turns = len(items)
        allowance, offered = clock.allowance(turns, warmup.seconds, is_pooled), clock.allowance(turns, 0, is_pooled).cpu
        replies: list[Reply] = []
        usage = NO_TIME
        try:
            while items:
                size = min(pace.turns, self._unit.batch_size, len(items))
                allowed = max(0.0, offered - usage.cpu) * size / len(items)
                more, used = send(bot, items[:size], allowed, self._time_check(allowance, turns, usage, pace, size))
                pace.note(size, used)
                replies += more
                items, usage = items[size:], usage.plus(used)
        except Failure:
            self.stop()
            raise
        if drawn := clock.charge(turns, usage, is_pooled):
            bot.warmup_drawn += drawn
            self.stats.warmup_seconds = max(self.stats.warmup_seconds, bot.warmup_drawn)
            # Among other games the bank's part counts too, so that a cost which every game has uses it up in a few.
            cost = drawn if bot.games_met == 1 else usage.cpu - turns * self.limits.move_ms / 1000
            warmup.seconds = max(0.0, warmup.seconds - cost)
        return Step(replies, usage, drawn)

    def _time_check(self, allowance: Allowance, turns: int, earlier: TimeUsed, pace: Pace, size: int) -> TimeCheck:
        """Holds a request to what the step's earlier ones have left."""

        def check(request: TimeUsed) -> None:
            if not allowance.covers(usage := earlier.plus(request)):
                failure = Failure("timeout", describe_timeout(usage, allowance, turns))
                raise failure.because("cpu" if usage.cpu > allowance.cpu else "wall_s")
            is_stuck = request.cpu > pace.patience or request.idle > self.limits.wall_s * _IDLE_PATIENCE
            if is_stuck and not self.has_one_game:
                pace.note(size, request)
                spent = f"{request.cpu * 1000:.0f} ms of CPU and {request.idle * 1000:.0f} ms idle"
                raise Failure("timeout", f"it seemed stuck after {spent} on {count(size, 'turn')}").because("stalled")

        return check

    def _start(self) -> RunningBot:
        attempt = 1
        while True:
            try:
                bot = self._bot_pool.launch(self.program)
                usage = bot.wait_until_ready()
                break
            except Failure as failure:
                self.stop()
                if attempt == self.limits.failed_starts:
                    detail = f"{attempt} failed starts in a row: " * (attempt > 1) + failure.detail
                    raise NeverStarts(replace(failure, detail=detail).because("never_started")) from None
                event = "a start failed and was tried again"
                self.stats.incidents.append(self.incident(failure.because("start_failed"), event))
                attempt += 1
        if (counted := min(usage.wall, usage.cpu + usage.idle)) > self.stats.startup_seconds:
            self.stats.startup_seconds, self.stats.startup_excused = counted, usage.wall - counted
        return bot

    def _collect(self, bot: RunningBot) -> None:
        self.stats.peak_memory = max(self.stats.peak_memory, bot.sandbox.meter.peak_memory() or 0)
        self.stats.cpu_seconds += bot.stopwatch.write_off_credit()
        if self.program.options and bot.options_asked is not None:
            self.stats.options_asked = bot.options_asked.plus(self.stats.options_asked or OptionsAsked())
        text = bot.sandbox.log.take()
        if len(self.stats.log) < 2 * KEPT_BYTES:
            self.stats.log += text
