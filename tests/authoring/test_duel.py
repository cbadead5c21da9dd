"""What `duel` says, and `duel --against` with a snapshot's stored games."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from referee.authoring.snapshot_games import SnapshotGames
from tests.authoring.experiments import lenient, measure, result_of
from tests.helpers import elevators, export, write_bot

GAMES = Path(".elevators-snapshots/.games")
PICKY = "assert view.rng.random() >= CHANCE\nreturn view.legal_moves[PICK]"
OPTIONS = "PICK, CHANCE = options().get('pick', 0), options().get('chance', 0)"


@pytest.fixture(autouse=True)
def with_a_snapshot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    write_bot(tmp_path, "mine", PICKY, OPTIONS)
    elevators("snapshot", "mine.py", "v1")


def against(*words, new="mine.py:pick=-1", old="v1", field=("random",), games=4, **keys):
    """Run a duel, and note each bot's games that were really played."""
    opponents = [word for bot in field for word in ("--against", bot)]
    done = measure("duel", new, old, *opponents, "--games", games, "--json", *words, **keys)
    done.played = Counter(bot.name for unit in done.units for bot in unit.programs for _ in unit.scheduled_games)
    done.result = json.loads(done.stdout or "null")
    return done


def games_in(folder):
    return sorted(json.dumps([game["seats"], game["rounds"], game["ranks"]]) for game in export(folder))


def test_both_sides_meet_the_same_deals_and_no_process_sees_one_twice():
    done = against("--players", 3, "--seed", 1, "--out", "kept", field=("random", "v1"), games=12)
    seen = [(bot, game.seed) for unit in done.units for bot in unit.programs for game in unit.scheduled_games]
    assert len(seen) == len(set(seen)) == 2 * 12 * 3
    tables = {"mine:pick=-1": Counter(), "v1": Counter()}
    for unit in done.units:
        names = [bot.name for bot in unit.programs]
        (side,) = tables.keys() & names
        tables[side].update((game.seed, *("" if n == side else n for n in names)) for game in unit.scheduled_games)
    assert tables["v1"] == tables["mine:pick=-1"]
    assert done.result["against"] == ["random", "v1 #2"]


def test_each_score_is_a_gauntlets():
    result = against("--seed", 2, games=12).result
    scores = [
        result_of("gauntlet", bot, "random", "--players", 2, "--games", 12, "--seed", 2)["score"]
        for bot in ("mine.py:pick=-1", "v1")
    ]
    assert [result["score"], result["old_score"]] == scores
    assert scores[0] != scores[1]


def test_a_further_patch_plays_only_what_is_not_stored_and_ends_as_if_it_had_played_all():
    field = ("random", "mine.py:pick=-1")
    first = against(new="random", field=field, games=8)  # which numbers its namesake in the field
    assert (first.played["v1"], first.result["reused_games"]) == (8, 0)
    assert against(new="mine.py", field=field[::-1], games=4).played["v1"] == 0
    second = against("--out", "reusing", new="mine.py", field=field, games=12, sizes=(1,))
    assert (second.played["v1"], second.played["mine"], second.result["reused_games"]) == (4, 12, 8)
    assert "v1 has 8 games to reuse" in second.stderr
    (stored,) = GAMES.glob("v1-*")
    assert "Verified 12 games" in elevators("verify", stored).stdout
    shutil.rmtree(GAMES)
    assert against("--out", "whole", new="mine.py", field=field, games=12).result == second.result | {"reused_games": 0}
    assert games_in("reusing") == games_in("whole")
    assert "Verified 24 games" in elevators("verify", "reusing").stdout
    assert json.loads(elevators("games", "reusing", "--bot", "v1", "--json").stdout)["matching"] == 12
    elevators("report", "reusing")


def test_nothing_is_reused_under_other_terms(monkeypatch):
    seed = against(games=2).result["seed"]
    assert against("--seed", seed, games=2).played["v1"] == 0
    for words in (("--seed", "other"), ("--move-ms", 51), ("--players", 3)):
        assert against(*words, games=2).result["reused_games"] == 0
    assert against(field=("mine.py",), games=2).result["reused_games"] == 0
    assert against(old="v1:pick=-1", games=2).result["reused_games"] == 0
    with monkeypatch.context() as patch:
        patch.setattr("platform.node", lambda: "a faster machine")
        assert against(games=2).result["reused_games"] == 0
    elevators("snapshot", "mine.py:pick=-1", "v1", "--replace")
    assert against("--seed", seed, games=2).result["reused_games"] == 0


def test_a_patch_that_is_kept_starts_on_fresh_deals():
    """Its games so far are those that it was chosen for doing well in."""
    first = against()
    elevators("snapshot", "mine.py:pick=-1", "v2")
    second = against(new="mine.py", old="v2")
    assert (second.played["v2"], second.result["seed"] == first.result["seed"]) == (4, False)


def test_a_bot_that_is_no_snapshot_has_nothing_stored():
    said = measure("duel", "random", "mine.py", "--against", "random", "--games", 2).stdout
    assert "If mine were a snapshot" in said
    assert not GAMES.exists()


def test_an_interrupted_duel_keeps_the_baselines_games_and_resumes_without_them():
    against("--seed", 1, "--out", "parts", games=6)
    whole = against("--seed", 1, "--out", "whole", games=60)
    shutil.rmtree(GAMES)
    stopped = against("--out", "parts", games=60, stop_at_unit=6).stderr
    each, saved = re.findall(r"(\d+) games (?:each|are saved)", stopped)[-2:]
    assert int(saved) == 2 * int(each)
    (stored,) = GAMES.glob("v1-*")
    assert 6 < len(export(stored)) < 60
    assert against("--out", "parts", games=60).result | {"reused_games": 6} == whole.result
    assert games_in("parts") == games_in("whole")
    assert against("--out", "parts", games=60).units == []


def test_two_duels_at_once_store_each_deal_once(monkeypatch):
    keep = SnapshotGames.keep

    def after_another_duel(self, deals):
        if deals:
            monkeypatch.setattr(SnapshotGames, "keep", keep)
            against(new="mine.py", games=4)
        keep(self, deals)

    monkeypatch.setattr(SnapshotGames, "keep", after_another_duel)
    against(games=8)
    assert against(games=10).result["reused_games"] == 8


def test_the_baselines_forfeits_are_reused_and_told():
    words = ("duel", "mine.py", "v1:chance=0.02", "--against", "random", "--games", 8, "--seed", 1, *lenient())
    forfeits = result_of(*words)["forfeits"]["old"]
    again = measure(*words)
    assert forfeits > 0
    assert f"v1:chance=0.02 forfeited {forfeits} of its games, which stay stored" in again.stdout
    assert "Reused 8 stored games" in again.stdout
    assert "AssertionError" in again.stderr


def test_a_patch_that_breaks_leaves_a_folder_that_its_mended_self_can_use():
    against("--seed", 1, games=48)
    against("--seed", 1, "--out", "kept", new="mine.py:chance=0.01", games=48, expect=1, sizes=(1,))
    assert against("--out", "kept").result["reused_games"] == 4


def test_a_damaged_store_is_named_and_done_without():
    expected = against().result
    (stored,) = GAMES.glob("v1-*")
    (stored / "tournament.sqlite").write_bytes(b"not a database" * 100)
    done = against()
    assert done.result == expected
    assert done.stderr.count(f"If {stored} is damaged, delete it.") == 1


@pytest.mark.parametrize("field", [(), ("--against", "random")])
def test_the_same_moves_get_no_verdict_in_words(field):
    words = ("duel", "mine.py:chance=0", "v1", *field, "--games", 4)
    assert measure(*words).stdout.startswith("same moves: mine:chance=0 and v1 made exactly the same moves")
    assert result_of(*words)["same_moves"] is True
    assert result_of("duel", "random", "v1", *field, "--games", 2)["same_moves"] is False


def test_worse_is_said_and_the_verdict_in_json_is_as_released():
    words = ("duel", "v1", "selfish", "--elo1", 200, "--seed", 1, "--out", "kept")
    result = result_of(*words)
    assert (result["verdict"], result["worse"], result["elo_high"] < 0) == ("not_better", True, True)
    assert measure(*words).stdout.startswith("worse: v1 is worse than selfish.")


def test_a_field_that_always_loses_is_pointed_out():
    words = ("duel", "v1", "mine.py:pick=-1", "--against", "mine.py:chance=1", "--games", 96, *lenient())
    said = measure(*words).stdout
    assert said.startswith("inconclusive")
    assert "The field is too weak" in said
