"""A State from a view and the author's own guess at the hidden cards."""

import random

import pytest

from elevators import Card, View
from tests.learning.games import positions

VIEW = """
    hand: red-girl red-boy
    queue 0: blue-girl
    backs 1: blue brown
    piles: 8 green, 8 red, 1 red
"""


def cards(text):
    return [Card(name) for name in text.split()]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_truth_as_a_guess_gives_the_game_itself(players):
    for state in positions(players, 1):
        guessed = state.view().sample_state(hands=state.hands, piles=state.piles)
        assert (guessed.hands, guessed.piles, guessed._boxed) == (state.hands, state.piles, state._boxed)
        assert str(guessed.view()) == str(state.view())


def test_what_a_guess_leaves_open_is_drawn():
    view, rng = View.from_text(VIEW), random.Random(1)
    guess = {"hands": {1: cards("brown-boy")}, "piles": {1: cards("red-father brown-girl")}}
    states = [view.sample_state(rng, **guess) for _ in range(60)]
    assert {(state.hands[1][1], *state.piles[1][:2]) for state in states} == {(*guess["hands"][1], *guess["piles"][1])}
    assert {state.hands[1][0] for state in states} == {card for card in view.unseen if card.family == "blue"}
    assert {str(state.view()) for state in states} == {str(view)}


@pytest.mark.parametrize(
    ("guess", "message"),
    [
        ({"hands": {0: cards("red-father")}}, "seat 0 is your own"),
        ({"hands": {4: []}}, "there is no seat 4"),
        ({"hands": {1: cards("blue-girl")}}, "blue-girl is not an unseen card"),
        ({"hands": {1: cards("blue-boy blue-mother")}}, "its backs show blue and brown"),
        (
            {"hands": {1: cards("blue-boy")}, "piles": {0: cards("green-boy blue-boy")}},
            "blue-boy is in the guess twice",
        ),
        ({"piles": {0: cards("red-father")}}, "cannot be on top of pile 0, whose back is green"),
        ({"piles": {2: cards("red-father red-mother")}}, "the size of pile 2 is 1"),
        ({"piles": {1: cards("red-father red-mother red-grandma red-grandpa red-lost_child")}}, "more red backs than"),
        ({"hands": {1: ["blue-boy"]}}, "a list of Card objects"),
        ({"hands": {1: Card("blue-boy")}}, "a list of Card objects"),
    ],
)
def test_a_guess_that_the_view_rules_out_is_refused(guess, message):
    with pytest.raises((ValueError, TypeError), match=message):
        View.from_text(VIEW).sample_state(**guess)


def test_a_guess_must_leave_a_card_for_the_box():
    view = View.from_text("players: 3\nhand: red-girl red-boy\npiles: 8 green, 1 red, 1 red")
    with pytest.raises(ValueError, match="in the box"):
        view.sample_state(piles=[[card for card in view.unseen if card.family == "green"]])
