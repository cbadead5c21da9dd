"""The moves of the sample `learned`, for many positions at once. sample_bots/learned is the authority, and explains
the net.

The sample encodes the table after each way to play a card, and reads all three queues of each. This port is quicker in
three ways: a queue that a move leaves alone is read once for each card that could be kept, empty places are skipped,
and only close calls are worked out in float64.
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elevators.cards import LOST_CHILD, PERSON_NUMBERS
from elevators.learning.actions import ACTIONS, take_apart
from elevators.learning.cards import CODES, Cards, Integers, family, person, pick
from elevators.learning.observation import families_in_order
from elevators.learning.positions import Positions, ways_to_play
from elevators.learning.queues import join_queue, queue_points, set_points
from elevators.learning.sample_files import sample_file
from elevators.learning.view_arrays import ViewArrays
from elevators.ruleset import ROUNDS
from elevators.setups import Setup

Floats = NDArray[Any]

_UNIT, _POINTS, _PLACES = 2.0**-11, 8, 7
_SIGNS = {2: [6, 6, -6, -6, 0], 3: [6, -3, -3, 0, 0], 4: [6, -2, -2, -2, 0]}
_CLOSE = 2.0**-13  # in points, and over ten times the largest error that float32 was seen to make
_WIDTH = 8  # of what the net reads about a card, about who cuts in, about who takes a set, and about lost children
_THREATS = 14  # nobody and seven people, and then no family and five
_ROWS_AT_ONCE = 512  # so that a layer stays in the CPU's cache


class _Net(NamedTuple):
    first: Floats  # for the elevator, and then by place, as in `_WIDTH`
    context: Floats
    second: Floats
    bias: Floats
    outputs: Floats


def learned_actions(positions: Positions) -> Integers:
    """The action that `learned` takes in each position."""
    setup, views = positions._setup, positions._views
    actions, rivals = _best(setup, views, np.float32, _CLOSE)
    close = np.flatnonzero((rivals > 0) & (views.turns_left > 1))  # the net has no say in a round's last move
    if len(close):
        actions[close], _ = _best(setup, views.select(close), np.float64, 0)
    return actions


def _best(setup: Setup, views: ViewArrays, kind: type, margin: float) -> tuple[Integers, Integers]:
    """Each position's first action that is within the margin of the best, and how many more there are."""
    rows, actions, expected = expected_leads(setup, views, kind)
    positions = np.arange(len(views.seat))
    best = np.maximum.reduceat(expected.max(axis=0), rows.searchsorted(positions))
    good = expected >= (best - margin * (views.turns_left > 1)).take(rows)
    ways, piles = np.divmod(np.flatnonzero(good.T), 4)
    first = rows.take(ways).searchsorted(positions)
    return (actions.take(ways) + piles).take(first), np.diff(first, append=len(ways)) - 1


def expected_leads(setup: Setup, views: ViewArrays, kind: type) -> tuple[Integers, Integers, Floats]:
    """Each way to play a card, as `ways_to_play` gives them, and by pile the lead that is expected of it.

    That is -inf for an illegal draw, and for a pile with the same back as an earlier one.
    """
    count, (rows, actions) = len(views.seat), ways_to_play(views)
    card, _, chosen, drag, _ = take_apart(views.hand.take(rows, axis=1), actions)

    # The net reads each queue as it stands, for either card that is played, and then each queue that a move changes.
    standing = views.queues.transpose(1, 0, 2).reshape(-1, 3 * count)
    source, held = chosen * np.intp(count) + rows, actions // (ACTIONS // 2)
    changed, took = join_queue(standing.take(source, axis=1), card, drag)
    replaced = 3 * count * held + source
    slots = np.concatenate([np.arange(6 * count), replaced])
    values = _read(setup, views, np.concatenate([standing, standing, changed], axis=1), slots, kind)
    before = values[:, : 6 * count].reshape(-1, 2, 3, count)
    others = (before.sum(axis=2, keepdims=True) - before).reshape(len(values), -1)
    gains = values[:, 6 * count :] + others.take(replaced, axis=1)  # of the table, and of drawing each family

    # Only the changed queue and a set alter the scores.
    every = np.arange(3 * count)
    points = queue_points(setup, np.tile(views.round, 3), every // count, standing)
    scores = (views.secured + points.reshape(-1, 3, count).sum(axis=1)).take(rows, axis=1) - points.take(source, axis=1)
    scores += queue_points(setup, views.round.take(rows), chosen, changed)
    own = pick(scores, views.seat.take(rows))
    leads = own + set_points(setup, card, took) - (scores.sum(axis=0) - own) / (setup.players - 1)

    first, second, third = backs = views.pile_backs
    is_new = [first > 0, (second > 0) & (second != first), (third > 0) & (third != first) & (third != second)]
    barred = np.where([*is_new, ~backs.any(axis=0)], 0, -np.inf)
    drawn: Floats = np.zeros((4, len(rows)), kind)
    drawn[:3] = pick(gains, _tables(setup).ranks.take(6 * views.seat + backs).take(rows, axis=1))
    table = gains[0] * (views.turns_left > 1).take(rows)
    return rows, actions, leads + _POINTS * (table + drawn) + barred.take(rows, axis=1)


def _read(setup: Setup, views: ViewArrays, queues: Cards, slots: Integers, kind: type) -> Floats:
    """What each queue will gain, and what drawing each family adds. A slot numbers a card, a queue and a position."""
    count, net, cards = len(views.seat), _net(setup.players, kind), _tables(setup).cards
    first_threat = 3 + len(cards)

    # But for its context, all that the net reads is a row of this table: an elevator, a card or a threat.
    entries: Floats = np.empty((first_threat + 2 * count * _THREATS, _WIDTH), kind)
    entries[:3], entries[3:first_threat] = np.eye(3, _WIDTH), cards
    contexts, kept_stakes = _besides_queues(setup, views, net, entries[first_threat:].reshape(2, count, _THREATS, -1))

    lengths = (queues[:_PLACES] > 0).sum(axis=0, dtype=np.uint8)
    order = lengths.argsort(kind="stable")
    queues, slots, lengths = queues.take(order, axis=1), slots.take(order), lengths.take(order)
    held, elevators, positions = np.indices((2, 3, count), np.int32).reshape(3, -1).take(slots, axis=1)
    owners, near = held * count + positions, queues[:_PLACES]
    card_rows = CODES * (3 * views.seat.astype(np.int32).take(positions) + elevators)
    starts = np.stack([3 + card_rows, *[first_threat + _THREATS * owners] * 3])
    offsets = np.stack([near, *_who_moves_each(queues), 8 + family(near)], axis=1)

    outputs: Floats = np.empty((len(net.outputs.T), len(slots)), kind)
    zeros: Floats = np.zeros(min(_ROWS_AT_ONCE, len(slots)) * len(net.second), kind)  # quicker than a plain 0
    for start in range(0, len(slots), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        places, rows = int(lengths[some][-1]), len(lengths[some])
        wanted = np.vstack([elevators[some], (starts[:, some] + offsets[:places, :, some]).reshape(-1, rows)])
        inputs = entries.take(wanted.T, axis=0, mode="clip")
        first = inputs.reshape(rows, -1) @ net.first[: _WIDTH * len(wanted)]
        first += contexts.take(owners[some], axis=0)
        second = np.maximum(first, zeros[: first.size].reshape(rows, -1), out=first) @ net.second
        second += net.bias
        np.maximum(second, zeros[: second.size].reshape(rows, -1), out=second)
        np.matmul(net.outputs.T, second.T, out=outputs[:, some])
        outputs[0, some] += (outputs[1 : 1 + places, some] * inputs[:, 1::4, -1].T).sum(axis=0)  # each card's stake

    plain, kept, values = outputs[0], outputs[-6], outputs[-6:]
    values[0] = plain + kept * kept_stakes.take(owners)
    unsorted = np.empty_like(order)
    unsorted[order] = np.arange(len(order))
    return np.asarray(values.take(unsorted, axis=1))


def _who_moves_each(queues: Cards) -> tuple[Cards, Cards]:
    """For each place, the person who would cut in there and the one who would take it away in a set, or 0."""
    people = person(queues)
    bits = np.uint8(1) << people
    ahead = np.zeros_like(bits)
    for place in range(1, len(bits)):
        ahead[place] = ahead[place - 1] | bits[place - 1]
    pairs = np.bitwise_or.reduce(bits & ahead, axis=0)
    near, bits, ahead = people[:_PLACES], bits[:_PLACES], ahead[:_PLACES]
    cutters = (near - 1 + (near == 1) * np.uint8(6)) * ((near > 0) & (near != LOST_CHILD))
    return cutters * ((bits & ahead | np.uint8(1) << cutters & pairs) == 0), near * (bits & pairs > 0)


def _besides_queues(setup: Setup, views: ViewArrays, net: _Net, threats: Floats) -> tuple[Floats, Floats]:
    """By the card that is played and the position: the context's part of the first layer, and the kept card's stake.

    It fills in the `threats`, which go likewise.
    """
    players, count, turns_left = setup.players, len(views.seat), views.turns_left - 1
    order, signs = families_in_order(setup, views.seat), np.array(_SIGNS[players], np.float32) / 8
    families, positions = (order + 1).astype(np.uint8), np.arange(count)

    backs = np.zeros((3, 5, count), np.float32)
    backs[: players - 1] = (views.hand_backs[:, :, None] == families).sum(axis=1, dtype=np.uint8)
    backs *= turns_left > np.arange(3)[:, None, None]
    unseen = (pick(views.unseen, order)[:, None] >> np.arange(7, dtype=np.uint8)[:, None] & 1).astype(np.float32)
    tops, sizes = (views.pile_backs[:, None] == families).any(axis=0), unseen.sum(axis=1)
    each, drawn = 420 / np.maximum(1, sizes) / 512, (turns_left > players) * np.full((5, 1), 0.5, np.float32)
    chances = np.stack([*2 * backs * each, drawn, 2 * drawn * (signs > 0)[:, None], tops * each])

    threats[0] = 0
    np.matmul(unseen.T.copy(), chances.T.copy(), out=threats[0, :, 1:8, :6])
    for column, chance in enumerate([drawn, chances[0], chances[1] + chances[2]]):
        threats[0, positions, 9 + order, column] = chance * unseen[:, -1]
    threats[1] = threats[0]

    kept, held = views.hand[::-1] * (turns_left >= players), np.arange(2)[:, None]
    about_kept = _tables(setup).cards.take(3 * CODES * views.seat + kept, axis=0)
    is_lost = about_kept[..., 5]
    stakes = about_kept[..., 7] / (1 + about_kept[..., 6])  # in the hand, no card is doubled
    threats[held, positions, person(kept), 6], threats[held, positions, person(kept), 7] = kept > 0, stakes
    threats[held, positions, 8 + family(kept), 3] = is_lost

    stage = [np.minimum(turns_left, 30) == np.arange(31)[:, None], views.round == np.arange(ROUNDS)[:, None]]
    contexts = about_kept[..., :6] @ net.context[[1, 2, 3, 4, 5, 0]]
    contexts += np.concatenate([sizes / 4, unseen[:, -1], *backs, tops, *stage]).T @ net.context[6:]
    return contexts.reshape(2 * count, -1), stakes


class _Tables(NamedTuple):
    ranks: Integers  # by seat and family: its place in the observation's order, from 1, or 0 for none
    cards: Floats  # by seat, queue and code: its family, whether it is a lost child or doubled, and its stake


@lru_cache(maxsize=64)
def _tables(setup: Setup) -> _Tables:
    players, codes = setup.players, np.arange(CODES, dtype=np.uint8)
    ranks = np.pad(families_in_order(setup, np.arange(players)).T.argsort(axis=1) + 1, [(0, 0), (1, 0)])
    doubled = np.array(
        [np.isin(person(codes), [*map(PERSON_NUMBERS.__getitem__, e.doubles)]) for e in setup.ruleset.elevators]
    )
    cards, is_lost = np.zeros((players, 3, CODES, _WIDTH), np.float32), person(codes) == LOST_CHILD
    cards[..., :5] = ranks[:, None, family(codes), None] == np.arange(1, 6)
    cards[..., 5], cards[..., 6] = is_lost, doubled
    cards[..., 7] = cards[..., :5] @ _SIGNS[players] / 8 * (1 + doubled) * ~is_lost
    return _Tables(ranks.ravel(), cards.reshape(-1, _WIDTH))


@cache
def _net(players: int, kind: type) -> _Net:
    # Once it has freed a block this large, glibc keeps smaller ones for reuse. That saves about a sixth of the time.
    np.empty(1 << 24, np.uint8)
    with np.load(sample_file("learned", "weights.npz")) as file:
        weights = {name[2:]: (file[name] * _UNIT).astype(kind) for name in file if name.startswith(f"{players}-")}
    places = np.zeros((_PLACES, 4, _WIDTH, weights["card"].shape[1]), kind)
    for index, name in enumerate(("card", "cutter", "third", "lost child")):
        by_place = weights[name].reshape(_PLACES, -1, places.shape[-1])
        places[:, index, : by_place.shape[1]] = by_place
    first = np.vstack([np.pad(weights["elevator"], [(0, _WIDTH - 3), (0, 0)]), places.reshape(-1, places.shape[-1])])
    return _Net(first, *(weights[name] for name in _Net._fields[1:]))
