"""Monte Carlo search: guess the hidden cards, try each move, and play on at random.

It does a fixed amount of work rather than watching the clock, so its games can be repeated exactly.
"""

from elevators import Bot, Move, State, View, run

GUESSES = 10  # sampled states at each stage
DEPTH = 8  # random moves after its own; further on, random play says little


def lead_after(move: Move, guess: State, rolls: list[float]) -> float:
    state, seat = guess.copy(), guess.seat
    state.play(move)
    for roll in rolls:
        moves = state.legal_moves
        state.play(moves[int(roll * len(moves))])
    scores = state.projected_scores if state.round == guess.round else state.scores
    return scores[seat] - (sum(scores) - scores[seat]) / (state.players - 1)


class Search(Bot):
    def play(self, view: View) -> Move:
        # Search only where to put a card. For the draw, a card of its own family is worth most.
        piles = [index for index, pile in enumerate(view.piles) if pile.size]
        pile = max(piles, key=lambda index: view.piles[index].back in view.families, default=None)
        totals = {move: 0.0 for move in view.legal_moves if move.pile == pile}

        # Successive halving: the worse half of the moves drops out at each stage. All moves meet the same guesses
        # and the same dice, so that luck cancels out when they are compared.
        tries = 0
        while len(totals) > 1:
            for _ in range(GUESSES):
                guess = view.sample_state()
                rolls = [view.rng.random() for _ in range(min(DEPTH, view.turns_left - 1))]
                for move in totals:
                    totals[move] += lead_after(move, guess, rolls)
            tries += GUESSES
            better_half = sorted(totals, key=totals.__getitem__, reverse=True)[: (len(totals) + 1) // 2]
            totals = {move: totals[move] for move in better_half}
        ((best, total),) = totals.items()
        return best.with_note(f"expects a lead of {total / tries:+.1f}")


if __name__ == "__main__":
    run(Search)
