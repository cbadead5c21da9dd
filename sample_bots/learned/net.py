"""A small net that looks at the table after a card is played, and says how the lead will change by the round's end.

The three queues score apart, so one net reads each of them, and their values add up.
"""

from typing import NamedTuple

import numpy as np
from features import Array, Features, features

from elevators.learning import Games, Views, split

Weights = dict[str, Array]
PLACE_WEIGHTS = ("card", "cutter", "third", "lost child")
POINTS = 8  # that an output of 1 stands for
UNIT = 2.0**-11  # of the saved weights


class Layers(NamedTuple):
    """The last three have a row for each of an observation's three queues."""

    inputs: Features
    first: Array
    second: Array
    outputs: Array  # a plain value, one for each of the stakes, and one for drawing each family


class Choice(NamedTuple):
    """The move that is chosen in each position."""

    actions: Array
    observations: Array  # after the card is played
    backs: Array  # of the card that it draws, as in an observation
    scores: Array  # each seat's, if the elevators left then
    expected: Array  # the lead at the round's end, if the best move were made


def forward(weights: Weights, observations: Array) -> Layers:
    inputs, rows = features(observations), len(observations)
    first = (inputs.context @ weights["context"])[:, None] + weights["elevator"]
    first = first.reshape(3 * rows, -1)
    for places, each in zip(inputs.places, PLACE_WEIGHTS, strict=True):
        first += places @ weights[each]
    np.maximum(first, 0, out=first)
    second = np.maximum(first @ weights["second"] + weights["bias"], 0)
    return Layers(inputs, first, second, second @ weights["outputs"])


def values(layers: Layers) -> tuple[Array, Array]:
    """What the lead will gain from each table, and what drawing a card of each family adds to that."""
    plain, staked, drawn = np.split(layers.outputs, [1, -5], axis=1)
    table = plain[:, 0] + np.einsum("ij,ij->i", staked, layers.inputs.stakes)
    return table[0::3] + table[1::3] + table[2::3], drawn[0::3] + drawn[1::3] + drawn[2::3]


def lead(scores: Array, seats: Array) -> Array:
    """How far each row's seat is ahead of its rivals' mean."""
    own = scores[np.arange(len(seats)), seats]
    return np.asarray(own - (scores.sum(axis=1) - own) / (scores.shape[1] - 1))


def choose(weights: Weights, positions: Games | Views, noise: Array | None = None) -> Choice:
    """Take the move with the best lead at the round's end. `noise` is added to the value of each position's actions."""
    after, (_, masks) = positions.afterstates(), positions.observe()
    leads, parts = lead(after.scores, positions.seats[after.rows]), split(after.observations)
    table, drawn = values(forward(weights, after.observations))
    table *= 1 - parts["turns_left"][:, 0]  # after the round's last move, nothing changes

    # A row for each position and a column for each action, with the draws from the three piles and then no draw.
    backs = np.pad(parts["pile_backs"], [(0, 0), (0, 1), (0, 0)])
    expected = np.full(masks.shape, -np.inf)
    cells = after.rows[:, None], after.actions[:, None] + np.arange(4)
    expected[cells] = leads[:, None] + POINTS * (table[:, None] + np.einsum("ijk,ik->ij", backs, drawn))
    expected[~masks] = -np.inf
    actions = (expected if noise is None else expected + noise).argmax(axis=1)

    row_of = np.zeros(masks.shape, np.intp)
    row_of[cells] = np.arange(len(after.rows))[:, None]
    rows = row_of[np.arange(len(actions)), actions]
    return Choice(actions, after.observations[rows], backs[rows, actions % 4], after.scores[rows], expected.max(axis=1))
