"""A bot's output: always drained, so that it never blocks, and kept only in part."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from referee.util.text import printable

KEPT_BYTES = 64 << 10  # between one take() and the next
TAIL_BYTES = 2000
_QUIET_SECONDS = 0.02


class Log:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._kept = self._tail = b""
        self._dropped = self._heard = 0
        self._waited = False
        self.attach(chunks)

    def attach(self, chunks: Iterable[bytes]) -> None:
        self._lock = threading.Lock()
        self._reader = threading.Thread(target=self._drain, args=(chunks,), daemon=True)
        self._reader.start()

    def detach(self) -> None:
        """Wait for the chunks to end."""
        self._reader.join()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_lock": None, "_reader": None}

    def _drain(self, chunks: Iterable[bytes]) -> None:
        with suppress(Exception):  # a broken stream ends the log; whether the bot is well is asked elsewhere
            for chunk in chunks:
                with self._lock:
                    self._heard += 1
                    room = KEPT_BYTES - len(self._kept)
                    self._kept += chunk[:room]
                    self._dropped += max(0, len(chunk) - room)
                    self._tail = (self._tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]

    def wait_for_end(self) -> None:
        self._reader.join(3)

    def wait_for_quiet(self) -> None:
        """Wait for output that is still on its way.

        Output takes a longer way than replies do. A bot that has been silent so far is waited for only once.
        """
        if self._tail or not self._waited:
            self._waited = True
            for _ in range(10):
                heard = self._heard
                time.sleep(_QUIET_SECONDS)
                if self._heard == heard:
                    break

    def tail(self) -> str:
        return _text(self._tail)

    def take(self) -> str:
        with self._lock:
            kept, dropped, self._kept, self._dropped = self._kept, self._dropped, b"", 0
        return _text(kept) + (f"\n[log capped: {dropped:,} more bytes were dropped]\n" if dropped else "")


def _text(raw: bytes) -> str:
    return printable(raw.decode(errors="replace").replace("\r\n", "\n"))
