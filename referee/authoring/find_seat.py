"""Load one seat of a recorded game, from a results folder or from the games that `elevators status --fetch` saved."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from elevators import Ruleset
from referee.model.games import GameRecord
from referee.model.settings import Limits
from referee.store import database
from referee.store.bot_names import versions_named
from referee.store.damaged_games import replaying
from referee.store.reader import open_results
from referee.store.seat_record import SeatRecord, read_seat_record, seat_record
from referee.util.errors import BadInput
from referee.util.text import fold, nearest


class Wanted(NamedTuple):
    """What the user said of the seat. All of it must fit."""

    seat: int | None = None
    bot: str | None = None
    turn: int | None = None
    debugged_by: str | None = None  # the bot that will replay it; if the rest leaves a choice, a fault or this decides


class LoadedSeat(NamedTuple):
    record: SeatRecord
    whole_game: GameRecord | None  # as it may be published; a fetched game has none
    limits: Limits  # a fetched game does not say, so it gets the defaults


def load_seat(folder: Path, game_id: str, wanted: Wanted) -> LoadedSeat:
    if not os.path.exists(folder / database.FILE_NAME):
        if os.path.isfile(path := folder / f"{Path(game_id).name}.json"):
            return LoadedSeat(_fetched(path, wanted), None, Limits())
        if ids := sorted(path.stem for path in folder.glob("*-[0-9]*.json")):
            raise BadInput(f"{folder} has no fetched game {game_id!r}. {nearest(game_id, ids)}")
    with open_results(folder) as stored:
        store = stored.renamed()
        game, public, settings = store.game(game_id), store.public().game(game_id), store.settings.game_settings
        if wanted.bot is not None:
            wanted = wanted._replace(bot=versions_named(store, wanted.bot)[0].name)
    with replaying(game):
        seat = choose_seat(game, settings.ruleset, wanted)
        return LoadedSeat(seat_record(game, settings.ruleset, seat), public, settings.limits)


def recorded_options(folder: Path, record: SeatRecord) -> dict[str, object]:
    """Those that a loaded seat's bot played with. A fetched game is of a submission, which has none."""
    if not os.path.exists(folder / database.FILE_NAME):
        return {}
    with open_results(folder) as store:
        return store.options_in(store.game(record.game), record.seat)


def plain_name(name: str) -> str:
    """For comparing names without the options that they have, after a colon, in an author's games."""
    return fold(name.partition(":")[0])


def _fetched(path: Path, wanted: Wanted) -> SeatRecord:
    record = read_seat_record(path)
    if wanted.seat not in (None, record.seat) or (wanted.bot is not None and fold(wanted.bot) != fold(record.bot)):
        raise BadInput(
            f"A fetched game holds only your own side, here seat {record.seat} ({record.bot}). "
            f"Leave out {'--seat' if wanted.bot is None else '--bot and --seat'}."
        )
    return record


def choose_seat(game: GameRecord, ruleset: Ruleset, wanted: Wanted) -> int:
    everyone = range(len(game.seats))
    seats = [seat for seat in everyone if wanted.bot in (None, game.seats[seat])]
    if not seats:
        raise BadInput(f"{wanted.bot!r} did not play in game {game.id}. Its seats are {_listed(game, everyone)}.")
    if wanted.seat is not None:
        if wanted.seat not in everyone:
            raise BadInput(f"Game {game.id} has no seat {wanted.seat}. Choose from: {_listed(game, everyone)}.")
        if wanted.seat not in seats:
            raise BadInput(
                f"Seat {wanted.seat} is {game.seats[wanted.seat]}, not {wanted.bot}. Give --bot or --seat alone."
            )
        return wanted.seat
    if wanted.turn is not None:
        movers = [state.seat for state, _ in game.replay(ruleset)]
        if wanted.turn >= len(movers):
            raise BadInput(f"Game {game.id} has turns 0 to {len(movers) - 1}.")
        return movers[wanted.turn]
    choices = [seats]
    if wanted.debugged_by is not None:
        named = [seat for seat in seats if fold(game.seats[seat]) == fold(wanted.debugged_by)]
        named = named or [seat for seat in seats if plain_name(game.seats[seat]) == plain_name(wanted.debugged_by)]
        faulted = [fault.seat for fault in game.faults if fault.turn is not None]
        choices = [[seat for seat in named if seat in faulted], faulted, named]
    for each in choices:
        if len(each) == 1:
            return each[0]
    options = "--bot or --seat" if wanted == Wanted() else "--seat"
    raise BadInput(f"Say which seat with {options}: {_listed(game, seats)}.")


def _listed(game: GameRecord, seats: Iterable[int]) -> str:
    return ", ".join(f"{seat} ({game.seats[seat]})" for seat in seats)
