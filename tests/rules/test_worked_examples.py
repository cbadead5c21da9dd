import pytest

from elevators import Card, ElevatorRules, IllegalMove, Move, Person, Ruleset, View
from elevators.cards import pack, spell
from elevators.queues import play_card
from elevators.setups import setup_for
from elevators.state import rank


@pytest.mark.parametrize(
    ("before", "played", "after", "set_points"),
    [
        ("red-girl blue-mother", "green-boy", "red-girl green-boy blue-mother", 0),
        ("red-girl", "green-boy", "red-girl green-boy", 0),
        (
            "red-boy blue-grandma red-girl green-grandma",
            "yellow-father",
            "red-boy yellow-father blue-grandma red-girl green-grandma",
            0,
        ),
        ("red-girl blue-boy", "brown-grandpa", "brown-grandpa red-girl blue-boy", 0),
        ("red-girl blue-boy red-father", "red-lost_child red-girl", "blue-boy red-father red-lost_child red-girl", 0),
        ("blue-boy", "red-lost_child", "blue-boy red-lost_child", 0),
        ("red-boy green-mother blue-boy", "yellow-boy", "green-mother", 1),
        (
            "red-father blue-lost_child green-lost_child yellow-girl",
            "red-lost_child red-father",
            "yellow-girl red-father",
            2,
        ),
    ],
)
def test_a_card_joins_a_queue(before, played, after, set_points):
    card, *drag = map(Card, played.split())
    view = View.from_text(f"hand: {card} brown-mother\nqueue 1: {before}")
    move = Move(card, 1, *drag, pile=0)
    preview, state = view.preview(move), view.sample_state()
    state.play(move)
    assert preview.queues == state.queues == ((), tuple(map(Card, after.split())), ())
    assert (preview.took.points if preview.took else 0) == sum(taken.points for taken in state.sets) == set_points
    assert preview.scores == state.projected_scores


CUTS = {
    "girl": "boy",
    "boy": "mother",
    "mother": "father",
    "father": "grandma",
    "grandma": "grandpa",
    "grandpa": "girl",
}


@pytest.mark.parametrize("person", Person)
def test_each_person_cuts_in_before_one_other_and_a_lost_child_before_none(person):
    for other in Person:
        queue, _ = play_card(pack(f"blue-{other}"), Card(f"red-{person}").number, 0)
        assert spell(queue).startswith("red") == (CUTS.get(person) == other)


def test_boarding():
    queue = "red-father blue-lost_child brown-girl green-grandpa red-boy"
    assert View.from_text(f"hand: red-girl blue-girl\nqueue 2: {queue}").projected_scores == (4, 0, 0, 8)


def test_two_players_score_both_their_families():
    view = View.from_text("players: 2\nround: 2\nhand: red-girl blue-girl\nqueue 1: red-boy blue-mother green-father")
    assert view.projected_scores == (4 + 8, 6)


def test_another_ruleset_changes_the_scores():
    flat = ElevatorRules((Person.BOY,), ((10,),) * 3, ((20,),) * 3)
    setup = setup_for(3, Ruleset(family_set_points=5, elevators=(flat,) * 3))
    queues = [pack("red-boy blue-girl"), pack("green-girl"), pack("yellow-girl")]
    assert setup.round_scores(0, queues, b"\1" + pack("red-father blue-father green-father")) == [40, 5, 20]


def test_ranks_are_shared_and_forfeits_come_last():
    assert rank([7, 9, 9, 0]) == (3, 1, 1, 4)
    assert rank([7, 9, 9, 0], forfeited={1, 2}) == (1, 3, 3, 2)


@pytest.mark.parametrize(
    ("move", "complaint"),
    [
        ("green-girl to 0 draw 0", "not in the hand"),
        ("blue-boy to 3 draw 0", "no queue 3"),
        ("blue-boy to 0", "must name a pile"),
        ("blue-boy to 0 draw 1", "pile 1 is empty"),
        ("blue-boy to 0 draw 7", "no pile 7"),
        ("blue-boy to 0 drag red-girl draw 0", "cannot drag"),
        ("red-lost_child to 0 draw 0", "must drag one of its family in queue 0: red-girl"),
        ("red-lost_child to 0 drag blue-girl draw 0", "must drag"),
        ("red-lost_child to 1 drag red-girl draw 0", "cannot drag"),
    ],
)
def test_an_illegal_move_says_why(move, complaint):
    view = View.from_text("hand: red-lost_child blue-boy\nqueue 0: red-girl blue-girl\npiles: 2, 0, 1")
    with pytest.raises(IllegalMove, match=complaint):
        view.preview(Move.from_text(move))
