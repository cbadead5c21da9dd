"""The bot's end of the protocol: one stream, an instance for each game, and batches taken apart."""

import gc
import os
import queue
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from elevators import wire
from elevators._proto import arena_pb2 as pb
from elevators.bot import Bot, Result
from elevators.moves import require_move
from elevators.setups import setup_for
from elevators.view import View

# Of a turn's share of the clock, the part offered to the bot. The rest covers gRPC and a last step that overshoots.
_BUDGET_SHARE = 0.85


class Answerer:
    def __init__(self, make_bot: Callable[[], Bot], welcome: pb.Welcome) -> None:
        self._make_bot = make_bot
        self._setup = setup_for(welcome.players, wire.read_ruleset(welcome.ruleset))
        self._bots: dict[int, Bot] = {}

    def reply(self, request: pb.Request) -> pb.BotMessage:
        message = pb.BotMessage()
        message.reply.SetInParent()
        left = len(request.turns)
        share = request.share_ms / 1000 * _BUDGET_SHARE
        deadline = time.process_time() + share * left
        budget, look_at, reply = share, 0.0, message.reply
        for turn in request.turns[:]:
            # What earlier turns of the batch overspent comes out of the later ones.
            if time.monotonic() > look_at:  # the CPU clock is dear to read, and quick turns need not
                budget = max(0.0, min(share, (deadline - time.process_time()) / left))
                look_at = time.monotonic() + share / 10
            left -= 1
            try:
                self._answer(turn, budget, reply)
            except Exception as error:
                reply.answers.add(turn=turn.id, error=_log(error))
        for ended in request.ended:
            if (bot := self._bots.pop(ended.game, None)) is not None:
                try:
                    bot.game_over(Result(ended.seat, tuple(ended.scores), tuple(ended.ranks), ended.forfeit or None))
                except Exception as error:
                    _log(error)
        return message

    def _answer(self, turn: pb.Turn, budget: float, reply: pb.Reply) -> None:
        bot = self._bots.get(turn.game)
        if bot is None:
            bot = self._bots[turn.game] = self._make_bot()
        move = require_move(bot.play(View(self._setup, wire.read_sight(turn), turn.seed, budget)))
        note = str(move.note)[: wire.MAX_NOTE].encode(errors="replace").decode() if move.note else None
        drag = move.drag.number if move.drag else 0
        reply.answers.add(turn=turn.id, card=move.card.number, queue=move.queue, drag=drag, pile=move.pile, note=note)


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

    options = [("grpc.default_authority", "localhost"), ("grpc.enable_http_proxy", 0)]
    outbox: queue.SimpleQueue[pb.BotMessage | None] = queue.SimpleQueue()
    with grpc.insecure_channel(address, options) as channel:
        play: Any = channel.stream_stream(
            f"/{wire.SERVICE}/Play", pb.BotMessage.SerializeToString, pb.RefereeMessage.FromString
        )
        inbox: Iterator[pb.RefereeMessage] = play(iter(outbox.get, None))
        try:
            welcome = next(inbox).welcome
        except grpc.RpcError as error:
            sys.exit(f"No referee answers at {address}: {error}")
        answerer = Answerer(make_bot, welcome)
        gc.freeze()  # or collections would walk through every imported module, on the bot's clock
        outbox.put(pb.BotMessage(ready=pb.Ready(protocol=wire.PROTOCOL)))
        try:
            for message in inbox:
                outbox.put(answerer.reply(message.request))
        except grpc.RpcError:
            pass  # the referee has gone, which is how a bot's life ends
        finally:
            outbox.put(None)
