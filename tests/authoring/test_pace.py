"""An experiment's blocks are cut by time, and where they are cut changes nothing."""

import re
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from referee.model.units import BotStats
from referee.ratings.sequential import SequentialTest
from referee.tournament import unit_sizer
from tests.authoring.experiments import lenient, measure, result_of
from tests.helpers import elevators, export, write_bot

CUT = (1, 2, 5)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bot(tmp_path, "first", "return view.legal_moves[0]")
    write_bot(tmp_path, "flaky", "assert view.rng.random() > CHANCE", "CHANCE = options().get('chance', 0)")


def grounds(done):
    return re.search(r"faults too much.*", done.stderr)[0], re.search(r"elevators debug \S+ (.*)", done.stderr)[1]


def test_units_start_at_one_game_and_grow_to_fit_the_time(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(unit_sizer, "time", clock)
    sizer = unit_sizer.UnitSizer()

    def note(seats, games, seconds, start=0):
        stats = [BotStats(startup_seconds=start) for _ in seats]
        sizer.note(SimpleNamespace(games=[SimpleNamespace(seats=seats)] * games, stats=stats), seconds)

    assert sizer.games(["mine", "slow"]) == 1
    note(["mine", "slow"], 2, 5)
    note(["mine", "quick"], 1, 8 + 1 / 32, start=4)
    assert [sizer.games(["mine", other]) for other in ("slow", "quick", "new")] == [1, 64, 1]
    clock.monotonic = lambda: 3600
    assert sizer.games(["mine", "slow"]) == 4


@pytest.mark.slow
def test_a_slow_bot_is_given_one_game_at_a_time_and_a_quick_one_more():
    write_bot(Path(), "sleepy", "time.sleep(0.01)", "import time")
    with mock.patch.object(unit_sizer, "_MOST_SECONDS", 0.3):
        slow, quick = (
            [len(unit.scheduled_games) for unit in measure("duel", bot, "first.py", "--games", games, sizes=None).units]
            for bot, games in [("sleepy.py", 4), ("random", 24)]
        )
    assert slow == [1] * 4
    assert quick[0] == 1 and max(quick) > 1


@pytest.mark.parametrize(
    "words",
    [
        ("duel", "flaky.py:chance=0.01", "random", "--games", 60),
        ("gauntlet", "first.py", "random", "flaky.py:chance=0.002", "flaky.py", "--games", 36, "--players", 3),
    ],
)
def test_the_cuts_change_no_result_and_no_game(words):
    words = (*words, *lenient(), "--seed", 3)
    whole = result_of(*words, "--out", "whole")
    measure(*words, "--out", "cut", sizes=CUT, stop_at_unit=7)
    assert 0 < len(export("cut")) < whole["games"]
    assert result_of(*words, "--out", "cut", sizes=CUT) == whole
    assert export("cut") == export("whole")
    elevators("verify", "cut")


def test_a_verdict_waits_for_the_end_of_its_block_which_may_disqualify(monkeypatch):
    monkeypatch.setattr(
        SequentialTest, "decision", property(lambda test: "better" if test.samples > 1 else "inconclusive")
    )
    duel = ("duel", "flaky.py:chance=0.03", "random", "--seed", 3)
    assert result_of(*duel, *lenient(), sizes=[1])["games"] == 4
    cut = grounds(measure(*duel, "--out", "cut", sizes=[1], expect=1))
    assert cut == grounds(measure(*duel, "--out", "whole", expect=1))


def test_disqualification_is_the_same_however_a_block_is_cut_or_interrupted():
    duel = ("duel", "flaky.py:chance=0.003", "random", "--games", 144, "--seed", 3)
    whole = grounds(measure(*duel, "--out", "whole", expect=1))
    assert grounds(measure(*duel, "--out", "cut", sizes=CUT, expect=1)) == whole
    assert "holds 48 games already" in measure(*duel, "--out", "cut", stop_at_unit=0).stderr
    assert "50 games are saved" in measure(*duel, "--out", "cut", sizes=[1], stop_at_unit=3).stderr
    assert grounds(measure(*duel, "--out", "cut", expect=1)) == whole


def test_a_bot_that_breaks_in_its_first_block_leaves_a_folder_that_starts_afresh():
    write_bot(Path(), "mine", "assert view.seat == 0")
    duel = ("duel", "mine.py", "random", "--games", 48, "--out", "kept")
    done = measure(*duel, sizes=[1], expect=1)
    assert "There is no result.\n" in done.stderr
    assert len(done.units) < 16  # the rest of a doubtful block is played at once
    write_bot(Path(), "mine")
    assert result_of(*duel)["forfeits"] == {"new": 0, "old": 0}


def test_a_search_is_the_same_however_its_trials_are_cut():
    tune = ("tune", "flaky.py", "chance=0,0.2", "--trials", 4, "--games", 24, "--confirm", 4, "--seed", 1)
    whole = result_of(*tune, "--out", "whole")
    broken = sum(trial["broken"] for trial in whole["trials"])
    assert 0 < broken < 4 and whole["forfeits"] == 10 * broken
    assert result_of(*tune, "--out", "cut", sizes=CUT) == whole
    assert export("cut") == export("whole")


@pytest.mark.parametrize(
    "words",
    [("duel", "first.py", "random"), ("gauntlet", "first.py", "random"), ("tune", "flaky.py", "chance=0,0.0001")],
)
def test_an_interruption_says_just_what_is_saved(words):
    words = (*words, "--players", 2, "--seed", 1)
    said = measure(*words, "--out", "kept", stop_at_unit=1).stderr
    assert "There is no result yet.\nNo game is saved in kept, only its seed 1." in said
    assert export("kept") == []
    said = measure(*words, "--out", "kept", sizes=[3], stop_at_unit=3).stderr
    assert "\n6 games are saved in kept" in said and len(export("kept")) == 6
    said = measure(*words, sizes=[3], stop_at_unit=3).stderr
    assert "So far: " in said and "cannot be resumed" in said and "saved" not in said
