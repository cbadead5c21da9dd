"""Many games at once, hidden cards included."""

import copy
import operator
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from elevators.learning import deal
from elevators.learning.actions import ACTIONS, take_apart
from elevators.learning.cards import (
    Cards,
    Flags,
    Integers,
    by_family,
    family,
    from_rows,
    person_bit,
    pick,
    seats_in_turn,
    to_codes,
)
from elevators.learning.positions import Positions, checked_setup, common_setup
from elevators.learning.queues import PLACES, play_cards, riders_points, set_points
from elevators.learning.view_arrays import ViewArrays
from elevators.moves import NO_PILE, IllegalMove
from elevators.ruleset import DEFAULT_RULESET, ROUNDS, Ruleset
from elevators.state import State

_PILE_ROWS = 32  # a written position may have all cards but the hands in one pile
_ARRAYS = (  # all that differs between games
    *("_seat", "_round", "_turns_left", "_scores", "_from_sets"),
    *("_hands", "_queues", "_piles", "_pile_sizes", "_unplayed", "_boxed"),
)


class Step(NamedTuple):
    """What a move did in each game. `rewards` and `scores` have a column a seat."""

    rewards: NDArray[np.float32]  # 0 until the end, and then from -1 for last place to 1 for first
    done: Flags  # whether the game ended, and so has started again
    scores: Integers  # the totals of the finished rounds, which are the final ones where it is done


def rewards_for(scores: ArrayLike) -> NDArray[np.float32]:
    """The share of its rivals that each seat beat, less the share that beat it. The ratings count the same."""
    totals = np.asarray(scores)
    wins = np.sign(totals[..., :, None] - totals[..., None, :]).sum(axis=-1)
    return np.asarray(wins / (totals.shape[-1] - 1), np.float32)


class Games(Positions):
    """So many games, each with a seat to move. The same `seed` and actions give the same games."""

    def __init__(
        self,
        count: int,
        players: int = 4,
        *,
        seed: int | np.random.Generator | None = None,
        ruleset: Ruleset = DEFAULT_RULESET,
    ) -> None:
        if operator.index(count) < 1:
            raise ValueError(f"there must be at least one game, not {count}")
        self._setup, self._rng, self._game = (
            checked_setup(players, ruleset),
            np.random.default_rng(seed),
            np.arange(count),
        )
        self._seat, self._round, self._turns_left = np.zeros((3, count), np.intp)
        self._scores, self._from_sets = np.zeros((2, players, count), np.int32)
        self._hands: Cards = np.zeros((players, 2, count), np.uint8)  # from the seat to move on
        self._queues: Cards = np.zeros((3, PLACES, count), np.uint8)
        self._piles: Cards = np.zeros((3, _PILE_ROWS, count), np.uint8)  # a 0, and then the cards from the bottom
        self._pile_sizes: Cards = np.zeros((3, count), np.uint8)
        self._unplayed: Cards = np.zeros((5, count), np.uint8)  # as `by_family` gives them
        self._boxed = deal.box_cards(self._setup, self._rng, count)
        self._begin_round(self._game)

    @classmethod
    def from_states(cls, states: Iterable[State], *, seed: int | None = None) -> "Games":
        """Games that go on from these positions. Later rounds are dealt from `seed`."""
        states = list(states)
        setup = common_setup(states, State)
        if any(state.is_over for state in states):
            raise ValueError("a game that is over cannot go on")
        games, players = cls(len(states), setup.players, seed=seed, ruleset=setup.ruleset), setup.players
        games._seat[:], games._round[:] = [state.seat for state in states], [state.round for state in states]
        games._turns_left[:] = [state.turns_left for state in states]
        games._scores.T[:] = [state.scores for state in states]
        games._from_sets.T[:] = [setup.round_scores(state.round, (b"", b"", b""), state._sets) for state in states]
        hands = [state._hands[(state.seat + step) % players] for state in states for step in range(players)]
        games._hands = from_rows(hands, players, 2)
        games._queues = from_rows([queue for state in states for queue in state._queues], 3, PLACES)
        games._piles = from_rows([b"\0" + pile[::-1] for state in states for pile in state._piles], 3, _PILE_ROWS)
        games._pile_sizes.T[:] = [list(map(len, state._piles)) for state in states]
        games._boxed = from_rows([state._boxed for state in states], 1)[0]
        unplayed = [state.view().unseen + state.view().hand for state in states]
        games._unplayed = by_family(from_rows([bytes(card.number for card in cards) for cards in unplayed], 35))
        return games

    @property
    def seats(self) -> Integers:
        return self._seat.copy()

    def copy(self) -> "Games":
        """Independent games with the same hidden cards, which the same actions keep the same."""
        return copy.deepcopy(self, {id(self._setup): self._setup})

    __copy__ = copy

    def step(self, actions: ArrayLike) -> Step:
        """Make one move in each game. A game that ends starts again. An IllegalMove changes none of them."""
        self._move(self._checked(np.asarray(actions)))
        return self._end_rounds(np.flatnonzero(self._turns_left == 0))

    def _move(self, actions: Integers) -> None:
        card, kept, queue, drag, pile = take_apart(self._hands[0], actions)
        self._forget()

        # Cut in or drag, and take a set.
        self._queues, took = play_cards(self._queues, queue, card, drag)
        self._from_sets[self._seat, self._game] += set_points(self._setup, card, took)
        self._unplayed[family(card) - 1, self._game] ^= person_bit(card)

        # Draw. Hands stay sorted, or their backs would tell which card is the older.
        is_drawn_from = pile == np.arange(NO_PILE)[:, None]
        drawn = (self._tops() * is_drawn_from).sum(axis=0, dtype=np.uint8)
        self._pile_sizes -= is_drawn_from
        self._hands[0] = np.where((drawn > 0) & (drawn < kept), [drawn, kept], [kept, drawn])

        # Pass the turn.
        self._hands = np.concatenate([self._hands[1:], self._hands[:1]])
        self._seat = (self._seat + 1) % self.players
        self._turns_left -= 1

    def _forget(self) -> None:
        """Drop what was worked out from the positions. It is made again when it is next needed."""
        vars(self).pop("_views", None)
        vars(self).pop("_masks", None)

    def _select(self, games: Integers) -> "Games":
        """A copy of these games, which goes on with the same generator."""
        part = object.__new__(Games)
        part._setup, part._rng, part._game = self._setup, self._rng, np.arange(len(games))
        vars(part).update((name, getattr(self, name).take(games, axis=-1)) for name in _ARRAYS)
        return part

    def _put(self, games: Integers, part: "Games") -> None:
        for name in _ARRAYS:
            getattr(self, name)[..., games] = getattr(part, name)
        self._forget()

    def _checked(self, actions: Integers) -> Integers:
        if not (is_legal := self._allows(actions)).all():
            game = int(is_legal.argmin())
            allowed = np.flatnonzero(self._masks[game]).tolist()
            raise IllegalMove(f"action {actions[game]} is not legal in game {game}, whose mask allows {allowed}")
        return actions.astype(np.intp)

    def _allows(self, actions: Integers) -> Flags:
        if actions.shape != self._game.shape or actions.dtype.kind not in "iu":
            given = f"{actions.dtype} in the shape {actions.shape}"
            raise ValueError(f"there must be one whole number for each of the {len(self)} games, not {given}")
        in_range = actions.astype(np.intp).clip(0, ACTIONS - 1)
        return np.asarray((actions == in_range) & self._masks.take(ACTIONS * self._game + in_range))

    def _end_rounds(self, games: Integers) -> Step:
        """Score the round in these games, and deal their next."""
        rewards, done = np.zeros(self._scores.T.shape, np.float32), np.zeros(len(self), np.bool_)
        if not len(games):
            return Step(rewards, done, self._scores.T.copy())
        earned = self._from_sets[:, games] + riders_points(self._setup, self._round[games], self._queues[..., games])
        self._scores[:, games] += earned
        # Turns are equal, so play has come back to the starter; argmax() keeps the earliest of tied seats.
        in_turn = seats_in_turn(self.players, self._seat[games])
        self._seat[games] = in_turn[pick(earned, in_turn).argmax(axis=0), np.arange(len(games))]
        self._round[games] += 1

        scores, done = self._scores.T.copy(), self._round == ROUNDS
        rewards[done] = rewards_for(scores[done])
        self._seat[done] = self._round[done] = self._scores[:, done] = 0
        self._boxed[done] = deal.box_cards(self._setup, self._rng, int(done.sum()))
        self._begin_round(games)
        return Step(rewards, done, scores)

    def _deal(self, games: Integers) -> tuple[Cards, Cards]:
        """These games' next hands, by seat, and the rest of their cards: the queues' first, and then the piles."""
        hands = deal.deal_hands(self._setup, self._rng, len(games))
        return hands, deal.shuffle_stock(self._setup, self._rng, np.concatenate([*hands, self._boxed[None, games]]))

    def _begin_round(self, games: Integers) -> None:
        setup, (hands, stock) = self._setup, self._deal(games)
        openers, *piles = np.split(stock, np.cumsum([3, *setup.pile_sizes[:2]]))
        self._hands[..., games] = np.take_along_axis(
            hands, seats_in_turn(self.players, self._seat[games])[:, None], axis=0
        )
        self._queues[..., games] = np.pad(openers[:, None], [(0, 0), (0, PLACES - 1), (0, 0)])
        for index, pile in enumerate(piles):
            self._piles[index, 1 : len(pile) + 1, games], self._pile_sizes[index, games] = pile.T, len(pile)
        self._unplayed[:, games] = by_family(to_codes(setup.deck)[:, None]) ^ by_family(openers)
        self._from_sets[:, games], self._turns_left[games] = 0, setup.turns

    def _tops(self) -> Cards:
        return pick(self._piles, self._pile_sizes + _PILE_ROWS * np.arange(3)[:, None])

    @cached_property
    def _views(self) -> ViewArrays:  # type: ignore[override]
        return ViewArrays(
            seat=self._seat,
            round=self._round,
            turns_left=self._turns_left,
            hand=self._hands[0],
            queues=self._queues,
            unseen=self._unplayed ^ by_family(self._hands[0]),
            hand_backs=family(self._hands[1:]),
            pile_backs=family(self._tops()),
            pile_sizes=self._pile_sizes,
            secured=self._scores + self._from_sets,
        )
