"""Plays any legal move. The smallest bot there is."""

from elevators import Bot, Move, View, run


class Random(Bot):
    def play(self, view: View) -> Move:
        return view.rng.choice(view.legal_moves)


if __name__ == "__main__":
    run(Random)
