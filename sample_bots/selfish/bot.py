"""Takes the move after which its own score is highest. Shows `view.preview`."""

from elevators import Bot, Move, View, run


class Selfish(Bot):
    def play(self, view: View) -> Move:
        moves = view.legal_moves
        view.rng.shuffle(moves)  # so that ties fall at random
        return max(moves, key=lambda move: view.preview(move).scores[view.seat])


if __name__ == "__main__":
    run(Selfish)
