"""The referee's end of a bot's standard input and output."""

import codecs
import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from elevators import wire
from elevators._proto import arena_pb2 as pb
from elevators.packed_turn import read_numbers
from referee.play.connection import Hangup, oversized
from referee.play.failures import Failure
from referee.play.lines_codec import LineEncoder, read_answer
from referee.util.text import count, one_line

_SHOWN = 80


class LinesConnection:
    """The sandbox calls `hear` with the bot's output, from a thread of its own."""

    speaks_lines = True

    def __init__(self) -> None:
        self.hung_up = False
        self._sent = self._written = 0  # messages
        self._encoder = LineEncoder()
        self._write: Callable[[bytes], None] | None = None
        self._lines: list[bytes] = []  # whole, not blank, and not yet read
        self._unfinished = bytearray()
        self._room = wire.MAX_MESSAGE_BYTES
        self._turns: Sequence[int] | None = None  # the ids that wait for an answer, or None while `ready` does
        self._wanted = 1  # the lines that it lacks
        self._unasked: bytes | None = None
        self.attach()

    def attach(self) -> None:
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._changed = threading.Condition()
        self._reply = pb.BotMessage()
        if self._write:
            self.start(self._write)

    def detach(self) -> None:
        self._outbox.put(None)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_outbox": None, "_changed": None, "_reply": None}

    @property
    def is_writing(self) -> bool:
        return self._written < self._sent

    def start(self, write: Callable[[bytes], None]) -> None:
        """Write from a thread, as a bot may be slow to read, or never do."""
        self._write, outbox = write, self._outbox

        def keep_writing() -> None:
            with suppress(OSError, ValueError):  # it has gone, or closed its input; reading tells which
                for data in iter(outbox.get, None):
                    write(data)
                    self._written += 1

        threading.Thread(target=keep_writing, daemon=True).start()

    def hear(self, data: bytes) -> None:
        """Take a piece of the bot's standard output, which is empty at the end."""
        with self._changed:
            self._room -= len(data)
            self.hung_up |= not data or self._room < 0
            if not self.hung_up:
                self._unfinished += data
                if b"\n" in data:
                    *lines, rest = bytes(self._unfinished).split(b"\n")
                    self._lines += filter(None, map(bytes.strip, lines))
                    self._unfinished = bytearray(rest)
            if self.has_message():
                self._changed.notify()

    def send(self, message: pb.RefereeMessage) -> None:
        with self._changed:
            if message.HasField("request"):
                self._unasked = self._lines[0] if self._lines else None
                self._turns = [read_numbers(turn)[0] for turn in wire.packed_turns(message.request)]
                self._reply, self._wanted = pb.BotMessage(reply=pb.Reply()), len(self._turns)
            self._room = self._room if self.hung_up else wire.MAX_MESSAGE_BYTES
        self._sent += 1
        self._outbox.put(self._encoder.encode(message))

    def has_message(self) -> bool:
        return self.hung_up or len(self._lines) >= self._wanted

    def receive(self, timeout: float) -> pb.BotMessage | None:
        with self._changed:
            self._changed.wait_for(self.has_message, timeout)
            lines, self._lines, hung_up = self._lines, [], self.hung_up
            self._wanted -= len(lines)
        if self._unasked:
            raise _stray(self._unasked, "when nothing was asked")
        self._read(lines)
        if not self._wanted and (lines or not hung_up):
            return self._reply
        if hung_up:
            raise oversized() if self._room < 0 else Hangup
        return None

    def _read(self, lines: list[bytes]) -> None:
        unread, answers = iter(lines), self._reply.reply.answers
        if self._turns is not None:
            for turn, line in zip(self._turns[len(answers) :], unread, strict=False):
                answer = answers.add()
                answer.turn = turn
                if not read_answer(line, answer):
                    raise _stray(line, "where a move was due")
        elif lines and not self._reply.HasField("ready"):
            if (line := next(unread)).removeprefix(codecs.BOM_UTF8).lower() != b"ready":
                raise _stray(line, "where `ready` was due")
            self._reply.ready.protocol, self._reply.ready.takes_packed_turns = wire.PROTOCOL, True
        if extra := next(unread, None):
            raise _stray(extra, "when nothing was asked")

    def explain_silence(self, timeout: Failure) -> Failure:
        with self._changed:
            lacking, unfinished = self._wanted - len(self._lines), bytes(self._unfinished[:_SHOWN]).strip()
        due = "`ready`" if self._turns is None else count(lacking, "move")
        failure = replace(timeout, detail=f"{timeout.detail}: its standard output still lacks {due}").because("no_line")
        if unfinished:
            failure.detail += f", only {_quoted(unfinished)} with no line end"
        return failure.because("no_line_end") if unfinished else failure

    def close(self) -> None:
        self.hung_up = True
        self._outbox.put(None)


def _stray(line: bytes, when: str) -> Failure:
    return Failure("protocol", f"its standard output has {_quoted(line)} {when}").because("stray_line")


def _quoted(line: bytes) -> str:
    return f"'{one_line(line[:_SHOWN].decode(errors='replace'))}{'…' * (len(line) > _SHOWN)}'"
