"""What a policy may ask of many positions, which is the same whether they are simulated games or a bot's views."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from elevators.learning.actions import ACTIONS, legal_actions, take_apart
from elevators.learning.cards import Flags, Integers
from elevators.learning.observation import Bits, encode
from elevators.learning.queues import play_cards, riders_points, set_points
from elevators.learning.view_arrays import ViewArrays, from_views
from elevators.ruleset import Ruleset
from elevators.setups import Setup, setup_for
from elevators.state import State
from elevators.view import View


class Afterstates(NamedTuple):
    """Every way to play a card in every position, with a row for each: the table after it, and before the draw."""

    rows: Integers  # the position that it comes from, ascending
    actions: Integers  # add the pile to draw from, or 3 for none
    observations: Bits  # as the seat that has just played sees it
    scores: Integers  # each seat's total if the elevators left then


class Positions:
    _setup: Setup
    _views: ViewArrays

    @cached_property
    def _masks(self) -> Flags:
        return legal_actions(self._views.hand, self._views.queues, self._views.pile_sizes)

    def __len__(self) -> int:
        return len(self.seats)

    @property
    def players(self) -> int:
        return self._setup.players

    @property
    def seats(self) -> Integers:
        """The seat to move in each position."""
        return self._views.seat.copy()

    @property
    def projected_scores(self) -> Integers:
        """Each seat's total in each position if the elevators left now."""
        return self._project(self._views)

    def observe(self) -> tuple[Bits, Flags]:
        """What the seat to move knows in each position, and a mask of its legal actions."""
        return encode(self._setup, self._views), self._masks.copy()

    def scores_after(self) -> Integers:
        """By position, action and seat, the total if the elevators left after that move. It is 0 for an illegal one."""
        rows, actions, after = self._play_each_card()
        scores = np.zeros((len(self), ACTIONS // 4, 1, self.players), np.int32)
        scores[rows, actions // 4, 0] = self._project(after)
        return (scores * self._masks.reshape(len(self), -1, 4, 1)).reshape(len(self), ACTIONS, self.players)

    def afterstates(self) -> Afterstates:
        """One move of look-ahead, for a net that values positions."""
        rows, actions, after = self._play_each_card()
        return Afterstates(rows, actions, encode(self._setup, after), self._project(after))

    def _project(self, views: ViewArrays) -> Integers:
        return (views.secured + riders_points(self._setup, views.round, views.queues)).T

    def _play_each_card(self) -> tuple[Integers, Integers, ViewArrays]:
        rows, actions = ways_to_play(self._views)
        before = self._views.select(rows)
        card, kept, queue, drag, _ = take_apart(before.hand, actions)
        queues, took = play_cards(before.queues, queue, card, drag)
        before.secured[before.seat, np.arange(len(rows))] += set_points(self._setup, card, took)
        hand = np.stack([kept, np.zeros_like(kept)])
        return rows, actions, before._replace(turns_left=before.turns_left - 1, hand=hand, queues=queues)


class Views(Positions):
    """A bot's views as arrays, encoded just as `Games` encodes its own."""

    def __init__(self, views: Iterable[View]) -> None:
        views = list(views)
        self._setup = common_setup(views, View)
        self._views = from_views(self._setup, [view._packed for view in views])


def ways_to_play(views: ViewArrays) -> tuple[Integers, Integers]:
    """For every way to play a card, its position, ascending, and its action less the pile."""
    with_no_piles = legal_actions(views.hand, views.queues, np.zeros_like(views.pile_sizes))
    rows, ways = np.divmod(np.flatnonzero(with_no_piles[:, 3::4]), ACTIONS // 4)
    return rows, 4 * ways


def common_setup(positions: Sequence[View | State], kind: type[View | State]) -> Setup:
    for each in positions:
        if not isinstance(each, kind):
            way = "state.view()" if kind is View else "view.sample_state()"
            raise TypeError(f"expected {kind.__name__} objects, such as {way} gives, not {type(each).__name__}")
    if len({(setup.players, setup.ruleset) for setup in {each._setup for each in positions}}) != 1:
        raise ValueError(f"give at least one {kind.__name__}, all with the same number of players and the same ruleset")
    return positions[0]._setup


def checked_setup(players: int, ruleset: Ruleset) -> Setup:
    if not isinstance(ruleset, Ruleset):
        way = "Ruleset.from_dict(yaml.safe_load(text))"
        raise TypeError(f"ruleset must be a Ruleset, such as {way} gives, not {type(ruleset).__name__}")
    return setup_for(players, ruleset)
