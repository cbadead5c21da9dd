import copy
import functools
import re
import runpy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from elevators import Bot, IllegalMove, Ruleset, View
from elevators.learning import ACTIONS, FEATURES, Views, env, gym_env, split, to_move, vector_env
from referee.util.shipped import sample_folder
from tests.helpers import ROOT
from tests.learning.games import load, odd_ruleset, random_actions


class First(Bot):
    def play(self, view):
        return to_move(view, Views([view]).observe()[1].argmax())


class Dice(Bot):
    def __init__(self, log=None):
        self.log, self.views = log, []

    def play(self, view):
        self.views.append(view)
        return view.rng.choice(view.legal_moves)

    def game_over(self, result):
        if self.log is not None:
            self.log.append((result, self.views))


def first(observations, masks):
    return masks.argmax(axis=1)


def play(envs, steps, seed=1):
    """All that the environment returns, with random legal actions."""
    rng, seen = np.random.default_rng(1), [envs.reset(seed=seed)]
    return seen + [envs.step(random_actions(envs.action_masks(), rng)) for _ in range(steps)]


def alike(one, other):
    return gymnasium.utils.env_checker.data_equivalence(tuple(one), tuple(other), exact=True)


@pytest.mark.filterwarnings("error", "ignore:An action that the mask forbids")  # the checker ignores masks
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"players": 2, "opponents": "learned", "render_mode": "ansi"},
        {"players": 3, "opponents": [Dice, first], "ruleset": odd_ruleset(1), "seat": 2},
    ],
)
def test_gymnasiums_own_checker_passes(options):
    check_env(gym_env(**options))


@pytest.mark.parametrize(("players", "turns"), [(2, 45), (3, 21), (4, 21)])
def test_the_learner_sees_and_earns_what_the_rules_give_its_seat(players, turns):
    """The text comes from a `State`, which would refuse an opponent's move if the arrays had strayed from it."""
    game, rng = (
        gym_env(players, ruleset=(ruleset := odd_ruleset(players)), render_mode="ansi"),
        np.random.default_rng(1),
    )
    for seed in (1, None):
        observation, info = game.reset(seed=seed)
        for turn in range(turns):
            view = View.from_text(game.render(), ruleset)
            observations, masks = Views([view]).observe()
            assert view.seat == info["seat"] and (observation == observations[0]).all()
            assert (game.action_masks() == masks[0]).all() and (info["action_mask"] == masks[0]).all()
            observation, reward, ended, truncated, info = game.step(random_actions(masks, rng)[0])
            assert (ended, truncated) == (turn == turns - 1, False) and (ended or reward == 0)
        scores, own = info["scores"], info["scores"][view.seat]
        assert game.render() == f"final scores: {' '.join(map(str, scores))}"
        assert reward == pytest.approx(sum(np.sign(own - score) for score in scores) / (players - 1))
        assert info["ranks"] == game._episodes.whole.states[0].outcome.ranks and not info["illegal_action"]

        through_env = env(players, ruleset=ruleset)
        through_env._game = game._episodes.whole.states[0]
        expected = split(through_env.observe(f"player_{view.seat}")["observation"])
        assert all((part == expected[name]).all() for name, part in split(observation).items() if name != "unseen")


def test_bots_get_whole_views_and_their_results_with_an_instance_for_each_game():
    log = []
    *_, (_, _, ended, _, info) = play(vector_env(5, 3, opponents=functools.partial(Dice, log)), 21)
    rivals = [(seat, tuple(info["scores"][game])) for game in range(5) for seat in {0, 1, 2} - {info["seat"][game]}]
    assert ended.all() and sorted((result.seat, result.scores) for result, _ in log) == sorted(rivals)
    for result, views in log:
        assert [view.seat for view in views] == [result.seat] * 21 and len({view._seed for view in views}) == 21
        assert [len(each.moves) for each in views[-1].history] == [21, 21, 21 - views[-1].turns_left]


def test_learned_by_name_and_as_its_class_give_the_same_games():
    sizes = []

    class Counted(load(sample_folder("learned"), "Learned")):
        @classmethod
        def play_many(cls, views):
            sizes.append(len(views))
            return super().play_many(views)

    def first_round(opponents):  # a class draws its views' seeds, so later deals differ
        return play(vector_env(8, opponents=opponents, seat=2), 6)

    assert alike(first_round("learned"), first_round(Counted)) and set(sizes) == {8}


def test_search_plays_by_name():
    game = gym_env(2, opponents="search", seat=1, render_mode="ansi")
    game.reset(seed=1)
    assert len(View.from_text(game.render()).history[0].moves) == 1


@pytest.mark.parametrize(
    ("options", "learners", "seat_of_ours"),
    [
        (lambda ours: {"opponents": ["random", ours, "greedy"]}, {0, 1, 2, 3}, lambda learner: (learner + 2) % 4),
        (lambda ours: {"opponents": {1: ours, 3: "greedy"}}, {0, 2}, lambda learner: 1),
        (lambda ours: {"opponents": {1: ours}, "seat": 3}, {3}, lambda learner: 1),
    ],
)
def test_everyone_sits_where_they_were_put(options, learners, seat_of_ours):
    log = []
    *_, (*_, info) = play(vector_env(16, **options(lambda: Dice(log))), 21)
    assert set(info["seat"]) == learners
    expected = [(seat_of_ours(seat), tuple(scores)) for seat, scores in zip(info["seat"], info["scores"], strict=True)]
    assert sorted((result.seat, result.scores) for result, _ in log) == sorted(expected)


def test_a_function_of_arrays_sees_what_a_bot_would_and_is_asked_for_all_games_at_once():
    shapes = set()

    def counted(observations, masks):
        shapes.add((observations.shape, masks.shape))
        return list(first(observations, masks))

    assert alike(*(play(vector_env(4, opponents=each, seat=0), 6) for each in (counted, First)))
    assert shapes == {((4, FEATURES), (4, ACTIONS))}


def test_a_seed_fixes_the_games_and_a_vector_of_one_is_the_single_environment():
    envs, game = vector_env(1), gym_env()
    steps = play(envs, 23)
    assert alike(steps, play(envs, 23)) and not alike(steps, play(envs, 23, seed=2))
    rng, singly = np.random.default_rng(1), [game.reset(seed=1)[0]]
    for turn in range(23):
        action = random_actions(game.action_masks()[None], rng)[0]
        singly.append((game.reset() if turn == 21 else game.step(action))[0])
    assert alike([step[0][0] for step in steps], singly)
    twin, action = copy.deepcopy(game), game.action_masks().argmax()
    assert alike(twin.step(action), game.step(action))


def test_the_step_after_the_last_deals_again_as_gymnasiums_wrappers_expect():
    envs = vector_env(6, opponents="selfish")
    assert getattr(mode := envs.metadata["autoreset_mode"], "value", mode) == "NextStep"
    counted = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    _, info = counted.reset(seed=1)
    for step in range(44):
        observations, rewards, ended, truncated, info = counted.step(info["action_mask"].argmax(axis=1))
        assert observations in envs.observation_space and not truncated.any()
        assert ended.tolist() == [step % 22 == 20] * 6 == envs.action_masks().all(axis=1).tolist()
        if ended.any():
            assert (info["episode"]["l"] == 21).all() and (info["episode"]["r"] == rewards).all() and rewards.any()
        else:
            assert not rewards.any() and "scores" not in info


@pytest.mark.filterwarnings("ignore:An action that the mask forbids")
def test_dense_rewards_come_early_and_add_up_to_the_same_even_after_a_forfeit():
    def rewards(envs):
        found = [step[1] for step in play(envs, 22 + 9)[1:]]
        return np.array([*found, envs.step(envs.action_masks().argmin(axis=1))[1]])

    dense, sparse = (rewards(vector_env(16, dense_rewards=each)) for each in (True, False))
    assert dense[:7].any(axis=1).all() and not dense[21].any() and (sparse[-1] == -1).all()
    for game in (slice(21), slice(22, None)):
        assert dense[game].sum(axis=0) == pytest.approx(sparse[game].sum(axis=0), abs=1e-5)


def test_an_illegal_action_forfeits_its_own_game_with_a_warning():
    envs = vector_env(3, opponents=[Dice, "learned", first])
    play(envs, 3)
    actions = envs.action_masks().argmax(axis=1)
    actions[1] = envs.action_masks()[1].argmin()
    with pytest.warns(UserWarning, match="action_masks") as caught:
        _, rewards, ended, _, info = envs.step(actions)
    assert caught[0].filename == __file__ and rewards.tolist() == [0, -1, 0] and info["ranks"][1, info["seat"][1]] == 4
    assert ended.tolist() == info["illegal_action"].tolist() == info["_scores"].tolist() == [False, True, False]
    endings = [envs.step(envs.action_masks().argmax(axis=1))[2] for _ in range(22)]
    assert np.argwhere(endings).tolist() == [[16, 0], [16, 2], [21, 1]]


def test_a_number_that_is_no_action_changes_nothing():
    game = gym_env()
    game.reset(seed=1)
    twin, action = copy.deepcopy(game), game.action_masks().argmax()
    for wild in (-1, ACTIONS):
        with pytest.raises(IllegalMove, match=f"no action {wild}"):
            game.step(wild)
    assert alike(game.step(action), twin.step(action))


def test_after_an_opponent_fails_the_learner_cannot_move_in_its_place():
    game = gym_env(opponents=lambda _, masks: masks.argmin(axis=1), seat=0)
    game.reset(seed=1)
    with pytest.raises(IllegalMove, match="of an opponent's actions"):
        game.step(action := game.action_masks().argmax())
    with pytest.raises(RuntimeError, match="call reset"):
        game.step(action)


def step_after_the_end():
    game = gym_env()
    game.reset()
    with pytest.warns(UserWarning, match="forfeited"):
        game.step(game.action_masks().argmin())
    game.step(0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gym_env(opponents="lerned"), "no sample 'lerned'. Give one of random, .*learned"),
        (lambda: gym_env(opponents=Dice()), "class, not an instance"),
        (lambda: gym_env(opponents=3), "a sample's name, a bot's class, or a function"),
        (lambda: gym_env(opponents=lambda observations: 0), r"must take \(observations, masks\)"),
        (lambda: gym_env(opponents=dict).reset(), "must make a Bot, not dict"),
        (lambda: gym_env(opponents=lambda seen, masks: masks, seat=1).reset(), "opponent's.*one whole number"),
        (lambda: gym_env(opponents=[Dice]), "each of the 3 other seats, not 1"),
        (lambda: gym_env(2, opponents={0: Dice, 1: Dice}), "leave the learner's seat free"),
        (lambda: gym_env(opponents={1: Dice}, seat=1), "leave the learner's seat free"),
        (lambda: gym_env(2, opponents={2: Dice}), "from 0 to 1"),
        (lambda: gym_env(seat=4), "from 0 to 3"),
        (lambda: gym_env(5), "2, 3 or 4 players"),
        (lambda: gym_env(ruleset="ruleset.yaml"), "must be a Ruleset"),
        (lambda: gym_env(render_mode="rgb_array"), "render_mode is one of"),
        (lambda: gym_env().render(), "render_mode='ansi'"),
        (lambda: gym_env().step(0), "call reset"),
        (lambda: gym_env().action_masks(), "call reset"),
        (step_after_the_end, "the game is over"),
        (lambda: vector_env(0), "at least one game"),
        (lambda: vector_env(2).reset(options={"reset_mask": [True, False]}), "no options.*reset_mask"),
        (lambda: (envs := vector_env(2)).reset() and envs.step([0]), "each of the 2 games"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises((ValueError, TypeError, RuntimeError), match=message):
        make()


def test_the_manuals_bot_plays_what_its_weights_prefer(tmp_path):
    """`make bench ONLY=ppo` runs the manual's training too."""
    manual = (ROOT / "docs/entrant/learning.md").read_text("utf-8")
    (tmp_path / "bot.py").write_text(re.search(r'(?ms)^```python title="ppo/bot.py"\n(.*?)^```', manual)[1], "utf-8")
    sizes = {"mlp_extractor.policy_net.0": (64, FEATURES), "mlp_extractor.policy_net.2": (64, 64)}
    weights = {"action_net.weight": np.zeros((ACTIONS, 64)), "action_net.bias": np.arange(ACTIONS)}
    for name, shape in sizes.items():
        weights |= {f"{name}.weight": np.ones(shape), f"{name}.bias": np.ones(64)}
    np.savez(tmp_path / "policy.npz", **weights)
    view = View.from_text("hand: red-boy red-girl", Ruleset())
    last = np.flatnonzero(Views([view]).observe()[1])[-1]
    assert runpy.run_path(str(tmp_path / "bot.py"))["Trained"]().play(view) == to_move(view, last)
