"""What a pool of workers offers, on this machine or on a cluster."""

from collections.abc import Collection
from typing import Protocol

from referee.model.units import Unit, UnitResult
from referee.util.errors import HostError

# A ticket's news: games' worth of moves played so far, its result, or why its worker failed.
Report = tuple[int, float | UnitResult | HostError]


class WorkerPool(Protocol):
    def size(self) -> int:
        """The number of workers, busy or not."""

    def has_room(self) -> bool: ...

    def warm_bots(self) -> Collection[str]:
        """The names of the bots that the worker that is next given a unit would not have to start."""

    def submit(self, ticket: int, unit: Unit) -> None: ...

    def cancel(self, ticket: int) -> None:
        """Stop a unit whose result is no longer wanted."""

    def reports(self, timeout: float) -> list[Report]: ...

    def release(self) -> None:
        """Start clearing up, as there is no more work. `close` waits for that."""

    def close(self) -> None: ...
