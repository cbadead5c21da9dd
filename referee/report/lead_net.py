"""What each move is worth, by the `learned` sample's net: the mover's lead at the round's end."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elevators import Ruleset
from elevators.learning import ACTIONS, Games, Views
from elevators.learning.learned import expected_leads
from elevators.ruleset import DEFAULT_RULESET, ROUNDS
from elevators.setups import turns_a_round

Leads = NDArray[np.float64]
_FITTING_GAMES = 128
_LEAST_SCALE = 0.01  # and not 0, which would make an illegal move's -inf no number


def lead(scores: NDArray[Any], seats: NDArray[Any]) -> Leads:
    """How far each row's seat is ahead of the others' mean."""
    own = scores[np.arange(len(seats)), seats]
    return np.asarray(own - (scores.sum(axis=1) - own) / (scores.shape[1] - 1))


def net_leads(positions: Games | Views) -> Leads:
    """By position and action. It is -inf for an illegal one, and for a pile with the same back as an earlier one."""
    ruleset = positions._setup.ruleset
    return _leads(positions, None if ruleset == DEFAULT_RULESET else scales_for(positions.players, ruleset))


def _leads(positions: Games | Views, scales: Leads | None) -> Leads:
    rows, actions, expected = expected_leads(positions._setup, positions._views, np.float32)
    if scales is not None:
        now = lead(positions.scores_after()[rows, actions + expected.argmax(axis=0)], positions.seats[rows])
        expected = now + scales[positions._views.round[rows]] * (expected - now)
    leads = np.full((len(positions), ACTIONS), -np.inf)
    leads[rows, actions + np.arange(4)[:, None]] = expected
    return leads


@lru_cache(maxsize=16)
def scales_for(players: int, ruleset: Ruleset) -> Leads:
    """By round, how far leads really move under a ruleset for each point that the net, which never saw it, predicts."""
    games = Games(_FITTING_GAMES, players, seed=0, ruleset=ruleset)
    return np.array([_fit_a_round(games) for _ in range(ROUNDS)])


def _fit_a_round(games: Games) -> float:
    """Play a round, and give the least-squares slope of each lead's real change on the predicted one."""
    turns = []
    for _ in range(turns_a_round(games.players)):
        leads, seats = _leads(games, None), games.seats
        actions = leads.argmax(axis=1)
        now = lead(games.scores_after()[np.arange(len(games)), actions], seats)
        turns.append((seats, now, leads.max(axis=1) - now))
        scores = games.step(actions).scores
    predicted = np.concatenate([change for _, _, change in turns])
    real = np.concatenate([lead(scores, seats) - now for seats, now, _ in turns])
    return max(_LEAST_SCALE, float(np.polyfit(predicted, real, 1)[0]))
