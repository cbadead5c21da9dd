// Monte Carlo search: guess the hidden cards, try each move, and play on for a few turns.
//
// It does a fixed amount of work, so that its games can be repeated exactly, unless the clock is too short for that.
// To think for as long as the clock allows, raise `guesses`.
#include <algorithm>

#include "elevators.hpp"  // the rules and the protocol; a contest adds it if you hand in this file alone

using namespace elevators;

const int guesses = option("guesses", 40);  // sampled states at each stage
const int depth = option("depth", 8);       // moves after its own
const int care = option("care", 3);         // random moves that a seat chooses among, in a playout

// How far a seat is ahead of its rivals' mean.
double lead(const Scores& scores, int seat) {
    int rivals = -scores[seat];
    for (int score : scores) rivals += score;
    return scores[seat] - double(rivals) / (scores.size() - 1);
}

Move playout_move(const State& state, Rng& dice) {
    Move best;
    double most = 0;
    for (int tries = 0; tries < care; ++tries) {
        const Move move = state.random_move(dice);
        const double value = lead(state.scores_after(move), state.seat);
        if (tries == 0 || value > most) best = move, most = value;
    }
    return best;
}

double lead_after(Move move, State state, Rng dice) {
    const int seat = state.seat;
    state.play(move);
    for (int turn = 0; turn < depth && state.turns_left; ++turn) state.play(playout_move(state, dice));
    return lead(state.projected_scores(), seat);
}

struct Candidate {
    Move move;
    double total;
};

int main() {
    Referee referee;
    for (View view; referee.next_turn(view);) {
        const Stopwatch stopwatch;
        Rng rng(view.seed);
        std::vector<Candidate> left;
        for (Move move : view.legal_moves()) left.push_back({move, 0});

        // Successive halving: the worse half of the moves drops out at each stage. All moves meet the same guesses
        // and the same dice, so that luck cancels out when they are compared.
        int tries = 0;
        while (left.size() > 1) {
            const double stop_ms = (stopwatch.ms() + view.budget_ms) / 2;  // half of the time that is left
            for (int guess = 0; tries == 0 || (guess < guesses && stopwatch.ms() < stop_ms); ++guess, ++tries) {
                const State state = view.sample_state(rng);
                const Rng dice(rng());
                for (Candidate& each : left) each.total += lead_after(each.move, state, dice);
            }
            std::stable_sort(left.begin(), left.end(), [](auto& one, auto& other) { return one.total > other.total; });
            left.resize((left.size() + 1) / 2);
        }
        referee.answer(left[0].move, "expects a lead of " + text(left[0].total / tries));
    }
}
