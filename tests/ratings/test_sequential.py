import math
import random
from collections import Counter

import pytest

from referee.ratings.sequential import MIN_SAMPLES, PairedTest, SequentialTest, expected_score


@pytest.mark.parametrize(
    ("counts", "elo0", "elo1", "llr"),
    [((223, 9863, 21279, 10037, 246), 0.5, 2.5, -3.07), ((871, 26175, 55983, 26678, 821), 0, 2, -4.98)],
)
def test_known_answers_from_fastchess(counts, elo0, elo1, llr):
    test = SequentialTest(elo0, elo1)
    for quarters, times in enumerate(counts):
        test.add(quarters / 4, times)
    assert test.llr == pytest.approx(llr, abs=0.01)


def decide(sample):
    test = SequentialTest(0, 20)
    while test.decision == "inconclusive":
        test.add(sample())
    return test


def test_twins_end_at_the_minimum_with_an_interval_that_has_width():
    test = decide(lambda: 0.5)
    elo, low, high = test.elo()
    assert (test.decision, test.samples, elo) == ("not_better", MIN_SAMPLES, 0)
    assert low < -1 < 1 < high


def test_a_clean_sweep_is_finite_and_open():
    elo, low, high = decide(lambda: 1.0).elo()
    assert (high, 300 < low < elo < 2000) == (None, True)


@pytest.mark.parametrize(("elo", "wrong"), [(0, "better"), (20, "not_better")])
def test_error_rates(elo, wrong):
    """For near twins, whose games differ on a fifth of the deals. The benchmark does this at length."""
    rng = random.Random(elo)
    gain = expected_score(elo) - 0.5
    decisions = Counter(
        decide(lambda: rng.choices((0, 0.5, 1), (0.1 - gain, 0.8, 0.1 + gain))[0]).decision for _ in range(400)
    )
    assert 0.01 < decisions[wrong] / 400 < 0.08


@pytest.mark.parametrize("elo", [0, 20])
def test_the_interval_allows_for_the_early_stop(elo):
    rng = random.Random(elo)
    gain = expected_score(elo) - 0.5
    tests = [decide(lambda: rng.choices((0, 0.5, 1), (0.1 - gain, 0.8, 0.1 + gain))[0]) for _ in range(500)]
    plain, corrected = (
        sum(low < elo < high for _, low, high in map(estimate, tests)) / len(tests)
        for estimate in (SequentialTest.elo, SequentialTest.elo_at_stop)
    )
    assert plain < 0.94 <= corrected


def score_with_gain(score, elo):
    return expected_score(400 * math.log10(score / (1 - score)) + elo)


@pytest.mark.parametrize("baseline", [0.2, 0.5, 0.8])
@pytest.mark.parametrize(("elo0", "elo1"), [(0, 20), (-30, 10), (100, 200)])
def test_a_paired_test_is_in_elo_wherever_the_baseline_scores(baseline, elo0, elo1):
    def after(elo):
        test = PairedTest(elo0, elo1)
        for swing in (-0.05, 0.05) * 300:
            test.add_pair(score_with_gain(baseline, elo) + swing, baseline - swing)
        return test

    assert after(elo1).elo().elo == pytest.approx(elo1)
    assert (after(elo0).decision, after(elo1).decision) == ("not_better", "better")
    assert after(0.55 * elo0 + 0.45 * elo1).llr < 0 < after(0.45 * elo0 + 0.55 * elo1).llr


@pytest.mark.parametrize("baseline", [0.2, 0.8])
@pytest.mark.parametrize(("elo", "wrong"), [(0, "better"), (50, "not_better")])
def test_paired_error_rates(baseline, elo, wrong):
    """For a patch that alters half of the deals. The benchmark does this at length."""
    rng, altered, decisions = random.Random(elo), 2 * score_with_gain(baseline, elo) - baseline, Counter()
    for _ in range(200):
        test = PairedTest(0, 50)
        while test.decision == "inconclusive":
            theirs = rng.random() < baseline
            test.add_pair(rng.random() < altered if rng.random() < 0.5 else theirs, theirs)
        decisions[test.decision] += 1
    assert 0.01 < decisions[wrong] / 200 < 0.09


@pytest.mark.parametrize("score", [0.0, 1.0])
def test_two_sweeps_of_a_field_decide_nothing(score):
    test = PairedTest(0, 20)
    for _ in range(5000):
        test.add_pair(score, score)
    assert (test.decision, test.elo_at_stop()) == ("inconclusive", (0, None, None))


def test_a_sweep_against_a_blank_is_finite_and_open():
    test = PairedTest(0, 20)
    while test.decision == "inconclusive":
        test.add_pair(1, 0)
    elo, low, high = test.elo_at_stop()
    assert (test.decision, high, 400 < low < elo < 3000) == ("better", None, True)
