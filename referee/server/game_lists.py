"""List a bot's games a page at a time, by result and by opponent."""

from collections.abc import Iterator
from itertools import islice

from referee.server.records import GameList, GameResult, ListedGame
from referee.server.refusals import Refusal
from referee.store.packing import SEAT
from referee.store.reader import Reader
from referee.util.text import fold

PAGE = 50


def list_games(store: Reader, bot: str, result: GameResult | None, opponent: str | None, offset: int) -> GameList:
    """The games that count now. `store` and the names are the public ones."""
    ids = {fold(each.name): each.id for each in store.current_bots()}
    for name in filter(None, (bot, opponent)):
        if fold(name) not in ids:
            raise Refusal("not_found", f"No bot named {name!r} is in play.")

    def games() -> Iterator[ListedGame]:
        for game_id, outcome in store.outcomes_with({ids[fold(name)] for name in (bot, opponent) if name}):
            bots, scores, ranks, faults = map(list, zip(*SEAT.iter_unpack(outcome), strict=True))
            seat = bots.index(ids[fold(bot)])
            came_to: GameResult = "forfeited" if faults[seat] else "won" if ranks[seat] == 1 else "lost"
            if result in (None, came_to):
                yield ListedGame(game_id, [store.bots[each].name for each in bots], scores, ranks, seat, came_to)

    found = list(islice(games(), offset, offset + PAGE + 1))
    return GameList(found[:PAGE], len(found) > PAGE)
