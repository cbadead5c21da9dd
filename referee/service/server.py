"""The gRPC side of `elevators serve`: see proto/submissions.proto."""

import ssl
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import referee.table.link  # noqa: F401 (sets gRPC's environment, which must come before its import)

import grpc  # isort: skip

from referee._proto import submissions_pb2 as pb
from referee.addresses import Address
from referee.errors import BadInput, HostError
from referee.service.desk import Desk, Refusal

SERVICE = "elevators.v1.Submissions"
CHUNK_BYTES = 1 << 20
STALL_SECONDS = 30  # an upload may fall this far behind the slowest pace
_SLOWEST_BYTES_A_SECOND = 16 << 10
_CALLS = 128


def credentials(address: Address, certificate: Path | None, key: Path | None) -> grpc.ServerCredentials | None:
    if certificate is None and key is None and address.is_loopback and not address.tls:
        return None
    if certificate is None or key is None:
        raise BadInput(
            "Tokens must not cross a network unencrypted, so TLS is required here. Give --tls-cert and --tls-key."
        )
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise BadInput(f"{certificate} and {key} are not a PEM certificate and its unencrypted key: {error}") from None
    return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])


class _Handlers:
    def __init__(self, desk: Desk, say: Callable[[str], None]) -> None:
        self._desk, self._say = desk, say

    def submit(self, uploads: Iterator[pb.Upload], context: grpc.ServicerContext) -> pb.Verdict:
        with self._answering(context) as token:
            self._desk.entrant(token)  # before anything of a stranger's is read
            parts = _paced(uploads, context)
            first = next(parts, pb.Upload())
            if not first.HasField("header"):
                raise BadInput("An upload must start with a Header.")
            return self._desk.submit(token, first.header, (part.chunk for part in parts))

    def status(self, _: pb.StatusRequest, context: grpc.ServicerContext) -> pb.StatusReply:
        with self._answering(context) as token:
            return self._desk.status(token)

    def fetch_game(self, request: pb.GameRequest, context: grpc.ServicerContext) -> pb.GameReply:
        with self._answering(context) as token:
            return self._desk.fetch_game(token, request.game)

    @contextmanager
    def _answering(self, context: grpc.ServicerContext) -> Iterator[str]:
        """Gives the caller's token, and turns failures into statuses."""
        try:
            yield str(dict(context.invocation_metadata()).get("authorization", "")).removeprefix("Bearer ")
        except Refusal as refusal:
            context.abort(refusal.code, str(refusal))
        except BadInput as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error)[:1500])
        except grpc.RpcError:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "The upload broke off. Submit it again.")
        except Exception as error:  # its text may name the server's paths, so only the organiser sees it
            self._say(f"A call failed: {error if isinstance(error, HostError | OSError) else repr(error)}")
            context.abort(grpc.StatusCode.UNAVAILABLE, "The server has trouble of its own. Try again later.")


def _paced(uploads: Iterator[pb.Upload], context: grpc.ServicerContext) -> Iterator[pb.Upload]:
    """Hang up on an upload that stalls or trickles. A stream has no deadline for each message."""
    slack = float(STALL_SECONDS)
    while True:
        asked, timer = time.monotonic(), threading.Timer(max(0.0, slack), context.cancel)
        timer.start()
        try:
            part = next(uploads, None)
        finally:
            timer.cancel()
        if part is None:
            return
        slack = min(4 * STALL_SECONDS, slack - (time.monotonic() - asked) + len(part.chunk) / _SLOWEST_BYTES_A_SECOND)
        yield part


@contextmanager
def listening(
    desk: Desk, address: Address, tls: grpc.ServerCredentials | None, say: Callable[[str], None]
) -> Iterator[Address]:
    """Gives the address, with the port that was chosen if 0 was asked for."""
    handlers = _Handlers(desk, say)
    methods: dict[str, Any] = {
        "Submit": grpc.stream_unary_rpc_method_handler(
            handlers.submit, pb.Upload.FromString, pb.Verdict.SerializeToString
        ),
        "Status": grpc.unary_unary_rpc_method_handler(
            handlers.status, pb.StatusRequest.FromString, pb.StatusReply.SerializeToString
        ),
        "FetchGame": grpc.unary_unary_rpc_method_handler(
            handlers.fetch_game, pb.GameRequest.FromString, pb.GameReply.SerializeToString
        ),
    }
    options = [
        ("grpc.so_reuseport", 0),  # or a second server would share the port in silence
        ("grpc.max_receive_message_length", CHUNK_BYTES + 1024),
        ("grpc.max_connection_idle_ms", 60_000),
        ("grpc.compression_enabled_algorithms_bitset", 1),
    ]
    with ThreadPoolExecutor(_CALLS) as threads:
        service = grpc.method_handlers_generic_handler(SERVICE, methods)
        server = grpc.server(threads, [service], options=options, maximum_concurrent_rpcs=_CALLS)
        try:
            port = server.add_secure_port(str(address), tls) if tls else server.add_insecure_port(str(address))
        except RuntimeError:
            raise BadInput(f"Cannot listen on {address}. Is the port in use? Choose another with --listen.") from None
        server.start()
        try:
            yield address._replace(port=port)
        finally:
            desk.closing = True
            server.stop(3).wait()
