"""What each seat saw and did in recorded games, as arrays to learn from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elevators.exported_game import exported_deals, exported_moves, exported_setup, reading_an_export
from elevators.learning.actions import legal_actions, to_action
from elevators.learning.cards import Cards, Flags, Integers
from elevators.learning.games import rewards_for
from elevators.learning.observation import Bits, encode
from elevators.learning.replays import BrokenGame, Replayed, replay
from elevators.learning.view_arrays import from_views
from elevators.moves import NO_PILE
from elevators.ruleset import ROUNDS
from elevators.setups import Setup
from elevators.state import State

GAMES_AT_ONCE = 1024
_GAMES_A_PART = 32  # their rows fit in a processor's cache
_FEW_GAMES = 10  # the simulator takes as long for one game as `State` does for so many
_PILES = {0: 0, 1: 1, 2: 2, None: NO_PILE}


class Examples(NamedTuple):
    """A row for each move that a bot chose."""

    observations: Bits
    masks: Flags
    actions: Integers
    rewards: NDArray[np.float32]  # how the game ended for that seat, from -1 to 1
    games: Integers  # as a count of the games given, from 0
    turns: Integers
    seats: Integers


class Recorded(NamedTuple):
    """Games of one setup, with a row for each. `replay` gives the layout of `deals` and `moves`."""

    deals: Cards
    moves: Cards
    scores: Integers
    ranks: Integers
    stops: Integers  # see `stops_for`


def examples(games: Iterable[Mapping[str, Any]], bot: str | None = None) -> Examples:
    """The moves of one bot, or of all, in games as `elevators export` prints them.

    The random moves that fill a seat after a forfeit are left out.
    """
    parts: list[Examples] = []
    waiting = defaultdict[Setup, list[_Exported]](list)
    for number, game in enumerate(games):
        setup, row = _read(game, bot)
        waiting[setup].append(_Exported(number, dict(game), row))  # a generator may fill one dict again and again
        if len(waiting[setup]) == GAMES_AT_ONCE:
            parts += _exported_examples(setup, waiting.pop(setup))
    for setup, batch in waiting.items():
        parts += _exported_examples(setup, batch)
    if not parts:
        raise ValueError(f"these games have no move by {'any bot' if bot is None else repr(bot)}")
    found = Examples._make(map(np.concatenate, zip(*parts, strict=True)))
    if (np.diff(found.games) < 0).any():  # games of several setups were mixed
        parts.clear()
        order = found.games.argsort(kind="stable")
        return Examples._make(column[order] for column in found)
    return found


def stops_for(setup: Setup, seats: Sequence[str], forfeits: Mapping[int, int | None], bot: str | None) -> list[int]:
    """For each seat, the turn from which its moves are not wanted. `forfeits` has their turns, if known, by seat."""
    turns = ROUNDS * setup.turns
    return [(forfeits.get(seat, turns) or 0) if bot in (None, name) else 0 for seat, name in enumerate(seats)]


def recorded_examples(setup: Setup, recorded: Recorded) -> Iterator[Examples]:
    """The games' rows in order, a few whole games at a time. It may raise BrokenGame."""
    return _parts(setup, recorded, replay(setup, recorded.deals, recorded.moves, recorded.scores))


def _parts(setup: Setup, recorded: Recorded, replayed: Replayed) -> Iterator[Examples]:
    count, (views, actions) = len(recorded.moves), replayed
    movers, rewards = views.seat.reshape(-1, count).T, rewards_for(-recorded.ranks)
    is_chosen = np.arange(movers.shape[1]) < np.take_along_axis(recorded.stops, movers, axis=1)
    for first in range(0, count, _GAMES_A_PART):
        games, turns = np.nonzero(is_chosen[first : first + _GAMES_A_PART])
        if len(games := games + first):
            seen = views.select(rows := turns * count + games)
            masks = legal_actions(seen.hand, seen.queues, seen.pile_sizes)
            yield Examples(
                encode(setup, seen), masks, actions[rows], rewards[games, seen.seat], games, turns, seen.seat
            )


class _Exported(NamedTuple):
    number: int
    game: Mapping[str, Any]
    row: Recorded  # of this game alone


def _read(game: Mapping[str, Any], bot: str | None) -> tuple[Setup, Recorded]:
    try:
        with reading_an_export():
            setup = exported_setup(game)
            deals = b"".join(
                b"".join([*hands, first, *piles]) for hands, first, piles in exported_deals(game, setup)[0]
            )
            moves = b"".join(
                bytes((move.card.number, move.queue, move.drag.number if move.drag else 0, _PILES[move.pile]))
                for move in exported_moves(game)
            )
            stops = stops_for(setup, game["seats"], {fault["seat"]: fault["turn"] for fault in game["faults"]}, bot)
            return setup, Recorded(
                np.frombuffer(deals, np.uint8).reshape(ROUNDS, -1),
                np.frombuffer(moves, np.uint8).reshape(ROUNDS * setup.turns, 4),
                *np.array([game["scores"], game["ranks"], stops]),
            )
    except ValueError:
        State.from_export(game)  # which says more exactly what is wrong
        raise


def _exported_examples(setup: Setup, batch: Sequence[_Exported]) -> list[Examples]:
    numbers = np.array([each.number for each in batch])
    recorded = Recorded._make(map(np.stack, zip(*(each.row for each in batch), strict=True)))
    if len(batch) < _FEW_GAMES:
        parts = _parts(setup, recorded, _replay_each(setup, [each.game for each in batch]))
    else:
        try:
            parts = recorded_examples(setup, recorded)
        except BrokenGame as broken:
            State.from_export(batch[broken.index].game)  # which says more exactly what is wrong
            raise
    return [part._replace(games=numbers[part.games]) for part in parts]


def _replay_each(setup: Setup, games: Sequence[Mapping[str, Any]]) -> Replayed:
    states, views, actions = list(map(State.from_export, games)), [], []
    for moves in zip(*map(exported_moves, games), strict=True):
        for state, move in zip(states, moves, strict=True):
            views.append((view := state.view())._packed)
            actions.append(to_action(view, move))
            state.play(move)
    return Replayed(from_views(setup, views), np.array(actions))
