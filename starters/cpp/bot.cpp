// Plays the move that does most for its own families in the elevators, and least for its rivals'.
#include "elevators.hpp"  // the rules and the protocol; a contest adds it if you hand in this file alone

using namespace elevators;

const double spite = option("spite", 0.5);  // what a rival's point costs, where one of our own is worth 1

// What a move would be worth to us if the round ended after it.
double gain(const View& view, Move move) {
    const Scores before = view.projected_scores(), after = view.scores_after(move);
    double total = 0;
    for (int seat = 0; seat < after.size(); ++seat)
        total += (after[seat] - before[seat]) * (seat == view.seat ? 1 : -spite);
    return total;
}

Move play(const View& view) {
    Moves best;
    double most = 0;
    for (Move move : view.legal_moves()) {
        const double value = gain(view, move);
        if (best.empty() || value > most) {
            best = {};
            most = value;
        }
        if (value == most) best.push_back(move);
    }
    return best[Rng(view.seed).below(best.size())];
}

int main() {
    Referee referee;
    std::fprintf(stderr, "%d players, spite %g\n", referee.setup.players, spite);  // standard error is the log
    for (View view; referee.next_turn(view);) {
        const Move move = play(view);
        referee.answer(move, "gain " + text(gain(view, move)));  // the replay shows the note
    }
}
