"""Exits on a rare position."""

import os

from elevators import Bot, run


class Crasher(Bot):
    def play(self, view):
        if view.rng.random() < 0.004:
            os._exit(3)
        return view.rng.choice(view.legal_moves)


run(Crasher)
