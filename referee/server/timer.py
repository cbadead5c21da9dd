"""Keep a recurring job to a small share of the time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Timer:
    """Says when a recurring job is due: after a pause of its own, or of ten times what the job took."""

    def __init__(self, pause: float) -> None:
        self._pause, self._due = pause, 0.0

    def is_due(self) -> bool:
        return time.monotonic() > self._due

    @contextmanager
    def timing(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._due = time.monotonic() + max(self._pause, 10 * (time.monotonic() - started))
