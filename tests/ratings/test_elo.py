import itertools
import math

import choix
import numpy as np
import pytest

from referee.ratings.elo import ELO, rate


def simulate(rng, strengths, players, games):
    """Plackett–Luce rankings, whose pairs follow Bradley–Terry exactly, at every table."""
    bots = np.repeat(list(itertools.combinations(range(len(strengths)), players)), games, axis=0)
    form = strengths[bots] / ELO + rng.gumbel(size=bots.shape)
    return bots, 1 + (-form).argsort().argsort()


def head_to_head(count, *results):
    """Each result is (winner, loser, times)."""
    bots = np.array([[a, b] for a, b, times in results for _ in range(times)])
    return rate(bots, np.tile([1, 2], (len(bots), 1)), count)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_ratings_agree_with_choix(players):
    bots, ranks = simulate(np.random.default_rng(1), np.array([-200, -50, 0, 100, 150.0]), players, 60)
    ranks[::7] = 1
    wins = []  # every result twice, so that a tie can be one win each
    for game, places in zip(bots, ranks, strict=True):
        for a, b in itertools.permutations(range(players), 2):
            wins += [(game[a], game[b])] * (1 + int(np.sign(places[b] - places[a])))
    theirs = choix.ilsr_pairwise(5, wins)
    assert rate(bots, ranks, 5).elo == pytest.approx(1500 + ELO * (theirs - theirs.mean()), abs=0.1)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_intervals_cover_the_truth(players):
    rng, strengths = np.random.default_rng(players), np.array([-200, -50, 0, 100, 150.0])
    covered = []
    for _ in range(500):
        ratings = rate(*simulate(rng, strengths, players, 48), 5)
        covered += list((ratings.low < 1500 + strengths) & (1500 + strengths < ratings.high))
    print(f"coverage at {players} seats: {np.mean(covered):.3f}")
    assert 0.93 <= np.mean(covered) <= 0.97


def test_ten_to_nothing_is_finite_open_and_significant():
    ratings = head_to_head(2, (0, 1, 10))
    assert np.isfinite(ratings.elo).all()
    assert (ratings.high[0], ratings.low[1]) == (math.inf, -math.inf)
    assert ratings.elo[1] < ratings.high[1] < 1500 < ratings.low[0] < ratings.elo[0]
    # The exact one-sided 97.5% bound on ten wins is a score of 0.69 and the 95% one 0.74; ours is near.
    assert 0.69 < 1 / (1 + 10 ** ((ratings.high[1] - ratings.low[0]) / 400)) < 0.85


def test_one_game_settles_nothing():
    ratings = head_to_head(2, (0, 1, 1))
    assert ratings.low[0] < 1500 < ratings.high[1]
    assert 0.5 < ratings.chance_better(0, 1) < 0.975
    four = rate(np.array([[0, 1, 2, 3]]), np.array([[1, 2, 3, 4]]), 4)
    assert np.isfinite(four.elo).all()
    assert (four.high - four.low > 500).all()


@pytest.mark.parametrize("players", [2, 3, 4])
def test_all_ties_have_real_intervals(players):
    ratings = rate(np.tile(range(players), (100, 1)), np.ones((100, players), int), players)
    assert ratings.elo == pytest.approx(1500)
    assert ((ratings.high - ratings.low > 40) & (ratings.high - ratings.low < 200)).all()


def test_no_games_give_no_ratings():
    assert np.isnan(rate(np.zeros((0, 2), int), np.zeros((0, 2), int), 3).elo).all()


def test_bots_that_never_lose_or_never_win_do_not_blur_the_rest():
    middle = [(0, 1, 60), (1, 0, 40), (1, 2, 55), (2, 1, 45), (0, 2, 70), (2, 0, 30)]
    alone = head_to_head(3, *middle)
    among = head_to_head(6, *middle, (3, 0, 100), (4, 0, 100), (3, 4, 50), (4, 3, 50), (2, 5, 100))
    assert (among.high - among.low)[:3] == pytest.approx(alone.high - alone.low, rel=0.02)
    assert list(np.isinf(among.high)) == [False] * 3 + [True, True, False]
    assert list(np.isinf(among.low)) == [False] * 5 + [True]
    assert among.low[3] > among.high[0]
    assert among.elo.mean() == pytest.approx(1500)


def test_a_disqualified_seat_leaves_the_others_pairs_standing():
    bots, ranks = simulate(np.random.default_rng(2), np.array([-100, 0, 100.0]), 3, 200)
    without = rate(bots[:, :2], ranks[:, :2], 3)
    bots[:, 2] = -1
    ratings = rate(bots, ranks, 3)
    assert np.isnan(ratings.elo[2])
    assert ratings.elo[:2] == pytest.approx(without.elo[:2])
