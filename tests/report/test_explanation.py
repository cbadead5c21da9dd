"""The reasons that a replay gives for each move."""

import pytest

from elevators import Card, Move, Ruleset, View
from elevators.queues import join
from referee.report.explanation import CUTS_BEFORE, explain_boarding, explain_move
from referee.report.replay_data import replay_data
from referee.store.reader import open_results


def why(queue, card, drag=None):
    view = View.from_text(f"players: 4\nhand: {card} green-grandpa\nqueue 0: {queue}")
    move = Move(Card(card), 0, drag and Card(drag), view.legal_moves[0].pile)
    return explain_move(view, move, view.preview(move))


def test_the_cut_in_order_is_that_of_the_rules():
    for person, passed in CUTS_BEFORE.items():
        card, waiting = Card(f"red-{person}").number, Card(f"blue-{passed}").number
        assert list(join(bytes([waiting]), card, 0)) == [card, waiting]


@pytest.mark.parametrize(
    ("queue", "card", "drag", "rules", "words"),
    [
        ("blue-boy green-boy", "red-girl", None, ["cut", "double"], "before a boy, the one nearer the door"),
        ("blue-boy", "red-girl", None, ["cut", "double"], "doubles girls: 2×2 = 4"),
        ("blue-boy", "red-father", None, ["place"], "only before a grandma, and none is here"),
        ("blue-boy", "yellow-father", None, ["place"], "Yellow scores for its owner, whoever plays it"),
        ("blue-boy", "brown-father", None, ["struck"], "Brown is nobody's family, so this place's 2 is struck out"),
        ("blue-boy", "red-lost_child", None, ["struck"], "Lost children never score"),
        ("blue-boy", "blue-lost_child", "blue-boy", ["drag", "struck"], "drags one of its family"),
        ("blue-father green-father", "red-father", None, ["set"], "Three fathers"),
        ("blue-boy red-boy blue-girl red-girl", "red-father", None, [], "Only the first 4 ride"),
    ],
)
def test_a_move_names_the_rules_that_it_used(queue, card, drag, rules, words):
    explained = why(queue, card, drag)
    assert explained.rules == rules
    assert words in explained.text


def test_each_change_of_score_has_its_cause():
    assert why("blue-father blue-boy yellow-father green-mother", "red-girl").changes == [
        (0, 4, "girl gets a place"),
        (1, 2, "boy moves back to a richer place"),
        (2, 1, "father moves back to a richer place"),
        (3, -4, "mother is pushed out"),
    ]
    assert why("red-father green-father", "blue-father").changes == [
        (0, -1, "the set (+1), father leaves in the set (−2)"),
        (3, -2, "father leaves in the set"),
    ]


def test_boarding_tells_the_rounds_points_and_that_no_total_changes():
    explained = explain_boarding([12, 0, 5], [2, 0, 0])
    assert explained.changes == [(0, 12, "this round, with 2 from sets"), (2, 5, "this round")]
    assert "counted these points already" in explained.text


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_changes_add_up_to_the_scores(leagues, players):
    with open_results(leagues[players]) as store:
        games = list(store.games())[:8]
    for game in games:
        scores = [0] * players
        for round in replay_data(game, Ruleset())["rounds"]:
            for explained, after in [(round["why"], round["scores"]), *((t.why, t.scores) for t in round["turns"])]:
                for seat, points, _ in explained.changes:
                    scores[seat] += points
                assert tuple(scores) == after
        assert tuple(scores) == game.scores
