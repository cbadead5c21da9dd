"""Choose the games of a review across many, and set a judge to work on all cores."""

import os
import random
import threading
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from referee.authoring.bot_judge import bot_judge
from referee.model.programs import Program, SandboxSpec
from referee.model.settings import Limits
from referee.report.review import Reviewer
from referee.standings.game_search import GameFilter, matching_games
from referee.store import database
from referee.store.bot_names import bot_named
from referee.store.damaged_games import replaying
from referee.store.reader import open_results
from referee.store.seat_record import SeatRecord, read_seat_record, seat_record
from referee.util.cores import process_map
from referee.util.errors import BadInput
from referee.util.text import count, fold, nearest


class ChosenGames(NamedTuple):
    """A fair sample of the games that a bot finished."""

    records: list[SeatRecord]
    deals: dict[str, Hashable]  # by game
    played: int
    forfeited: int
    limits: Limits | None  # fetched games do not say


def choose_games(folder: Path, bot: str | None, most: int, seed: str) -> ChosenGames:
    rng, fetched = random.Random(f"games {seed}".encode(errors="backslashreplace")), folder.glob("*-[0-9]*.json")
    paths = [] if os.path.exists(folder / database.FILE_NAME) else sorted(fetched)
    chosen = _from_fetched(paths, bot, most, rng) if paths else _from_results(folder, bot, most, rng)
    if not chosen.played:
        raise BadInput(f"{bot} has no games in {folder} yet, so there is nothing to review.")
    if not chosen.records:
        raise BadInput(
            f"The bot forfeited all of its {count(chosen.played, 'game')}, so there is nothing to review. "
            "`elevators faults` or `elevators status` says why."
        )
    return chosen


def _from_results(folder: Path, bot: str | None, most: int, rng: random.Random) -> ChosenGames:
    with open_results(folder) as stored:
        store = stored.renamed()
        if bot is None:
            names = [each.name for each in store.current_bots()]
            listed = ", ".join(names[:10]) + ", …" * (len(names) > 10)
            raise BadInput(f"Say whose games to review with --bot: {listed}. Or name one GAME.")
        own, settings = bot_named(store, bot), store.settings.game_settings
        played = [(game.game, game.result) for game in matching_games(store, GameFilter(own.id))]
        finished = [game for game, result in played if result != "forfeited"]
        games = [store.game(game) for game in rng.sample(finished, min(most, len(finished)))]
    records = []
    for game in games:
        seat = rng.choice([seat for seat, name in enumerate(game.seats) if name == own.name])  # a duel gives it several
        with replaying(game):
            records.append(seat_record(game, settings.ruleset, seat))
    deals: dict[str, Hashable] = {game.id: game.seed for game in games}
    return ChosenGames(records, deals, len(played), len(played) - len(finished), settings.limits)


def _from_fetched(paths: list[Path], bot: str | None, most: int, rng: random.Random) -> ChosenGames:
    everyones = {(each.game, each.bot): each for each in map(read_seat_record, paths)}.values()  # a copy counts once
    names = list(dict.fromkeys(record.bot for record in everyones))
    if bot is None and len(names) > 1:
        raise BadInput(f"Say whose games to review with --bot: {', '.join(names)}.")
    played = [record for record in everyones if bot is None or fold(record.bot) == fold(bot)]
    if bot is not None and not played:
        raise BadInput(f"No fetched game is of {bot!r}. {nearest(bot, names)}")
    finished = [record for record in played if not record.fault and any(turn.move for turn in record.turns)]
    records = rng.sample(finished, min(most, len(finished)))
    deals: dict[str, Hashable] = {record.game: record.game for record in records}
    return ChosenGames(records, deals, len(played), len(played) - len(finished), None)


@contextmanager
def net_reviewer(seed: str, workers: int) -> Iterator[Reviewer]:
    """The default judge holds Python's lock, so it needs a process for each core."""
    if_killed = "A process of the review was killed, perhaps for lack of memory. Try fewer --workers."
    with process_map(workers, if_killed) as spread:
        yield Reviewer(seed, map=spread)


@contextmanager
def bot_reviewer(seed: str, workers: int, sandbox: SandboxSpec, program: Program, limits: Limits) -> Iterator[Reviewer]:
    """A bot thinks in processes of its own, so threads are enough to keep them busy."""
    pool, is_cancelled = ThreadPoolExecutor(workers), threading.Event()
    with bot_judge(sandbox, program, limits, workers, is_cancelled) as judge:
        try:
            yield Reviewer(seed, judge, pool.map)
        finally:
            is_cancelled.set()
            pool.shutdown(cancel_futures=True)
