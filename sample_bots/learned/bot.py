"""Looks one move ahead with a net that has learned by playing itself. train.py makes its weights."""

from pathlib import Path

import numpy as np
from net import UNIT, choose

from elevators import Bot, Move, View, run
from elevators.learning import Views, to_move

# Whole numbers of a small unit add up exactly in float64, so no move depends on the batch or the machine.
with np.load(Path(__file__).with_name("weights.npz")) as file:
    WEIGHTS = {
        players: {name[2:]: file[name] * UNIT for name in file if name.startswith(f"{players}-")}
        for players in (2, 3, 4)
    }


class Learned(Bot):
    @classmethod
    def play_many(cls, views: list[View]) -> list[Move]:
        choice = choose(WEIGHTS[views[0].players], Views(views))
        return [
            to_move(view, action).with_note(f"expects a lead of {lead:+.1f}")
            for view, action, lead in zip(views, choice.actions, choice.expected, strict=True)
        ]


if __name__ == "__main__":
    run(Learned)
