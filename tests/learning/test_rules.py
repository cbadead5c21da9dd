"""The numpy rules against `State`, and against the published playthroughs."""

import copy
import json
from collections import Counter

import numpy as np
import pytest

from elevators import IllegalMove, Move, Ruleset, State, View
from elevators.exported_game import exported_deals
from elevators.learning import ACTIONS, Games, Views, to_action, to_move
from elevators.setups import setup_for
from referee.store.stored_json import ruleset_from_json
from tests.helpers import ROOT
from tests.learning.games import odd_ruleset, positions, random_actions

every_table = pytest.mark.parametrize("players", [2, 3, 4])


def assert_alike(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(one, other)


@every_table
@pytest.mark.parametrize("ruleset", [Ruleset(), *map(odd_ruleset, range(5))], ids=["default", *"abcde"])
def test_seeded_games_go_as_in_state(players, ruleset):
    """2,016 games in all. Each round starts from State's deal, as numpy makes its own."""
    states, rng = [State(players, seed=seed, ruleset=ruleset) for seed in range(112)], np.random.default_rng(0)
    for round in range(3):
        games = Games.from_states(states)
        for _ in range(states[0].turns_left):
            views = [state.view() for state in states]
            assert_alike(seen := games.observe(), Views(views).observe())
            assert games.projected_scores.tolist() == [list(state.projected_scores) for state in states]
            assert seen[1].sum(axis=1).tolist() == [len(view.legal_moves) for view in views]
            step = games.step(actions := random_actions(seen[1], rng))
            for state, view, action in zip(states, views, actions.tolist(), strict=True):
                state.play(to_move(view, action))
            assert step.scores.tolist() == [list(state.scores) for state in states]
            assert step.done.tolist() == [state.is_over for state in states]
            assert step.done.all() or not step.rewards.any()
        assert games.seats.tolist() == [state.seat if round < 2 else 0 for state in states]
    for rewards, state in zip(step.rewards, states, strict=True):
        ranks = state.outcome.ranks
        beaten = [sum(other > rank for other in ranks) - sum(other < rank for other in ranks) for rank in ranks]
        assert rewards * (players - 1) == pytest.approx(beaten)


@pytest.mark.parametrize("path", sorted((ROOT / "playthroughs").glob("*.jsonl")), ids=lambda path: path.stem)
def test_the_published_playthroughs(path):
    welcome, *lines, over = map(json.loads, path.read_text().splitlines())
    players, ruleset = welcome["players"], ruleset_from_json(welcome["ruleset"])
    rounds = []
    for line in lines:
        if line["type"] == "deal":
            rounds.append(line | {"turns": []})
        elif line["type"] == "turn":
            rounds[-1]["turns"].append(line)
    state = dealt_as(rounds, players, ruleset)
    for each in rounds:
        games = Games.from_states([state])
        for turn in each["turns"]:
            view, (observations, masks) = state.view(), games.observe()
            actions = [to_action(view, Move.from_text(text)) for text in turn["legal_moves"]]
            assert (games.seats[0], np.flatnonzero(masks[0]).tolist()) == (turn["seat"], sorted(actions))
            assert games.scores_after()[0, actions].tolist() == turn["scores_after"]
            assert [[str(card) for card in queue] for queue in view.queues] == turn["queues"]
            assert ([*map(str, view.hand)], [*map(str, view.unseen)]) == (turn["hand"], turn["unseen"])
            assert_alike([observations], Views([view]).observe()[:1])
            step = games.step([actions[turn["legal_moves"].index(turn["move"])]])
            state.play(Move.from_text(turn["move"]))
    assert (step.done[0], step.scores[0].tolist()) == (True, over["scores"])


def dealt_as(rounds, players, ruleset):
    state, setup = State(players), setup_for(players, ruleset)
    state._begin_game(setup, *exported_deals({"rounds": rounds}, setup))
    return state


@every_table
def test_games_at_different_stages_go_on_side_by_side(players):
    states = positions(players, 1, odd_ruleset(1))
    games, rng, ended = Games.from_states(states, seed=1), np.random.default_rng(1), []
    for _ in states:
        ended += np.flatnonzero(games.step(random_actions(games.observe()[1], rng)).done).tolist()
    assert ended == list(reversed(range(len(states))))


@every_table
@pytest.mark.parametrize("may_open", [True, False])
def test_deals_are_as_likely_as_states(players, may_open):
    """Each card's chance of each place. The second game's deals are compared too."""
    ruleset, count = Ruleset(lost_child_may_start_queue=may_open), 3000
    games, rng = Games(count, players, seed=1, ruleset=ruleset), np.random.default_rng(1)
    boxed = games._boxed.copy()
    for turn in range(3 * games._setup.turns):
        assert (games._boxed == boxed).all(), turn
        games.step(random_actions(games.observe()[1], rng))
    assert (games._boxed != boxed).any() == (players == 3)
    theirs = Games.from_states([State(players, seed=seed, ruleset=ruleset) for seed in range(count)])

    def places(dealt):
        cards = np.concatenate([*dealt._hands, dealt._queues[:, 0], *dealt._piles, [dealt._boxed]])
        assert {len(set(column) - {0}) for column in cards.T.tolist()} == {len(dealt._setup.deck)}
        assert not ((dealt._hands & 7) == 7).all(axis=1).any()
        return Counter((place, card) for place, row in enumerate(cards.tolist()) for card in row if card)

    ours, expected = places(games), places(theirs)
    assert ours.keys() == expected.keys()
    chi_square = sum((ours[key] - expected[key]) ** 2 / (ours[key] + expected[key]) for key in ours)
    assert chi_square < 1.15 * len(ours)


def test_a_copy_goes_its_own_way():
    games = Games.from_states([View.from_text("players: 2\nhand: red-boy red-girl\npiles: 31, 0, 0").sample_state()])
    twin, before = copy.copy(games), games.observe()
    scores = [twin.step(twin.observe()[1].argmax(axis=1)).scores.tolist() for _ in range(70)]
    assert_alike(games.observe(), before)
    assert [games.step(games.observe()[1].argmax(axis=1)).scores.tolist() for _ in range(70)] == scores


def test_a_seed_repeats_the_games():
    def played(seed):
        games = Games(8, 3, seed=seed)
        return [games.step(games.observe()[1].argmax(axis=1)).scores.tolist() for _ in range(130)]

    assert played(5) == played(5) != played(6)


@pytest.mark.parametrize(
    ("spoil", "error", "message"),
    [
        (
            lambda actions: [*actions[:2], 3],
            IllegalMove,
            r"action 3 is not legal in game 2, whose mask allows \[0, 1, ",
        ),
        (lambda actions: actions - ACTIONS, IllegalMove, "not legal in game 0"),
        (lambda actions: actions + ACTIONS, IllegalMove, "not legal in game 0"),
        (lambda actions: actions[:2], ValueError, "each of the 3 games, not int64 in the shape .2,."),
        (lambda actions: actions * 1.0, ValueError, "not float64"),
    ],
)
def test_bad_actions_change_no_game(spoil, error, message):
    games = Games(3, seed=1)
    before = games.observe()
    with pytest.raises(error, match=message):
        games.step(spoil(before[1].argmax(axis=1)))
    assert_alike(games.observe(), before)
    games.step(before[1].argmax(axis=1).astype(np.uint8))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Games(0), "at least one game"),
        (lambda: Games(1, 5), "2, 3 or 4 players"),
        (lambda: Views([]), "at least one View"),
        (lambda: Games.from_states([State(2), State(3)]), "the same number of players"),
        (lambda: Games(1, ruleset="ruleset.yaml"), "such as Ruleset.from_dict"),
        (lambda: Views([State()]), "such as state.view"),
        (lambda: Games.from_states([State().view()]), "such as view.sample_state"),
    ],
)
def test_a_batch_that_cannot_be_is_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
