"""One live process of a bot: wait for it to start, send it requests, and name what went wrong when it fails."""

import itertools
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from google.protobuf.message import DecodeError

from elevators import wire
from elevators._proto import arena_pb2 as pb
from referee.model.faults import Reason
from referee.model.settings import GameSettings
from referee.play.clock import Allowance, TimeUsed, describe_timeout
from referee.play.connection import BotConnection, Hangup
from referee.play.game import Game
from referee.play.messages import turn_request, welcome
from referee.play.stopwatch import POLL_SECONDS, Stopwatch
from referee.sandbox.interface import Exit, Sandbox

_ALIVE_SECONDS = 0.25  # between asking the sandbox whether a silent bot still runs
_DYING_SECONDS = 2  # that a bot may spend idle between hanging up and exiting, and still count as a crash


class Failure(Exception):
    """A whole request or start failed through the bot's own fault. Its process is of no further use."""

    def __init__(self, reason: Reason, detail: str, log: str = "") -> None:
        self.reason, self.detail, self.log = reason, detail, log


class RunningBot:
    def __init__(
        self,
        sandbox: Sandbox,
        connection: BotConnection,
        game_settings: GameSettings,
        raise_if_cancelled: Callable[[], None],
    ) -> None:
        """Take over a started sandbox and its connection.

        `raise_if_cancelled` is called while waiting, and may raise to abandon the work.
        """
        self.sandbox, self._connection, self._game_settings, self._raise_if_cancelled = (
            sandbox,
            connection,
            game_settings,
            raise_if_cancelled,
        )
        self._ids = itertools.count(1)
        self.stopwatch = Stopwatch(sandbox.meter)

    @property
    def hung_up(self) -> bool:
        return self._connection.hung_up

    def wait_until_ready(self) -> float:
        """Wait until the bot is ready, and return how long that took."""
        limit = self._game_settings.limits.startup_s

        def late(usage: TimeUsed) -> str | None:
            if usage.cpu + usage.idle <= limit or usage.wall <= limit:
                return None
            step = "never sent Ready" if self._connection.dialled else "never dialled the referee"
            return f"not ready within startup_s ({limit:g} s): it {step}"

        try:
            message, usage = self._exchange(welcome(self._game_settings), late)
        except Failure as failure:
            reason: Reason = "out_of_memory" if failure.reason == "out_of_memory" else "startup"
            raise Failure(reason, failure.detail, failure.log) from None
        if message.ready.protocol != wire.PROTOCOL:
            raise self._failure("startup", f"its first message must be Ready with protocol {wire.PROTOCOL}")
        return usage.wall

    def ask(self, games: Sequence[Game], allowance: Allowance, share: float) -> tuple[list[pb.Answer], TimeUsed]:
        """Ask for a move in each game, and return the answers in the games' order."""
        ids = list(itertools.islice(self._ids, len(games)))
        return self._request(turn_request(games, ids, allowance.cpu, share), ids, allowance)

    def tell(self, ended: Sequence[pb.GameOver], allowance: Allowance) -> None:
        request = pb.Request(ended=ended, allowed_ms=allowance.cpu * 1000)
        self._request(pb.RefereeMessage(request=request).SerializeToString(), [], allowance)

    def _request(self, request: bytes, ids: list[int], allowance: Allowance) -> tuple[list[pb.Answer], TimeUsed]:
        def late(usage: TimeUsed) -> str | None:
            return None if allowance.covers(usage) else describe_timeout(usage, allowance, len(ids))

        message, usage = self._exchange(request, late, len(ids) * self._game_settings.limits.move_ms / 1000)
        if not message.HasField("reply"):
            raise self._failure("protocol", "it sent a message that is not a Reply")
        if len(message.reply.answers) != len(ids):
            raise self._failure("protocol", f"its reply has {len(message.reply.answers)} answers for {len(ids)} turns")
        answers = {answer.turn: answer for answer in message.reply.answers}
        try:
            return [answers[turn] for turn in ids], usage
        except KeyError as error:
            raise self._failure(
                "protocol", f"its reply has a stale or repeated turn id, and none for turn {error}"
            ) from None

    def _exchange(
        self, message: bytes, late: Callable[[TimeUsed], str | None], earned: float = 0.0
    ) -> tuple[pb.BotMessage, TimeUsed]:
        self.stopwatch.start(earned)
        self._connection.send(message)
        asked = time.monotonic()
        while True:
            self._raise_if_cancelled()
            try:
                reply = self._connection.receive(POLL_SECONDS)
            except Hangup:
                raise self._after_hangup() from None
            usage = self.stopwatch.read(self._connection.has_message if reply is None else lambda: True)
            complaint = late(usage)
            if complaint or (reply is None and time.monotonic() - asked > _ALIVE_SECONDS):
                asked = time.monotonic()
                if ended := self.sandbox.exit():
                    raise self._death(ended)
            if complaint:
                raise self._failure("timeout", complaint)
            if reply is not None:
                self.stopwatch.mark_billed()
                return self._parse(reply), usage

    def _parse(self, reply: bytes) -> pb.BotMessage:
        if len(reply) > wire.MAX_MESSAGE_BYTES:
            raise self._oversized()
        try:
            return pb.BotMessage.FromString(reply)
        except DecodeError:
            raise self._failure("protocol", "it sent bytes that are not a BotMessage") from None

    def _after_hangup(self) -> Failure:
        if self._connection.flooded:
            return self._oversized()
        self.stopwatch.reset()
        while (ended := self.sandbox.exit()) is None:
            usage = self.stopwatch.read()
            if usage.cpu + usage.idle > _DYING_SECONDS:
                return self._failure("protocol", "it closed its stream and kept running")
            self._raise_if_cancelled()
            time.sleep(POLL_SECONDS / 2)
        return self._death(ended)

    def _oversized(self) -> Failure:
        return self._failure(
            "protocol", f"it sent more than the limit of {wire.MAX_MESSAGE_BYTES >> 20} MiB for a reply"
        )

    def _death(self, ended: Exit) -> Failure:
        self.sandbox.log.wait_for_end()
        if ended.out_of_memory:
            return self._failure(
                "out_of_memory", f"it was killed for using over {self._game_settings.limits.memory_mb} MiB"
            )
        detail = f"it exited with code {ended.code}"
        with suppress(ValueError):  # a container reports signal N as 128 + N
            detail += f" ({signal.Signals(-ended.code if ended.code < 0 else ended.code - 128).name})"
        return self._failure("crash", detail)

    def _failure(self, reason: Reason, detail: str) -> Failure:
        return Failure(reason, detail, self.sandbox.log.tail())

    def close(self) -> None:
        self.sandbox.close()
        self._connection.close()
