"""The samples that choose for many games at once, against the samples themselves."""

import numpy as np
import pytest

from elevators import Ruleset
from elevators.learning import Games, Views, learned, to_action
from elevators.learning.samples import BATCHED
from referee.util.shipped import SAMPLES, sample_folder
from tests.learning.games import load, odd_ruleset, positions


def test_only_search_is_not_batched():
    assert {*BATCHED, "search"} == set(SAMPLES)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_learned_plays_the_samples_moves_under_any_ruleset(players):
    sample = load(sample_folder("learned"), "Learned")
    for ruleset in (Ruleset(), odd_ruleset(players), odd_ruleset(players + 5)):
        views = [state.view() for seed in range(4) for state in positions(players, seed, ruleset)]
        expected = list(map(to_action, views, sample.play_many(views)))
        assert learned.learned_actions(Views(views)).tolist() == expected
        assert [learned.learned_actions(Views([view]))[0] for view in views[::30]] == expected[::30]


def test_learned_plays_the_samples_moves_against_itself_close_calls_included():
    names = load(sample_folder("learned"), "Learned").play_many.__func__.__globals__
    games, close_calls = Games(256, seed=1), 0
    for _ in range(28):
        setup, views, actions = games._setup, games._views, learned.learned_actions(games)
        assert (actions == names["choose"](names["WEIGHTS"][4], games).actions).all()
        rough, exact = (learned.expected_leads(setup, views, kind)[2] for kind in (np.float32, np.float64))
        np.testing.assert_allclose(rough, exact, rtol=0, atol=learned._CLOSE / 4)
        close_calls += np.count_nonzero(
            learned._best(setup, views, np.float32, learned._CLOSE)[1][views.turns_left > 1]
        )
        games.step(actions)
    assert close_calls > 10


class Front:
    """Stands in for a view's `rng`, and has a sample consider one move before the others."""

    def __init__(self, move):
        self.move = move

    def shuffle(self, moves):
        moves.insert(0, self.move)

    def choice(self, moves):
        return self.move


@pytest.mark.parametrize("name", ["random", "collector", "selfish", "greedy"])
@pytest.mark.parametrize(("players", "ruleset"), [(2, odd_ruleset(3)), (3, odd_ruleset(4)), (4, Ruleset())])
def test_the_others_choose_evenly_among_the_moves_that_the_sample_could(name, players, ruleset):
    sample, tries = load(sample_folder(name), name.title())(), 600
    views = [state.view() for state in positions(players, 2, ruleset)[::5]]
    seen = Views(views)
    seen._views = seen._views.select(np.arange(len(views)).repeat(tries))
    chosen = BATCHED[name](seen, np.random.default_rng(1)).reshape(-1, tries)
    for view, actions in zip(views, chosen, strict=True):
        possible = []
        for move in view.legal_moves:
            view._rng = Front(move)
            if sample.play(view) == move:
                possible.append(to_action(view, move))
        found, counts = np.unique(actions, return_counts=True)
        assert found.tolist() == sorted(possible)
        assert abs(counts - counts.mean()).max() <= 4.5 * counts.mean() ** 0.5
