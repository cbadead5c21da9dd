"""Settle the top places: store each choice of more games, and check the stored choices."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from referee.model.programs import BotVersion
from referee.model.settings import Settle
from referee.schedule.tables import Table, teams
from referee.standings.bot_index import index_by_id
from referee.store.packing import SEAT_FIELDS
from referee.store.reader import Reader
from referee.store.stored_json import Checkpoint
from referee.store.writer import Writer
from referee.tournament.contenders import METHOD, choose_games

_CHUNK = 4096


class _Results:
    """The current games, from which a choice can be made as of any checkpoint."""

    def __init__(self, store: Reader) -> None:
        bots = sorted(store.current_bots(), key=lambda bot: bot.name)
        self.ids = {BotVersion(bot.name, bot.content_hash): bot.id for bot in bots}
        self._teams = list(teams({BotVersion(bot.name, bot.content_hash): bot.owner for bot in bots}).values())
        self._index_of = index_by_id(store, bots)
        keys, outcomes = [np.zeros((0, 2), np.int64)], bytearray()
        for chunk in store.numbered_outcomes(_CHUNK):
            keys.append(np.array([row[:2] for row in chunk]))
            outcomes += b"".join([row[2] for row in chunk])
        self._tables, self._numbers = np.concatenate(keys).T
        self._seats = np.frombuffer(outcomes, SEAT_FIELDS).reshape(-1, store.settings.game_settings.players)

    def choose(
        self, settle: Settle, disqualified: Sequence[int], spent: int, stops: Mapping[int, int]
    ) -> dict[Table, int]:
        """The games to add at each table. Of the tables whose ids are in `stops`, only so many games are looked at."""
        seen = np.ones(len(self._seats), bool)
        for table_id, stop in stops.items():
            seen &= (self._tables != table_id) | (self._numbers < stop)
        seats, versions = self._seats[seen], list(self.ids)
        out = [index for index, bot_id in enumerate(self.ids.values()) if bot_id in disqualified]
        room = settle.max_games - spent
        chosen = choose_games(self._index_of[seats["bot"]], seats["rank"], self._teams, out, settle, room)
        return {tuple(versions[bot] for bot in table): games for table, games in chosen.items()}


def games_spent(checkpoints: Sequence[Checkpoint]) -> int:
    return sum(sum(checkpoint.added.values()) for checkpoint in checkpoints)


def _disqualified(store: Reader) -> tuple[int, ...]:
    return tuple(bot.id for bot in store.current_bots() if bot.disqualified)


def _next_games(store: Reader, so_far: _Results, settle: Settle) -> dict[Table, int]:
    return so_far.choose(settle, _disqualified(store), games_spent(store.checkpoints()), {})


def add_checkpoint(results: Writer) -> dict[Table, int]:
    """Schedule the next games that bear on the top places, if any, and return them by table.

    Every scheduled game has been played, and the caller holds a transaction.
    """
    store = results.read()
    if (settle := store.settings.settle) is None or not store.table_count():
        return {}
    so_far = _Results(store)
    if chosen := _next_games(store, so_far, settle):
        added = results.add_games(chosen, so_far.ids, store.settings.games)
        results.save_checkpoint(Checkpoint(METHOD, store.schedule_digest(), settle, _disqualified(store), added))
    return chosen


def verify_checkpoints(store: Reader) -> Iterator[str]:
    """A line for each checkpoint that the results before it do not call for, and each table that none accounts for."""
    if store.settings.settle is None:
        return
    checkpoints, stops = store.checkpoints(), store.games_before_checkpoints()
    if any(checkpoint.added.keys() - stops.keys() for checkpoint in checkpoints):
        yield "a checkpoint chose a table that has no extra games"
        return
    so_far, tables, digest = _Results(store), {table.id: table for table in store.tables()}, store.schedule_digest()
    out = set(_disqualified(store))
    for number, checkpoint in enumerate(checkpoints):
        spent = games_spent(checkpoints[:number])
        stored = {tables[table_id].bots: games for table_id, games in checkpoint.added.items()}
        if checkpoint.method != METHOD:
            yield f"checkpoint {number + 1}: its method is not this release's. Upgrade elevators-arena"
        elif checkpoint.schedule_digest != digest:
            yield f"checkpoint {number + 1}: it was made for another schedule"
        elif not out.issuperset(checkpoint.disqualified):
            yield f"checkpoint {number + 1}: it leaves out a bot that is not disqualified"
        elif so_far.choose(checkpoint.settle, checkpoint.disqualified, spent, stops) != stored:
            yield f"checkpoint {number + 1}: its games are not those that the results before it call for"
        for table_id, games in checkpoint.added.items():
            stops[table_id] += games
    for table_id, stop in stops.items():
        if (table := tables[table_id]).games != stop:
            yield f"table {table.key}: it counts {table.games:,} games, but the checkpoints give it {stop:,}"


def stopped_early(store: Reader) -> bool:
    """Whether `settle` would play on."""
    if store.settings.settle is None:
        return False
    done, scheduled, _ = store.progress()
    return done < scheduled or bool(_next_games(store, _Results(store), store.settings.settle))


def inherited_games(store: Reader) -> int:
    """The extra games that count but were chosen for an earlier schedule, so that no checkpoint accounts for them."""
    return store.extra_games() - games_spent(store.checkpoints()) if store.settings.settle else 0
