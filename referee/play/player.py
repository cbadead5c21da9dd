"""What `play_unit` needs from whoever fills a seat: a bot, a person or random moves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from referee.model.settings import MAX_BATCH
from referee.model.units import BotStats
from referee.play.game import Game


class Player(ABC):
    games_at_once = MAX_BATCH  # the most that it can play side by side; it may lower this at any time

    def __init__(self) -> None:
        self.stats = BotStats()

    def begin(self, games: Sequence[Game]) -> None:  # noqa: B027 (optional on purpose)
        """These games start now, and no others until all of them have ended."""

    @abstractmethod
    def move(self, games: Sequence[Game]) -> None:
        """Move or forfeit in these games, which wait for this player. Any that it leaves are offered again."""

    def end(self, games: Sequence[Game]) -> None:  # noqa: B027
        """These games are over."""

    def finish(self) -> None:  # noqa: B027
        """The unit is over."""


class RandomPlayer(Player):
    """Plays seeded random moves, and needs no process."""

    def move(self, games: Sequence[Game]) -> None:
        for game in games:
            game.play(game.stand_in_move())
