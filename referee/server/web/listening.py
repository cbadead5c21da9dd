"""Run the site on a socket, and keep idle or slow connections from crowding others out."""

import asyncio
import logging
import resource
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from referee.server import incoming
from referee.util.addresses import Address, parse_address
from referee.util.errors import BadInput, HostError

DEFAULT = Address("127.0.0.1", 7426, False)
MAX_CONNECTIONS = 2000
PACED = "elevators.paced"  # set in the scope of an entrant's upload, which has a time limit of its own


class SiteSocket:
    """The site's port. It is taken first, so that a refusal comes before any work."""

    def __init__(
        self, given: str | None, behind_proxy: bool, certificate: Path | None, key: Path | None, taken_port: int = 0
    ) -> None:
        address = parse_address(given) if given else DEFAULT._replace(port=0) if taken_port == DEFAULT.port else DEFAULT
        self._tls = (certificate, key) if given and certificate and key and not behind_proxy else None
        if not (self._tls or behind_proxy or (address.is_loopback and not address.tls)):
            raise BadInput(
                f"Tokens must not cross a network unencrypted, so the site at {address} needs TLS. Give --tls-cert and "
                "--tls-key, or --behind-proxy if a proxy in front of it adds TLS."
            )
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        try:
            self._socket = socket.create_server((address.host, address.port), family=family)
        except OSError as error:
            if given:
                reason = str(error.strerror).partition(" (")[0]
                raise BadInput(f"Cannot serve the site on {address}: {reason}. Choose another with --http.") from None
            self._socket = socket.create_server((address.host, 0))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a body waits 40 ms behind its headers
        self._handshakes: dict[int, socket.socket] = {}
        if self._tls:
            self._socket = _TlsListener(self._socket, self._handshakes, _connection_limit() // 4)
        self.url = f"{'https' if self._tls else 'http'}://{address._replace(port=self._socket.getsockname()[1])}/"

    def close(self) -> None:
        self._socket.close()

    @contextmanager
    def serving(self, app: ASGIApp) -> Iterator[None]:
        certificate, key = self._tls or (None, None)
        config = uvicorn.Config(
            app,
            http=_bounded_protocol(_connection_limit(), self._handshakes),
            ws="none",
            loop="asyncio",
            lifespan="off",
            log_config=None,
            log_level=logging.CRITICAL,  # a stranger could fill the log with malformed requests
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=incoming.STALL_SECONDS,
            timeout_graceful_shutdown=2,
            ssl_certfile=certificate,
            ssl_keyfile=key,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([self._socket],), daemon=True)
        thread.start()
        while not server.started:
            if not thread.is_alive():
                raise HostError(f"The site at {self.url} did not start.")
            time.sleep(0.01)
        try:
            yield
        finally:
            server.should_exit = True
            thread.join(5)


class _TlsListener(socket.socket):
    """A protocol hears of a connection only after its handshake, so this bounds those that are still in one."""

    def __init__(self, listener: socket.socket, handshakes: dict[int, socket.socket], limit: int) -> None:
        super().__init__(fileno=listener.detach())
        self._handshakes, self._limit = handshakes, limit  # by descriptor, the oldest first

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        self._handshakes.pop(connection.fileno(), None)
        self._handshakes[connection.fileno()] = connection
        if len(self._handshakes) > self._limit:
            with suppress(OSError):  # it has failed already
                self._handshakes.pop(next(iter(self._handshakes))).shutdown(socket.SHUT_RDWR)
        return connection, address


def _connection_limit() -> int:
    """Raise the limit on open files if it can be, and leave half of it to the games."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(hard, 2 * MAX_CONNECTIONS)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted // 2
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft := wanted, hard))
    return min(soft, resource.getrlimit(resource.RLIMIT_NOFILE)[0]) // 2


def _bounded_protocol(limit: int, handshakes: dict[int, socket.socket]) -> type[H11Protocol]:
    timers: dict[Any, asyncio.TimerHandle] = {}  # the longest without an answer first

    class BoundedProtocol(H11Protocol):
        """Uvicorn waits for a request without end, and at its own limit it turns the newcomer away.

        Here each exchange has a time limit, and at the limit the connection that has waited longest makes room.
        """

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            if accepted := transport.get_extra_info("socket"):
                handshakes.pop(accepted.fileno(), None)
            self._start_timer()
            if len(timers) > limit:
                next(each for each in timers if not each._is_uploading())._hang_up()

        def on_response_complete(self) -> None:
            if self in timers:
                self._start_timer()
            super().on_response_complete()

        def connection_lost(self, error: Exception | None) -> None:
            self._stop_timer()
            super().connection_lost(error)

        def _is_uploading(self) -> bool:
            return bool(self.scope and self.scope.get(PACED)) and not self.cycle.response_complete

        def _start_timer(self) -> None:
            self._stop_timer()
            timers[self] = self.loop.call_later(incoming.STALL_SECONDS, self._time_is_up)

        def _stop_timer(self) -> None:
            if timer := timers.pop(self, None):
                timer.cancel()

        def _time_is_up(self) -> None:
            self._start_timer() if self._is_uploading() else self._hang_up()

        def _hang_up(self) -> None:
            self._stop_timer()
            self.transport.abort()

    return BoundedProtocol
