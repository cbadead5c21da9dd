"""Monte Carlo search: guess the hidden cards, try each move, and play on at random.

It does a fixed amount of work rather than watching the clock, so its games can be repeated exactly.
"""

from random import Random

from elevators import Bot, Move, State, View, run

GUESSES = 8  # sampled states at each stage
DEPTH = 8  # random moves after its own; further on, random play says little


def lead_after(move: Move, guess: State, rng: Random) -> float:
    state, seat = guess.copy(), guess.seat
    moves_to_play = min(DEPTH, state.turns_left - 1)  # stop at the end of the round
    state.play(move)
    for _ in range(moves_to_play):
        moves = state.legal_moves
        state.play(moves[int(rng.random() * len(moves))])
    scores = state.projected_scores
    return scores[seat] - (sum(scores) - scores[seat]) / (state.players - 1)


class Search(Bot):
    def play(self, view: View) -> Move:
        # Search only where to put a card. For the draw, a card of its own family is worth most.
        piles = [index for index, pile in enumerate(view.piles) if pile.size]
        pile = max(piles, key=lambda index: view.piles[index].back in view.families, default=None)
        totals = {move: 0.0 for move in view.legal_moves if move.pile == pile}

        # Successive halving: every move meets the same guesses, and the worse half drops out at each stage.
        tries = 0
        while len(totals) > 1:
            for _ in range(GUESSES):
                guess = view.sample_state()
                for move in totals:
                    totals[move] += lead_after(move, guess, view.rng)
            tries += GUESSES
            better_half = sorted(totals, key=totals.__getitem__, reverse=True)[: (len(totals) + 1) // 2]
            totals = {move: totals[move] for move in better_half}
        ((best, total),) = totals.items()
        return best.with_note(f"expects a lead of {total / tries:+.1f}")


if __name__ == "__main__":
    run(Search)
