"""Check a results folder against its seed and the rules."""

import itertools
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from referee.model.faults import BY_ORGANISER
from referee.model.games import ScheduledGame
from referee.model.seeds import game_seed
from referee.schedule.games import scheduled_games
from referee.schedule.tables import table_key
from referee.standings.compute import compute_standings
from referee.standings.formats import FORMATS
from referee.store.packing import DECODE_ERRORS
from referee.store.reader import Reader, StoredTable
from referee.tournament.settle import games_spent, inherited_games, out_of_time, stopped_early, verify_checkpoints
from referee.tournament.verify_replay import Replay, replay_all
from referee.util.cores import process_map
from referee.util.errors import BadInput
from referee.util.system import MOST_WORKERS
from referee.util.text import count

_BATCH = 250  # games that a process replays at a time
_GAMES_A_WORKER = 2000  # fewer would not pay for starting it


def verify_games(store: Reader, tick: Callable[[], None], workers: int = 1) -> Iterator[str]:
    """A line for each game that is missing or not what its seed and its moves make it.

    Only this process reads the store, so all of up to so many `workers` check one view of it.
    """
    current, _, superseded = store.progress()
    workers = min(workers, MOST_WORKERS, (current + superseded) // _GAMES_A_WORKER)
    job = partial(replay_all, store.settings.game_settings, {bot.id: bot.name for bot in store.bots.values()})
    findings = (finding for table in store.all_tables() for finding in _look_over(store, table, tick))
    with process_map(workers, "A process that was replaying games was killed. Run the command again.") as spread:
        for lines in spread(job, iter(lambda: list(itertools.islice(findings, _BATCH)), [])):
            yield from lines


def _look_over(store: Reader, table: StoredTable, tick: Callable[[], None]) -> Iterator[str | Replay]:
    """A table's problems that show without a replay, and among them the games that need one."""
    if table_key(table.bots) != table.key:
        yield f"table {table.key}: its bots' names or hashes were altered"
    missing = set(range(table.played)) - store.reopened(table)
    bots, follows_from_the_seed = [bot.name for bot in table.bots], _seed_check(store, table)
    for number, row in store.rows(table):
        game_id = f"{table.key}-{number}"
        if number not in missing:
            yield f"game {game_id}: it was never scheduled"
        elif not follows_from_the_seed(number, row.scheduled):
            yield f"game {game_id}: its deal does not follow from the seed"
        else:
            yield Replay(game_id, bots, row)
        missing.discard(number)
        tick()
    yield from (f"game {table.key}-{number}: it is missing" for number in sorted(missing))


def _seed_check(store: Reader, table: StoredTable) -> Callable[[int, ScheduledGame], bool]:
    """Tells whether a game's own seed, which a store may list, is the right one, as far as that can be told."""
    secret, experiment = store.settings.secret, store.settings.experiment
    if experiment and experiment.command != "tune":
        deals = store.deal_numbers(table)
        return lambda number, game: game.seed == game_seed(secret, deals.get(number, -1))
    if experiment or store.is_aliased_copy:  # each trial of a tuning has a seed of its own
        return lambda number, game: True
    if store.lists_seeds(table):
        return lambda number, game: game == next(scheduled_games(secret, table.bots, [number]))
    return lambda number, game: True  # the store has just worked it out from the seed


def verify_choices(store: Reader) -> Iterator[str]:
    """A line for each of `settle`'s choices that does not follow from the games before it."""
    try:
        yield from verify_checkpoints(store)
    except DECODE_ERRORS:
        yield "the checkpoints cannot be worked out from these games"


def notes_on_choices(store: Reader) -> Iterator[str]:
    """What was and was not shown of `settle`'s choices, in a store where no problem was found."""
    if store.settings.settle and (checkpoints := store.checkpoints()):
        yield f"The games chosen at {count(len(checkpoints), 'checkpoint')} of `settle` follow from the results before."
    if games := inherited_games(store):
        yield f"Not checked: why `settle` chose {count(games, 'game')}, as the schedule has changed since."
    if out_of_time(store):
        games_played = count(games_spent(store.checkpoints()), "game")
        yield f"Not checked: that `max_minutes` ran out after {games_played} of `settle`, as no game shows it."
    if stopped_early(store):
        yield "The run is unfinished: `settle` has more games to play."


def verify_standings(store: Reader, folder: Path) -> Iterator[str]:
    """A line for each disqualification without grounds and each standings file that the games do not bear out."""
    if store.settings.experiment:
        return
    limits = store.settings.game_settings.limits
    for bot in store.bots.values():
        faults, starts = store.fault_counts(bot.id)
        if bot.disqualified not in (None, BY_ORGANISER) and faults < limits.forfeits and not starts:
            yield f"the bot {bot.name} is marked disqualified, but its faults give no grounds"
    try:
        standings = compute_standings(store)
    except BadInput:
        yield "the standings cannot be worked out from these games"
        return
    for extension, render in FORMATS.items():
        path = folder / f"standings.{extension}"
        if path.exists() and not _agrees(path, render(standings), store.settings.standings_version):
            unfinished = standings.games < standings.scheduled_games
            yield f"{path.name} differs from what the games give" + (" (the run is unfinished)" if unfinished else "")


def _agrees(path: Path, expected: str, version: int) -> bool:
    try:
        text = path.read_text(encoding="utf-8")
        if path.suffix != ".json":
            return text == expected
        stored, now = json.loads(text), json.loads(expected)
        for key in ("restarts", "house", "entrant_rank") if version == 1 else ():  # which it may be too old for
            if not any(key in bot for bot in stored["bots"]):
                for bot in now["bots"]:
                    del bot[key]
        return bool(stored == now)
    except (ValueError, LookupError, TypeError):
        return False
