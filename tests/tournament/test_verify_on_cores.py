"""`verify` finds the same on any number of cores."""

import sqlite3
from contextlib import closing

from referee.store.reader import open_results
from referee.tournament import verify
from tests.helpers import play, samples


def test_processes_report_in_order_on_one_view_of_the_store(tmp_path, monkeypatch):
    results = play(tmp_path, samples("random", "greedy", "selfish"), games=6)
    monkeypatch.setattr(verify, "_BATCH", 1)
    monkeypatch.setattr(verify, "_GAMES_A_WORKER", 1)
    with closing(sqlite3.connect(results / "tournament.sqlite", isolation_level=None)) as db:
        db.executescript("""
            UPDATE games SET seal = x'00' WHERE number = 1;
            DELETE FROM games WHERE number = 2;
            UPDATE games SET record = x'00' WHERE number = 3;
            UPDATE games SET number = 9 WHERE number = 4;
            INSERT INTO dealt SELECT id, 5, x'00', x'0001' FROM tables;""")
        with open_results(results) as store:
            keys = [table.key for table in store.all_tables()]
            alone = list(verify.verify_games(store, lambda: None))
            together = list(verify.verify_games(store, lambda: db.execute("DELETE FROM games") and None, workers=2))
        assert not db.execute("SELECT 1 FROM games").fetchone()
    problems = [
        (1, "its moves, notes, times or faults were altered"),
        (3, "its record cannot be read"),
        (5, "its deal does not follow from the seed"),
        (9, "it was never scheduled"),
        (2, "it is missing"),
        (4, "it is missing"),
    ]
    assert alone == together == [f"game {key}-{number}: {problem}" for key in keys for number, problem in problems]
