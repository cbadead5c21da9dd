// In Front of the Elevators for C++17 or later: the rules, guesses at the hidden cards, and the lines protocol.
//
//     Referee referee;
//     for (View view; referee.next_turn(view);) {   // what your seat knows
//         Rng rng(view.seed);
//         State state = view.sample_state(rng);     // a full game that agrees with it
//         referee.answer(state.random_move(rng));
//     }
//
// Seats, rounds, queues and piles count from 0. Only reading and writing text allocates memory.
// A bot that is handed in without this file is given the contest's copy. So if you change it, hand it in too.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>
#include <utility>
#include <vector>

#ifdef _WIN32
#include <chrono>
// As in <windows.h>, which is slow to compile and makes macros of min and max.
struct _FILETIME;
extern "C" __declspec(dllimport) void* __stdcall GetCurrentProcess();
extern "C" __declspec(dllimport) int __stdcall GetProcessTimes(void*, _FILETIME*, _FILETIME*, _FILETIME*, _FILETIME*);
#endif

// What runs once a turn need not be fast. With this on it, the starter compiles in two thirds of the time.
#ifdef __GNUC__
#define ELEVATORS_COLD [[gnu::cold]]
#else
#define ELEVATORS_COLD
#endif

namespace elevators {

// ---- Tools ----

namespace detail {
[[noreturn]] inline void fail(const char* what, const char* about = "") {
    std::fprintf(stderr, "elevators.hpp: %s%s\n", what, about);
    std::exit(1);
}
}  // namespace detail

// A list of up to N items, held in place.
template <class T, int N>
class Row {
public:
    int size() const { return count; }
    bool empty() const { return count == 0; }
    T* begin() { return items; }
    T* end() { return items + count; }
    const T* begin() const { return items; }
    const T* end() const { return items + count; }
    T& operator[](int at) { return items[at]; }
    const T& operator[](int at) const { return items[at]; }
    const T& back() const { return items[count - 1]; }

    // Where the item is, or size().
    int find(const T& item) const {
        int at = 0;
        while (at < count && !(items[at] == item)) ++at;
        return at;
    }
    bool contains(const T& item) const { return find(item) < count; }

    void push_back(const T& item) {
        if (count >= N) detail::fail("a Row is full");
        items[count++] = item;
    }
    T pop_back() {
        if (count == 0) detail::fail("a Row is empty");
        return items[--count];
    }
    void insert(int at, T item) {
        for (; at < count; ++at) std::swap(item, items[at]);
        push_back(item);
    }
    T erase(int at) {
        if (at < 0 || at >= count) detail::fail("a Row has no such item");
        T item = pop_back();
        for (int from = count - 1; from >= at; --from) std::swap(item, items[from]);
        return item;
    }

private:
    T items[N]{};
    std::uint8_t count = 0;
};

// SplitMix64. A seed gives the same numbers on every machine. It also works with <random> and std::shuffle.
class Rng {
public:
    using result_type = std::uint64_t;
    explicit Rng(std::uint64_t seed) : word(seed) {}
    static constexpr result_type(min)() { return 0; }
    static constexpr result_type(max)() { return UINT64_MAX; }

    result_type operator()() {
        std::uint64_t bits = word += 0x9e3779b97f4a7c15;
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31);
    }
    int below(int limit) { return int(((*this)() >> 32) * std::uint64_t(limit) >> 32); }  // from 0 to limit - 1
    double uniform() { return double((*this)() >> 11) * 0x1p-53; }                        // from 0 to just under 1

    // Remove a random item from the row, whose last item takes its place.
    template <class T, int N>
    T take(Row<T, N>& row) {
        std::swap(row[below(row.size())], row[row.empty() ? 0 : row.size() - 1]);
        return row.pop_back();
    }

private:
    std::uint64_t word;
};

// The CPU time of the whole process since it was made, which is what the referee counts. A reading is a system call,
// so take one for many playouts. On Windows, std::clock would count the time that other programs ran too.
class Stopwatch {
public:
    double ms() const {
#ifdef _WIN32
        // Windows counts CPU time in ticks, so within the first of them the wall time says more.
        const std::chrono::duration<double, std::milli> wall = std::chrono::steady_clock::now() - wall_start;
        if (wall.count() < 15.625) return wall.count();
#endif
        return cpu_ms() - start;
    }

private:
    double start = cpu_ms();
#ifdef _WIN32
    std::chrono::steady_clock::time_point wall_start = std::chrono::steady_clock::now();

    static double cpu_ms() {
        std::uint64_t created = 0, exited = 0, kernel = 0, user = 0;  // in steps of 100 ns
        auto to = [](std::uint64_t& time) { return reinterpret_cast<_FILETIME*>(&time); };
        GetProcessTimes(GetCurrentProcess(), to(created), to(exited), to(kernel), to(user));
        return double(kernel + user) / 1e4;
    }
#else
    static double cpu_ms() {
        timespec time{};
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
        return double(time.tv_sec) * 1e3 + double(time.tv_nsec) / 1e6;
    }
#endif
};

// ---- Cards and moves ----

enum Family : std::uint8_t { red, blue, yellow, green, brown, no_family };
enum Person : std::uint8_t { girl, boy, mother, father, grandma, grandpa, lost_child };
enum Card : std::uint8_t { no_card = 40 };  // 8 * family + person, so it can index an array or be a bit of a mask

constexpr Card card_of(int family, int person) { return Card(8 * family + person); }
constexpr Family family_of(Card card) { return Family(card >> 3); }
constexpr Person person_of(Card card) { return Person(card & 7); }

constexpr int no_pile = -1, nobody = -1, rounds_a_game = 3;

// A whole turn: put `card` in `queue`, drag `drag` behind it (lost children only), and draw from `pile`.
struct Move {
    Card card = no_card, drag = no_card;
    std::int8_t queue = 0, pile = no_pile;

    Move() = default;
    Move(Card played, int to, Card dragged = no_card, int from = no_pile)
        : card(played), drag(dragged), queue(std::int8_t(to)), pile(std::int8_t(from)) {}
    bool operator==(const Move& other) const {
        return card == other.card && drag == other.drag && queue == other.queue && pile == other.pile;
    }
    bool operator!=(const Move& other) const { return !(*this == other); }
};

using Hand = Row<Card, 2>;    // sorted
using Queue = Row<Card, 15>;  // door first
using Pile = Row<Card, 10>;   // a stack: back() is the top card
using Moves = Row<Move, 48>;
using Scores = Row<int, 4>;  // by seat

namespace detail {
inline constexpr const char* family_names[] = {"red", "blue", "yellow", "green", "brown", "none"};
inline constexpr const char* person_names[] = {"girl", "boy", "mother", "father", "grandma", "grandpa", "lost_child"};
}  // namespace detail

// In the protocol's words, for logs and notes.
ELEVATORS_COLD inline std::string text(Family family) { return detail::family_names[family]; }
ELEVATORS_COLD inline std::string text(Person person) { return detail::person_names[person]; }
ELEVATORS_COLD inline std::string text(Card card) {
    return card == no_card ? "none" : text(family_of(card)).append("-").append(text(person_of(card)));
}
ELEVATORS_COLD inline std::string text(double number) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%g", number);
    return digits;
}
ELEVATORS_COLD inline std::string text(Move move) {
    std::string words = text(move.card).append(" to ").append(text(move.queue));
    if (move.drag != no_card) words.append(" drag ").append(text(move.drag));
    if (move.pile != no_pile) words.append(" draw ").append(text(move.pile));
    return words;
}

// ---- The rules ----

struct Elevator {
    Row<int, 14> points;                   // door first; its size is the capacity
    int factor[7] = {1, 1, 1, 1, 1, 1, 0};  // by person: 2 for those whom it doubles, and 0 for a lost child
};

// What the number of players and the ruleset fix for a game. Views and states point to it, so it must outlive them.
struct Setup {
    int players;
    int owner[5] = {nobody, nobody, nobody, nobody, nobody};  // by family, the seat that it scores for
    Elevator elevators[rounds_a_game][3];                     // by round and queue
    int family_set_points = 1, lost_child_set_points = 2;
    bool lost_child_may_start_queue = true;

    // With the default ruleset. A contest's is in `Referee::setup`.
    ELEVATORS_COLD explicit Setup(int seats) : players(seats) {
        if (players < 2 || players > 4) detail::fail("the game is for 2, 3 or 4 players");
        for (int family = 0; family < (players == 3 ? 3 : 4); ++family)
            owner[family] = players == 2 ? family / 2 : family;
        const Person doubled[3][2] = {{girl, boy}, {mother, grandma}, {father, grandpa}};
        for (int round = 0; round < rounds_a_game; ++round)
            for (int queue = 0; queue < 3; ++queue) {
                Elevator& elevator = elevators[round][queue];
                for (int points : {2, 2, 3, 4})
                    if (points != 3 || (players != 3 && queue != 1)) elevator.points.push_back(points + round);
                for (Person person : doubled[queue]) elevator.factor[person] = 2;
            }
    }
};

// What every seat can see. A View and a State are each a Table, with more.
struct Table {
    const Setup* setup = nullptr;
    int round = 0;
    int seat = 0;        // to move
    int turns_left = 0;  // in this round, for all seats
    Queue queues[3];
    Scores scores;      // from the finished rounds
    Scores set_points;  // from the sets of this round

    const Elevator& elevator(int queue) const { return setup->elevators[round][queue]; }

    // Each seat's total if the elevators left now.
    Scores projected_scores() const { return turns_left ? with_this_round(scores) : scores; }

    // The same, after this move by the seat whose turn it is.
    Scores scores_after(Move move) const {
        Table after = *this;
        after.place(move);
        return after.with_this_round(scores);
    }

protected:
    ELEVATORS_COLD [[noreturn]] static void refuse(Move move) {
        detail::fail("this move is not legal here: ", text(move).c_str());
    }

    Scores with_this_round(Scores totals) const {
        int points[5] = {};  // nobody's, and then each seat's
        for (int queue = 0; queue < 3; ++queue) {
            const Elevator& lift = elevator(queue);
            for (int at = 0; at < queues[queue].size() && at < lift.points.size(); ++at) {
                const Card card = queues[queue][at];
                points[setup->owner[family_of(card)] + 1] += lift.points[at] * lift.factor[person_of(card)];
            }
        }
        for (int each = 0; each < totals.size(); ++each) totals[each] += points[each + 1] + set_points[each];
        return totals;
    }

    // The card cuts in or drags, and then three of a kind leave.
    void place(Move move) {
        if (move.queue < 0 || move.queue > 2 || move.card >= no_card) refuse(move);
        Queue& queue = queues[move.queue];
        const int person = person_of(move.card), passed = person == lost_child ? -1 : (person + 1) % 6;
        int at = queue.size(), alike = 1, relatives = 0;
        for (int place = queue.size() - 1; place >= 0; --place) {
            at = person_of(queue[place]) == passed ? place : at;
            alike += person_of(queue[place]) == person;
            relatives += family_of(queue[place]) == family_of(move.card);
        }
        queue.insert(at, move.card);
        if (person == lost_child && relatives) {
            if (family_of(move.drag) != family_of(move.card) || queue.find(move.drag) >= at) refuse(move);
            queue.push_back(queue.erase(queue.find(move.drag)));
        } else if (move.drag != no_card) {
            refuse(move);
        }
        if (alike < 3) return;
        Queue rest;
        for (Card card : queue)
            if (person_of(card) != person) rest.push_back(card);
        queue = rest;
        set_points[seat] += person == lost_child ? setup->lost_child_set_points : setup->family_set_points;
    }

    // Every way to put down a card of the hand, with no draw.
    Row<Move, 16> placements(const Hand& hand) const {
        Row<Move, 16> moves;
        for (Card card : hand)
            for (int queue = 0; queue < 3; ++queue) {
                const int before = moves.size();
                if (person_of(card) == lost_child)
                    for (Card other : queues[queue])
                        if (family_of(other) == family_of(card)) moves.push_back({card, queue, other});
                if (moves.size() == before) moves.push_back({card, queue});
            }
        return moves;
    }

    // The piles that have cards, or else `no_pile` alone.
    static Row<int, 3> draws(int first, int second, int third) {
        Row<int, 3> open;
        if (first) open.push_back(0);
        if (second) open.push_back(1);
        if (third) open.push_back(2);
        if (open.empty()) open.push_back(no_pile);
        return open;
    }

    Moves moves_of(const Hand& hand, const Row<int, 3>& piles) const {
        Moves moves;
        if (turns_left)
            for (Move move : placements(hand))
                for (int pile : piles) moves.push_back({move.card, move.queue, move.drag, pile});
        return moves;
    }

    static Hand hand_of(Card one, Card other) {
        Hand hand;
        hand.push_back(one < other ? one : other);
        hand.push_back(one < other ? other : one);
        return hand;
    }
};

// A whole game, hidden cards included. Copy it to try a move: it is about 160 bytes, and owns no memory.
//
// A round's last move scores it and leaves `turns_left` at 0. To play on, call `next_round`.
struct State : Table {
    Hand hands[4];  // by seat
    Pile piles[3];
    Card boxed = no_card;  // the green card that stays out of a game of three

    State() = default;

    // A new game. A seed deals the same on every machine, but not as Python's does.
    State(const Setup& game, Rng& rng) {
        setup = &game;
        for (int each = 0; each < game.players; ++each) scores.push_back(0), set_points.push_back(0);
        if (game.players == 3) boxed = card_of(green, rng.below(7));
        deal(rng);
    }
    State(Setup&&, Rng&) = delete;

    bool is_over() const { return turns_left == 0 && round == rounds_a_game - 1; }

    // By `scores`. 1 is first, and ties run 1, 1, 3.
    int rank(int of_seat) const {
        int ahead = 0;
        for (int score : scores) ahead += score > scores[of_seat];
        return 1 + ahead;
    }

    // By card, queue, drag and pile, as the referee lists them.
    Moves legal_moves() const { return moves_of(hands[seat], open_piles()); }

    // Any one of `legal_moves`, each as likely, without making the list.
    Move random_move(Rng& rng) const {
        if (!turns_left) detail::fail("the round is over, so there is no move. See turns_left and next_round.");
        const Hand& hand = hands[seat];
        const Row<int, 3> open = open_piles();
        const int pile = open[rng.below(open.size())];
        if (person_of(hand[0]) != lost_child && person_of(hand[1]) != lost_child) {
            const int choice = rng.below(6);
            return {hand[choice % 2], choice / 2, no_card, pile};
        }
        const Row<Move, 16> moves = placements(hand);
        const Move move = moves[rng.below(moves.size())];
        return {move.card, move.queue, move.drag, pile};
    }

    // Make a move for the seat whose turn it is. One that is not legal ends the program, with a message.
    void play(Move move) {
        Hand& hand = hands[seat];
        if (!turns_left || (move.card != hand[0] && move.card != hand[1])) refuse(move);
        place(move);
        if (move.pile >= 0 && move.pile <= 2 && !piles[move.pile].empty())
            hand = hand_of(hand[hand[0] == move.card], piles[move.pile].pop_back());
        else if (move.pile == open_piles()[0])
            hand.erase(hand.find(move.card));
        else
            refuse(move);
        seat = seat + 1 == setup->players ? 0 : seat + 1;
        if (--turns_left == 0) end_round();
    }

    // Deal the next round, once this one has no turns left.
    void next_round(Rng& rng) {
        if (turns_left || is_over()) detail::fail("next_round is for when the first or second round is over");
        ++round;
        deal(rng);
    }

private:
    Row<int, 3> open_piles() const { return draws(piles[0].size(), piles[1].size(), piles[2].size()); }

    // Play has come back to the starter. Of the seats that won the round, the first from there starts the next.
    void end_round() {
        const Scores before = scores;
        scores = with_this_round(scores);
        for (int step = 1, starter = seat; step < setup->players; ++step) {
            const int other = (starter + step) % setup->players;
            if (scores[other] - before[other] > scores[seat] - before[seat]) seat = other;
        }
    }

    void deal(Rng& rng) {
        const int players = setup->players;
        Row<Card, 7> families[5];
        for (int family = 0; family < (players == 3 ? 4 : 5); ++family)
            for (int person = 0; person < 7; ++person)
                if (card_of(family, person) != boxed) families[family].push_back(card_of(family, person));
        for (int each = 0; each < players; ++each) {
            const int first = players == 2 ? 2 * each : each;
            Card cards[2] = {rng.take(families[first]), rng.take(families[first + (players == 2)])};
            if (person_of(cards[0]) == lost_child && person_of(cards[1]) == lost_child) {
                Card& changed = cards[rng.below(2)];
                const Card returned = changed;
                changed = rng.take(families[family_of(returned)]);
                families[family_of(returned)].push_back(returned);
            }
            hands[each] = hand_of(cards[0], cards[1]);
            set_points[each] = 0;
        }
        Row<Card, 35> stock;
        for (const auto& family : families)
            for (Card card : family) stock.push_back(card);
        for (Queue& queue : queues) {
            Card card = rng.take(stock);
            for (; person_of(card) == lost_child && !setup->lost_child_may_start_queue; card = rng.take(stock))
                stock.push_back(card);
            queue = {};
            queue.push_back(card);
        }
        turns_left = stock.size() + players;
        for (Pile& pile : piles) pile = {};
        for (int pile = 0; !stock.empty(); pile = (pile + 1) % 3) piles[pile].push_back(rng.take(stock));
    }
};

// A past move, with the back of the card that it drew.
struct Played {
    int seat = 0;
    Move move;
    Family drew = no_family;
};

struct RoundHistory {
    Row<Card, 3> openers;  // the card that started each queue
    Row<Played, 30> moves;
    Card kept = no_card;  // your last card, once the round is over
};

// What your seat knows on its turn.
struct View : Table {
    Hand hand;
    Row<Family, 2> hand_backs[4];  // by seat
    int pile_sizes[3] = {};
    Family pile_backs[3] = {no_family, no_family, no_family};  // of the top cards
    Row<Card, 35> unseen;                                      // in piles, other hands or the box
    Row<RoundHistory, rounds_a_game> history;                  // this round is last
    std::uint64_t game = 0;                                    // a key for whatever you remember about this game
    std::uint64_t seed = 0;                                    // take all randomness from it, and games repeat
    double budget_ms = 0;                                      // the CPU time a turn that you can keep up

    // Whether this family scores for you.
    bool owns(Family family) const { return family != no_family && setup->owner[family] == seat; }

    // Never empty. By card, queue, drag and pile, as the referee lists them.
    Moves legal_moves() const { return moves_of(hand, draws(pile_sizes[0], pile_sizes[1], pile_sizes[2])); }

    // A full game that agrees with all you know: the backs of hands and piles, the cards that earlier rounds showed
    // were not boxed, and that nobody is dealt two lost children. It draws no conclusions from how the others played.
    State sample_state(Rng& rng) const {
        for (int tries = 0; tries < 200; ++tries) {
            State state;
            static_cast<Table&>(state) = *this;
            if (setup->players == 3) state.boxed = guess_boxed(rng);
            Row<Card, 7> families[5];
            for (Card card : unseen)
                if (card != state.boxed) families[family_of(card)].push_back(card);
            for (int each = 0; each < setup->players; ++each) {
                if (each == seat) continue;
                Hand& held = state.hands[each];
                for (Family back : hand_backs[each]) held.push_back(rng.take(families[back]));
                if (held.size() == 2) held = hand_of(held[0], held[1]);
            }
            state.hands[seat] = hand;
            if (setup->players == 2 && !could_be_dealt(state.hands[1 - seat], rng)) continue;

            Card tops[3];
            for (int pile = 0; pile < 3; ++pile)
                tops[pile] = pile_sizes[pile] ? rng.take(families[pile_backs[pile]]) : no_card;
            Row<Card, 35> stock;
            for (const auto& family : families)
                for (Card card : family) stock.push_back(card);
            for (int pile = 0; pile < 3; ++pile)
                for (int left = pile_sizes[pile]; left > 0; --left)
                    state.piles[pile].push_back(left > 1 ? rng.take(stock) : tops[pile]);
            return state;
        }
        detail::fail("no deal agrees with this position's history");
    }

private:
    // A card that turned up in any round is not in the box.
    Card guess_boxed(Rng& rng) const {
        bool shown[no_card + 1] = {};
        for (const RoundHistory& past : history) {
            for (Card card : past.openers) shown[card] = true;
            for (const Played& played : past.moves) shown[played.move.card] = true;
            shown[past.kept] = true;
        }
        Row<Card, 7> boxable;
        for (Card card : unseen)
            if (family_of(card) == green && !shown[card]) boxable.push_back(card);
        return rng.take(boxable);
    }

    // Only a seat with two families could have been dealt two lost children. Undo the rival's moves, and look.
    bool could_be_dealt(Hand held, Rng& rng) const {
        auto children = [&held] {
            int count = 0;
            for (Card card : held) count += person_of(card) == lost_child;
            return count;
        };
        if (children() == 0 || history.empty()) return true;
        for (int turn = history.back().moves.size() - 1; turn >= 0; --turn) {
            const Played& played = history.back().moves[turn];
            if (played.seat == seat) continue;
            if (played.drew != no_family)
                held.erase(family_of(held[0]) == family_of(held[1]) ? rng.below(2) : family_of(held[1]) == played.drew);
            held.push_back(played.move.card);
        }
        return children() < 2;
    }
};

// ---- The protocol ----

// A value from the referee, who writes only well-formed JSON.
struct Json {
    enum Kind { is_null, is_number, is_text, is_list } kind = is_null;  // true is the number 1, and an object is a list
    double number = 0;
    std::string text;
    std::vector<Json> items;
    std::string key;  // its own name, within an object

    static Json parse(const char* source) {
        Json value;
        value.read(source);
        return value;
    }

    int size() const { return int(items.size()); }
    int whole() const { return int(number); }

    // A member of an object or of a list. One that is missing reads as null.
    ELEVATORS_COLD const Json& operator[](const char* name) const {
        for (const Json& item : items)
            if (item.key == name) return item;
        return (*this)[-1];
    }
    ELEVATORS_COLD const Json& operator[](int at) const {
        static const Json missing;
        return at >= 0 && at < size() ? items[std::size_t(at)] : missing;
    }

private:
    [[noreturn]] static void refuse(const char* at) {
        detail::fail("expected JSON from the referee, but found: ", *at ? at : "the end of the line");
    }

    static char peek(const char*& at) { return *(at += std::strspn(at, " \t\r\n,:")); }

    ELEVATORS_COLD void read(const char*& at) {
        const char first = peek(at);
        if (first == '"') {
            kind = is_text;
            read_text(at, text);
        } else if (first == '[' || first == '{') {
            kind = is_list;
            for (++at; peek(at) != ']' && *at != '}';) {
                Json& item = items.emplace_back();
                if (first == '{') read_text(at, item.key);
                item.read(at);
            }
            ++at;
        } else {
            if (!first || !std::strchr("-0123456789tfn", first)) refuse(at);
            kind = first == 'n' ? is_null : is_number;
            number = first == 't' ? 1 : std::strtod(at, nullptr);
            at += std::strcspn(at, ",]}");
        }
    }

    ELEVATORS_COLD static void read_text(const char*& at, std::string& to) {
        static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
        if (*at != '"') refuse(at);
        for (++at; *at != '"';) {
            if (const std::size_t plain = std::strcspn(at, "\"\\")) {
                to.append(at, plain);
                at += plain;
            } else if (const char* letter = *at && at[1] ? std::strchr(letters, at[1]) : nullptr) {
                to += meanings[letter - letters];
                at += 2;
            } else {
                unsigned long code = read_code(at);
                if (code >> 10 == 0x36) code = 0x10000 + ((code & 0x3ff) << 10) + (read_code(at) & 0x3ff);
                int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);  // bytes of UTF-8, after the first
                to += char((more ? 0xff80u >> more : 0) | code >> 6 * more);
                while (more--) to += char(0x80 | (code >> 6 * more & 0x3f));
            }
        }
        ++at;
    }

    static unsigned long read_code(const char*& at) {
        if (std::strncmp(at, "\\u", 2) || std::strspn(at + 2, "0123456789abcdefABCDEF") < 4) refuse(at);
        const char digits[] = {at[2], at[3], at[4], at[5], 0};
        at += 6;
        return std::strtoul(digits, nullptr, 16);
    }
};

namespace detail {
// Which of the names stands at `at`, which moves past it.
ELEVATORS_COLD inline int read_name(const char*& at, const char* const* names, int count) {
    for (int index = 0; index < count; ++index)
        if (const std::size_t length = std::strlen(names[index]); !std::strncmp(at, names[index], length)) {
            at += length;
            return index;
        }
    fail("expected a family or a person, not: ", at);
}

inline bool skip(const char*& at, const char* word) {
    const bool is_there = !std::strncmp(at, word, std::strlen(word));
    if (is_there) at += std::strlen(word);
    return is_there;
}

ELEVATORS_COLD inline Card read_card(const char*& at) {
    const int family = read_name(at, family_names, 5);
    skip(at, "-");
    return card_of(family, read_name(at, person_names, 7));
}

ELEVATORS_COLD inline Card read_card(const Json& name) {
    const char* at = name.text.c_str();
    return *at ? read_card(at) : no_card;
}

inline Family read_family(const Json& name) {
    const char* at = name.text.c_str();
    return *at ? Family(read_name(at, family_names, 5)) : no_family;
}

template <int N>
void read_cards(const Json& names, Row<Card, N>& row) {
    for (const Json& name : names.items) row.push_back(read_card(name));
}
}  // namespace detail

// What `text(move)` writes: CARD to QUEUE [drag CARD] [draw PILE].
ELEVATORS_COLD inline Move read_move(const char* words) {
    const char* at = words;
    Move move(detail::read_card(at), -1);
    if (detail::skip(at, " to ") && *at) move.queue = std::int8_t(*at++ - '0');
    if (detail::skip(at, " drag ")) move.drag = detail::read_card(at);
    if (detail::skip(at, " draw ") && *at) move.pile = std::int8_t(*at++ - '0');
    if (*at || move.queue < 0) detail::fail("expected CARD to QUEUE [drag CARD] [draw PILE], not: ", words);
    return move;
}

ELEVATORS_COLD inline Setup read_setup(const Json& welcome) {
    if (welcome["type"].text != "welcome")
        detail::fail("the first line must be a welcome. Play with `elevators match`.");
    Setup setup(welcome["players"].whole());
    const Json& ruleset = welcome["ruleset"];
    setup.family_set_points = ruleset["family_set_points"].whole();
    setup.lost_child_set_points = ruleset["lost_child_set_points"].whole();
    setup.lost_child_may_start_queue = ruleset["lost_child_may_start_queue"].whole() != 0;
    for (int round = 0; round < rounds_a_game; ++round)
        for (int queue = 0; queue < 3; ++queue) {
            const Json& rules = ruleset["elevators"][queue];
            Elevator& elevator = setup.elevators[round][queue] = Elevator();
            for (const Json& points : rules[setup.players == 3 ? "three" : "two_or_four"][round].items)
                elevator.points.push_back(points.whole());
            for (const Json& person : rules["doubles"].items) {
                const char* at = person.text.c_str();
                elevator.factor[detail::read_name(at, detail::person_names, 7)] = 2;
            }
        }
    return setup;
}

ELEVATORS_COLD inline View read_view(const Setup& setup, const Json& turn) {
    using namespace detail;
    View view;
    view.setup = &setup;
    view.round = turn["round"].whole();
    view.seat = turn["seat"].whole();
    view.turns_left = turn["turns_left"].whole();
    view.game = std::strtoull(turn["game"].text.c_str(), nullptr, 16);
    view.seed = std::uint64_t(turn["seed"].number);
    view.budget_ms = turn["budget_ms"].number;
    read_cards(turn["hand"], view.hand);
    read_cards(turn["unseen"], view.unseen);
    for (int at = 0; at < 3; ++at) {
        read_cards(turn["queues"][at], view.queues[at]);
        view.pile_sizes[at] = turn["piles"][at]["size"].whole();
        view.pile_backs[at] = read_family(turn["piles"][at]["back"]);
    }
    for (int seat = 0; seat < setup.players; ++seat) {
        view.scores.push_back(turn["scores"][seat].whole());
        view.set_points.push_back(0);
        for (const Json& back : turn["hand_backs"][seat].items) view.hand_backs[seat].push_back(read_family(back));
    }
    for (const Json& set : turn["sets"].items) view.set_points[set["seat"].whole()] += set["points"].whole();
    for (const Json& round : turn["history"].items) {
        RoundHistory past;
        read_cards(round["openers"], past.openers);
        past.kept = read_card(round["kept"]);
        const Json &moves = round["moves"], &drew = round["drew"];
        for (int at = 0, starter = round["starter"].whole(); at < moves.size(); ++at) {
            const Move move = read_move(moves[at].text.c_str());
            past.moves.push_back({(starter + at) % setup.players, move, read_family(drew[at])});
        }
        view.history.push_back(past);
    }
    return view;
}

namespace detail {
ELEVATORS_COLD inline Json read_option(const char* name, Json::Kind kind, const char* complaint) {
#ifdef _MSC_VER
#pragma warning(suppress : 4996)
#endif
    const char* given = std::getenv("ELEVATORS_OPTIONS");
    Json value = Json::parse(given && *given ? given : "{}")[name];
    if (value.kind != kind && value.kind != Json::is_null) fail(complaint, name);
    return value;
}
}  // namespace detail

// An option of the bot, as in `elevators duel .:spite=1 .`, or else `otherwise`. Read each once, at the start.
inline double option(const char* name, double otherwise) {
    const Json value = detail::read_option(name, Json::is_number, "this option must be a number: ");
    return value.kind == Json::is_null ? otherwise : value.number;
}
inline int option(const char* name, int otherwise) {
    const double value = option(name, double(otherwise));
    if (value < -2e9 || value > 2e9 || value != int(value)) detail::fail("this option must be a whole number: ", name);
    return int(value);
}
inline std::string option(const char* name, const char* otherwise) {
    const Json value = detail::read_option(name, Json::is_text, "this option must be text: ");
    return value.kind == Json::is_null ? otherwise : value.text;
}

// Standard input and output, which are the referee's alone: log to standard error.
//
// Making one reads the welcome. The clock starts at the first `next_turn`, so do any slow preparation before that.
class Referee {
public:
    const Json welcome = read_message();
    const Setup setup = read_setup(welcome);

    Referee() = default;
    Referee(const Referee&) = delete;  // views point to its setup

    // Wait for a turn, or return false when there are no more. `game_over` is called with each message of that type.
    template <class Callback>
    ELEVATORS_COLD bool next_turn(View& view, Callback game_over) {
        if (!is_ready) write("ready");
        is_ready = true;
        for (Json message; (message = read_message()).kind != Json::is_null;) {
            if (message["type"].text == "game_over") game_over(message);
            if (message["type"].text != "turn") continue;
            view = read_view(setup, message);
            return true;
        }
        return false;
    }
    bool next_turn(View& view) {
        return next_turn(view, [](const Json&) {});
    }

    // The replay shows the note.
    ELEVATORS_COLD void answer(Move move, std::string note = "") {
        for (char& letter : note)
            if (letter == '\n' || letter == '\r') letter = ' ';
        write(text(move).append(note.empty() ? "" : " # ").append(note).c_str());
    }

private:
    bool is_ready = false;

    // Null at the end of the input.
    ELEVATORS_COLD static Json read_message() {
        std::string line;
        for (char part[4096]; std::fgets(part, sizeof part, stdin);)
            if (!(line += part).empty() && line.back() == '\n') break;
        return line.empty() ? Json() : Json::parse(line.c_str());
    }

    static void write(const char* line) {
        std::puts(line);
        std::fflush(stdout);
    }
};

}  // namespace elevators

#undef ELEVATORS_COLD
