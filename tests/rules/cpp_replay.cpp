// Says in JSON what the C++ header makes of its input, for test_cpp_rules.py. The first line of that is a welcome.
//
//     replay     The rest is a playthrough. Each line is given back as a State has it, and a turn as a View has it too.
//     default    The same, under the header's own default ruleset.
//     sample N   The rest are turns. For each, N sampled states, with a random move in each.
//     deal N     N new games.
//     options    Three options.
#include <iostream>

#include "elevators.hpp"

using namespace elevators;
using std::string;

string json(int number) { return std::to_string(number); }
string json(Card card) { return card == no_card ? "null" : '"' + text(card) + '"'; }
string json(Family family) { return family == no_family ? "null" : '"' + text(family) + '"'; }
string json(Move move) { return '"' + text(move) + '"'; }
template <class T, int N>
string json(const Row<T, N>& row);

template <class Item>
string list(int count, Item item) {
    string items;
    for (int at = 0; at < count; ++at) items += (at ? "," : "") + item(at);
    return '[' + items + ']';
}

template <class T, int N>
string json(const Row<T, N>& row) {
    return list(row.size(), [&](int at) { return json(row[at]); });
}

string object(std::initializer_list<std::pair<string, string>> fields) {
    string members;
    for (const auto& [name, value] : fields) members += (members.empty() ? "\"" : ",\"") + name + "\":" + value;
    return '{' + members + '}';
}

// What a View and a State have in common.
string turn(const Table& table, const Hand& hand, const Moves& moves) {
    return object({{"seat", json(table.seat)},
                   {"round", json(table.round)},
                   {"turns_left", json(table.turns_left)},
                   {"hand", json(hand)},
                   {"queues", list(3, [&](int at) { return json(table.queues[at]); })},
                   {"scores", json(table.scores)},
                   {"legal_moves", json(moves)},
                   {"scores_after", list(moves.size(), [&](int at) { return json(table.scores_after(moves[at])); })}});
}

string pile(int size, Family back) { return object({{"size", json(size)}, {"back", json(back)}}); }

string backs(const State& state) {
    auto of_hand = [&](int seat) {
        return list(state.hands[seat].size(), [&](int at) { return json(family_of(state.hands[seat][at])); });
    };
    auto of_pile = [&](int at) {
        return pile(state.piles[at].size(), state.piles[at].empty() ? no_family : family_of(state.piles[at].back()));
    };
    return object({{"hand_backs", list(state.setup->players, of_hand)}, {"piles", list(3, of_pile)}});
}

string knowledge(const View& view) {
    auto round = [&](int number) {
        const RoundHistory& past = view.history[number];
        return object({{"openers", json(past.openers)},
                       {"seats", list(past.moves.size(), [&](int at) { return json(past.moves[at].seat); })},
                       {"moves", list(past.moves.size(), [&](int at) { return json(past.moves[at].move); })},
                       {"drew", list(past.moves.size(), [&](int at) { return json(past.moves[at].drew); })},
                       {"kept", json(past.kept)}});
    };
    Row<Family, 2> own;
    for (Family family : {red, blue, yellow, green, brown, no_family})
        if (view.owns(family)) own.push_back(family);
    return object({{"hand_backs", list(view.setup->players, [&](int seat) { return json(view.hand_backs[seat]); })},
                   {"piles", list(3, [&](int at) { return pile(view.pile_sizes[at], view.pile_backs[at]); })},
                   {"families", json(own)},
                   {"unseen", json(view.unseen)},
                   {"history", list(view.history.size(), round)}});
}

string cards(const State& state, Rng& rng) {
    auto top_first = [&](int at) {
        const Pile& stack = state.piles[at];
        return list(stack.size(), [&](int depth) { return json(stack[stack.size() - 1 - depth]); });
    };
    return object({{"hands", list(state.setup->players, [&](int seat) { return json(state.hands[seat]); })},
                   {"queues", list(3, [&](int at) { return json(state.queues[at]); })},
                   {"piles", list(3, top_first)},
                   {"boxed", json(state.boxed)},
                   {"move", json(state.random_move(rng))}});
}

void lay_out(State& state, const Json& deal) {
    for (int seat = 0; seat < state.setup->players; ++seat)
        detail::read_cards(deal["hands"][seat], state.hands[seat] = {});
    for (int at = 0; at < 3; ++at) {
        detail::read_cards(deal["queues"][at], state.queues[at] = {});
        state.piles[at] = {};
        for (const Json& name : deal["piles"][at].items) state.piles[at].insert(0, detail::read_card(name));
    }
}

void replay(const Setup& setup, Rng& rng) {
    State state(setup, rng);
    Scores before;
    for (string line; std::getline(std::cin, line);) {
        const Json given = Json::parse(line.c_str());
        const string& type = given["type"].text;
        string said;
        if (type == "deal") {
            if (!state.turns_left) state.next_round(rng);
            lay_out(state, given);
            before = state.scores;
            said = object({{"starter", json(state.seat)}});
        } else if (type == "turn") {
            const View view = read_view(setup, given);
            const State guess = view.sample_state(rng);
            said = turn(state, state.hands[state.seat], state.legal_moves()) + ',' + backs(state) + ',';
            said += turn(guess, guess.hands[guess.seat], guess.legal_moves()) + ',' + backs(guess) + ',';
            said += turn(view, view.hand, view.legal_moves()) + ',' + knowledge(view);
            state.play(read_move(given["move"].text.c_str()));
        } else if (type == "round_over") {
            auto gained = [&](int seat) { return json(state.projected_scores()[seat] - before[seat]); };
            said = object({{"scores", list(setup.players, gained)}});
        } else if (state.is_over()) {
            auto rank = [&](int seat) { return json(state.rank(seat)); };
            said = object({{"scores", json(state.scores)}, {"ranks", list(setup.players, rank)}});
        }
        std::cout << '[' << said << "]\n";
    }
}

int main(int count, char** words) {
    const string mode = words[1];
    int times = count > 2 ? std::atoi(words[2]) : 0;
    string line;
    std::getline(std::cin, line);
    const Setup told = read_setup(Json::parse(line.c_str())), setup = mode == "default" ? Setup(told.players) : told;
    Rng rng(1);
    if (mode == "options") {
        std::cout << option("share", 0.5) << ' ' << option("depth", 3) << ' ' << option("name", "none");
    } else if (mode == "deal") {
        while (times--) std::cout << cards(State(setup, rng), rng) << '\n';
    } else if (mode == "sample") {
        while (std::getline(std::cin, line)) {
            const View view = read_view(setup, Json::parse(line.c_str()));
            for (int each = 0; each < times; ++each) std::cout << cards(view.sample_state(rng), rng) << '\n';
        }
    } else {
        replay(setup, rng);
    }
}
