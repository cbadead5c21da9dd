"""Turn observations into what the net reads: for each card near a door, who could still move it.

The net learns several times as fast from these as from the raw observation. All are multiples of 1/512, so that sums
of them are exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elevators.learning import split

Array = NDArray[Any]
PLACES = 7  # that are read of each queue
LOST_CHILD, NOBODY = 6, 7  # as a person's index
CUT_BY = np.array([5, 0, 1, 2, 3, 4, NOBODY, NOBODY], np.uint8)
# By the number of seats, what a point for each family does to the lead.
SIGNS = {2: [6, 6, -6, -6, 0], 3: [6, -3, -3, 0, 0], 4: [6, -2, -2, -2, 0]}


class Features(NamedTuple):
    places: list[Array]  # each with a row for each of an observation's three queues
    stakes: Array  # likewise: what a point does to the lead, for each place's card and for the card in the hand
    context: Array  # with a row an observation


def features(observations: Array) -> Features:
    """The observations are all of one number of seats, and from just after a card is played."""
    parts, rows = split(observations), len(observations)
    players = 2 + int(parts["players"][0].argmax())
    signs = np.array(SIGNS[players], np.float32) / 8

    # After the last draw, some seats move no more, and their cards count for nothing.
    turns_left = parts["turns_left"].argmax(axis=1)[:, None]
    backs = (parts["hand_backs"][:, :, 0] + parts["hand_backs"][:, :, 1]) * (turns_left > np.arange(3))[..., None]
    kept = parts["hand"][:, 0].astype(np.float32) * (turns_left >= players)
    kept_stake = (kept[:, 7:] @ signs) * (1 - kept[:, LOST_CHILD])

    # By family, how likely an unseen card is to be with each rival, to be drawn at all, and to be drawn next.
    unseen, tops = parts["unseen"].astype(np.float32), parts["pile_backs"].max(axis=1)
    family_sizes = unseen @ np.ones(7, np.float32)
    each = 420 / np.maximum(1, family_sizes) / 512  # 420 divides by any size
    drawn = np.broadcast_to((turns_left > players) * np.float32(0.5), (rows, 5))
    chances = np.stack([*(2 * backs * each[:, None]).swapaxes(0, 1), drawn, 2 * drawn * (signs > 0), tops * each], 1)

    by_person = np.zeros((rows, NOBODY + 1, 8), np.float32)
    by_person[:, :7, :6] = (chances @ unseen).swapaxes(1, 2)
    by_person[:, :7, 6], by_person[:, :7, 7] = kept[:, :7], kept[:, :7] * kept_stake[:, None]
    lost_children = np.zeros((rows, 6, 4), np.float32)
    lost_children[:, :5, :3] = np.stack([drawn, chances[:, 0], chances[:, 1] + chances[:, 2]], 2)
    lost_children[:, :5] *= unseen[:, :, LOST_CHILD, None]
    lost_children[:, :5, 3] = kept[:, 7:] * kept[:, LOST_CHILD, None]

    cards = card_numbers(parts["queues"])
    cutters, thirds = who_moves_each(cards & 7)
    itself = card_table(signs).take(cards[:PLACES].T, axis=0)
    threats = [look_up(by_person, cutters), look_up(by_person, thirds), look_up(lost_children, cards[:PLACES] // 8 % 6)]
    context = [kept[:, LOST_CHILD:], family_sizes / 4, unseen[:, :, LOST_CHILD], backs.reshape(rows, -1), tops]
    return Features(
        places=[itself.reshape(3 * rows, -1), *threats],
        stakes=np.column_stack([itself[..., -1], kept_stake.repeat(3)]),
        context=np.concatenate([*context, parts["turns_left"], parts["round"]], axis=1, dtype=np.float32),
    )


def card_numbers(queues: Array) -> Array:
    """By place and then by queue, 48 × doubled + 8 × family + person. An empty place has family 5 and NOBODY."""
    weights = np.array([*range(-7, 0), *range(-40, 0, 8), 48], np.float32)
    numbers = queues.astype(np.float32).reshape(-1, len(weights)) @ weights + 47
    return np.ascontiguousarray(numbers.astype(np.uint8).reshape(-1, queues.shape[2]).T)


def card_table(signs: Array) -> Array:
    """For each card's number: its family, whether it is a lost child, whether it is doubled, and its stake."""
    doubled, family, person = np.unravel_index(np.arange(96), (2, 6, 8))
    families, is_lost = np.eye(6, 5)[family], person == LOST_CHILD
    return np.column_stack([families, is_lost, doubled, families @ signs * (1 + doubled) * ~is_lost]).astype(np.float32)


def who_moves_each(people: Array) -> tuple[Array, Array]:
    """For each place, the person who would cut in there, and the person who would take it away in a set."""
    near, cutters = people[:PLACES], CUT_BY.take(people[:PLACES])
    alike = near[:, None] == people
    is_first = ~(alike & np.tri(PLACES, len(people), -1, np.bool_)[..., None]).any(axis=1)
    can_be_cut = is_first & ((cutters[:, None] == people).sum(axis=1, dtype=np.uint8) < 2)  # a third would leave
    is_paired = alike.sum(axis=1, dtype=np.uint8) == 2
    return np.where(can_be_cut, cutters, NOBODY), np.where(is_paired, near, NOBODY)


def look_up(tables: Array, index: Array) -> Array:
    """For each queue, the row that each of its places picks from its observation's table, side by side."""
    first = np.arange(len(tables)).repeat(3)[:, None] * tables.shape[1]
    return np.asarray(tables.reshape(-1, tables.shape[2]).take(first + index.T, axis=0).reshape(len(first), -1))
