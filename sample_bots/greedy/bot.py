"""Takes the move after which its lead is largest, so it also pushes rivals out of the elevators."""

from elevators import Bot, Move, View, run


class Greedy(Bot):
    def play(self, view: View) -> Move:
        def lead(move: Move) -> float:
            scores = view.preview(move).scores
            mine = scores[view.seat]
            return mine - (sum(scores) - mine) / (view.players - 1)

        moves = view.legal_moves
        view.rng.shuffle(moves)  # so that ties fall at random
        return max(moves, key=lead)


if __name__ == "__main__":
    run(Greedy)
