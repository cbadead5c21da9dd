"""The final's seed is drawn beforehand, and used only by a final whose entrants cannot have seen its deals."""

import json

import pytest

from referee.config.tournament_file import load_tournament
from referee.submissions.registry import open_registry
from tests.helpers import elevators, samples, write_tournament

pytestmark = pytest.mark.usefixtures("no_bot_processes")


def contest(folder, deadline):
    write_tournament(folder, samples("random", "greedy"), submissions={"deadline": deadline})
    return elevators("seed", cwd=folder).stdout.strip()


def final(folder, out):
    said = elevators("run", "--final", "--out", out, cwd=folder).stderr
    return json.loads((folder / out / "standings.json").read_text())["seed_hash"], said


def test_a_rehearsal_leaves_the_published_seed_to_the_final(tmp_path):
    published = contest(tmp_path, "2999-01-01 12:00")
    rehearsed, said = final(tmp_path, "rehearsal")
    assert (rehearsed == published, "does not use the seed whose hash was published" in said) == (False, True)
    assert contest(tmp_path, "2020-01-01 12:00") == published
    played, said = final(tmp_path, "final")
    assert (played, "Warning" in said) == (published, False)
    assert elevators("seed", cwd=tmp_path).stdout.strip() == published


def test_an_entry_after_a_final_draws_a_new_seed(tmp_path):
    published = contest(tmp_path, None)
    assert final(tmp_path, "final")[0] == published
    with open_registry(load_tournament(tmp_path)) as registry, registry.transaction():
        registry.enter("late", None, "source", "0" * 64, "0" * 64)
    assert elevators("seed", cwd=tmp_path).stdout.strip() != published
