"""Goes for sets and ignores the elevators. Shows how to read the queues."""

from elevators import Bot, Move, View, run


class Collector(Bot):
    def play(self, view: View) -> Move:
        def worth(move: Move) -> float:
            took = view.preview(move).took
            if took:
                return took.points
            # A second of a kind leaves the set to whoever moves next.
            return -sum(card.person == move.card.person for card in view.queues[move.queue])

        moves = view.legal_moves
        view.rng.shuffle(moves)  # so that ties fall at random
        return max(moves, key=worth)


if __name__ == "__main__":
    run(Collector)
