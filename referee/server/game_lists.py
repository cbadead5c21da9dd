"""List a bot's games a page at a time, by result and by opponent."""

from itertools import islice

from referee.server.records import GameList, ListedGame
from referee.server.refusals import Refusal
from referee.standings.game_search import GameFilter, GameResult, matching_games
from referee.store.reader import Reader
from referee.util.text import fold

PAGE = 50


def current_id(store: Reader, name: str) -> int:
    for bot in store.current_bots():
        if fold(bot.name) == fold(name):
            return bot.id
    raise Refusal("not_found", f"No bot named {name!r} is in play.")


def list_games(
    store: Reader, bot_id: int, result: GameResult | None, opponent: str | None, offset: int, is_any: bool = False
) -> GameList:
    """The games that count now, or with `is_any` all that are stored. `store` and the names are the public ones."""
    opponents = tuple(each.id for each in store.bots.values() if opponent and fold(each.name) == fold(opponent))
    if opponent and not opponents:
        raise Refusal("not_found", f"No bot named {opponent!r} has played.")

    games = matching_games(store, GameFilter(bot_id, opponents, result, is_any=is_any))
    found = [ListedGame(*game[:6]) for game in islice(games, offset, offset + PAGE + 1)]
    return GameList(found[:PAGE], len(found) > PAGE)
