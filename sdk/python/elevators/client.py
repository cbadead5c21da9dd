"""The bot's answers to the referee's requests: an instance for each game, and batches taken apart."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from functools import cached_property

from elevators import wire
from elevators._proto import arena_pb2 as pb
from elevators.asked_options import OPTIONS_VARIABLE
from elevators.asked_options import asked as options_asked
from elevators.bot_class import Bot, Result, plays_many
from elevators.many_turns import ManyTurns
from elevators.moves import Move, require_move
from elevators.output import OutputCopy
from elevators.packed_turn import legal_moves_of, read_numbers, unpack_view
from elevators.packed_view import PackedView
from elevators.setups import Setup, setup_for
from elevators.view import View

_CALLERS = (__name__, "elevators.many_turns", "elevators.bot_class")
_TICK = 1 / 64 if sys.platform == "win32" else 0.0  # the step by which the CPU clock moves
_QUICK_SECONDS = _TICK or 1e-4  # a shorter turn is timed by the wall clock, or ticks would call most turns free
_ANSWER_BYTES = 4300  # so that 480 answers fit in one message
_Asked = tuple[bytes, int, pb.Answer]  # a packed turn, its seed, and the answer to fill in


class _TurnView(View):
    """Unpacks the turn only if the bot looks at more than its legal moves."""

    def __init__(self, setup: Setup, turn: bytes, seed: int, cpu_budget: float) -> None:
        self._setup, self._turn, self._seed, self._rng, self.cpu_budget = setup, turn, seed, None, cpu_budget

    @cached_property
    def _packed(self) -> PackedView:  # type: ignore[override]
        return unpack_view(self._turn)

    @property
    def legal_moves(self) -> list[Move]:
        return legal_moves_of(self._turn)

    def __reduce__(self) -> tuple[type[View], tuple[Setup, PackedView, int, float]]:
        return View, (self._setup, self._packed, self._seed, self.cpu_budget)


class Answerer:
    def __init__(self, make_bot: Callable[[], Bot], welcome: pb.Welcome) -> None:
        self._make_bot = make_bot
        self._setup = setup_for(welcome.players, wire.read_ruleset(welcome.ruleset))
        self._bots: dict[int, Bot] = {}
        self._many_turns = ManyTurns(_log)
        self.printed = OutputCopy()
        self._has_options = os.environ.get(OPTIONS_VARIABLE, "") not in ("", "{}")
        self._options_told: tuple[int, bool] | None = None

    def ready(self) -> pb.BotMessage:
        return pb.BotMessage(ready=pb.Ready(protocol=wire.PROTOCOL, takes_packed_turns=True))

    def reply(self, request: pb.Request) -> pb.BotMessage:
        message = pb.BotMessage()
        message.reply.SetInParent()
        turns = wire.packed_turns(request)
        left, printed = len(turns), self.printed
        share = request.share_ms / 1000 * wire.BUDGET_SHARE
        if share < _TICK / 16:  # waiting for the clock to move at all would cost a whole tick
            share = 0.0
        cpu, wall = time.process_time(), time.perf_counter()
        deadline, answers = cpu + share * left, message.reply.answers
        printed.take()  # what came between requests belongs to no turn
        together: dict[type[Bot], list[_Asked]] = {}
        for turn in turns:
            # What earlier turns of the batch overspent comes out of the later ones.
            budget = share if deadline - cpu >= share * left else max(0.0, (deadline - cpu) / left)
            left -= 1
            answer = answers.add()
            answer.turn, game, seed = read_numbers(turn)
            try:
                if (bot := self._bots.get(game)) is None:
                    bot = self._bots[game] = self._make_bot()
                if plays_many(type(bot)):
                    together.setdefault(type(bot), []).append((turn, seed, answer))
                else:
                    _write_move(bot.play(_TurnView(self._setup, turn, seed, budget)), answer)
            except Exception as error:
                said = printed.text
                answer.error = _log(error)
                printed.text = said
            if printed.text:
                answer.output = printed.take(min(wire.MAX_OUTPUT, _ANSWER_BYTES - answer.ByteSize()))
            began, wall = wall, time.perf_counter()
            # Reading the CPU clock is a system call, which added a sixth to a random bot's time. A quick turn was not
            # kept waiting for a core, so its wall time will do.
            took = wall - began if wall - began < _QUICK_SECONDS else max(0.0, time.process_time() - cpu)
            cpu += took
            answer.cpu_us = int(took * 1e6 + 1) & 0xFFFFFFFF
        for kind, asked in together.items():
            self._answer_together(kind, asked, share)
        for ended in request.ended:
            if (bot := self._bots.pop(ended.game, None)) is not None:
                try:
                    bot.game_over(Result(ended.seat, tuple(ended.scores), tuple(ended.ranks), ended.forfeit or None))
                except Exception as error:
                    _log(error)
                if printed.text:
                    message.reply.outputs.add(game=ended.game, output=printed.take())
        if self._has_options:
            self._tell_of_options(message.reply)
        return message

    def _tell_of_options(self, reply: pb.Reply) -> None:
        if (state := (len(options_asked.names), options_asked.may_have_read_any)) == self._options_told:
            return
        self._options_told = state
        reply.options.SetInParent()
        if state[0] > wire.MAX_OPTION_NAMES:
            reply.options.all = True
            return
        names = [name.encode(errors="replace") for name in options_asked.names.copy() if isinstance(name, str)]
        reply.options.all = state[1] or any(len(name) > wire.MAX_OPTION_BYTES for name in names)
        reply.options.names.extend(name.decode() for name in names if len(name) <= wire.MAX_OPTION_BYTES)

    def _answer_together(self, kind: type[Bot], asked: Sequence[_Asked], budget: float) -> None:
        began = time.process_time()
        moves = self._many_turns.ask(kind, lambda: [_TurnView(self._setup, *each[:2], budget) for each in asked])
        each_us, printed = int((time.process_time() - began) * 1e6 / len(asked)), self.printed.take()
        for (_, _, answer), move in zip(asked, moves, strict=True):
            answer.cpu_us = (answer.cpu_us + each_us) & 0xFFFFFFFF
            try:
                if isinstance(move, Exception):
                    raise move
                if not isinstance(move, Move):
                    raise TypeError(f"play_many() must return a Move for each view, not {type(move).__name__}")
                _write_move(move, answer)
            except Exception as error:
                answer.error, answer.output = _log(error), ""  # the two together might not fit
        if len(asked) == 1:  # what it prints about many games belongs to none, and is only in the log
            asked[0][2].output += printed
        self.printed.take()


def _write_move(returned: object, answer: pb.Answer) -> None:
    move = require_move(returned)
    answer.card, answer.queue = move.card.number, move.queue
    if move.pile is not None:
        answer.pile = move.pile
    if move.drag:
        answer.drag = move.drag.number
    if move.note:
        answer.note = str(move.note)[: wire.MAX_NOTE].encode(errors="replace").decode()


def _log(error: Exception) -> str:
    """Print the traceback from the bot's own first frame, and return it."""
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals.get("__name__") in _CALLERS:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    text = text.encode(errors="replace")[-wire.MAX_ERROR :].decode(errors="ignore")  # a whole batch of them must fit
    print(text, file=sys.stderr)
    return text
