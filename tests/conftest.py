import fcntl
import functools
import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import settings

from referee.bots.builder import BotBuilder
from referee.model.settings import Limits
from referee.sandbox.engine import Engine
from referee.util.errors import HostError
from tests.local_players import local_players
from tests.rust import build_starter

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@functools.cache
def engine_problem():
    try:
        Engine().close()
    except HostError as error:
        return str(error)
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if "shared" in item.fixturenames:
            item.add_marker("slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("docker") and (problem := engine_problem()):
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail(f"CI must run the container tests. {problem}")
        pytest.skip(problem)


@pytest.fixture(params=["process", pytest.param("docker", marks=pytest.mark.docker)])
def sandbox(request):
    return request.param


@pytest.fixture
def engine():
    with Engine() as engine:
        yield engine


@pytest.fixture
def no_bot_processes():
    with local_players():
        yield


@pytest.fixture(scope="session")
def shared(tmp_path_factory, worker_id):
    """Gives a folder that `fill` has filled, once for all of pytest's workers. Tests only read it."""
    root = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def folder(name, fill):
        with (root / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (root / f"{name}.done").exists():
                shutil.rmtree(root / name, ignore_errors=True)
                (root / name).mkdir()
                fill(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return folder


@pytest.fixture(scope="session")
def rust_build(shared):
    """The Rust starter as `elevators new` writes it, built."""
    if not shutil.which("cargo"):
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail("CI must build the Rust starter, and cargo is not installed.")
        pytest.skip("cargo is not installed")
    return shared("rust", build_starter)


@pytest.fixture(scope="session")
def rust_image(rust_build):
    return (rust_build / "image.txt").read_text()


@pytest.fixture(scope="session")
def builder():
    with ExitStack() as stack:
        yield functools.cache(lambda kind: stack.enter_context(BotBuilder(kind, Limits(), print)))
