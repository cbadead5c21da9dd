import functools
import os

import pytest
from hypothesis import settings

from referee.sandbox.engine import Engine
from referee.util.errors import HostError

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@functools.cache
def engine_problem():
    try:
        Engine().close()
    except HostError as error:
        return str(error)
    return None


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
