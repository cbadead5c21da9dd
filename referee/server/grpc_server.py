"""The gRPC side of `elevators serve`: see proto/submissions.proto."""

import ssl
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import grpc

from referee.server._proto import submissions_pb2 as pb
from referee.server._proto import submissions_pb2_grpc as rpc
from referee.server.service import Refusal, RefusalKind, SubmissionService, UploadHeader
from referee.store.stored_json import fault_to_json
from referee.submissions.intake import SubmissionResult
from referee.submissions.registry import Attempt
from referee.util.addresses import Address
from referee.util.errors import BadInput, HostError
from referee.util.text import local_time

CHUNK_BYTES = 1 << 20
STALL_SECONDS = 30  # an upload may fall this far behind the slowest pace
_SLOWEST_BYTES_A_SECOND = 16 << 10
_CALLS = 128
_KINDS: dict[int, Literal["source_zip", "image_tar"]] = {
    pb.Header.SOURCE_ZIP: "source_zip",
    pb.Header.IMAGE_TAR: "image_tar",
}
_STATUSES: dict[RefusalKind, grpc.StatusCode] = {
    "unknown_token": grpc.StatusCode.UNAUTHENTICATED,
    "not_yours": grpc.StatusCode.PERMISSION_DENIED,
    "not_allowed_now": grpc.StatusCode.FAILED_PRECONDITION,
    "too_many": grpc.StatusCode.RESOURCE_EXHAUSTED,
    "unavailable": grpc.StatusCode.UNAVAILABLE,
}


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


class _Servicer(rpc.SubmissionsServicer):
    def __init__(self, service: SubmissionService, say: Callable[[str], None]) -> None:
        self._service, self._say = service, say

    def Submit(self, uploads: Iterator[pb.Upload], context: grpc.ServicerContext) -> pb.Verdict:
        with self._answering(context) as token:
            self._service.entrant(token)  # before anything of a stranger's is read
            parts = _paced(uploads, context)
            first = next(parts, pb.Upload())
            if not first.HasField("header"):
                raise BadInput("An upload must start with a Header.")
            sent = first.header
            header = UploadHeader(sent.name, _KINDS.get(sent.kind), sent.size, sent.sha256)
            result = self._service.submit(token, header, (part.chunk for part in parts))
        return _verdict(result)

    def Status(self, _: pb.StatusRequest, context: grpc.ServicerContext) -> pb.StatusReply:
        with self._answering(context) as token:
            status = self._service.status(token)
        deadline = status.deadline.isoformat() if status.deadline else ""
        reply = pb.StatusReply(entrant=status.entrant, standings_json=status.standings_json, deadline=deadline)
        for bot in status.bots:
            faults = [pb.OwnFault(game=entry.game, **fault_to_json(entry.fault)) for entry in bot.faults]
            reply.bots.add(name=bot.name, version=bot.version, faults=faults, log=bot.log, alias=bot.alias)
        for attempt in status.attempts:
            reply.attempts.add(name=attempt.name, time=local_time(attempt.time), verdict=_verdict(attempt))
        return reply

    def FetchGame(self, request: pb.GameRequest, context: grpc.ServicerContext) -> pb.GameReply:
        with self._answering(context) as token:
            return pb.GameReply(seat_json=self._service.fetch_game(token, request.game).to_json())

    @contextmanager
    def _answering(self, context: grpc.ServicerContext) -> Iterator[str]:
        """Gives the caller's token, and turns failures into statuses."""
        try:
            yield str(dict(context.invocation_metadata()).get("authorization", "")).removeprefix("Bearer ")
        except Refusal as refusal:
            context.abort(_STATUSES[refusal.kind], str(refusal))
        except BadInput as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error)[:1500])
        except grpc.RpcError:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "The upload broke off. Submit it again.")
        except Exception as error:  # its text may name the server's paths, so only the organiser sees it
            self._say(f"A call failed: {error if isinstance(error, HostError | OSError) else repr(error)}")
            context.abort(grpc.StatusCode.UNAVAILABLE, "The server has trouble of its own. Try again later.")


def _verdict(result: SubmissionResult | Attempt) -> pb.Verdict:
    checks = [pb.Check(subject=c.subject, passed=c.holds, seen=c.seen, warning=c.warning) for c in result.checks]
    return pb.Verdict(outcome=result.outcome.upper(), version=result.version, checks=checks)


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
    service: SubmissionService, address: Address, tls: grpc.ServerCredentials | None, say: Callable[[str], None]
) -> Iterator[Address]:
    """Serve until the block ends. Gives the address, with the port that was chosen if 0 was asked for."""
    options = [
        ("grpc.so_reuseport", 0),  # or a second server would share the port in silence
        ("grpc.max_receive_message_length", CHUNK_BYTES + 1024),
        ("grpc.max_connection_idle_ms", 60_000),
        ("grpc.compression_enabled_algorithms_bitset", 1),
    ]
    with ThreadPoolExecutor(_CALLS) as threads:
        server = grpc.server(threads, options=options, maximum_concurrent_rpcs=_CALLS)
        rpc.add_SubmissionsServicer_to_server(_Servicer(service, say), server)
        try:
            port = server.add_secure_port(str(address), tls) if tls else server.add_insecure_port(str(address))
        except RuntimeError:
            raise BadInput(f"Cannot listen on {address}. Is the port in use? Choose another with --listen.") from None
        server.start()
        try:
            yield address._replace(port=port)
        finally:
            service.closing = True
            server.stop(3).wait()
