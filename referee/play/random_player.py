"""A player of seeded random moves, which needs no process of its own."""

from collections.abc import Sequence

from referee.model.units import BotStats
from referee.play.game import Game


class RandomPlayer:
    def __init__(self) -> None:
        self.stats = BotStats()

    def move(self, games: Sequence[Game]) -> None:
        for game in games:
            game.play(game.stand_in_move())

    def finish(self) -> None:
        pass
