"""Play one bot against a field on paired deals, as `duel`, `gauntlet` and `tune` do.

Each deal is played once with the bot in each seat and the same opponents after it, so everybody holds every hand.
"""

from collections import Counter
from collections.abc import Callable, Container, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from referee.model.games import GameRecord, ScheduledGame
from referee.model.programs import Program
from referee.model.seeds import game_seed
from referee.model.settings import GameSettings
from referee.model.units import Unit, UnitResult
from referee.schedule.games import largest_unit
from referee.workers.dispatch import results_in_order
from referee.workers.pool import WorkerPool

_BLOCK = 24  # deals a unit at most, so that little is played past a verdict


class TooManyFaults(Exception):
    """A bot faults so much that there is nothing to measure."""

    def __init__(self, name: str) -> None:
        self.name = name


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

    def units(self) -> Iterator[tuple["Block", Unit]]:
        """Each block's units, one for each seat of the bot."""
        players = self.game_settings.players
        for lineup, numbers in self._lineups():
            block, table = Block(self, numbers), (self.bot, *lineup)
            limits = {program.name: self.game_settings.limits.forfeits for program in table}
            deals = tuple(ScheduledGame(f"deal-{n}", game_seed(self.seed, n), tuple(range(players))) for n in numbers)
            for rotation in range(players):
                # Each rotation has processes of its own, as has each seat of one bot, so none sees a deal twice.
                copies = [replace(p, copy=rotation * players + table[:i].count(p)) for i, p in enumerate(table)]
                seated = tuple(copies[(seat - rotation) % players] for seat in range(players))
                yield block, Unit(self.game_settings, seated, deals, forfeit_limits=limits)

    def copies(self) -> list[Program]:
        """The programs that play the bot's seats."""
        players = self.game_settings.players
        return [replace(self.bot, copy=rotation * players) for rotation in range(players)]

    def _lineups(self) -> Iterator[tuple[tuple[Program, ...], list[int]]]:
        """Who follows the bot round the table, and in which deals.

        The opponents stand in a ring, and each deal starts one further round it, so as many deals as there are
        opponents give each one every place. The ring is shuffled after a block of each lineup.
        """
        size, ring = largest_unit(self.game_settings.limits, _BLOCK), len(self.opponents)
        for first in range(0, self.deals, size * ring):
            order = sorted(range(ring), key=lambda index: game_seed(f"{self.seed}\0ring {first}", index))
            for start in range(ring):
                numbers = range(first + start, min(self.deals, first + size * ring), ring)
                if missing := [number for number in numbers if number not in self.played]:
                    places = range(start, start + self.game_settings.players - 1)
                    yield tuple(self.opponents[order[place % ring]] for place in places), missing


@dataclass(eq=False)
class Block:
    """Some deals of one lineup. If a bot is `broken`, it ends with the unit that showed so, and none of it counts."""

    series: Series
    numbers: list[int]
    results: list[UnitResult] = field(default_factory=list)  # by the bot's seat
    broken: str | None = None

    def deals(self) -> list[Deal]:
        by_deal = zip(*(result.games for result in self.results), strict=True)
        return [] if self.broken else [Deal(*deal) for deal in zip(self.numbers, by_deal, strict=True)]


def play_blocks(
    worker_pool: WorkerPool, series: Iterable[Series], progress: Callable[[float], None]
) -> Generator[Block, None, None]:
    """Play these series, and yield their blocks in order, so that the workers cannot change a result.

    A series ends at a broken block. `progress` hears how many games' worth are played but not yet yielded.
    """
    ended, in_hand, streaks = set[Series](), 0, Counter[str]()

    def units() -> Iterator[tuple[Block, Unit]]:
        for each in series:
            for job in each.units():
                if each in ended:
                    break
                yield job

    def amend(block: Block, unit: Unit) -> Unit | None:
        return None if block.series in ended else unit

    with closing(results_in_order(worker_pool, units(), amend, lambda games: progress(in_hand + games))) as results:
        for block, result in results:
            block.results.append(result)
            block.broken = _broken_bot(result, block.series.game_settings, streaks)
            in_hand += len(result.games)
            if block.broken:
                ended.add(block.series)
            if block.broken or len(block.results) == block.series.game_settings.players:
                in_hand = 0
                yield block


def _broken_bot(result: UnitResult, game_settings: GameSettings, streaks: Counter[str]) -> str | None:
    """`streaks` counts each bot's forfeits since it last finished a game, as a unit may be too small to tell."""
    for seat, name in enumerate(result.games[0].seats):
        forfeits = sum(fault.seat == seat for game in result.games for fault in game.faults)
        streaks[name] = streaks[name] + forfeits if forfeits == len(result.games) else 0
        if result.stats[seat].never_started or max(forfeits, streaks[name]) >= game_settings.limits.forfeits:
            return name
    return None
