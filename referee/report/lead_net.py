"""What each move is worth, by the `learned` sample's net: the mover's lead at the round's end."""

import sys
from functools import cache, lru_cache
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from elevators import Ruleset
from elevators.learning import Games, Views, split
from elevators.ruleset import DEFAULT_RULESET, ROUNDS
from elevators.setups import turns_a_round
from referee.util.shipped import sample_folder

Leads = NDArray[np.float64]
_FITTING_GAMES = 128


class LeadNet:
    """The net says how far a lead will still move. That part is multiplied by a scale for each round."""

    def __init__(self, players: int, scales: Leads) -> None:
        self.scales, self._sample = scales, _sample_net()
        with np.load(sample_folder("learned") / "weights.npz") as file:
            ours = [name for name in file if name.startswith(f"{players}-")]
            self._weights = {name[2:]: file[name] * np.float32(self._sample.UNIT) for name in ours}

    def leads(self, positions: Games | Views) -> Leads:
        """By position and action. An illegal action has minus infinity."""
        sample, after = self._sample, positions.afterstates()
        parts = split(after.observations)
        table, drawn = sample.values(sample.forward(self._weights, after.observations))
        to_come = np.repeat((table * (1 - parts["turns_left"][:, 0]))[:, None], 4, axis=1)  # by pile, and then for none
        to_come[:, :3] += np.einsum("ijk,ik->ij", parts["pile_backs"], drawn)
        now = lead(after.scores, positions.seats[after.rows])
        masks = positions.observe()[1]
        leads = np.empty(masks.shape)
        cells = after.rows[:, None], after.actions[:, None] + np.arange(4)
        leads[cells] = now[:, None] + sample.POINTS * (parts["round"] @ self.scales)[:, None] * to_come
        return np.where(masks, leads, -np.inf)


def lead(scores: NDArray[np.signedinteger], seats: NDArray[np.signedinteger]) -> Leads:
    """How far each row's seat is ahead of the others' mean."""
    return np.asarray(_sample_net().lead(scores, seats))


@lru_cache(maxsize=16)
def net_for(players: int, ruleset: Ruleset) -> LeadNet:
    """The net learned the default points. For others, its scales are fitted to how leads really move under them."""
    net = LeadNet(players, np.ones(ROUNDS))
    if ruleset != DEFAULT_RULESET:
        games = Games(_FITTING_GAMES, players, seed=0, ruleset=ruleset)
        net.scales = np.array([_fit_a_round(net, games) for _ in range(ROUNDS)])
    return net


def _fit_a_round(net: LeadNet, games: Games) -> float:
    """Play a round, and give the least-squares slope of each lead's real change on the predicted one."""
    turns = []
    for _ in range(turns_a_round(games.players)):
        leads, seats = net.leads(games), games.seats
        actions = leads.argmax(axis=1)
        now = lead(games.scores_after()[np.arange(len(games)), actions], seats)
        turns.append((seats, now, leads.max(axis=1) - now))
        scores = games.step(actions).scores
    predicted = np.concatenate([change for _, _, change in turns])
    real = np.concatenate([lead(scores, seats) - now for seats, now, _ in turns])
    return max(0.0, float(np.polyfit(predicted, real, 1)[0]))


@cache
def _sample_net() -> ModuleType:
    """The sample's net.py. It imports `features` by a bare name, which is lent to it so as to shadow nobody's own."""

    def load(name: str) -> ModuleType:
        module, path = ModuleType(name), sample_folder("learned") / f"{name}.py"
        exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
        return module

    before = sys.modules.get("features")
    sys.modules["features"] = load("features")
    try:
        return load("net")
    finally:
        del sys.modules["features"]
        if before:
            sys.modules["features"] = before
