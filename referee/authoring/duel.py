"""Is NEW better than OLD? Each deal is played once with NEW in each seat, against copies of OLD."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from referee.model.faults import Fault
from referee.model.games import GameRecord, ScheduledGame
from referee.model.programs import Program
from referee.model.seeds import game_seed
from referee.model.settings import GameSettings
from referee.model.units import Unit
from referee.ratings.sequential import SequentialTest
from referee.schedule.games import unit_ranges
from referee.workers.dispatch import results_in_order
from referee.workers.pool import WorkerPool

_BLOCK = 24  # deals a unit at most, so that little is played past the verdict


class TooManyFaults(Exception):
    """A bot faults so much that there is nothing to measure."""

    def __init__(self, name: str, fault: Fault) -> None:
        self.name, self.fault = name, fault


@dataclass
class Duel:
    new: Program
    old: Program
    game_settings: GameSettings
    seed: str
    test: SequentialTest
    max_games: int
    forfeits: Counter[str] = field(default_factory=Counter)
    first_faults: dict[str, Fault] = field(default_factory=dict)

    @property
    def games(self) -> int:
        return self.test.samples * self.game_settings.players

    def units(self) -> Iterator[tuple[int, Unit]]:
        """The duel's units, each with NEW's seat.

        Every rotation and seat has a process of its own, so none sees a deal twice.
        """
        players = self.game_settings.players
        limits = dict.fromkeys((self.new.name, self.old.name), self.game_settings.limits.forfeits)
        for numbers in unit_ranges(self.max_games // players, self.game_settings.limits, largest=_BLOCK):
            deals = tuple(ScheduledGame(f"duel-{n}", game_seed(self.seed, n), tuple(range(players))) for n in numbers)
            for rotation in range(players):
                seated = [self.new if seat == rotation else self.old for seat in range(players)]
                programs = tuple(replace(bot, copy=rotation * players + seat) for seat, bot in enumerate(seated))
                yield rotation, Unit(self.game_settings, programs, deals, forfeit_limits=limits)

    def play(self, worker_pool: WorkerPool, progress: Callable[[], None]) -> None:
        """Play until the test decides or the games run out.

        Samples are taken in the order of their deals, so the workers cannot change the verdict.
        """
        rotations: list[Sequence[GameRecord]] = []
        with closing(results_in_order(worker_pool, self.units(), progress=lambda _: progress())) as results:
            for _, result in results:
                for game in result.games:
                    for fault in game.faults:
                        if fault.turn is not None:
                            self.first_faults.setdefault(game.seats[fault.seat], fault)
                for seat, name in enumerate(result.games[0].seats):
                    forfeits = sum(fault.seat == seat for game in result.games for fault in game.faults)
                    if result.stats[seat].never_started or forfeits >= self.game_settings.limits.forfeits:
                        raise TooManyFaults(name, self.first_faults[name])
                rotations.append(result.games)
                if len(rotations) == self.game_settings.players:
                    for games in zip(*rotations, strict=True):
                        self.forfeits.update(game.seats[fault.seat] for game in games for fault in game.faults)
                        self.test.add(sample_score(games))
                        if self.test.decision != "inconclusive":
                            return
                    rotations = []


def sample_score(games: Sequence[GameRecord]) -> float:
    """NEW's share of its pairwise results on one deal. It has seat 0 in the first game, then 1, and so on."""
    points = sum(
        (rank > game.ranks[new]) + (rank == game.ranks[new]) / 2
        for new, game in enumerate(games)
        for seat, rank in enumerate(game.ranks)
        if seat != new
    )
    return points / (len(games) * (len(games) - 1))
