"""The ways in which a bot's process lets the referee down. Which game pays for one is `BotPlayer`'s question."""

from dataclasses import dataclass

from referee.model.faults import Reason
from referee.play.clock import NO_TIME, Allowance, TimeUsed


@dataclass
class Failure(Exception):
    """A start, a request or one answer failed through the bot's own doing."""

    reason: Reason
    detail: str
    log: str = ""
    usage: TimeUsed = NO_TIME  # of a step that ran out of time
    allowance: Allowance | None = None  # likewise


@dataclass
class OutOfMemory(Exception):
    """The process passed its memory limit, or came close. `fitted` is the most games that it had finished at once."""

    failure: Failure
    fitted: int


@dataclass
class NeverStarts(Exception):
    """The program has used up its `failed_starts`."""

    failure: Failure
