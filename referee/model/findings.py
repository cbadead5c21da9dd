"""A line of the checklists that `check`, `submit` and `doctor` print."""

from typing import NamedTuple


class Finding(NamedTuple):
    subject: str
    holds: bool
    seen: str
    warning: bool = False  # it holds, but the author should know
