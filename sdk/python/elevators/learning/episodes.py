"""Many games as one seat of each plays them: a step is that seat's move and all the moves up to its next."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from elevators.learning.actions import ACTIONS
from elevators.learning.cards import Flags, Integers, seats_in_turn
from elevators.learning.games import Games, rewards_for
from elevators.learning.observation import Bits, encode
from elevators.learning.opponents import LEARNER, Bots, Seating
from elevators.learning.whole_games import WholeGames
from elevators.moves import IllegalMove
from elevators.ruleset import ROUNDS
from elevators.setups import Setup

_FORFEIT = (
    "An action that the mask forbids has forfeited its game, which is worth -1, as it would in a contest. "
    "Choose only among the actions that action_masks() allows."
)


class Endings(NamedTuple):
    """How a step ended games. All but dense rewards are 0 for a game that goes on."""

    rewards: NDArray[np.float32]
    ended: Flags
    forfeited: Flags
    scores: Integers  # by game and seat
    ranks: Integers


class Episodes:
    """A game that has ended stays as it is until the next step, which deals a new one in place of a move."""

    def __init__(
        self, count: int, setup: Setup, seating: Seating, dense_rewards: bool, *, keeps_states: bool = False
    ) -> None:
        self._setup, self._seating, self._all = setup, seating, np.arange(count)
        self._is_dense, self._paid = dense_rewards, np.zeros(count, np.float32)
        has_bots = any(isinstance(each, Bots) for each in seating.opponents)
        self.whole = WholeGames() if keeps_states or has_bots else None
        self.seats, self.ended = np.zeros(count, np.intp), np.zeros(count, np.bool_)
        self._is_ready = False  # nor is it after an exception, which may leave an opponent to move

    def reset(self, rng: np.random.Generator) -> None:
        self._is_ready, self._rng = False, rng
        self._games = self._deal(self._all)
        self._let_opponents_move()

    def step(self, given: ArrayLike) -> Endings:
        self.require_reset()
        actions, was_over = np.asarray(given), self.ended.copy()
        forfeited = ~self._games._allows(actions) & ~was_over
        if forfeited.any():
            if len(wild := actions[forfeited & ((actions < 0) | (actions >= ACTIONS))]):
                raise IllegalMove(f"there is no action {wild[0]}: they run from 0 to {ACTIONS - 1}")
            warnings.warn(_FORFEIT, stacklevel=3)
        self._is_ready = False
        self.ended |= forfeited
        if len(moving := np.flatnonzero(~self.ended)):
            self._play(moving, self._part(moving), actions[moving].astype(np.intp))
        if len(again := np.flatnonzero(was_over)):
            self._games._put(again, self._deal(again))
        self._let_opponents_move()
        return self._endings(forfeited, ~was_over if self._is_dense else self.ended)

    def observations(self) -> Bits:
        games = self._games
        if self.ended.any():  # the learner sees the last table too, whoever would have moved
            games = games._select(self._all)
            in_turn = seats_in_turn(games.players, (self.seats - games._seat) % games.players)
            games._hands, games._seat = np.take_along_axis(games._hands, in_turn[:, None], axis=0), self.seats
            games._from_sets += (games.projected_scores.T - games._views.secured) * (games._turns_left == 0)
            games._forget()
        return encode(self._setup, games._views)

    def masks(self) -> Flags:
        """Where a game has ended any action will do, as none is used. A mask of none would break a softmax."""
        self.require_reset()
        masks = self._games._masks.copy()
        masks[self.ended] = True
        return masks

    def require_reset(self) -> None:
        if not self._is_ready:
            raise RuntimeError("call reset() first, which deals the game")

    def _deal(self, numbers: Integers) -> Games:
        games = Games(len(numbers), self._setup.players, seed=self._rng, ruleset=self._setup.ruleset)
        self.seats[numbers], self.ended[numbers] = self._rng.choice(self._seating.seats, len(numbers)), False
        self._paid[numbers] = 0
        if self.whole:
            makers = {who: each.make for who, each in enumerate(self._seating.opponents) if isinstance(each, Bots)}
            for index, number in enumerate(numbers.tolist()):
                table = enumerate(self._seating.who[self.seats[number]])
                self.whole.begin(number, games, index, {seat: makers[who] for seat, who in table if who in makers})
        return games

    def _let_opponents_move(self) -> None:
        while True:
            to_move = np.where(self.ended, LEARNER, self._seating.who[self.seats, self._games._seat])
            waiting = np.bincount(to_move - LEARNER)[1:]
            if not waiting.any():
                break
            who = waiting.argmax()
            numbers, opponent = np.flatnonzero(to_move == who), self._seating.opponents[who]
            games = self._part(numbers)
            if isinstance(opponent, Bots):
                assert self.whole
                actions = self.whole.ask(numbers, self._rng)
            else:
                actions = opponent(games, self._rng)
            try:
                actions = games._checked(actions)
            except ValueError as error:
                raise type(error)(f"of an opponent's actions, {error}") from None
            self._play(numbers, games, actions)
        self._is_ready = True

    def _part(self, numbers: Integers) -> Games:
        return self._games if len(numbers) == len(self._all) else self._games._select(numbers)

    def _play(self, numbers: Integers, games: Games, actions: Integers) -> None:
        games._move(actions)
        if (is_scored := games._turns_left == 0).any():
            self.ended[numbers] = is_over = is_scored & (games._round == ROUNDS - 1)
            games._end_rounds(np.flatnonzero(is_scored & ~is_over))
        if games is not self._games:
            self._games._put(numbers, games)
        if self.whole:
            self.whole.follow(numbers, games, actions)

    def _endings(self, forfeited: Flags, is_due: Flags) -> Endings:
        ended, rewards = self.ended.copy(), np.zeros(len(self._all), np.float32)
        scores, ranks = np.zeros((2, len(ended), self._setup.players), np.int32)
        if is_due.any():
            merits = self._games.projected_scores
            scores[ended] = merits[ended]
            merits[forfeited, self.seats[forfeited]] = -1
            earned = rewards_for(merits)[self._all, self.seats] * is_due
            rewards, self._paid = earned - self._paid, earned
            ranks[ended] = 1 + (merits[ended, None, :] > merits[ended, :, None]).sum(axis=-1)
        return Endings(rewards, ended, forfeited, scores, ranks)
