"""Is NEW better than OLD? Each deal is played once with NEW in each seat, against copies of OLD."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from referee.config.terms import Terms
from referee.kit.match import game_seed
from referee.ratings.sequential import SequentialTest
from referee.sandbox.box import Program
from referee.schedule.games import unit_ranges
from referee.table.records import Fault, Fixture, GameRecord, Unit
from referee.workers.crew import Crew, results_in_order

_BLOCK = 24  # deals a unit at most, so that little is played past the verdict


class Broken(Exception):
    """A bot faults so much that there is nothing to measure."""

    def __init__(self, name: str, fault: Fault) -> None:
        self.name, self.fault = name, fault


@dataclass
class Duel:
    new: Program
    old: Program
    terms: Terms
    seed: str
    test: SequentialTest
    max_games: int
    forfeits: Counter[str] = field(default_factory=Counter)
    first_faults: dict[str, Fault] = field(default_factory=dict)

    @property
    def games(self) -> int:
        return self.test.samples * self.terms.players

    def units(self) -> Iterator[tuple[int, Unit]]:
        """Each with NEW's seat. Every rotation and seat has a process of its own, so none sees a deal twice."""
        players = self.terms.players
        limits = dict.fromkeys((self.new.name, self.old.name), self.terms.limits.forfeits)
        for numbers in unit_ranges(self.max_games // players, self.terms.limits, largest=_BLOCK):
            deals = tuple(Fixture(f"duel-{n}", game_seed(self.seed, n), tuple(range(players))) for n in numbers)
            for rotation in range(players):
                seated = [self.new if seat == rotation else self.old for seat in range(players)]
                programs = tuple(replace(bot, copy=rotation * players + seat) for seat, bot in enumerate(seated))
                yield rotation, Unit(self.terms, programs, deals, forfeit_limits=limits)

    def play(self, crew: Crew, progress: Callable[[], None]) -> None:
        """Samples are taken in the order of their deals, so the workers cannot change the verdict."""
        rotations: list[Sequence[GameRecord]] = []
        with closing(results_in_order(crew, self.units(), progress=lambda _: progress())) as results:
            for _, result in results:
                for game in result.games:
                    for fault in game.faults:
                        if fault.turn is not None:
                            self.first_faults.setdefault(game.seats[fault.seat], fault)
                for seat, name in enumerate(result.games[0].seats):
                    forfeits = sum(fault.seat == seat for game in result.games for fault in game.faults)
                    if result.conduct[seat].never_started or forfeits >= self.terms.limits.forfeits:
                        raise Broken(name, self.first_faults[name])
                rotations.append(result.games)
                if len(rotations) == self.terms.players:
                    for games in zip(*rotations, strict=True):
                        self.forfeits.update(game.seats[fault.seat] for game in games for fault in game.faults)
                        self.test.add(sample_score(games))
                        if self.test.verdict != "inconclusive":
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
