"""`anchor` pins the Elo scale to one bot."""

import json

import numpy as np
import pytest

from benchmarks.simulated_fields import field_with_leaders
from referee.ratings.elo import rate
from referee.ratings.scale import about_an_anchor
from referee.store.writer import write_results
from tests.helpers import elevators, play, samples, standings, write_bot, write_tournament

pytestmark = pytest.mark.usefixtures("no_bot_processes")


def test_weak_newcomers_do_not_move_the_leader(tmp_path):
    def leader(bots, **keys):
        return standings(play(tmp_path, bots, games=12, **keys))["greedy"]["elo"]

    bots, anchor = samples("greedy", "selfish"), {"bot": "Selfish", "elo": 1000}
    more = [*bots, *({"name": name, "sample": "random"} for name in "ab")]
    assert leader(more) - leader(bots) > 150
    assert leader(more, anchor=anchor) == pytest.approx(leader(bots, anchor=anchor), abs=30)
    pinned = standings(tmp_path / "results")["selfish"]
    assert (pinned["elo"], pinned["elo_low"], pinned["elo_high"]) == (1000, 1000, 1000)
    assert "pinned to selfish at 1000" in elevators("standings", tmp_path / "results").stdout
    elevators("verify", tmp_path / "results")


def test_intervals_about_an_anchor_hold_the_true_gap():
    covered = []
    for trial in range(60):
        field = field_with_leaders(rng := np.random.default_rng(trial), (0, -50))
        games = field.play(rng.random((600, 12)).argsort()[:, :4], rng)
        elo, below, _ = about_an_anchor(rate(*games, 12), 0, 0)
        covered += list((np.abs(elo - field.strength + field.strength[0]) < below)[1:])
    assert 0.92 < np.mean(covered) < 0.98


def test_an_anchor_that_is_not_in_the_field_is_named(tmp_path):
    file = write_tournament(tmp_path, samples("greedy", "random"), anchor={"bot": "gredy"})
    said = elevators("run", file, expect=2).stderr
    assert "line 1: the anchor 'gredy' is not in the field" in said
    assert "Did you mean 'greedy'?" in said


def test_an_anchor_with_no_rating_leaves_the_mean_at_1500(tmp_path):
    bots = [*samples("collector", "random"), write_bot(tmp_path, "gone")]
    results = play(tmp_path, bots, anchor={"bot": "gone", "elo": 0})
    with write_results(results) as writer, writer.transaction():
        writer.disqualify(next(bot.id for bot in writer.read().current_bots() if bot.name == "gone"), "crash", "why")
    table = json.loads(elevators("standings", results, "--format", "json").stdout)
    assert np.mean([bot["elo"] for bot in table["bots"][:2]]) == pytest.approx(1500, abs=0.1)
    assert "The anchor gone has no rating" in elevators("standings", results).stdout
