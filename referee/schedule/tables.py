"""Tables: which bots sit together."""

import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from referee.model.programs import BotVersion
from referee.util.text import fold

MAX_TABLES = 1_000_000


Table = tuple[BotVersion, ...]  # sorted
Owners = Mapping[BotVersion, str | None]


def table_digest(table: Table) -> bytes:
    return hashlib.sha256(json.dumps(table).encode()).digest()


def table_key(table: Table) -> str:
    return table_digest(table).hex()[:12]


def teams(owners: Owners) -> dict[BotVersion, object]:
    """Each bot's team. Bots of one team never share a table. A bot with no owner is a team of its own."""
    return {bot: bot if owner is None else fold(owner) for bot, owner in owners.items()}


def count_tables(owners: Owners, players: int) -> int:
    ways = [1] + [0] * players  # of choosing so many bots from the teams so far, one at most from each
    for size in Counter(teams(owners).values()).values():
        for seats in range(players, 0, -1):
            ways[seats] += ways[seats - 1] * size
    return ways[players]


def every_table(owners: Owners, players: int) -> Iterator[Table]:
    """Every table, in the released order of exports: all tables among `players` pairs of bots come together."""
    team = teams(owners)
    bots = sorted(owners)
    pairs = [bots[start : start + 2] for start in range(0, len(bots), 2)]
    for chosen in itertools.combinations_with_replacement(range(len(pairs)), players):
        parts = [itertools.combinations(pairs[pair], seats) for pair, seats in Counter(chosen).items()]
        for groups in itertools.product(*parts):
            table = tuple(itertools.chain(*groups))
            if len({team[bot] for bot in table}) == players:
                yield table


def export_order(tables: Sequence[Table], recent_bots: int = 8, lookahead: int = 200) -> list[Table]:
    """Put a sparse schedule in the released order of exports. fair_order.py has the order of play.

    Next comes the table, among those near at hand, that has most bots among the last `recent_bots` seated.
    """
    waiting = sorted(tables, reverse=True)
    recent: dict[BotVersion, None] = {}
    ordered: list[Table] = []
    while waiting:
        near = range(len(waiting) - 1, max(-1, len(waiting) - 1 - lookahead), -1)
        ordered.append(waiting.pop(max(near, key=lambda index: len(recent.keys() & waiting[index]))))
        others = [bot for bot in recent if bot not in ordered[-1]]
        recent = dict.fromkeys([*others, *ordered[-1]][-recent_bots:])
    return ordered
