"""The ranges that `elevators tune` searches, as the command line gives them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from referee.config.bot_options import plain_value
from referee.util.errors import BadInput

_FORMS = "Write a range as depth=1..5, weight=0.0..2.0, rate=0.001..1.0:log or style=bold,calm."
_LARGEST = 1e15  # every whole number up to here is a float too


@dataclass(frozen=True)
class Numbers:
    """From `low` to `high`, both included."""

    low: float
    high: float
    is_whole: bool
    is_log: bool

    def __str__(self) -> str:
        kind = "whole numbers" if self.is_whole else "real numbers"
        return f"{kind} from {self.low} to {self.high}{' on a log scale' * self.is_log}"

    def tidy(self, value: float) -> float:
        """The value with no more digits than a search can tell apart, so that it is easy to type."""
        if self.is_whole:
            return int(value)
        span = self.high - self.low
        scale = min(value, span) if self.is_log else span
        return float(min(max(round(value, 3 - int(f"{scale:e}".partition("e")[2])), self.low), self.high)) + 0.0


@dataclass(frozen=True)
class Choices:
    values: tuple[str, ...]  # as JSON, which tells 1 from true

    def __str__(self) -> str:
        return f"one of {', '.join(self.values)}"


Ranges = dict[str, Numbers | Choices]


def read_ranges(texts: Sequence[str]) -> Ranges:
    """The ranges by their options' names, in alphabetical order."""
    ranges: Ranges = {}
    for text in texts:
        if not (found := re.fullmatch(r"([A-Za-z_][\w.-]*)=(.+)", text)):
            raise BadInput(f"{text!r} is not a range. {_FORMS} Name opponents with --against.")
        if found[1] in ranges:
            raise BadInput(f"The option {found[1]} has two ranges. Give it one.")
        try:
            ranges[found[1]] = _read_range(found[2])
        except ValueError as error:
            raise BadInput(f"In {text}, {error}. {_FORMS}") from None
    return dict(sorted(ranges.items()))


def describe_ranges(ranges: Ranges) -> str:
    return "; ".join(f"{name}: {each}" for name, each in ranges.items())


def _read_range(text: str) -> Numbers | Choices:
    if "=" in text:
        raise ValueError("several ranges are run together: put spaces between them")
    if "," in text:
        words = [word.strip() for word in text.split(",")]
        if any(re.search(r"\d\.\.[-+.\d]", word) for word in words):
            raise ValueError("a span of numbers is mixed with choices")
        values = tuple(dict.fromkeys(json.dumps(plain_value(word)) for word in words))
        if "" in words or len(values) < 2:
            raise ValueError("there must be two or more different choices, and no empty one")
        return Choices(values)
    if ".." not in text:
        raise ValueError("there is only one value. To fix an option, put it on the bot, as in mybot:depth=3")
    span, _, scale = text.partition(":")
    low, high = (_number(end) for end in span.split("..", 1))
    if scale not in ("", "log"):
        raise ValueError(f"only :log may follow the range, and not :{scale}")
    if "..." in span:
        raise ValueError("the ends must have two dots between them, and not three")
    if low >= high:
        raise ValueError("the first end must be below the second")
    if scale and low <= 0:
        raise ValueError("a log scale must start above 0")
    return Numbers(low, high, isinstance(low, int) and isinstance(high, int), bool(scale))


def _number(text: str) -> float:
    if isinstance(value := plain_value(text), bool) or not isinstance(value, int | float) or abs(value) > _LARGEST:
        raise ValueError(f"{text!r} is not a number between {-_LARGEST:g} and {_LARGEST:g}")
    return value
