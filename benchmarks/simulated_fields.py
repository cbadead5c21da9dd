"""Fields of known strength, and tournaments among them that are settled by the real code."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from referee.model.programs import BotVersion
from referee.model.settings import Settle
from referee.ratings.elo import ELO, Floats, Integers
from referee.schedule.sparse import tables_to_add
from referee.tournament.contenders import choose_games

GAMES_A_TABLE, TABLES_PER_BOT = 12, 8
RING_ELO = 60  # that a bot in a ring gains against the next one, at two seats


class Games(NamedTuple):
    bots: Integers
    ranks: Integers

    def first(self, games: int) -> "Games":
        return Games(self.bots[:games], self.ranks[:games])


@dataclass(frozen=True)
class SimulatedField:
    strength: Floats
    edge: Floats  # [i, j] is what i gains on j when they share a table, beyond their strengths

    def play(self, tables: Integers, rng: np.random.Generator) -> Games:
        """One game at each row, ranked by Plackett–Luce."""
        strength = self.strength[tables] + self.edge[tables[:, :, None], tables[:, None, :]].sum(axis=2) / 2
        return Games(tables, 1 + (-strength / ELO - rng.gumbel(size=tables.shape)).argsort().argsort())


def normal_field(rng: np.random.Generator) -> SimulatedField:
    return SimulatedField(150 * rng.normal(size=60), np.zeros((60, 60)))


def field_with_leaders(rng: np.random.Generator, leaders: tuple[float, ...], ring: bool = False) -> SimulatedField:
    """Twelve bots under shuffled names. In a ring, each leader has an edge over the one above, and the first the last.

    A bot's edges cancel out over even tables, so its strength is still what they would rate it at.
    """
    strength = np.array([*leaders, *(-100 - 30 * place for place in range(len(leaders), 12))], float)
    edge = np.zeros((12, 12))
    for above in range(len(leaders) if ring else 0):
        below = (above + 1) % len(leaders)
        edge[below, above], edge[above, below] = RING_ELO, -RING_ELO
    names = rng.permutation(12)
    return SimulatedField(strength[names], edge[np.ix_(names, names)])


@cache
def _ordinary_schedule(bots: int, players: int) -> Integers:
    owners = {BotVersion(f"{number:03}", ""): None for number in range(bots)}
    tables = [[int(bot.name) for bot in table] for table in tables_to_add(owners, players, TABLES_PER_BOT, [])]
    return np.repeat(tables, GAMES_A_TABLE, axis=0)


def play_and_settle(field: SimulatedField, players: int, settle: Settle, rng: np.random.Generator) -> Games:
    """A tournament's games, in the order of their checkpoints."""
    everyone = range(len(field.strength))
    games, room = field.play(_ordinary_schedule(len(everyone), players), rng), settle.max_games
    while chosen := choose_games(*games, everyone, (), settle, room):
        more = field.play(np.repeat(list(chosen), list(chosen.values()), axis=0), rng)
        games, room = Games(*map(np.concatenate, zip(games, more, strict=True))), room - len(more.bots)
    return games
