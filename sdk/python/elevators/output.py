"""Keep a copy of what a bot prints, so that the referee can tie it to a game and a turn."""

import sys
from contextlib import suppress
from typing import TextIO

from elevators.wire import MAX_OUTPUT


class OutputCopy:
    """Hears all that Python code writes to standard output and standard error, which still goes to the log."""

    def __init__(self) -> None:
        self.text = ""

    def listen(self) -> None:
        for stream in {sys.stdout, sys.stderr}:
            with suppress(AttributeError):  # the bot has put something of its own there
                self._listen_to(stream)

    def _listen_to(self, stream: TextIO) -> None:
        write = stream.write

        def write_and_copy(text: str, /) -> int:
            written = write(text)
            if len(self.text) <= MAX_OUTPUT:
                self.text += str(text)[: MAX_OUTPUT + 1]
            return written

        # On the stream itself, so that a logging handler that already holds it is heard too.
        stream.write = write_and_copy  # type: ignore[method-assign]

    def take(self, room: int = MAX_OUTPUT) -> str:
        """What was printed since the last call, in at most `room` bytes."""
        data, self.text = self.text.encode(errors="replace"), ""
        return data.decode() if len(data) <= room else data[: room - 4].decode(errors="ignore") + "…\n"
