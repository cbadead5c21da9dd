"""`elevators tune`."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from referee.authoring.option_ranges import read_ranges
from referee.authoring.option_search import suggest
from referee.util import shell
from tests.authoring.experiments import lenient, measure, result_of
from tests.helpers import elevators, write_bot

# It weighs only two moves, to be quick. Any weight above 0 is right.
WEIGHTED = """
moves = view.rng.choices(view.legal_moves, k=2)
return max(moves, key=lambda move: WEIGHT * view.preview(move).scores[view.seat])
"""
TINY = ("--games", 2, "--confirm", 4, "--seed", 1)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bot(tmp_path, "weighted", WEIGHTED, "WEIGHT = options()['weight']")
    write_bot(
        tmp_path, "salted", "return view.legal_moves[SALT % len(view.legal_moves)]", "SALT = options().get('salt', 0)"
    )


def test_it_recovers_a_weight_that_was_set_wrong():
    sizes = ("--trials", 6, "--games", 8, "--confirm", 96, "--seed", 1)
    result = result_of("tune", "weighted.py:weight=-1,other=2", "weight=-2.0..2.0", *sizes)
    weight = result["options"]["weight"]
    assert (result["verdict"], weight > 0, result["elo_low"] > 0) == ("better", True, True)
    assert result["winner"] == f"weighted.py:weight={weight},other=2"


def test_a_lucky_trial_is_not_a_gain():
    write_bot(Path(), "lucky", "view.rng.seed(view.rng.random() + SALT)", "SALT = options().get('salt', 0)")
    done = measure("tune", "lucky.py", "salt=1..1000", "--trials", 8, "--games", 4, "--confirm", 96, "--seed", 1)
    assert done.stdout.startswith("unconfirmed: lucky.py:salt=")
    seeds = {stage: set() for stage in ("trial", "finalist", "winner")}
    for unit in done.units:
        (name,) = {program.name for program in unit.programs} - {"lucky"}
        seeds[name.split()[0]] |= {game.seed for game in unit.scheduled_games}
    assert (len(seeds["winner"]), seeds["winner"] & (seeds["trial"] | seeds["finalist"])) == (48, set())


def test_against_a_field_the_gain_is_over_the_untuned_bot():
    write_bot(Path(), "hopeless", "assert view.round < 2")
    words = ("salted.py", "salt=1,2", "--against", "hopeless.py", "--trials", 1, "--games", 2, "--confirm", 20)
    result = result_of("tune", *words, *lenient(), "--seed", 1, "--out", "kept")
    assert (result["verdict"], result["elo"], result["games"]) == ("unconfirmed", pytest.approx(0), 42)
    assert result["forfeits"] > 0


def test_a_resumed_or_extended_search_ends_as_an_unbroken_one():
    tune = ("tune", "salted.py", "salt=1..50", "style=1,true,x", *TINY)
    whole = result_of(*tune, "--trials", 14)
    assert "So far: 6 of 14 trials, 12 games" in measure(*tune, "--trials", 14, "--out", "kept", stop_at_unit=13).stderr
    measure(*tune, "--trials", 9, "--out", "kept")
    measure(*tune, "--trials", 14, "--out", "kept", stop_at_unit=14)
    assert result_of(*tune, "--trials", 14, "--out", "kept") == whole
    assert measure(*tune, "--trials", 14, "--out", "kept").units == []
    assert "Give --trials 14 or more" in measure(*tune, "--trials", 5, "--out", "kept", expect=2).stderr
    assert "the search was" in measure("tune", "salted.py", "salt=1..9", *TINY, "--out", "kept", expect=2).stderr


def test_an_interruption_does_not_wipe_out_a_trials_forfeits():
    write_bot(Path(), "shaky", "assert view.rng.random() > RISK", "RISK = options().get('risk', 0)")
    tune = ("tune", "shaky.py", "risk=0.004,0.0041", "--trials", 1, "--games", 96, "--confirm", 2, "--seed", 1)
    grounds = re.compile(r"faults too much.*")
    whole = grounds.search(measure(*tune, expect=1).stderr)[0]
    assert "48 games" in measure(*tune, "--out", "kept", stop_at_unit=3).stderr
    assert grounds.search(measure(*tune, "--out", "kept", expect=1).stderr)[0] == whole


def test_options_that_break_the_bot_lose_and_can_be_debugged():
    write_bot(Path(), "brittle", "assert STYLE != 'bad'", "STYLE = options().get('style')")
    sizes = ("--trials", 4, "--games", 20, "--confirm", 2, "--seed", 1)
    done = measure("tune", "brittle.py", "style=bad,good", *sizes, "--out", "kept")
    assert re.match(r"(?s)unconfirmed: brittle.py:style=good .*\d of them broke the bot", done.stdout)
    game = re.search(r"elevators debug kept (\S+) --bot brittle.py:style=bad --seat 0", done.stderr)[1]
    assert f"error in game {game}" in elevators("faults", "kept").stdout
    rated = json.loads(elevators("standings", "kept", "--json").stdout)["bots"]
    assert f"{sum(bot['disqualified'] for bot in rated)} of them broke" in done.stdout
    assert "deals follow from their games' own seeds" in elevators("verify", "kept").stdout
    said = measure("tune", "brittle.py:style=bad", "depth=1..3", *sizes, "--out", "other", expect=1).stderr
    assert "faults too much" in said


@pytest.mark.slow
def test_real_processes_get_each_trials_options_and_an_unused_option_is_not_recommended():
    top = f"open({str(Path('seen').resolve())!r}, 'a').write(str(options().get('depth')) + ' ')"
    write_bot(Path(), "deaf", top=top)
    done = elevators("tune", "deaf.py", "depth=7,8", "--trials", 1, *TINY, "--workers", 1)
    depth = re.search(r"trial 1 of 1: deaf.py:depth=(\d)", done.stderr)[1]
    assert Counter(Path("seen").read_text().split()) == {depth: 2, "None": 6}  # four of them in the games played again
    assert ("No value of depth changed a move" in done.stdout, "depth=" in done.stdout) == (True, False)


def test_the_search_homes_in_on_every_kind_of_range():
    ranges = read_ranges(["whole=1..9", "real=-1.0..1", "rate=1e-6..1:log", "style=bold,true,1"])
    scored = []
    for batch in range(15):
        for each in suggest(ranges, scored, 4, batch):
            assert (type(each["whole"]), type(each["real"]), 1e-6 <= each["rate"] <= 1) == (int, float, True)
            miss = abs(each["whole"] - 7) / 4 + abs(each["real"] - 0.5) + (each["rate"] > 1e-3)
            scored.append((each, (each["style"] is True) - miss))
    best, _ = max(scored, key=lambda entry: entry[1])
    assert best["style"] is True and best["rate"] <= 1e-3
    assert abs(best["whole"] - 7) <= 1 and abs(best["real"] - 0.5) < 0.25


@pytest.mark.parametrize(
    ("ranges", "complaint"),
    [
        ("greedy", "--against"),
        ("w=3", "only one value"),
        ("w=2..1", "must be below"),
        ("w=0..1:log", "above 0"),
        ("w=1..2:exp", "only :log"),
        ("w=a..b", "'a' is not a number"),
        ("w=0...5", "two dots"),
        ("w=a,a", "different choices"),
        ("w=1..3,5", "mixed with choices"),
        ("w=1..2,d=1..2", "spaces between"),
        ("w=1..2 w=3..4", "two ranges"),
    ],
)
def test_a_bad_range_names_the_cause(ranges, complaint):
    assert complaint in elevators("tune", "random", *ranges.split(), expect=2).stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    for module in ("cli.tune", "authoring.tune", "authoring.option_search"):
        monkeypatch.delitem(sys.modules, f"referee.{module}", raising=False)
    assert "--trials" in elevators("tune", "--help").stdout
    assert f"{sys.executable} -m pip install optuna" in elevators("tune", "random", "w=1..2", expect=2).stderr


def test_a_passing_failure_stops_the_search_and_is_played_again_on_resuming():
    count = "with open('starts', 'a') as f: f.write('x'); IS_DOWN = f.tell() > 2 and not os.path.exists('mended')"
    write_bot(Path(), "flaky", "assert not IS_DOWN", count)
    sizes = ("--trials", 12, "--games", 20, "--confirm", 2, "--seed", 1, "--out", "kept")
    tune = ("tune", "flaky.py", "style=a,b", "--against", "random", *sizes)
    assert "trial 2 faults too much" in measure(*tune, expect=1).stderr
    Path("mended").touch()
    assert [trial["broken"] for trial in result_of(*tune)["trials"]] == [False] * 12


def test_a_bot_that_forfeits_every_game_of_small_blocks_is_not_measured():
    write_bot(Path(), "hopeless", "assert False")
    said = measure("gauntlet", "random", "random", "hopeless.py", "--games", 24, "--players", 2, expect=1).stderr
    assert "hopeless faults too much" in said


def test_a_bot_with_long_options_is_found_as_it_was_typed():
    typed = "salted.py:" + ",".join(f"option_{number}=0.123456" for number in range(5))
    measure("duel", typed, "random", "--games", 4, "--players", 4, "--seed", 1, "--out", "kept")
    game = re.search(r"review kept (\S+)", elevators("games", "kept", "--bot", typed).stdout)[1]
    assert f"--bot {shell.quote(typed)} --turn" in elevators("review", "kept", game, "--bot", typed).stdout


def test_each_trial_is_shown_as_it_ends_and_only_once():
    tune = ("tune", "salted.py", "salt=1..50", *TINY, "--trials", 3, "--out", "kept", "--json")
    line = re.compile(r"(?m)^trial (\d) of 3: salted.py:salt=(\d+) scored ([\d.]+)% in 2 games$")
    early = line.findall(measure(*tune, stop_at_unit=3).stderr)
    done = measure(*tune)
    trials = enumerate(json.loads(done.stdout)["trials"], 1)
    expected = [(str(n), str(trial["options"]["salt"]), f"{100 * trial['score']:.1f}") for n, trial in trials]
    assert (early, line.findall(done.stderr)) == (expected[:1], expected[1:])
    assert done.stderr.count("\nplay-off: ") == 3


def test_a_winner_that_is_worse_than_the_bot_is_called_so():
    sizes = ("--trials", 1, "--games", 2, "--confirm", 40, "--seed", 1)
    done = measure("tune", "weighted.py:weight=1", "weight=-2,-1", *sizes)
    assert "won the search, but is worse than weighted.py:weight=1." in done.stdout
