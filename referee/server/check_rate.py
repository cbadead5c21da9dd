"""Space out the checks of a rush of uploads, so that they leave the machine to the games."""

import time
from collections.abc import Callable

_MINUTES = 2  # over which checks are counted, so that even one a minute lets two run side by side


class CheckRate:
    """Lets so many checks begin a minute while `is_busy`, and any number otherwise. The caller holds a lock.

    It counts checks and not their time, so that a bot that hangs or thinks for long lengthens nobody else's wait.
    """

    def __init__(self, per_minute: int, is_busy: Callable[[], bool], now: Callable[[], float] = time.monotonic) -> None:
        self._per_minute, self._is_busy, self._now = per_minute, is_busy, now
        self._begun: dict[str, float] = {}  # by upload

    def may_begin(self) -> bool:
        self._begun = {upload: at for upload, at in self._begun.items() if at > self._now() - 60 * _MINUTES}
        return len(self._begun) < self._per_minute * _MINUTES or not self._is_busy()

    def begin(self, upload: str) -> None:
        self._begun[upload] = self._now()

    def forget(self, upload: str) -> None:
        """Do not count an upload that turned out to need no games."""
        self._begun.pop(upload, None)
