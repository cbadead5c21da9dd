import warnings

import numpy as np
import pytest

from elevators import Bot, IllegalMove, View
from elevators.learning import Views, env, split, to_move
from tests.learning.games import odd_ruleset

with warnings.catch_warnings(action="ignore"):
    from pettingzoo.test import api_test, render_test, seed_test


class Dice(Bot):
    results = []  # noqa: RUF012

    def play(self, view):
        return view.rng.choice(view.legal_moves)

    def game_over(self, result):
        self.results.append(result)


@pytest.mark.filterwarnings("ignore:Observation (space for each agent probably|is not a NumPy)")  # said of any mask
@pytest.mark.parametrize(
    "options",
    [{"players": 2}, {"players": 3, "ruleset": odd_ruleset(1)}, {}, {"opponents": {0: Dice, 2: Dice, 3: Dice}}],
)
def test_pettingzoos_own_tests_pass(options):
    api_test(env(**options), num_cycles=200)
    seed_test(lambda: env(**options), num_cycles=200)
    render_test(lambda render_mode: env(**options, render_mode=render_mode))


def test_an_agent_plays_bots_and_sees_what_a_bot_would():
    game, turns = env(3, opponents={0: Dice, 2: Dice}, render_mode="ansi"), 0
    Dice.results.clear()
    game.reset(seed=2)
    for agent in game.agent_iter():
        seen, reward, ended, _, info = game.last()
        if ended:
            game.step(None)
            continue
        view, turns = View.from_text(game.render()), turns + 1
        observations, masks = Views([view]).observe()
        assert (agent, view.seat, reward) == ("player_1", 1, 0)
        assert (seen["observation"] == observations[0]).all() and (seen["action_mask"] == masks[0]).all()
        with pytest.raises(IllegalMove):
            game.step(masks[0].argmin())
        scores = {action: view.preview(to_move(view, action)).scores[1] for action in np.flatnonzero(masks[0])}
        game.step(max(scores, key=scores.get))
    assert (turns, reward, info["ranks"][1], game.agents) == (21, 1, 1, [])
    assert [(result.seat, result.scores) for result in Dice.results] == [(0, info["scores"]), (2, info["scores"])]


def test_an_agent_that_waits_sees_its_own_hand_and_has_no_move():
    game = env(2)
    game.reset(seed=1)
    waiting = game.observe("player_1")
    game.step(game.observe("player_0")["action_mask"].argmax())
    assert not waiting["action_mask"].any()
    assert (split(waiting["observation"])["hand"] == split(game.observe("player_1")["observation"])["hand"]).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: env(2, opponents={0: Dice, 1: Dice}), "leave one free"),
        (lambda: env(2, opponents={2: Dice}), "from 0 to 1"),
        (lambda: env(2, opponents={1: Dice()}), "class, not an instance"),
        (lambda: env(render_mode="rgb_array"), "render_mode is one of"),
        (lambda: env().step(0), "call reset"),
        (lambda: env().last(), "call reset"),
        (lambda: env(opponents=[Dice]), "as in {1: MyBot}"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises((ValueError, TypeError, RuntimeError), match=message):
        make()
