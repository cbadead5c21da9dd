"""Play recorded games through the simulator, many at once."""

from typing import NamedTuple

import numpy as np

from elevators.cards import CARDS, LOST_CHILD
from elevators.learning.actions import SHAPE
from elevators.learning.cards import Cards, Flags, Integers, family, person, to_codes
from elevators.learning.games import Games
from elevators.learning.view_arrays import ViewArrays
from elevators.ruleset import ROUNDS
from elevators.setups import Setup


class Replayed(NamedTuple):
    """Every turn of many games. The last axis runs through all the games for each turn."""

    views: ViewArrays
    actions: Integers


class BrokenGame(ValueError):
    """A recorded game that the rules do not bear out."""

    def __init__(self, index: int) -> None:
        super().__init__("its deals and moves do not lead to its scores")
        self.index = index


class _DealtGames(Games):
    def __init__(self, setup: Setup, deals: Cards) -> None:
        self._deals = deals
        super().__init__(len(deals), setup.players, seed=0, ruleset=setup.ruleset)

    def _deal(self, games: Integers) -> tuple[Cards, Cards]:
        hands, openers, *piles = np.split(
            self._deals[games, self._round[games]].T, np.cumsum([2 * self.players, 3, *self._setup.pile_sizes[:2]])
        )
        from_the_bottom = [pile[::-1] for pile in piles]
        return np.sort(hands.reshape(self.players, 2, -1), axis=1), np.concatenate([openers, *from_the_bottom])


def replay(setup: Setup, deals: Cards, moves: Cards, scores: Integers) -> Replayed:
    """Raises BrokenGame unless each game has whole deals, and legal moves that lead to its scores.

    Cards are given by number. `deals` has, by game and round, the hands, the queues' first cards and the piles.
    `moves` has, by game and turn, the card, the queue, the dragged card or 0, and the pile or 3.
    """
    _require(_are_whole(setup, deals))
    cards, queues, drags, piles = moves.T
    is_known = (drags <= max(CARDS)) & (queues < SHAPE[1]) & (piles < SHAPE[3])
    cards, drags = _codes(cards), _codes(drags)
    _require((is_known & ((drags == 0) | (family(drags) == family(cards)) & (person(drags) != LOST_CHILD))).all(axis=0))
    actions = np.ravel_multi_index((np.zeros_like(cards), queues, person(drags), piles), SHAPE)

    games, seen = _DealtGames(setup, _codes(deals)), []
    for card, action in zip(cards, actions, strict=True):
        seen.append([array.copy() for array in games._views])
        is_first, is_second = games._views.hand == card
        action += is_second * np.prod(SHAPE[1:])
        _require((is_first | is_second) & games._allows(action))
        games._move(action)
        step = games._end_rounds(np.flatnonzero(games._turns_left == 0))
    _require((step.scores == scores).all(axis=1))
    return Replayed(
        ViewArrays._make(np.concatenate(each, axis=-1) for each in zip(*seen, strict=True)), actions.ravel()
    )


def _codes(numbers: Cards) -> Cards:
    return to_codes(numbers.tobytes()).reshape(numbers.shape)


def _are_whole(setup: Setup, deals: Cards) -> Flags:
    """Whether each round of a game deals the deck, but for the same boxed card if there is one."""
    if setup.boxable:
        boxed = (sum(setup.deck) - deals[:, :1].sum(axis=2, keepdims=True, dtype=np.intp)).repeat(ROUNDS, axis=1)
        deals = np.concatenate([deals, boxed * np.isin(boxed, list(setup.boxable))], axis=2)
    return np.asarray((np.sort(deals) == list(setup.deck)).all(axis=(1, 2)))


def _require(is_sound: Flags) -> None:
    if not is_sound.all():
        raise BrokenGame(int(is_sound.argmin()))
