"""The sample `learned`, and the way from its training to a container."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from elevators import Ruleset, State
from referee.authoring.find_bots import find_bots
from referee.config.ruleset_file import ruleset_as_file
from referee.config.tournament_file import load_tournament
from referee.handin.hand_in import open_source
from referee.handin.source import read_source
from referee.packages.requirements import read_requirements
from referee.util.shipped import sample_folder
from tests.helpers import NO_ENGINE, ROOT, elevators, play, samples, standings, write_bot
from tests.learning.games import load, odd_ruleset, positions


@pytest.fixture(scope="module")
def learned():
    return load(sample_folder("learned"), "Learned")


@pytest.mark.parametrize("players", [2, 3, 4])
def test_it_plays_legally_under_any_ruleset_and_alike_in_any_batch(learned, players):
    for ruleset in (Ruleset(), odd_ruleset(players), odd_ruleset(players + 5)):
        views = [state.view() for state in positions(players, 1, ruleset)]
        moves = learned.play_many(views)
        assert all(move in view.legal_moves for move, view in zip(moves, views, strict=True))
        assert [repr(learned().play(view)) for view in views[::3]] == list(map(repr, moves[::3]))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_it_is_far_stronger_than_greedy(learned, players):
    greedy, states = load(sample_folder("greedy"), "Greedy")(), [State(players, seed=seed) for seed in range(40)]
    while not states[0].is_over:
        ours = [state for state in states if state.seat == 0]
        for state in [state for state in states if state.seat != 0]:
            state.play(greedy.play(state.view(state.turns_left)))
        for state, move in zip(ours, learned.play_many([state.view() for state in ours]) if ours else (), strict=True):
            state.play(move)
    assert sum(state.outcome.ranks[0] == 1 for state in states) >= 28


@pytest.mark.slow
def test_a_copy_is_trained_from_a_seed(tmp_path):
    assert "train.py" in elevators("new", tmp_path / "mine", "--from", "learned").stdout
    (tmp_path / "odd.yaml").write_text(ruleset_as_file(odd_ruleset(1)))
    train = [sys.executable, tmp_path / "mine/train.py", "--moves", "1", "--ruleset"]
    assert b"is not a ruleset" in subprocess.run([*train, tmp_path / "mine/bot.py"], capture_output=True).stderr
    subprocess.run([*train, tmp_path / "odd.yaml", "--seed", "3"], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path / "mine")
        again = runpy.run_path(str(tmp_path / "mine/train.py"))["train"](3, 1, 3, odd_ruleset(1))
    assert np.abs(np.load(tmp_path / "mine/weights.npz")["3-second"] - again["second"] * 2**11).max() < 1
    assert load(tmp_path / "mine", "Learned")().play(view := State(2).view()) in view.legal_moves


def test_a_zipped_copy_is_entered_though_its_code_is_untouched(tmp_path):
    elevators("new", tmp_path / "mine", "--from", "learned")
    write_bot(tmp_path / "mine", "first_try")
    assert open_source(Path(shutil.make_archive(tmp_path / "sent", "zip", tmp_path / "mine"))).entry == "bot.py"


def test_its_version_never_changes():
    """Stored games know a sample by its content."""
    assert read_source(sample_folder("learned")).content_hash[:16] == "cb333295a3b0f5bd"


@pytest.mark.docker
def test_it_plays_in_a_container(tmp_path):
    table = standings(play(tmp_path, samples("learned", "random"), "--workers", 1, sandbox="docker"))
    assert (table["learned"]["rank"], sum(table["learned"]["forfeits"].values())) == (1, 0)


def test_the_demo_fetches_nothing():
    assert {read_requirements(read_source(sample_folder(b.where))).wanted for b in load_tournament(ROOT).bots} == {()}


def test_a_freeze_keeps_numpy_for_a_bot_that_imports_only_learning(tmp_path):
    write_bot(tmp_path, "bot", top="from elevators.learning import Views")
    (tmp_path / "requirements.txt").write_text("elevators-arena @ file:///home/ann/arena\nnumpy==2.1.0\nrich==13.9.0\n")
    assert read_requirements(read_source(tmp_path)).imported == ("numpy==2.1.0",)


def test_a_users_own_bot_keeps_the_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DOCKER_HOST", NO_ENGINE["DOCKER_HOST"])
    assert find_bots(["learned"])[0].spec.kind == "sample"
    write_bot(tmp_path / "learned", "main")
    assert find_bots(["learned"])[0].spec.kind == "path"


def test_new_says_what_it_cannot_copy(tmp_path):
    assert "Did you mean" in elevators("new", tmp_path / "a", "--from", "lerned", expect=2).stderr
    assert "either --from or --lang" in elevators("new", tmp_path, "--from", "search", "--lang", "go", expect=2).stderr
    assert not list(tmp_path.iterdir())
