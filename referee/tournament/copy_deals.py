"""Copy an experiment's played deals into another results folder."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from referee.model.games import GameRecord
from referee.model.programs import BotVersion
from referee.model.units import BotStats, UnitResult
from referee.schedule.paired_deals import Deal
from referee.store.writer import Writer


def copy_deals(results: Writer, deals: Iterable[Deal], versions: Mapping[str, BotVersion]) -> None:
    """Save these deals as counted. `versions` gives the folder's bot for each name in their games.

    Moves, notes, times and forfeits are copied, but not what the bots printed or were billed. The caller holds a
    transaction, and has no game under way at these tables.
    """
    by_table = defaultdict[tuple[BotVersion, ...], dict[int, GameRecord]](dict)
    for deal in deals:
        for game in deal.games:
            table = tuple(versions[name] for name in game.seats)
            by_table[table][deal.number] = replace(game, seats=tuple(bot.name for bot in table))
    ids = results.add_bots({})
    for table, games in by_table.items():
        table_id, numbers = results.schedule_deals(table, ids, {deal: game.seed for deal, game in games.items()})
        unit = UnitResult(tuple(games.values()), tuple(BotStats() for _ in table), worker="copied")
        results.save_unit(table_id, numbers, {bot.name: ids[bot] for bot in table}, unit)
        results.count_games(table_id, numbers)
