"""Find the seat of a recorded game that `elevators review` is to judge."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from referee.model.games import GameRecord
from referee.report.replay_selection import replaying
from referee.store import database
from referee.store.reader import open_results
from referee.store.seat_record import SeatRecord, read_seat_record, seat_record
from referee.util.errors import BadInput
from referee.util.text import fold, nearest


class ChosenSeat(NamedTuple):
    record: SeatRecord
    whole_game: GameRecord | None  # as it may be published; a fetched game has none


def choose_seat(folder: Path, game_id: str, bot: str | None, seat: int | None) -> ChosenSeat:
    """Load a seat from a results folder, or from the games that `elevators status --fetch` saved."""
    is_fetched = not os.path.exists(folder / database.FILE_NAME)
    if is_fetched and os.path.isfile(path := folder / f"{Path(game_id).name}.json"):
        chosen = ChosenSeat(_fetched(path, bot, seat), None)
    elif is_fetched and (ids := sorted(path.stem for path in folder.glob("*-[0-9]*.json"))):
        raise BadInput(f"{folder} has no fetched game {game_id!r}. {nearest(game_id, ids)}")
    else:
        with open_results(folder) as store:
            game, public = store.game(game_id), store.public().game(game_id)
            ruleset = store.settings.game_settings.ruleset
            if bot and store.settings.experiment:
                bot = store.settings.experiment.name_of(bot)
        with replaying(game):
            chosen = ChosenSeat(seat_record(game, ruleset, _seat_in(game, bot, seat)), public)
    record = chosen.record
    if record.fault and (record.fault.turn is None or not any(turn.move for turn in record.turns)):
        raise BadInput(
            f"{record.bot} forfeited game {record.game} before its first move, so there is nothing to review. "
            "`elevators faults` or `elevators status` says why."
        )
    return chosen


def _fetched(path: Path, bot: str | None, seat: int | None) -> SeatRecord:
    record = read_seat_record(path)
    if seat not in (None, record.seat) or (bot is not None and fold(bot) != fold(record.bot)):
        raise BadInput(
            f"A fetched game holds only your own side, here seat {record.seat} ({record.bot}). "
            "Leave out --bot and --seat."
        )
    return record


def _seat_in(game: GameRecord, bot: str | None, seat: int | None) -> int:
    everyone = range(len(game.seats))
    if seat is not None and seat not in everyone:
        raise BadInput(f"Game {game.id} has no seat {seat}. Its seats are {_listed(game, everyone)}.")
    named = [each for each in everyone if bot is None or fold(game.seats[each]) == fold(bot)]
    if not named:
        raise BadInput(f"{bot!r} did not play in game {game.id}. Its seats are {_listed(game, everyone)}.")
    if seat is not None and seat not in named:
        raise BadInput(f"Seat {seat} is {game.seats[seat]}, not {bot}. Give --bot or --seat alone.")
    if seat is None and len(named) > 1:
        options = "--bot or --seat" if bot is None else "--seat"
        raise BadInput(f"Say which seat to review with {options}: {_listed(game, named)}.")
    return named[0] if seat is None else seat


def _listed(game: GameRecord, seats: Sequence[int]) -> str:
    return ", ".join(f"{seat} ({game.seats[seat]})" for seat in seats)
