"""The schedule of an experiment, in which one bot plays a field on paired deals.

Each deal is played once with the bot in each seat and the same opponents after it, so everybody holds every hand.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from referee.model.games import GameRecord
from referee.model.programs import Program
from referee.model.seeds import game_seed
from referee.model.settings import GameSettings
from referee.schedule.games import largest_unit

_BLOCK = 24  # deals at most, so that little is played past a verdict; a seed's lineups follow from it
Seated = tuple[Program, ...]


class Deal(NamedTuple):
    """The games of one deal. The measured bot has seat 0 in the first, then 1, and so on."""

    number: int
    games: tuple[GameRecord, ...]

    def score(self, against: str | None = None) -> float:
        """The bot's share of its pairwise results, or of those against one opponent that was at the table."""
        points = [
            (rank > game.ranks[own]) + (rank == game.ranks[own]) / 2
            for own, game in enumerate(self.games)
            for seat, rank in enumerate(game.ranks)
            if seat != own and against in (None, game.seats[seat])
        ]
        return sum(points) / len(points)


@dataclass(frozen=True, eq=False)
class Series:
    """Deals 0 to `deals` - 1 of a seed, less those that are `played`. All its bots have different names."""

    bot: Program
    opponents: tuple[Program, ...]
    game_settings: GameSettings
    seed: str
    deals: int
    played: Container[int] = ()
    side: int = 0  # series that share deals and opponents differ in this, so that they share no process

    @property
    def lap(self) -> int:
        """The deals in a block of each lineup."""
        return largest_unit(self.game_settings.limits, _BLOCK) * len(self.opponents)

    def block_of(self, deal: int) -> range:
        """All the deals in this one's block, played or not."""
        first, ring = deal - deal % self.lap, len(self.opponents)
        return range(first + deal % ring, min(self.deals, first + self.lap), ring)

    def blocks(self) -> Iterator[tuple[list[Seated], list[int]]]:
        """Each block's tables, one for each seat of the bot, and its deals.

        The opponents stand in a ring, and each deal starts one further round it, so as many deals as there are
        opponents give each one every place. The ring is shuffled after a block of each lineup.
        """
        ring = len(self.opponents)
        for first in range(0, self.deals, self.lap):
            order = sorted(range(ring), key=lambda index: game_seed(f"{self.seed}\0ring {first}", index))
            for start in range(ring):
                if missing := [number for number in self.block_of(first + start) if number not in self.played]:
                    places = range(start, start + self.game_settings.players - 1)
                    lineup = (self.bot, *(self.opponents[order[place % ring]] for place in places))
                    yield list(_rotations(lineup, self.side)), missing

    def copies(self) -> list[Program]:
        """The programs that play the bot's seats."""
        players = self.game_settings.players
        return [replace(self.bot, copy=(self.side * players + rotation) * players) for rotation in range(players)]


def _rotations(lineup: Seated, side: int) -> Iterator[Seated]:
    """Each rotation has processes of its own, as has each seat of one bot, so that none sees a deal twice."""
    players = len(lineup)
    for rotation in range(players):
        first = (side * players + rotation) * players
        copies = [replace(bot, copy=first + lineup[:at].count(bot)) for at, bot in enumerate(lineup)]
        yield tuple(copies[(seat - rotation) % players] for seat in range(players))
