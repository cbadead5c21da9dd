"""The class that a bot extends, and the call that puts it on the line."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from elevators.moves import Move
from elevators.view import View


@dataclass(frozen=True, slots=True)
class Result:
    """How a game ended for you. `forfeit` is the reason if you forfeited, such as "timeout"."""

    seat: int
    scores: tuple[int, ...]
    ranks: tuple[int, ...]
    forfeit: str | None = None


class Bot(ABC):
    """One instance plays one game. After a restart a new one takes over mid-game, so trust the view over `self`."""

    @abstractmethod
    def play(self, view: View) -> Move:
        """Choose one of `view.legal_moves`. An exception forfeits this game alone."""

    def game_over(self, result: Result) -> None:  # noqa: B027 (optional on purpose)
        """Called after the game has ended."""


def run(bot: Callable[[], Bot]) -> None:
    """Play for the referee until it hangs up. `bot` is your class, or any function that makes an instance."""
    from elevators.client import serve  # only a running bot needs gRPC

    serve(bot)
