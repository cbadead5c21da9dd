"""A schedule for a large field: so many tables a bot, with every pair meeting as evenly as a search can make it."""

import itertools
import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from referee.schedule.tables import Owners, Table, export_order, teams

_MAX_STEPS = 400_000
_HURRIED_STEPS = 30_000  # a tenth of a second


def tables_to_add(
    owners: Owners, players: int, tables_per_bot: int, standing: Sequence[Table], hurry: bool = False
) -> list[Table]:
    """The tables to add to those `standing`, so that each bot has its share or every table open to it.

    All bots are linked by a chain of tables, even where that takes more than their share. `hurry` is for a newcomer to
    a live league, where every worker waits for the search.
    """
    bots = sorted(owners)
    number = {bot: index for index, bot in enumerate(bots)}
    team = teams(owners)
    design = _Design([team[bot] for bot in bots], players, tables_per_bot)
    for table in standing:
        design.enter(tuple(number[bot] for bot in table), +1)
    added = design.fill()
    design.improve(added, _HURRIED_STEPS if hurry and standing else _MAX_STEPS)
    added += design.connect()
    return export_order([tuple(bots[index] for index in table) for table in added])


class _Design:
    def __init__(self, teams: list[object], players: int, share: int) -> None:
        self._teams, self._players, self._share = teams, players, share
        self._bots = range(len(teams))
        self._tables: set[tuple[int, ...]] = set()
        self._load = [0] * len(teams)
        self._met = [[0] * len(teams) for _ in teams]
        self._late: set[int] = set()
        self._rng = random.Random(0)

    def enter(self, table: tuple[int, ...], sign: int) -> None:
        (self._tables.add if sign > 0 else self._tables.remove)(table)
        for bot in table:
            self._load[bot] += sign
        for one, other in itertools.permutations(table, 2):
            self._met[one][other] += sign

    def fill(self) -> list[tuple[int, ...]]:
        added = []
        self._late = {bot for bot in self._bots if self._tables and not self._load[bot]}
        short = set(self._bots)
        while short := {bot for bot in short if self._load[bot] < self._share}:
            neediest = min(short, key=lambda bot: (self._load[bot], self._rng.random()))
            if table := next(self._new_tables([neediest], list(self._bots)), None):
                self.enter(table, +1)
                added.append(table)
            else:
                short.remove(neediest)
        return added

    def _new_tables(self, seated: list[int], candidates: list[int]) -> Iterator[tuple[int, ...]]:
        """Completions of a table, best first: with bots short of tables, then with those met least."""
        if len(seated) == self._players:
            if (table := tuple(sorted(seated))) not in self._tables:
                yield table
            return
        met = [sum(column) for column in zip(*(self._met[bot] for bot in seated), strict=True)]
        load, share, team = self._load, self._share, self._teams[seated[-1]]

        def turn(bot: int) -> int:
            return share + 1 if self._have_met_enough(bot, seated) else min(load[bot], share)

        candidates = [bot for bot in candidates if self._teams[bot] != team]
        candidates.sort(key=lambda bot: (turn(bot), met[bot], load[bot], self._rng.random()))
        for index, bot in enumerate(candidates):
            yield from self._new_tables([*seated, bot], candidates[index + 1 :])

    def _have_met_enough(self, bot: int, others: Iterable[int]) -> bool:
        """Whether a late bot has had its share of tables with another. Being short together, they would share all."""
        if bot not in self._late:
            return False
        fair = math.ceil(self._share * (self._players - 1) / (len(self._bots) - 1))
        return any(self._met[bot][other] >= fair for other in self._late.intersection(others))

    def connect(self) -> list[tuple[int, ...]]:
        """Add tables until no group of bots is cut off from the rest, as it could not be ranked against them."""
        added = []
        while len(set(group := self._groups())) > 1:
            table: list[int] = []
            while len(table) < self._players:
                teams, groups = {self._teams[bot] for bot in table}, {group[bot] for bot in table}
                free = [bot for bot in self._bots if self._teams[bot] not in teams]
                table.append(min(free, key=lambda bot: (group[bot] in groups, self._load[bot])))
            added.append(tuple(sorted(table)))
            self.enter(added[-1], +1)
        return added

    def _groups(self) -> list[int]:
        """For each bot, the first bot that a chain of tables links it to."""
        group = [-1] * len(self._bots)
        for first in self._bots:
            reached = [first]
            while reached:
                if group[bot := reached.pop()] < 0:
                    group[bot] = first
                    reached += [other for other, times in enumerate(self._met[bot]) if times and group[other] < 0]
        return group

    def improve(self, tables: list[tuple[int, ...]], most_steps: int) -> None:
        """Swap bots between tables to lower the sum of squared meetings. Early on, a few swaps may raise it."""
        steps = min(most_steps, 10_000 * len(tables))
        for step in range(steps):
            if step % len(self._bots) ** 2 == 0 and self._is_even():
                break
            slack = int(self._rng.random() < 0.02 * (0.7 - step / steps))
            first, second = self._rng.randrange(len(tables)), self._rng.randrange(len(tables))
            leaver = self._rng.choice(tables[first])
            if self._load[leaver] > self._share and step % 2:
                self._replace(tables, first, leaver, self._rng.choice(self._bots))
            else:
                self._swap(tables, first, second, leaver, self._rng.choice(tables[second]), slack)
        # A bot may have been left with a seat too many where the last tables were hard to fill.
        for index in reversed(range(len(tables))):
            if all(self._load[bot] > self._share for bot in tables[index]):
                self.enter(tables.pop(index), -1)

    def _is_even(self) -> bool:
        pairs = itertools.combinations(self._bots, 2)
        meetings = Counter(self._met[a][b] for a, b in pairs if self._teams[a] != self._teams[b])
        return max(meetings) - min(meetings) <= 1 and max(self._load) - min(self._load) <= 1

    def _cost(self, stayers: Sequence[int], leaver: int, joiner: int) -> int:
        gains, losses = self._met[joiner], self._met[leaver]
        return sum([gains[bot] - losses[bot] + 1 for bot in stayers])

    def _with(self, table: tuple[int, ...], leaver: int, joiner: int) -> tuple[int, ...] | None:
        if self._have_met_enough(joiner, (bot for bot in table if bot != leaver)):
            return None
        changed = tuple(sorted(joiner if bot == leaver else bot for bot in table))
        return changed if changed not in self._tables and len({self._teams[b] for b in changed}) == len(table) else None

    def _set(self, tables: list[tuple[int, ...]], index: int, table: tuple[int, ...]) -> None:
        self.enter(tables[index], -1)
        self.enter(table, +1)
        tables[index] = table

    def _replace(self, tables: list[tuple[int, ...]], index: int, leaver: int, joiner: int) -> None:
        gap = self._load[leaver] - self._load[joiner]
        cost = self._cost([bot for bot in tables[index] if bot != leaver], leaver, joiner)
        fresh = len(tables) == len(self._tables)  # only then do even loads come before even meetings
        if ((gap > 1 and fresh) or (gap > 0 and cost <= 0)) and (table := self._with(tables[index], leaver, joiner)):
            self._set(tables, index, table)

    def _swap(self, tables: list[tuple[int, ...]], first: int, second: int, one: int, other: int, slack: int) -> None:
        here, there = tables[first], tables[second]
        if one in there or other in here:
            return
        cost = self._cost([bot for bot in here if bot != one and bot not in there], one, other)
        cost += self._cost([bot for bot in there if bot != other and bot not in here], other, one)
        if (
            cost <= slack
            and (new_here := self._with(here, one, other))
            and (new_there := self._with(there, other, one))
        ):
            self._set(tables, first, new_here)
            self._set(tables, second, new_there)
