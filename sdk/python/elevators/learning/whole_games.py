"""A `State` and bots for each of a `Games`' games. `Games` keeps no history, which a bot's view must have."""

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from elevators.bot_class import Bot, Result, moves_of, plays_many
from elevators.deal import Deal
from elevators.learning.actions import to_action, to_move
from elevators.learning.cards import Integers, to_numbers
from elevators.learning.games import Games
from elevators.moves import require_move
from elevators.state import State


class WholeGames:
    """Games go by number. The `Games` that a method takes has just those, in the same order."""

    def __init__(self) -> None:
        self.states: dict[int, State] = {}
        self._deals: dict[int, tuple[Deal, ...]] = {}
        self._bots: dict[int, dict[int, Bot]] = {}

    def begin(self, number: int, games: Games, index: int, bots: Mapping[int, Callable[[], Bot]]) -> None:
        state = self.states[number] = object.__new__(State)
        self._deals[number] = (_deal(games, index),)
        state._begin_game(games._setup, self._deals[number], to_numbers(games._boxed[index, None]).strip(b"\0"))
        self._bots[number] = {seat: _new_bot(make) for seat, make in bots.items()}

    def ask(self, numbers: Integers, rng: np.random.Generator) -> Integers:
        """The action of the bot that is to move in each game. A class with `play_many` is asked once for all."""
        states, seeds = (
            [self.states[number] for number in numbers],
            rng.integers(1 << 64, size=len(numbers), dtype="u8"),
        )
        views = list(map(State.view, states, seeds.tolist()))
        moves: dict[int, object] = {}
        together: dict[type[Bot], list[int]] = defaultdict(list)
        for index, (number, view) in enumerate(zip(numbers, views, strict=True)):
            if plays_many(type(bot := self._bots[number][view.seat])):
                together[type(bot)].append(index)
            else:
                moves[index] = bot.play(view)
        for kind, indices in together.items():
            moves.update(zip(indices, moves_of(kind, [views[index] for index in indices]), strict=True))
        return np.array([to_action(view, require_move(moves[index])) for index, view in enumerate(views)])

    def follow(self, numbers: Integers, after: Games, actions: Integers) -> None:
        """Make the moves that `after` has just made, and take over the rounds that it has dealt."""
        for index, (number, action) in enumerate(zip(numbers.tolist(), actions.tolist(), strict=True)):
            state = self.states[number]
            if state.turns_left == 1 and after._turns_left[index]:
                state._seed = self._deals[number] = (*self._deals[number], _deal(after, index))
            state.play(to_move(state.view(), action))
            if outcome := state.outcome:
                for seat, bot in self._bots[number].items():
                    bot.game_over(Result(seat, outcome.scores, outcome.ranks))


def _new_bot(make: Callable[[], Bot]) -> Bot:
    bot: object = make()
    if not isinstance(bot, Bot):
        raise TypeError(f"an opponent that takes no arrays must make a Bot, not {type(bot).__name__}")
    return bot


def _deal(games: Games, index: int) -> Deal:
    """The cards of a round that has just been dealt."""
    hands = np.roll(games._hands[..., index], games._seat[index], axis=0)
    piles = [pile[size:0:-1] for pile, size in zip(games._piles[..., index], games._pile_sizes[:, index], strict=True)]
    return Deal(list(map(to_numbers, hands)), to_numbers(games._queues[:, 0, index]), list(map(to_numbers, piles)))
