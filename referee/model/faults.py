"""Faults: the ways in which a bot fails. They are results, not errors."""

from typing import Literal, NamedTuple, get_args

Reason = Literal["startup", "error", "illegal_move", "protocol", "timeout", "crash", "out_of_memory", "disqualified"]
REASONS: tuple[Reason, ...] = get_args(Reason)
BY_ORGANISER: Reason = "disqualified"  # no fault of the bot's play
ABSENT = "not asked to play: disqualified"
# How the details of two kinds of incident begin.
START_FAILED = "a start failed and was tried again"
GAME_OVER_FAILED = "it failed on being told that its games had ended"
# What the details of three faults of a bot that speaks lines say.
NOT_READY = "before it wrote `ready`"
NO_LINE = "its standard output still lacks"
STRAY_LINE = "its standard output has"


class Fault(NamedTuple):
    """A forfeit. `turn` counts the game's moves from 0; it is None for a bot that was already disqualified."""

    seat: int
    reason: Reason
    turn: int | None
    detail: str
    log: str = ""


class Incident(NamedTuple):
    """A failure that forfeited no game by itself."""

    bot: str
    reason: Reason
    detail: str
    log: str
