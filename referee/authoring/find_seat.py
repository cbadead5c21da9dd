"""Find the seat of a recorded game that `elevators debug` is to replay."""

import os
from pathlib import Path

from elevators import Ruleset
from referee.model.games import GameRecord
from referee.model.settings import Limits
from referee.store import database
from referee.store.reader import open_results
from referee.store.seat_record import SeatRecord, read_seat_record, seat_record
from referee.util.errors import BadInput
from referee.util.text import fold


def load_seat(folder: Path, game_id: str, bot: str, seat: int | None, turn: int | None) -> SeatRecord:
    """Load one seat of a game, from a results folder or from the games that `elevators status --fetch` saved."""
    fetched = folder / f"{Path(game_id).name}.json"
    if not os.path.exists(folder / database.FILE_NAME) and os.path.isfile(fetched):
        return read_seat_record(fetched)
    with open_results(folder) as store:
        game, ruleset = store.game(game_id), store.settings.game_settings.ruleset
    return seat_record(game, ruleset, _choose_seat(game, ruleset, bot, turn) if seat is None else _valid(game, seat))


def _valid(game: GameRecord, seat: int) -> int:
    if seat >= len(game.seats):
        raise BadInput(f"Game {game.id} has no seat {seat}. Its seats are {_seat_list(game)}.")
    return seat


def _choose_seat(game: GameRecord, ruleset: Ruleset, bot: str, turn: int | None) -> int:
    if turn is not None:
        movers = [state.seat for state, _ in game.replay(ruleset)]
        if turn >= len(movers):
            raise BadInput(f"Game {game.id} has turns 0 to {len(movers) - 1}.")
        return movers[turn]
    named = [seat for seat, name in enumerate(game.seats) if fold(name) == fold(bot)]
    faulted = [fault.seat for fault in game.faults if fault.turn is not None]
    for seats in ([seat for seat in named if seat in faulted], faulted, named):
        if len(seats) == 1:
            return seats[0]
    raise BadInput(f"Say which seat to replay with --seat: {_seat_list(game)}.")


def _seat_list(game: GameRecord) -> str:
    return ", ".join(f"{seat} ({name})" for seat, name in enumerate(game.seats))


def limits_of(folder: Path) -> Limits:
    """The limits that a results folder was played under. A fetched game does not say, so it gets the defaults."""
    if not os.path.exists(folder / database.FILE_NAME):
        return Limits()
    with open_results(folder) as store:
        return store.settings.game_settings.limits
