"""Choose the games for the front page: close, between strong bots, and not all between the same ones."""

from collections import Counter
from collections.abc import Set

from referee.report.replay_selection import load_games
from referee.report.tally import GameKey, Tally
from referee.store.reader import Reader

FEATURED = 6
_CANDIDATES = 48  # that are read from the store
# What a repeat adds to a game's cost, which is in Elo.
_SAME_DUEL, _SAME_BOT, _SAME_TABLE = 100, 25, 300


def featured_games(store: Reader, tally: Tally, disqualified: Set[str]) -> list[GameKey]:
    """The games, the best first. One with a disqualified bot is the last resort."""
    ranked = sorted((cost + _SAME_DUEL * nth, key) for key, cost, nth in tally.close.entries())
    costs = {key: cost for cost, key in ranked[:_CANDIDATES]}
    tables = {key: frozenset(game.seats) for key, game in load_games(store, costs)}
    chosen: list[GameKey] = []
    bots_shown, tables_shown = Counter[str](), Counter[frozenset[str]]()

    def cost_now(key: GameKey) -> tuple[bool, int, GameKey]:
        repeats = _SAME_BOT * sum(bots_shown[bot] for bot in tables[key]) + _SAME_TABLE * tables_shown[tables[key]]
        return bool(tables[key] & disqualified), costs[key] + repeats, key

    while tables and len(chosen) < FEATURED:
        chosen.append(min(tables, key=cost_now))
        table = tables.pop(chosen[-1])
        bots_shown.update(table)
        tables_shown[table] += 1
    return chosen
