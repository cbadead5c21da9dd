"""The bot's end of the protocol: one gRPC stream to the referee, which lasts for the life of the process."""

import gc
import os
import queue
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from elevators import wire
from elevators._proto import arena_pb2 as pb
from elevators.bot_class import Bot
from elevators.client import Answerer
from elevators.unused_imports import postponing


def _let_threads_take_turns() -> None:
    """On one core, have a thread that wakes wait for the running one. That makes units of 12 games 10% quicker.

    A request passes through four of gRPC's threads, each of which would interrupt the last and then wait for its lock.
    """
    if sys.platform == "linux":
        with suppress(AttributeError, OSError):
            if len(os.sched_getaffinity(0)) == 1:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def serve(make_bot: Callable[[], Bot]) -> None:
    if not callable(make_bot):
        sys.exit("run() takes your bot's class, not an instance: write run(MyBot).")
    address = os.environ.get(wire.ADDRESS_VARIABLE)
    if not address:
        sys.exit(f"A referee starts this bot. To see it play, run: elevators match {sys.argv[0]} greedy")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # gRPC's fork handlers hang a bot that forks
    _let_threads_take_turns()
    with postponing("asyncio", "grpc.aio"):  # with ssl and the rest that they load, a fifth of a start
        import grpc

    from elevators._proto.arena_pb2_grpc import RefereeStub

    options = [("grpc.default_authority", "localhost"), ("grpc.enable_http_proxy", 0)]
    metadata = [(wire.SECRET_HEADER, secret)] if (secret := os.environ.get(wire.SECRET_VARIABLE)) else None
    outbox: queue.SimpleQueue[pb.BotMessage | None] = queue.SimpleQueue()
    with grpc.insecure_channel(address, options) as channel:
        inbox: Iterator[pb.RefereeMessage] = RefereeStub(channel).Play(iter(outbox.get, None), metadata=metadata)
        try:
            welcome = next(inbox).welcome
        except grpc.RpcError as error:
            sys.exit(f"No referee answers at {address}: {error}")
        answerer = Answerer(make_bot, welcome)
        answerer.printed.listen()
        gc.freeze()  # or collections would walk through every imported module, on the bot's clock
        outbox.put(answerer.ready())
        try:
            for message in inbox:
                outbox.put(answerer.reply(message.request))
        except grpc.RpcError:
            pass  # the referee has gone, which is how a bot's life ends
        finally:
            outbox.put(None)
