"""The referee's end of one bot's stream: a gRPC server on a socket of the bot's own."""

import queue
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from elevators._proto import arena_pb2 as pb
from elevators.wire import MAX_MESSAGE_BYTES
from referee.play.connection import Hangup, oversized
from referee.play.failures import Failure
from referee.play.socket_limiter import SocketLimiter


class GrpcConnection:
    speaks_lines = is_writing = may_be_in_game_over = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.address = folder / "referee.sock"  # the bot sees this folder, and nothing else is in it
        self._inner = folder.with_suffix(".sock")
        self._flooded = self._dialled = self._is_ready = False
        self.hung_up = False
        self._first = threading.Lock()
        self._inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        options = [
            ("grpc.max_receive_message_length", -1),  # the limiter caps it, and can say that it did
            ("grpc.max_concurrent_streams", 1),
            ("grpc.compression_enabled_algorithms_bitset", 1),  # none, as a small message could inflate to any size
            # Never. With any other value, gRPC also drops a paused bot that leaves a ping unanswered for a minute.
            ("grpc.keepalive_time_ms", 2**31 - 1),
        ]
        # Not the generated servicer: there, bytes that do not parse look like a hang-up, and the fault must say which.
        (method,) = pb.DESCRIPTOR.services_by_name["Referee"].methods
        handlers: dict[str, Any] = {method.name: grpc.stream_stream_rpc_method_handler(self._play)}
        service = grpc.method_handlers_generic_handler(method.containing_service.full_name, handlers)
        self._threads = ThreadPoolExecutor(1)
        self._server = grpc.server(self._threads, [service], options=options, maximum_concurrent_rpcs=1)
        try:
            self._server.add_insecure_port(f"unix:{self._inner}")
        except RuntimeError as error:
            raise OSError(f"cannot listen on {self._inner}") from error
        self._server.start()
        self._limiter = SocketLimiter(self.address, self._inner, self._flood)

    def _play(self, messages: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        """Serve the bot's stream.

        Reads one message for each that it sends, so whatever else a bot sends waits in a bounded buffer.
        """
        if not self._first.acquire(blocking=False):
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "a bot has one stream for its whole life")
        self._dialled = True
        context.add_callback(self._hang_up)
        with suppress(StopIteration, grpc.RpcError):
            while (message := self._outbox.get()) is not None:
                yield message
                self._inbox.put(next(messages))
        self._hang_up()

    def _flood(self) -> None:
        self._flooded = True
        self._hang_up()

    def _hang_up(self) -> None:
        self.hung_up = True
        self._inbox.put(None)
        self._outbox.put(None)

    def send(self, message: pb.RefereeMessage) -> None:
        self._limiter.renew()
        self._outbox.put(message.SerializeToString())

    def has_message(self) -> bool:
        return not self._inbox.empty()

    def receive(self, timeout: float) -> pb.BotMessage | None:
        try:
            message = self._inbox.get(timeout=timeout)
        except queue.Empty:
            return None
        if message is None:
            raise oversized() if self._flooded else Hangup
        if len(message) > MAX_MESSAGE_BYTES:
            raise oversized()
        self._is_ready = True
        try:
            return pb.BotMessage.FromString(message)
        except DecodeError:
            raise Failure("protocol", "it sent bytes that are not a BotMessage") from None

    def describe_silence(self) -> str:
        return "" if self._is_ready else "it never sent Ready" if self._dialled else "it never dialled the referee"

    def close(self) -> None:
        self._hang_up()
        self._limiter.close()
        self._server.stop(0)
        self._threads.shutdown(wait=False)
        self._inner.unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)
