"""The bounded choice of games that the site replays, and the sample behind each bot's sources of points."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from elevators.setups import setup_for
from referee.errors import BadInput
from referee.report.scoring import Sources, sources_by_seat
from referee.report.tally import GameKey, Tally
from referee.standings.compute import Standings
from referee.store.reader import DAMAGE, Reader
from referee.table.records import GameRecord

MAX_REPLAYS = 600


def games_listed(bots: int) -> int:
    """Of each kind, for each bot."""
    return 3 if bots <= 20 else 2 if bots <= 50 else 1


def games_sampled(bots: int) -> int:
    """For each bot."""
    return max(30, min(400, 20_000 // max(1, bots)))


def listed_games(tally: Tally, bots: int) -> list[GameKey]:
    """Those of the higher ranks first."""
    lists = (tally.best, tally.worst, tally.forfeited)
    return list(dict.fromkeys(game for bot in range(bots) for games in lists for game in games.of(bot)))


def load_games(store: Reader, keys: Iterable[GameKey]) -> Iterator[tuple[GameKey, GameRecord]]:
    numbers = defaultdict(list)
    for position, number in sorted(keys):
        numbers[position].append(number)
    tables = store.tables("position IN (SELECT value FROM json_each(?))", json.dumps(list(numbers)))
    for position, table in zip(numbers, tables, strict=True):
        for number in numbers[position]:
            for _, row in store.rows(table, number, number + 1):
                yield GameKey(position, number), store.unpack(row)


def sample_sources(store: Reader, standings: Standings, tally: Tally) -> dict[str, Sources]:
    """By name."""
    setup = setup_for(standings.players, store.settings.terms.ruleset)
    samplers = defaultdict(list)
    for place, bot in enumerate(standings.bots):
        for key in tally.sample.of(place):
            samplers[key].append(bot.name)
    sources = {bot.name: Sources() for bot in standings.bots}
    for key, game in load_games(store, samplers):
        with replaying(game):
            seats = sources_by_seat(game, setup)
        for name in samplers[key]:
            sources[name].add(seats[game.seats.index(name)])
    return sources


@contextmanager
def replaying(game: GameRecord) -> Iterator[None]:
    """A record can unpack and yet hold moves that make no game."""
    try:
        yield
    except DAMAGE as error:
        raise BadInput(f"Game {game.id} does not replay. `elevators verify` finds the damaged records.") from error
