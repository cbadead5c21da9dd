"""Workers that share a wide field's containers play the games that one worker would."""

import sqlite3
from collections import defaultdict
from contextlib import closing, suppress

import psutil
import pytest

from referee.schedule.tables import table_key
from referee.store.reader import open_results
from referee.util.errors import BadInput
from tests.helpers import elevators, export, play, start, wait_until, write_bot, write_tournament
from tests.local_players import local_players

pytestmark = pytest.mark.docker


def saved(results):
    with suppress(BadInput), open_results(results) as store:
        return store.progress()[0]
    return 0


def take_notes(games):
    return [(game["id"], move.pop("note")) for game in games for round in game["rounds"] for move in round["moves"]]


def test_containers_serve_both_workers_and_a_workers_death_costs_no_game(tmp_path, engine):
    """Each move's note names its process. One worker is killed while each holds bots that the other started."""
    noted = "return view.rng.choice(view.legal_moves).with_note(process)"
    bots = [write_bot(tmp_path, "bot", noted, "process = os.urandom(4).hex()") | {"name": name} for name in "abcdef"]
    results = tmp_path / "results"
    run = start("run", write_tournament(tmp_path, bots, sandbox="docker", games=48), "--workers", 2)
    wait_until(lambda: saved(results) >= 14 * 24 or run.poll() is not None, "14 of its 30 units")
    workers = [child for child in psutil.Process(run.pid).children() if "spawn_main" in " ".join(child.cmdline())]
    workers[0].kill()
    said = run.communicate(timeout=180)[0]
    assert (run.returncode, "Traceback" in said) == (0, False), said
    assert "No faults" in elevators("faults", results).stdout
    for container in engine.api.containers(all=True, filters={"label": "elevators.yard"}):
        assert not any(f"-{worker.pid}-" in container["Labels"]["elevators.yard"] for worker in workers)

    with closing(sqlite3.connect(results / "tournament.sqlite")) as db:
        units = db.execute("SELECT table_id, number, worker FROM games").fetchall()
    with open_results(results) as store:
        keys = {table.id: table_key(table.bots) for table in store.tables()}
    worker_of, served = {f"{keys[table]}-{number}": worker for table, number, worker in units}, defaultdict(set)
    games = export(results)
    for game, process in take_notes(games):
        served[process].add(worker_of[game])
    assert any(workers >= {"local-1", "local-2"} for workers in served.values())
    with local_players():
        take_notes(alone := export(play(tmp_path / "alone", bots, games=48)))
    assert games == alone
