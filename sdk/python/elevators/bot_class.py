"""The class that a bot extends."""

from abc import ABC, abstractmethod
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
    """A player of one game. After a restart a new instance takes over mid-game, so trust the view over `self`."""

    @abstractmethod
    def play(self, view: View) -> Move:
        """Choose one of `view.legal_moves`. An exception forfeits this game alone."""

    def game_over(self, result: Result) -> None:  # noqa: B027 (optional on purpose)
        """Called after the game has ended."""
