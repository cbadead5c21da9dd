"""The bot's end of the protocol: one stream, an instance for each game, and batches taken apart."""

import gc
import os
import queue
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from functools import cached_property

from elevators import wire
from elevators._proto import arena_pb2 as pb
from elevators.bot_class import Bot, Result
from elevators.moves import Move, legal_moves, require_move
from elevators.output import OutputCopy
from elevators.packed_view import PackedView
from elevators.setups import Setup, setup_for
from elevators.view import View

_QUICK_SECONDS = 1e-4
_ANSWER_BYTES = 4300  # so that 480 answers fit in one message


class _TurnView(View):
    """Unpacks the message only if the bot looks at more than its legal moves."""

    def __init__(self, setup: Setup, turn: pb.Turn, cpu_budget: float) -> None:
        self._setup, self._turn, self._seed, self._rng, self.cpu_budget = setup, turn, turn.seed, None, cpu_budget

    @cached_property
    def _packed(self) -> PackedView:  # type: ignore[override]
        return wire.read_view(self._turn)

    @property
    def legal_moves(self) -> list[Move]:
        turn = self._turn
        return legal_moves(turn.hand, turn.queues, turn.pile_sizes)

    def __reduce__(self) -> tuple[type[View], tuple[Setup, PackedView, int, float]]:
        return View, (self._setup, self._packed, self._seed, self.cpu_budget)


class Answerer:
    def __init__(self, make_bot: Callable[[], Bot], welcome: pb.Welcome) -> None:
        self._make_bot = make_bot
        self._setup = setup_for(welcome.players, wire.read_ruleset(welcome.ruleset))
        self._bots: dict[int, Bot] = {}
        self.printed = OutputCopy()

    def reply(self, request: pb.Request) -> pb.BotMessage:
        message = pb.BotMessage()
        message.reply.SetInParent()
        left, printed = len(request.turns), self.printed
        share = request.share_ms / 1000 * wire.BUDGET_SHARE
        cpu, wall = time.process_time(), time.perf_counter()
        deadline, answers = cpu + share * left, message.reply.answers
        printed.take()  # what came between requests belongs to no turn
        for turn in request.turns[:]:
            # What earlier turns of the batch overspent comes out of the later ones.
            budget = share if deadline - cpu >= share * left else max(0.0, (deadline - cpu) / left)
            left -= 1
            answer = answers.add()
            answer.turn = turn.id
            try:
                self._answer(turn, budget, answer)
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
        for ended in request.ended:
            if (bot := self._bots.pop(ended.game, None)) is not None:
                try:
                    bot.game_over(Result(ended.seat, tuple(ended.scores), tuple(ended.ranks), ended.forfeit or None))
                except Exception as error:
                    _log(error)
                if printed.text:
                    message.reply.outputs.add(game=ended.game, output=printed.take())
        return message

    def _answer(self, turn: pb.Turn, budget: float, answer: pb.Answer) -> None:
        bot = self._bots.get(turn.game)
        if bot is None:
            bot = self._bots[turn.game] = self._make_bot()
        move = require_move(bot.play(_TurnView(self._setup, turn, budget)))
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
    while frames is not None and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    text = text.encode(errors="replace")[-wire.MAX_ERROR :].decode(errors="ignore")  # a whole batch of them must fit
    print(text, file=sys.stderr)
    return text


def serve(make_bot: Callable[[], Bot]) -> None:
    if not callable(make_bot):
        sys.exit("run() takes your bot's class, not an instance: write run(MyBot).")
    address = os.environ.get(wire.ADDRESS_VARIABLE)
    if not address:
        sys.exit(f"A referee starts this bot. To see it play, run: elevators match {sys.argv[0]} greedy")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # gRPC's fork handlers hang a bot that forks
    import grpc

    from elevators._proto.arena_pb2_grpc import RefereeStub

    options = [("grpc.default_authority", "localhost"), ("grpc.enable_http_proxy", 0)]
    outbox: queue.SimpleQueue[pb.BotMessage | None] = queue.SimpleQueue()
    with grpc.insecure_channel(address, options) as channel:
        inbox: Iterator[pb.RefereeMessage] = RefereeStub(channel).Play(iter(outbox.get, None))
        try:
            welcome = next(inbox).welcome
        except grpc.RpcError as error:
            sys.exit(f"No referee answers at {address}: {error}")
        answerer = Answerer(make_bot, welcome)
        answerer.printed.listen()
        gc.freeze()  # or collections would walk through every imported module, on the bot's clock
        outbox.put(pb.BotMessage(ready=pb.Ready(protocol=wire.PROTOCOL)))
        try:
            for message in inbox:
                outbox.put(answerer.reply(message.request))
        except grpc.RpcError:
            pass  # the referee has gone, which is how a bot's life ends
        finally:
            outbox.put(None)
