"""List a bot's games a page at a time, by result and by opponent."""

from collections.abc import Iterator
from itertools import islice

from referee.server.records import GameList, GameResult, ListedGame
from referee.server.refusals import Refusal
from referee.store.packing import SEAT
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
    opponents = [each.id for each in store.bots.values() if opponent and fold(each.name) == fold(opponent)]
    if opponent and not opponents:
        raise Refusal("not_found", f"No bot named {opponent!r} has played.")

    def games() -> Iterator[ListedGame]:
        for game_id, outcome in store.outcomes_with(bot_id, opponents, is_any):
            bots, scores, ranks, faults = map(list, zip(*SEAT.iter_unpack(outcome), strict=True))
            seat = bots.index(bot_id)
            came_to: GameResult = "forfeited" if faults[seat] else "won" if ranks[seat] == 1 else "lost"
            if result in (None, came_to):
                yield ListedGame(game_id, [store.bots[each].name for each in bots], scores, ranks, seat, came_to)

    found = list(islice(games(), offset, offset + PAGE + 1))
    return GameList(found[:PAGE], len(found) > PAGE)
