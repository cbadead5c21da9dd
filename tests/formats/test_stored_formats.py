"""What users stored with a release opens, whole, in every later one. Each folder here is a format's frozen sample."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.helpers import elevators, export, write_tournament

pytestmark = pytest.mark.parametrize("sample", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name)


def restore(dump, folder):
    folder.mkdir()
    with closing(sqlite3.connect(folder / f"{dump.stem}.sqlite")) as db:
        db.executescript(dump.read_text(encoding="utf-8"))
    return folder


def holds(now, then):
    """A later release may add fields."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return all(holds(*pair) for pair in zip(now, then, strict=True))
    return now == then


def test_a_results_folder(sample, tmp_path):
    results = restore(sample / "tournament.sql", tmp_path / "results")
    assert holds(export(results), [json.loads(line) for line in (sample / "export.jsonl").read_text().splitlines()])
    table = json.loads(elevators("standings", results, "--format", "json").stdout)
    assert holds(table, json.loads((sample / "standings.json").read_text()))
    assert "Verified 3 games" in elevators("verify", results).stdout


def test_a_submissions_folder(sample, tmp_path):
    write_tournament(tmp_path, [])
    restore(sample / "submissions.sql", tmp_path / "tournament.submissions")
    entry = json.loads(elevators("bots", "--json", cwd=tmp_path).stdout)
    assert holds(entry, {"name": "Zoë", "owner": "ann", "version": 1, "in_play": True, "kind": "source"})
    assert "valid" in elevators("tokens", cwd=tmp_path).stdout
