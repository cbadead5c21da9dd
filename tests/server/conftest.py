import pytest

from tests.server.contest import play_contest, serving_a_copy


@pytest.fixture(scope="session")
def played(shared):
    return shared("contest", play_contest)


@pytest.fixture(scope="module")
def site(played, tmp_path_factory):
    """A server that the tests of one file share, and so must leave as they found it."""
    with serving_a_copy(played, tmp_path_factory.mktemp("site")) as server:
        yield server


@pytest.fixture
def own_site(played, tmp_path):
    with serving_a_copy(played, tmp_path) as server:
        yield server
