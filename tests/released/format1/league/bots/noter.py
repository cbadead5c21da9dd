"""Leaves a note on every move, and raises on a rare position."""

from elevators import Bot, run


class Noter(Bot):
    def play(self, view):
        if view.rng.random() < 0.004:
            raise ValueError("a rare mistake")
        return view.rng.choice(view.legal_moves).with_note(f"é {view.turns_left} left")


run(Noter)
