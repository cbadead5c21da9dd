"""What each seat saw and did in recorded games, as arrays to learn from."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elevators.exported_game import exported_moves
from elevators.learning.actions import to_action
from elevators.learning.cards import Flags, Integers
from elevators.learning.games import rewards_for
from elevators.learning.observation import Bits
from elevators.learning.positions import Views
from elevators.state import State


class Examples(NamedTuple):
    """A row for each move that a bot chose."""

    observations: Bits
    masks: Flags
    actions: Integers
    rewards: NDArray[np.float32]  # how the game ended for that seat, from -1 to 1
    games: Integers  # as a count of the games given, from 0
    turns: Integers
    seats: Integers


def examples(games: Iterable[Mapping[str, Any]], bot: str | None = None) -> Examples:
    """The moves of one bot, or of all, in games as `elevators export` prints them.

    The random moves that fill a seat after a forfeit are left out.
    """
    found = [each for number, game in enumerate(games) if (each := game_examples(game, number, bot))]
    if not found:
        raise ValueError(f"these games have no move by {'any bot' if bot is None else repr(bot)}")
    return Examples._make(map(np.concatenate, zip(*found, strict=True)))


def game_examples(game: Mapping[str, Any], number: int, bot: str | None) -> Examples | None:
    state, chosen = State.from_export(game), []
    forfeited = {fault["seat"]: fault["turn"] or 0 for fault in game["faults"]}
    for turn, move in enumerate(exported_moves(game)):
        if bot in (None, game["seats"][state.seat]) and turn < forfeited.get(state.seat, turn + 1):
            chosen.append((view := state.view(), to_action(view, move), turn))
        state.play(move)
    if not chosen:
        return None
    views, actions, turns = zip(*chosen, strict=True)
    seen = Views(views)
    rewards = rewards_for(np.negative(game["ranks"]))[seen.seats]
    return Examples(
        *seen.observe(), np.array(actions), rewards, np.full(len(seen), number), np.array(turns), seen.seats
    )
