import pickle
import random
import subprocess
import sys
from collections import Counter

import pytest

from elevators import Bot, Card, IllegalMove, Move, State, View, play_game
from tests.rules.test_properties import cards_in, playthrough


def public_moves(view):
    return [played for round in view.history for played in round.moves]


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("seed", range(4))
def test_a_sampled_state_gives_the_same_view_and_plays_to_the_end(players, seed):
    for turn, state in enumerate(playthrough(State(players, seed=seed), seed)):
        view = state.view(turn)
        guess = view.sample_state()
        assert str(guess.view(turn)) == str(view)
        assert len(set(cards_in(guess))) == len(cards_in(state))
        if turn % 20 == 0:
            # The other seats' views of a guess hold together too.
            later = [each.view().sample_state().view() for each in playthrough(guess, turn)]
            assert turn + len(later) == {2: 90, 3: 63, 4: 84}[players]
            assert public_moves(later[-1])[:turn] == public_moves(view)


def test_a_card_seen_in_an_earlier_round_is_never_boxed():
    for seed in range(20):
        *_, view = (state.view() for state in playthrough(State(3, seed=seed), seed) if state.turns_left == 21)
        seen = {played.move.card for round in view.history for played in round.moves} | {
            r.kept for r in view.history[:2]
        }
        for _ in range(10):
            assert seen <= set(cards_in(view.sample_state()))


def test_an_opponent_is_never_guessed_to_have_been_dealt_two_lost_children():
    view = View.from_text("""
        players: 2
        turns left: 28
        hand: red-girl blue-girl
        queue 0: brown-girl red-boy
        queue 1: brown-boy yellow-lost_child
        queue 2: brown-mother
        backs 1: green brown
        opening 0: brown-girl brown-boy brown-mother
        played: red-boy to 0 draw 0, red
        played: yellow-lost_child to 1 draw 0, brown
    """)
    held = Counter(card for _ in range(300) for card in view.sample_state().hands[1])
    assert Card("green-lost_child") not in held
    assert len([card for card in held if card.family == "green"]) == 6


def test_hidden_cards_are_spread_evenly():
    view = View.from_text("hand: red-girl red-boy\npiles: 8 blue, 8 blue, 8 green\nbacks 1: blue blue")
    places = Counter()
    for _ in range(1500):
        piles = view.sample_state().piles
        places.update(("early", card.family) for pile in piles for card in pile[1:2])
        places.update(("late", card.family) for pile in piles for card in pile[-1:])
    assert places["early", "blue"] == pytest.approx(places["late", "blue"], rel=0.2)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_view_survives_text_and_pickling(players):
    for turn, state in enumerate(playthrough(State(players, seed=5), 5)):
        view = state.view(turn)
        for twin in (eval(repr(view), {"View": View}), pickle.loads(pickle.dumps(view))):
            assert twin._packed == view._packed
            assert twin.rng.random() == state.view(turn).rng.random()


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("more", ["", "turns left: 1", "turns left: 9", "piles: 0, 0, 0", "round: 2\nseat: 1"])
def test_a_short_position_is_completed(players, more):
    view = View.from_text(f"players: {players}\nhand: red-girl blue-boy\nqueue 2: green-boy\n{more}")
    assert str(View.from_text(str(view))) == str(view)
    state = view.sample_state()
    assert all(later.view().sample_state().legal_moves for later in playthrough(state, 0))
    assert state.is_over


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("queue 0: red-girl", "needs a line such as `hand"),
        ("hand: red-girl", "expected 2 cards"),
        ("hand: red-girl pink-boy", "'pink-boy' is not a card"),
        ("hand: red-girl blue-boy\nqueue 0: red-girl", "red-girl is in the position twice"),
        ("hand: red-girl blue-boy\nqueue 3: red-boy", "from 0 to 2"),
        ("hand: red-girl blue-boy\nqueue 0: red-boy green-boy brown-boy", "three of a kind"),
        ("players: 3\nhand: red-girl brown-boy", "not used with 3 players"),
        ("hand: red-girl blue-boy\npiles: 20, 20, 1", "more cards than are left"),
        ("hand: red-girl blue-boy\ncolour: red", "the keys are"),
    ],
)
def test_a_wrong_position_says_why(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        View.from_text(text)


class Dice(Bot):
    def play(self, view):
        return view.rng.choice(view.legal_moves)

    def game_over(self, result):
        self.result = result


def test_a_game_in_one_process_is_repeatable_and_tells_the_result():
    second = Dice()
    outcome = play_game([Dice, second, Dice], seed=3)
    assert outcome == play_game([Dice] * 3, seed=3) != play_game([Dice] * 3, seed=4)
    assert (second.result.seat, second.result.scores) == (1, outcome.scores)


def test_a_mistake_in_one_process_reaches_the_caller():
    class Wrong(Bot):
        def play(self, view):
            return Move(view.hand[0], 5, pile=0)

    with pytest.raises(IllegalMove, match="no queue 5"):
        play_game([Wrong, Dice])


def test_the_rules_need_neither_grpc_nor_the_referee():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, elevators; print(*sys.modules)"], text=True)
    assert not {name.split(".")[0] for name in loaded.split()} & {"grpc", "referee", "yaml", "numpy"}


def test_a_turns_random_numbers_are_even_and_behave_like_any_random():
    view = State(2, seed=1)
    for size in (2, 7, 18):
        rngs = [view.view(seed).rng for seed in range(500 * size)]
        for _ in range(12):  # on through the change from the seed's own bits to the Mersenne Twister
            counts = Counter(rng.randrange(size) for rng in rngs)
            assert all(410 < counts[value] < 590 for value in range(size))  # four deviations
    rng = view.view(1).rng
    roll, bits = rng.random, rng.getrandbits
    assert len({roll(), roll(), bits(64), bits(64)}) == 4
    twin = pickle.loads(pickle.dumps(rng := view.view(2).rng))
    assert (twin.gauss(), twin.choice(range(99))) == (rng.gauss(), rng.choice(range(99)))
    (rng := view.view(3).rng).seed(5)
    assert rng.choice(range(99)) == random.Random(5).choice(range(99))
