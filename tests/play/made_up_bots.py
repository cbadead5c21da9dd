"""Bots whose time and memory are made up, so that thousands of failures take no time. The referee is real."""

import random
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from types import SimpleNamespace

from elevators._proto import arena_pb2 as pb
from elevators.moves import legal_moves
from referee.model.games import ScheduledGame
from referee.model.programs import Program, SandboxSpec
from referee.model.seeds import game_seed
from referee.model.settings import GameSettings, Limits
from referee.model.units import Unit
from referee.play.bot_pool import BotPool
from referee.play.clock import NO_TIME, TimeUsed
from referee.play.failures import Failure
from referee.play.play_unit import play_unit
from referee.play.player import RandomPlayer
from referee.play.running_bot import RunningBot
from referee.schedule.games import SEAT_CYCLES

MEMORY_MB = Limits().memory_mb


@dataclass(frozen=True)
class Habits:
    """Times are in seconds. A `rate` is the share of positions that set a habit off, the same ones in any process."""

    move: float = 0.001
    slow_move: float = 0.0  # on top, at each round's first move
    long_think: float = 0.0
    long_think_rate: float = 0.0
    overspend_rate: float = 0.0  # of games, in which every move takes twice its time
    warmup: float = 0.0  # once in each process
    warmup_round: int = 0
    nap: float = 0.0  # at each game's first move
    crash_rate: float = 0.0
    hang_rate: float = 0.0
    loop_rate: float = 0.0
    error_rate: float = 0.0
    error_on_turn: int = 0  # of its process, counted from 1
    chance_crash_rate: float = 0.0  # of turns, whatever the position
    mb_a_game: int = 0
    leaks: bool = False  # it never frees a game's memory
    most_games: int = 10**6  # it crashes when it holds more
    file_limit: int = 10**6  # it never closes a game's file, and raises once it has so many
    lifespan: int = 10**6  # it crashes in the game after so many
    shares_state: bool = False  # it raises when it holds another game
    needs_history: bool = False  # it raises in a game that it has not seen from the start
    game_over: float = 0.0
    host_delay: float = 0.0  # for which a busy host keeps it from a core, on each request


class MadeUpProcess(RunningBot):
    def __init__(self, pool, habits, game_settings):
        meter = SimpleNamespace(cpu_seconds=lambda: 0, memory=lambda: 0, peak_memory=lambda: 0, paused_memory=lambda: 0)
        log = SimpleNamespace(take=str, tail=str, wait_for_quiet=str)
        sandbox = SimpleNamespace(meter=meter, log=log, close=str, pause=str, resume=str)
        super().__init__(
            sandbox,
            SimpleNamespace(hung_up=False, may_be_in_game_over=False, speaks_lines=False, close=str),
            game_settings,
            str,
        )
        self.pool, self.habits, self.games, self.held, self.is_warm = pool, habits, {}, 0, False
        self.met, self.waited = set(), 0.0
        self.stopwatch.waits_for_a_core = lambda: {1: self.waited}

    def _exchange(self, message, check_time, earned=0.0):
        if message.HasField("welcome"):
            return pb.BotMessage(ready=pb.Ready(protocol=1)), NO_TIME
        reply, self.cpu, self.idle = pb.BotMessage(reply=pb.Reply()), 0.0, 0.0
        for turn in message.request.turns:
            death = self.play(turn, reply.reply.answers.add(turn=turn.id))
            check_time(TimeUsed(self.cpu, self.cpu + self.idle, self.idle))
            if death:
                raise Failure(death, "made up")
        for ended in message.request.ended:
            self.cpu += self.habits.game_over
            self.held -= self.games.pop(ended.game, None) is not None and not self.habits.leaks
        self.waited += self.habits.host_delay
        check_time(usage := TimeUsed(self.cpu, self.cpu + self.idle + self.habits.host_delay, self.idle))
        return reply, usage

    def play(self, turn, answer):
        habits, players = self.habits, len(turn.scores)
        opens_round = len(turn.history[-1]) < 4 + 5 * players
        opens_game = opens_round and not turn.round
        self.held += turn.game not in self.games
        self.met.add(turn.game)
        saw_start = self.games.setdefault(turn.game, opens_game)
        if self.held * habits.mb_a_game > MEMORY_MB:
            return "out_of_memory"
        crash, hang, loop, error, think = ((turn.seed >> shift & 4095) / 4096 for shift in range(0, 60, 12))
        if self.pool.chance.random() < habits.chance_crash_rate:
            self.pool.chance_crashes += 1
            return "crash"
        if crash < habits.crash_rate or len(self.games) > habits.most_games or len(self.met) > habits.lifespan:
            return "crash"
        self.cpu += 0.1 if turn.game % 1000 < 1000 * habits.overspend_rate else habits.move
        self.cpu += habits.slow_move * opens_round + habits.long_think * (think < habits.long_think_rate)
        self.cpu += 1e6 * (loop < habits.loop_rate)
        self.idle += habits.nap * opens_game + 1e6 * (hang < habits.hang_rate)
        if not self.is_warm and turn.round >= habits.warmup_round:
            self.cpu, self.is_warm = self.cpu + habits.warmup, True
        is_lost = (habits.shares_state and len(self.games) > 1) or (habits.needs_history and not saw_start)
        is_lost |= len(self.met) > habits.file_limit
        if error < habits.error_rate or is_lost or turn.id == habits.error_on_turn:
            answer.error = "made up"
            return None
        moves = legal_moves(turn.hand, turn.queues, turn.pile_sizes)
        move = moves[turn.seed % len(moves)]
        answer.card, answer.queue, answer.drag = move.card.number, move.queue, move.drag.number if move.drag else 0
        if move.pile is not None:
            answer.pile = move.pile
        return None


class MadeUpPool(BotPool):
    def __init__(self, habits, *limits):
        super().__init__(SandboxSpec("process"), *limits)
        self.habits, self.chance, self.chance_crashes, self.starts = habits, random.Random(0), 0, 0

    def _start(self, program):
        self.starts += 1
        return MadeUpProcess(self, self.habits[program.name], self._game_settings)

    def close(self):
        shutil.rmtree(self._run_dir.path)
        self._run_dir.close()


def play_made_up(habits, games, *, rival=None, players=2, unit_size=480, batch_size=480, workers=1, seed="s", **limits):
    """Play a bot against a rival or random moves. Returns the games, the bot's stats by unit, and the pools."""
    settings = GameSettings(players, limits=Limits(**limits))
    programs = (Program("bot", ""), Program("rival", ""), *(Program(f"other {n}", "") for n in range(players - 2)))
    seatings = SEAT_CYCLES[players]
    scheduled = [ScheduledGame(str(n), game_seed(seed, n), seatings[n % len(seatings)]) for n in range(games)]
    with ExitStack() as stack:
        pools = [stack.enter_context(MadeUpPool({"bot": habits, "rival": rival})) for _ in range(workers)]
        results = []
        for number, first in enumerate(range(0, games, unit_size)):
            unit = Unit(settings, programs, tuple(scheduled[first : first + unit_size]), batch_size)
            others = {index: RandomPlayer() for index in range(2 if rival else 1, players)}
            if unit_size == 1:  # as in `match`
                pools[number % workers].clear()
            results.append(play_unit(unit, pools[number % workers], local_players=others))
    return [game for result in results for game in result.games], [result.stats[0] for result in results], pools
