"""Say so when a stored game cannot be read, or does not replay."""

from collections.abc import Iterator
from contextlib import contextmanager

from referee.model.games import GameRecord
from referee.store.packing import DECODE_ERRORS
from referee.util.errors import BadInput


def damaged_game(game_id: str) -> BadInput:
    return BadInput(f"The record of game {game_id} is damaged. `elevators verify` checks them all.")


@contextmanager
def replaying(game: GameRecord) -> Iterator[None]:
    """Report a failed replay as a damaged record. A record can unpack and yet hold moves that make no game."""
    try:
        yield
    except DECODE_ERRORS as error:
        raise BadInput(f"Game {game.id} does not replay. `elevators verify` finds the damaged records.") from error
