"""From `elevators export` to a State, and to arrays."""

import copy
import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import yaml

from elevators import Ruleset, State
from elevators.exported_game import exported_moves
from elevators.learning import Examples, Views, examples, imitation, to_move
from referee.config.ruleset_file import ruleset_as_file
from referee.store.array_archive import ArrayArchive
from referee.store.reader import open_results
from tests.helpers import ROOT, elevators, export, play, samples, write_bot
from tests.learning.games import odd_ruleset

RULESET = odd_ruleset(3)


@pytest.fixture(scope="module")
def results(shared):
    def fill(folder):
        (folder / "odd.yaml").write_text(ruleset_as_file(RULESET))
        quitter = write_bot(folder, "quitter", "assert view.round == 0")
        play(folder, [quitter, *samples("greedy", "random")], players=3, games=2, ruleset="odd.yaml")

    return shared("recorded", fill) / "results"


def test_a_state_is_rebuilt_at_any_turn(results):
    with open_results(results) as store:
        for exported, record in zip(export(results), store.games(), strict=True):
            whole = State.from_export(exported)
            for turn, (state, move) in enumerate(record.replay(RULESET)):
                for rebuilt in (whole, State.from_export(exported, turn)):
                    assert (rebuilt.hands, rebuilt.piles, rebuilt._boxed) == (state.hands, state.piles, state._boxed)
                    assert repr(rebuilt.view()) == repr(state.view())
                whole.play(move)
            assert State.from_export(exported, 63).outcome.scores == whole.scores == record.scores


def test_a_released_export_is_read():
    lines = (ROOT / "tests/released/format1/dumps/export.jsonl").read_text().splitlines()
    assert {State.from_export(json.loads(line), 63).is_over for line in lines} == {True}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda game: game.pop("ruleset"), "If it had another ruleset than the default, export it again"),
        (lambda game: game.pop("rounds"), "one line of `elevators export`, but: KeyError..rounds"),
        (lambda game: game["rounds"].pop(), "does not have 3 rounds"),
        (lambda game: game["rounds"][1]["piles"][0].pop(), "no deal for 3 players"),
        (lambda game: game["rounds"][2]["moves"].pop(), "do not lead to its scores"),
        (lambda game: game["rounds"][0]["moves"][0].update(queue=5), "there is no queue 5"),
        (lambda game: game["rounds"][0]["moves"][0].update(card="brown-girl"), "brown-girl is not in the hand"),
        (lambda game: game["rounds"][0]["moves"][0].update(drag="brown-girl"), "drag"),
        (lambda game: game["rounds"][0]["moves"][0].update(pile=None), "must name a pile"),
        (lambda game: game["rounds"][0]["moves"][20].update(pile=3), "there is no pile 3"),
        (lambda game: game["scores"].append(game["scores"].pop() + 1), "do not lead to its scores"),
        (lambda game: game["ruleset"]["elevators"].pop(), "three elevators"),
    ],
)
def test_a_spoiled_export_is_refused(results, spoil, message):
    spoil(game := copy.deepcopy(export(results)[0]))
    with pytest.raises(ValueError, match=message):
        State.from_export(game)
    for others in (1, 20):  # so many go through the simulator
        with pytest.raises(ValueError, match=message):
            examples([*export(results)[1:] * others, game])


def test_other_mistakes_are_named(results):
    with pytest.raises(ValueError, match="turn runs from 0 to 63, not 64"):
        State.from_export(export(results)[0], 64)
    with pytest.raises(ValueError, match=r"expected json\.loads"):
        State.from_export(json.dumps(export(results)[0]))
    with pytest.raises(ValueError, match="no move by 'nobody'"):
        examples(export(results), "nobody")


def test_a_ruleset_file_is_read_without_the_referee():
    assert Ruleset.from_dict(yaml.safe_load((ROOT / "ruleset.yaml").read_text())) == Ruleset()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("start_queue", "start_que", "expected the keys lost_child_may_start_queue, "),
        ("true", '"no"', "true or false, not 'no'"),
        ("family: 1", "family: 1.9", "whole numbers from 0 to 1000, not 1.9"),
        ("[[2, 2, 4]", "[[-2, 2, 4]", "not -2"),
        ("[[2, 2, 4]", '["12"', "a list of 1 to 14 places' points, not '12'"),
        ("[girl, boy]", "girl", "a list of up to six people"),
        ("[girl, boy]", "[lost_child]", "cannot double"),
    ],
)
def test_a_wrong_ruleset_is_refused(old, new, message):
    with pytest.raises(ValueError, match=message):
        Ruleset.from_dict(yaml.safe_load((ROOT / "ruleset.yaml").read_text().replace(old, new)))


def test_arrays_hold_what_each_bot_saw_and_chose(results, tmp_path):
    said = elevators("export", results, "--arrays", tmp_path / "all.npz").stdout
    assert said.startswith("Wrote 98 moves from 2 games")  # the quitter chose only in the first round
    games, file = export(results), dict(np.load(tmp_path / "all.npz"))
    assert (file["version"], file["ids"].tolist()) == (1, [game["id"] for game in games])
    assert all((file[name] == array).all() for name, array in examples(games)._asdict().items())
    for row in map(Examples._make, zip(*(file[name] for name in Examples._fields), strict=True)):
        game, view = games[row.games], State.from_export(games[row.games], row.turns).view()
        made, move = game["rounds"][row.turns // 21]["moves"][row.turns % 21], to_move(view, row.actions)
        assert (made["seat"], made["card"], made["queue"]) == (row.seats, str(move.card), move.queue)
        assert all((ours == theirs[0]).all() for ours, theirs in zip(row, Views([view]).observe(), strict=False))
        assert (row.rewards == -1) == (file["bots"][row.games, row.seats] == "quitter")
    elevators("export", results, "--arrays", tmp_path / "one.npz", "--bot", "Quitter")
    assert np.load(tmp_path / "one.npz")["rewards"].tolist() == [-1] * 14


def test_games_of_any_setups_and_in_any_batches_give_what_state_shows(monkeypatch):
    monkeypatch.setattr(imitation, "GAMES_AT_ONCE", 3)
    monkeypatch.setattr(imitation, "_GAMES_A_PART", 2)
    monkeypatch.setattr(imitation, "_FEW_GAMES", 2)
    paths = sorted((ROOT / "tests/released/seeded").glob("*-seats.export.jsonl.gz"))
    by_seats = [map(json.loads, gzip.decompress(path.read_bytes()).splitlines()[:4]) for path in paths]
    games = [game for mixed in zip(*by_seats, strict=True) for game in mixed]
    assert {len(game["seats"]) for game in games} == {2, 3, 4}
    found = examples(games)
    assert found.games.tolist() == [number for number, game in enumerate(games) for _ in exported_moves(game)]
    for number, game in enumerate(games):
        state, views, moves = State.from_export(game), [], exported_moves(game)
        for move in moves:
            views.append(state.view())
            state.play(move)
        own = Examples._make(column[found.games == number] for column in found)
        assert all(map(np.array_equal, own, Views(views).observe()))
        assert list(map(to_move, views, own.actions)) == moves
        assert (own.turns.tolist(), own.seats.tolist()) == (list(range(len(moves))), [view.seat for view in views])


def test_games_may_come_in_one_dict_that_is_filled_again(results):
    games, reused = export(results), {}
    assert all(map(np.array_equal, examples(reused.update(game) or reused for game in games), examples(games)))


def test_an_archive_is_the_same_however_its_rows_come(tmp_path):
    bits = (np.random.default_rng(0).random((4000, 21)) < 0.1).astype(np.int8)
    names = np.array([["é" * (1 + row // 1000), "b"] for row in range(4000)])
    with ArrayArchive(tmp_path / "a.npz", flags=["bits"]) as archive:
        for first in range(0, 4000, 100):
            archive.extend(bits=bits[first : first + 100], names=np.array(names[first : first + 100].tolist()))
        archive.write(version=np.array(1))
    with np.load(tmp_path / "a.npz") as file:
        for name, array in {"bits": bits, "names": names, "version": np.array(1)}.items():
            np.testing.assert_array_equal(file[name], array, strict=True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]


@pytest.mark.parametrize(("offset", "change"), [(2, 1), (30, 200), (84, 4), (85, 0xF0), (85, 0x10)])
def test_an_altered_game_gives_no_arrays(results, tmp_path, offset, change):
    altered = shutil.copytree(results, tmp_path / "results")
    with closing(sqlite3.connect(altered / "tournament.sqlite")) as db, db:
        record = bytearray(db.execute("SELECT record FROM games WHERE number = 1").fetchone()[0])
        record[offset] ^= change
        db.execute("UPDATE games SET record = ? WHERE number = 1", (record,))
    said = elevators("export", altered, "--arrays", tmp_path / "a.npz", expect=2).stderr
    assert f"game {export(results)[1]['id']} is damaged" in said
    assert list(tmp_path.iterdir()) == [altered]


def test_a_forfeit_at_no_turn_is_a_damaged_game(results, tmp_path):
    altered = shutil.copytree(results, tmp_path / "results")
    with closing(sqlite3.connect(altered / "tournament.sqlite")) as db, db:
        db.execute("UPDATE faults SET turn = 'x' WHERE number = 1")
    game = export(results)[1]["id"]
    for command in (["export", altered], ["export", altered, "--arrays", tmp_path / "a.npz"]):
        assert f"game {game} is damaged" in elevators(*command, expect=2).stderr
    assert f"game {game}: its record cannot be read" in elevators("verify", altered, expect=1).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--arrays", "a.npz", "--bot", "gredy"], "no bot 'gredy'. Did you mean"),
        (["--arrays", "results.sqlite"], "ends in .npz"),
        (["--arrays", "missing/a.npz"], f"Cannot write {Path('missing/a.npz')}"),
        (["--arrays", "a.npz", "--times"], "only without --arrays"),
    ],
)
def test_a_bad_request_for_arrays_writes_nothing(results, tmp_path, options, message):
    assert message in elevators("export", results, *options, cwd=tmp_path, expect=2).stderr
    assert not list(tmp_path.iterdir())
