"""Which options a bot says that it has asked for."""

from collections.abc import Collection
from typing import NamedTuple

from elevators.wire import MAX_OPTION_BYTES, MAX_OPTION_NAMES


class OptionsAsked(NamedTuple):
    names: frozenset[str] = frozenset()  # a bot's own text
    is_all: bool = False  # it may have read any

    def plus(self, other: "OptionsAsked") -> "OptionsAsked":
        return bounded(self.names | other.names, self.is_all or other.is_all)


def bounded(names: Collection[str], is_all: bool) -> OptionsAsked:
    """More than is kept stands for all, so that no option is ever called unread for want of room."""
    if len(names) > MAX_OPTION_NAMES or any(len(name.encode()) > MAX_OPTION_BYTES for name in names):
        return OptionsAsked(is_all=True)
    return OptionsAsked(frozenset(names), is_all)
