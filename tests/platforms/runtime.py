"""A runtime under which the route or the limits do not hold is refused before any game."""

import pytest

from tests.helpers import log_of, samples, write_bot
from tests.platforms.commands import command, export, write_tournament


@pytest.mark.parametrize(
    ("runtime", "cause"),
    [
        ("runsc-without-sockets", "A bot of our own cannot play"),
        ("runsc-without-cgroups", "taking too much memory"),
        ("runsc-that-polls", "a waiting bot would be billed"),
    ],
)
def test_a_runtime_that_cannot_work_is_refused(tmp_path, runtime, cause):
    file = write_tournament(tmp_path, samples("random", "greedy"), runtime=runtime)
    said = command("elevators", "run", file, expect=3)
    assert cause in said
    assert '["--network=none", "--host-uds=open", "--platform=ptrace"]' in said
    assert not list(tmp_path.glob("results/logs/*"))


def test_a_bot_meets_gvisors_kernel_and_not_the_hosts(tmp_path):
    bot = write_bot(tmp_path, "curious", top="print(os.uname().release)")
    command("elevators", "run", write_tournament(tmp_path, [bot, *samples("random")], games=2))
    assert [game["faults"] for game in export(tmp_path / "results")] == [[], []]
    assert log_of(tmp_path / "results", "curious") == "4.4.0\n"
