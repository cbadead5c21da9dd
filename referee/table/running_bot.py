"""One live process of a bot: greet it, send it requests, and name what went wrong when it fails."""

import itertools
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from google.protobuf.message import DecodeError

from elevators import wire
from elevators._proto import arena_pb2 as pb
from elevators.cards import FAMILIES
from elevators.setups import setup_for
from referee.config.terms import Terms
from referee.sandbox.box import Box, Exit
from referee.table.clock import Allowance, Usage, describe_timeout
from referee.table.encoding import turn_request
from referee.table.game import Game
from referee.table.link import Hangup, Link
from referee.table.records import Reason
from referee.table.stopwatch import POLL_SECONDS, Stopwatch

_ALIVE_SECONDS = 0.25  # between asking the sandbox whether a silent bot still runs
_DYING_SECONDS = 2  # that a bot may spend idle between hanging up and exiting, and still count as a crash


class Failure(Exception):
    """A whole request or start failed through the bot's own fault. Its process is of no further use."""

    def __init__(self, reason: Reason, detail: str, log: str = "") -> None:
        self.reason, self.detail, self.log = reason, detail, log


def welcome(terms: Terms) -> bytes:
    limits, owners = terms.limits, setup_for(terms.players, terms.ruleset).owners
    message = pb.Welcome(
        protocol=wire.PROTOCOL,
        players=terms.players,
        ruleset=wire.ruleset_message(terms.ruleset),
        owners=[owners.get(family, -1) for family in FAMILIES],
        limits=pb.Limits(
            move_ms=limits.move_ms,
            reserve_ms=limits.reserve_ms,
            startup_s=limits.startup_s,
            memory_mb=limits.memory_mb,
            wall_s=limits.wall_s,
        ),
    )
    return pb.RefereeMessage(welcome=message).SerializeToString()


class RunningBot:
    def __init__(self, box: Box, link: Link, terms: Terms, check_in: Callable[[], None]) -> None:
        """`check_in` is called while waiting, and may raise to abandon the work."""
        self.box, self._link, self._terms, self._check_in = box, link, terms, check_in
        self._ids = itertools.count(1)
        self.stopwatch = Stopwatch(box.meter)

    @property
    def hung_up(self) -> bool:
        return self._link.hung_up

    def greet(self) -> float:
        """Wait until the bot is ready, and return how long that took."""
        limit = self._terms.limits.startup_s

        def late(usage: Usage) -> str | None:
            if usage.cpu + usage.idle <= limit or usage.wall <= limit:
                return None
            step = "never sent Ready" if self._link.dialled else "never dialled the referee"
            return f"not ready within startup_s ({limit:g} s): it {step}"

        try:
            message, usage = self._exchange(welcome(self._terms), late)
        except Failure as failure:
            reason: Reason = "out_of_memory" if failure.reason == "out_of_memory" else "startup"
            raise Failure(reason, failure.detail, failure.log) from None
        if message.ready.protocol != wire.PROTOCOL:
            raise self._failure("startup", f"its first message must be Ready with protocol {wire.PROTOCOL}")
        return usage.wall

    def ask(self, games: Sequence[Game], allowance: Allowance, share: float) -> tuple[list[pb.Answer], Usage]:
        """An answer for each game, in their order."""
        ids = list(itertools.islice(self._ids, len(games)))
        return self._request(turn_request(games, ids, allowance.cpu, share), ids, allowance)

    def tell(self, ended: Sequence[pb.GameOver], allowance: Allowance) -> None:
        request = pb.Request(ended=ended, allowed_ms=allowance.cpu * 1000)
        self._request(pb.RefereeMessage(request=request).SerializeToString(), [], allowance)

    def _request(self, request: bytes, ids: list[int], allowance: Allowance) -> tuple[list[pb.Answer], Usage]:
        def late(usage: Usage) -> str | None:
            return None if allowance.covers(usage) else describe_timeout(usage, allowance, len(ids))

        message, usage = self._exchange(request, late, len(ids) * self._terms.limits.move_ms / 1000)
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
        self, message: bytes, late: Callable[[Usage], str | None], earned: float = 0.0
    ) -> tuple[pb.BotMessage, Usage]:
        self.stopwatch.start(earned)
        self._link.send(message)
        asked = time.monotonic()
        while True:
            self._check_in()
            try:
                reply = self._link.receive(POLL_SECONDS)
            except Hangup:
                raise self._after_hangup() from None
            usage = self.stopwatch.read(self._link.has_message if reply is None else lambda: True)
            complaint = late(usage)
            if complaint or (reply is None and time.monotonic() - asked > _ALIVE_SECONDS):
                asked = time.monotonic()
                if ended := self.box.exit():
                    raise self._death(ended)
            if complaint:
                raise self._failure("timeout", complaint)
            if reply is not None:
                self.stopwatch.settle()
                return self._parse(reply), usage

    def _parse(self, reply: bytes) -> pb.BotMessage:
        if len(reply) > wire.MAX_MESSAGE_BYTES:
            raise self._oversized()
        try:
            return pb.BotMessage.FromString(reply)
        except DecodeError:
            raise self._failure("protocol", "it sent bytes that are not a BotMessage") from None

    def _after_hangup(self) -> Failure:
        if self._link.flooded:
            return self._oversized()
        self.stopwatch.reset()
        while (ended := self.box.exit()) is None:
            usage = self.stopwatch.read()
            if usage.cpu + usage.idle > _DYING_SECONDS:
                return self._failure("protocol", "it closed its stream and kept running")
            self._check_in()
            time.sleep(POLL_SECONDS / 2)
        return self._death(ended)

    def _oversized(self) -> Failure:
        return self._failure(
            "protocol", f"it sent more than the limit of {wire.MAX_MESSAGE_BYTES >> 20} MiB for a reply"
        )

    def _death(self, ended: Exit) -> Failure:
        self.box.log.wait_for_end()
        if ended.out_of_memory:
            return self._failure("out_of_memory", f"it was killed for using over {self._terms.limits.memory_mb} MiB")
        detail = f"it exited with code {ended.code}"
        with suppress(ValueError):  # a container reports signal N as 128 + N
            detail += f" ({signal.Signals(-ended.code if ended.code < 0 else ended.code - 128).name})"
        return self._failure("crash", detail)

    def _failure(self, reason: Reason, detail: str) -> Failure:
        return Failure(reason, detail, self.box.log.tail())

    def close(self) -> None:
        self.box.close()
        self._link.close()
