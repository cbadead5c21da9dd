"""The bounded choice of games that the site replays, and the sample behind each bot's sources of points."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from elevators.setups import setup_for
from referee.model.games import GameRecord
from referee.report.point_sources import Sources, sources_by_seat
from referee.report.tally import GameKey, Tally
from referee.standings.compute import Standings
from referee.store.damaged_games import replaying
from referee.store.reader import Reader

MAX_REPLAYS = 600


def games_listed(bots: int) -> int:
    """How many games of each kind a bot's page lists."""
    return 3 if bots <= 20 else 2 if bots <= 50 else 1


def games_sampled(bots: int) -> int:
    """How many of each bot's games are replayed to find where its points come from."""
    return max(30, min(400, 20_000 // max(1, bots)))


def listed_games(tally: Tally, bots: int) -> list[GameKey]:
    """The games that the bots' pages list, those of the higher ranks first."""
    lists = (tally.best, tally.worst, tally.forfeited)
    return list(dict.fromkeys(game for bot in range(bots) for games in lists for game in games.of(bot)))


def load_games(store: Reader, keys: Iterable[GameKey]) -> Iterator[tuple[GameKey, GameRecord]]:
    numbers = defaultdict(list)
    for position, number in sorted(keys):
        numbers[position].append(number)
    for position, table in zip(numbers, store.tables_at(numbers), strict=True):
        for _, run in groupby(enumerate(numbers[position]), lambda pair: pair[1] - pair[0]):
            in_a_row = [number for _, number in run]
            for number, row in store.rows(table, in_a_row[0], in_a_row[-1] + 1):
                yield GameKey(position, number), store.unpack(row)


def sample_sources(store: Reader, standings: Standings, tally: Tally) -> dict[str, Sources]:
    """Where each bot's points come from in its sample of games, by name."""
    setup = setup_for(standings.players, store.settings.game_settings.ruleset)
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
