"""A paused container stands still, whether its cgroup or the engine paused it, and can always be removed."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from docker import APIClient
from docker.errors import APIError

from referee.model.programs import Program
from referee.sandbox.docker_sandbox import DockerSandbox
from referee.sandbox.freezer import cgroup_freezer
from referee.sandbox.orphans import remove_orphans
from referee.sandbox.run_directory import RunDirectory
from referee.util.errors import HostError
from tests.helpers import is_paused, wait_until

SPINNER = ("python3", "-S", "-c", "import os\nos.fork()\nwhile True: pass")
TICKER = ("python3", "-S", "-c", "import os, time\nos.fork()\nwhile True: os.write(1, b'.'); time.sleep(0.001)")


def spinner(builder, run_dir, command=SPINNER, hear=id):
    spec = builder("docker").sandbox_spec
    return DockerSandbox(run_dir, spec, Program("spinner", "", spec.base_image, image_command=command), hear, 64)


def containers_of(engine, run_dir):
    return engine.api.containers(all=True, filters={"label": f"elevators.yard={run_dir.path}"})


def stands_still(read_cpu):
    before = read_cpu()
    time.sleep(0.2)
    return read_cpu() - before < 0.001


@pytest.mark.docker
@pytest.mark.parametrize("may_write", [True, False])
def test_a_paused_container_stands_still_and_can_be_woken_or_removed(builder, engine, monkeypatch, may_write):
    if not may_write:  # as for a user in the docker group
        monkeypatch.setattr("referee.sandbox.docker_sandbox.cgroup_freezer", lambda *_: None)
    with closing(RunDirectory()) as run_dir:
        with closing(spinner(builder, run_dir)) as sandbox:
            (container,) = containers_of(engine, run_dir)
            for _ in range(2):
                wait_until(lambda: not stands_still(sandbox.meter.cpu_seconds), "it to spin")
                sandbox.pause()
                assert stands_still(sandbox.meter.cpu_seconds)
                assert sandbox.exit() is None
                sandbox.resume()
            sandbox.pause()
            assert is_paused(engine, container)
            assert may_write or containers_of(engine, run_dir)[0]["State"] == "paused"
        assert containers_of(engine, run_dir) == []


@pytest.mark.docker
def test_a_paused_container_is_removed_without_running_again(builder, engine):
    """It counts against --memory-mb as one that cannot grow."""
    said = bytearray()

    def is_silent():
        before = len(said)
        time.sleep(1)
        return len(said) == before

    with closing(RunDirectory()) as run_dir:
        with closing(spinner(builder, run_dir, TICKER, said.extend)) as sandbox:
            wait_until(lambda: len(said) > 10, "it to tick")
            sandbox.pause()
            wait_until(is_silent, "its last ticks")
            said.clear()
        assert (said, containers_of(engine, run_dir)) == (b"", [])


@pytest.mark.docker
def test_a_container_that_ends_during_its_removal_is_removed(builder, engine, monkeypatch):
    """Engines refuse if it stops between two of their looks at it, which is too brief to bring about."""
    remove, refusals = APIClient.remove_container, [APIError("Could not kill running container, cannot remove")]

    def refuse_once(*arguments, **options):
        if refusals:
            raise refusals.pop()
        remove(*arguments, **options)

    monkeypatch.setattr(APIClient, "remove_container", refuse_once)
    with closing(RunDirectory()) as run_dir:
        spinner(builder, run_dir).close()
        assert (refusals, containers_of(engine, run_dir)) == ([], [])


@pytest.mark.docker
def test_a_killed_runs_paused_container_is_removed(builder, engine):
    with closing(spinner(builder, run_dir := RunDirectory())) as sandbox:
        sandbox.pause()
        run_dir.close()
        remove_orphans(engine)
        wait_until(lambda: not containers_of(engine, run_dir), "its removal")  # another run may have begun that


@pytest.mark.parametrize("controller", ["freezer", ""])
def test_both_versions_of_cgroups_freeze(controller):
    mounts = psutil.disk_partitions(all=True)
    roots = [path for _, path, kind, *_ in mounts if (path.endswith("/freezer") if controller else kind == "cgroup2")]
    if not (roots and os.access(roots[0], os.W_OK)):
        pytest.skip("this host has no such cgroups that we may write to")
    (group := Path(roots[0], f"elevators-test-{os.getpid()}")).mkdir()
    root = group.parents[1] if controller else group.parent
    freezer = cgroup_freezer(f"0:{controller}:/{group.name}", group.name, root)
    process = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        (group / "cgroup.procs").write_text(str(process.pid))

        def cpu():
            return time.clock_gettime(~process.pid << 3 | 2)

        assert (freezer.is_frozen(), freezer.freeze(), stands_still(cpu)) == (False, True, True)
        freezer.thaw()
        wait_until(lambda: not stands_still(cpu), "it to spin")
        assert freezer.freeze()
        freezer.kill()
        assert process.wait(30) == -signal.SIGKILL
    finally:
        process.kill()
        with suppress(HostError):
            freezer.thaw()
        process.wait()
        group.rmdir()
    assert not freezer.freeze()
    with pytest.raises(HostError, match="cannot be paused or woken"):
        freezer.thaw()


def test_a_cgroup_that_will_not_freeze_is_left_running(tmp_path):
    (group := tmp_path / "docker-abc.scope").mkdir()
    assert cgroup_freezer("0::/docker-abc.scope", "abc", tmp_path) is None
    (group / "cgroup.freeze").write_text("0")
    (group / "cgroup.events").write_text("populated 1\nfrozen 0\n")
    assert not cgroup_freezer("0::/docker-abc.scope", "abc", tmp_path).freeze()
    assert (group / "cgroup.freeze").read_text() == "0"
