"""One seat's side of a recorded game: the views that it was sent, and what it played."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from elevators import Move, Ruleset, View
from referee.errors import BadInput
from referee.store.database import FILE_NAME
from referee.store.packing import unpack_ruleset
from referee.store.reader import DAMAGE, open_results
from referee.table.game import turn_seeds
from referee.table.records import Fault, GameRecord
from referee.text import fold

FORMAT = 1


class SeatTurn(NamedTuple):
    turn: int
    view: View
    move: Move | None  # None at the turn that the seat forfeited


@dataclass(frozen=True)
class SeatRecord:
    """It holds nothing that the seat did not know, so an entrant may have it."""

    game: str
    bot: str
    seat: int
    ruleset: Ruleset
    turns: tuple[SeatTurn, ...]
    fault: Fault | None

    def to_json(self) -> str:
        turns = [{"turn": turn, "view": str(view), "move": move and str(move)} for turn, view, move in self.turns]
        head = {
            "format": FORMAT,
            "game": self.game,
            "bot": self.bot,
            "seat": self.seat,
            "ruleset": asdict(self.ruleset),
        }
        return json.dumps(head | {"fault": self.fault and self.fault._asdict(), "turns": turns})


def seat_record(game: GameRecord, ruleset: Ruleset, seat: int) -> SeatRecord:
    fault = next((fault for fault in game.faults if fault.seat == seat), None)
    seeds = turn_seeds(game.seed, len(game.seats))
    last = len(seeds) if fault is None or fault.turn is None else fault.turn
    turns = tuple(
        SeatTurn(turn, state.view(seeds[turn]), None if turn == last else move)
        for turn, (state, move) in enumerate(game.replay(ruleset))
        if state.seat == seat and turn <= last
    )
    return SeatRecord(game.id, game.seats[seat], seat, ruleset, turns, fault)


def load_seat(folder: Path, game_id: str, bot: str, seat: int | None, turn: int | None) -> SeatRecord:
    """From a results folder, or from a folder of games that `elevators status --fetch` saved."""
    fetched = folder / f"{Path(game_id).name}.json"
    if not os.path.exists(folder / FILE_NAME) and os.path.isfile(fetched):
        return _from_file(fetched)
    with open_results(folder) as store:
        game, ruleset = store.game(game_id), store.settings.terms.ruleset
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


def _from_file(path: Path) -> SeatRecord:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] != FORMAT:
            raise BadInput(
                f"{path} has format {data['format']}, and this release reads {FORMAT}. Upgrade elevators-arena."
            )
        ruleset = unpack_ruleset(data["ruleset"])
        turns = tuple(
            SeatTurn(
                int(t["turn"]), View.from_text(t["view"], ruleset), Move.from_text(t["move"]) if t["move"] else None
            )
            for t in data["turns"]
        )
        return SeatRecord(
            data["game"], data["bot"], data["seat"], ruleset, turns, data["fault"] and Fault(**data["fault"])
        )
    except DAMAGE as error:
        raise BadInput(f"{path} is not a fetched game ({error!r}). Fetch it again with `elevators status`.") from None
