"""Two workers, one on each image store. Each engine takes its turn as the organiser's."""

import os
import sqlite3
import subprocess
from contextlib import ExitStack, closing

import pytest

from tests.helpers import samples, wait_until
from tests.platforms.commands import HOSTS_EXPORT, SEEDED, command, export, leftovers, write_tournament

ENGINES = {"classic": "unix:///var/run/docker.sock", "containerd": os.environ["SECOND_ENGINE"]}
SCHEDULER = "tcp://127.0.0.1:8786"


def on(engine):
    return {**os.environ, "DOCKER_HOST": ENGINES[engine]}


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory):
    log = tmp_path_factory.mktemp("dask") / "log"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack, log.open("a") as output:

        def dask(*arguments, env=None):
            process = stack.enter_context(subprocess.Popen(["dask", *arguments, *local], env=env, stderr=output))
            stack.callback(process.terminate)

        dask("scheduler")
        for engine in ENGINES:
            dask("worker", SCHEDULER, "--name", engine, "--nthreads", "1", "--no-nanny", env=on(engine))
        wait_until(lambda: log.read_text().count("Registered to:") == 2, "the workers", 600)
        yield
    assert [leftovers("--host", host) for host in ENGINES.values()] == ["", ""]


def test_the_stores_differ():
    statuses = [command("docker", "info", "--format", "{{.DriverStatus}}", env=on(engine)) for engine in ENGINES]
    assert ["snapshotter" in status for status in statuses] == [False, True]


@pytest.mark.parametrize(("organiser", "other"), [("classic", "containerd"), ("containerd", "classic")])
def test_both_workers_play_the_organisers_images(tmp_path, organiser, other):
    file = write_tournament(tmp_path, samples("random", "collector"), games=96)
    said = command("elevators", "run", file, "--cluster", SCHEDULER, env=on(organiser))
    assert f"of the images to {other}" in said
    assert [game["faults"] for game in export(tmp_path / "results")] == [[]] * 96
    with closing(sqlite3.connect(tmp_path / "results/tournament.sqlite")) as db:
        assert {name.rpartition("/")[2] for (name,) in db.execute("SELECT worker FROM games")} == set(ENGINES), said


def test_a_seeded_tournament_gives_the_hosts_games(tmp_path):
    said = command("elevators", "run", SEEDED, "--out", tmp_path, "--cluster", SCHEDULER, env=on("classic"))
    assert "Sending 1 of the images to containerd" in said  # the base image and `random` are there already
    assert command("elevators", "export", tmp_path) == HOSTS_EXPORT.read_text()
