"""Stand between a bot's socket and gRPC, and cap its connections and bytes.

This is a guard and no trick for speed: its copying costs about 4% of a run of `random` bots. gRPC has no cap on
connections, and a message over its size limit looks to a handler like a hang-up.
"""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from elevators.wire import MAX_MESSAGE_BYTES

MAX_CONNECTIONS = 8  # over a bot's life
_FRAMING_BYTES = 128 << 10


class SocketLimiter:
    def __init__(self, outer: Path, inner: Path, on_flood: Callable[[], None]) -> None:
        self._outer, self._inner, self._on_flood = outer, inner, on_flood
        self._sockets: list[socket.socket] = []
        self._closed = False
        self.renew()
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(outer))
        outer.chmod(0o666)
        listener.listen(MAX_CONNECTIONS)
        self._acceptor = threading.Thread(target=self._accept, args=(listener,), daemon=True)
        self._acceptor.start()

    def renew(self) -> None:
        """Let one more message's worth of bytes in."""
        self._budget = MAX_MESSAGE_BYTES + _FRAMING_BYTES

    def _accept(self, listener: socket.socket) -> None:
        with listener, suppress(OSError):
            for _ in range(MAX_CONNECTIONS):
                bot, referee = listener.accept()[0], socket.socket(socket.AF_UNIX)
                self._sockets += [bot, referee]
                if self._closed:
                    return
                referee.connect(str(self._inner))
                threading.Thread(target=self._copy, args=(bot, referee, True), daemon=True).start()
                threading.Thread(target=self._copy, args=(referee, bot, False), daemon=True).start()

    def _copy(self, source: socket.socket, target: socket.socket, counted: bool) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if counted:
                    self._budget -= len(data)
                    if self._budget < 0:
                        self._on_flood()
                        break
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._closed = True
        with suppress(OSError), socket.socket(socket.AF_UNIX) as knock:  # wakes accept() on every platform
            knock.setblocking(False)
            knock.connect(str(self._outer))
        self._acceptor.join(1)
        for line in self._sockets:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
            line.close()
