"""Always plays the first legal move."""

from elevators import Bot, run


class FirstMove(Bot):
    def play(self, view):
        return view.legal_moves[0]


run(FirstMove)
