"""Find out from inside a container whether the engine keeps the limits, and whether it can mount our sockets."""

import json
import os
import socket
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from docker.errors import APIError
from docker.types import Mount

from referee.model.findings import Finding
from referee.model.programs import SandboxSpec
from referee.model.settings import Limits
from referee.sandbox import container as sandbox
from referee.sandbox.engine import Engine, engine_errors
from referee.sandbox.run_directory import RunDirectory
from referee.util.errors import HostError

ROUTE_VARIABLE = "ELEVATORS_DOCKER_ROUTE"
_TRUST_SECONDS = 600
_passed: dict[object, tuple[float, SandboxSpec]] = {}  # when, by all that the check depends on


class Probe:
    def __init__(self, engine: Engine, run_dir: RunDirectory, base_image: str, memory_mb: int) -> None:
        self._engine, self._run_dir, self._image, self._memory_mb = engine, run_dir, base_image, memory_mb
        self.warnings: list[str] = []

    def run(self, *arguments: object, mounts: Sequence[Mount] = ()) -> Any:
        """Run a function of probe_script.py in a container. Returns its result, or None if the kernel killed it."""
        command = ["python3", "-S", "-c", Path(__file__).with_name("probe_script.py").read_text(), *map(str, arguments)]
        container = sandbox.Container(
            self._engine,
            self._run_dir,
            self._image,
            self._memory_mb,
            mounts=mounts,
            command=command,
            can_mount=bool(mounts),
        )
        try:
            self.warnings = container.warnings
            container.start()
            with engine_errors():
                output = b"".join(data for _, data in container.frames())
                code = self._engine.api.wait(container.id)["StatusCode"]
        finally:
            container.close()
        if code not in (0, 137):
            raise HostError(f"The base image does not run (exit {code}): {output.decode(errors='replace')[-1000:]}")
        return None if code else json.loads(output)

    def read_limits(self) -> tuple[list[Finding], bool]:
        """The limits as the kernel reports them, and whether bots need the relay."""
        folder = self._run_dir.new_folder()
        address = f"{sandbox.SOCKET_FOLDER}/probe.sock"
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(folder / "probe.sock"))
            listener.listen()
            (folder / "probe.sock").chmod(0o666)
            try:
                seen = self.run(
                    "read_limits", address, mounts=[Mount(sandbox.SOCKET_FOLDER, str(folder), "bind", read_only=True)]
                )
            except HostError as error:
                if not isinstance(error.__cause__, APIError):
                    raise
                seen = self.run("read_limits", address)  # a remote engine has no such folder
        if seen is None:
            raise HostError("The container that checks the engine was killed.")
        return limit_findings(seen, self.warnings, self._memory_mb), not seen["socket"] or os.environ.get(
            ROUTE_VARIABLE
        ) == "relay"

    def exceed_limits(self) -> list[Finding]:
        """Run into each limit for real."""
        root, tmp = self.run("write", "/probe", 1), self.run("write", "/tmp/probe", 2 * sandbox.TMP_MB)
        survived = self.run("allocate", self._memory_mb + 64) is not None
        children, files = self.run("fork", 2 * sandbox.PROCESSES), self.run("open_files", 2 * sandbox.OPEN_FILES)
        cores = self.run("spin", 1.5)
        fate = "survived" if survived else "was killed"
        return [
            Finding("writing to /", root == 0, f"{root:g} MiB written"),
            Finding(
                "filling /tmp",
                tmp is None or tmp <= sandbox.TMP_MB,
                "killed" if tmp is None else f"stopped at {tmp:g} MiB",
            ),
            Finding("taking too much memory", not survived, f"{fate} asking for {self._memory_mb + 64} MiB"),
            Finding("forking", children is None or children < sandbox.PROCESSES, f"stopped at {children} children"),
            Finding("opening files", files < sandbox.OPEN_FILES, f"stopped at {files}"),
            Finding("two busy processes", cores < 1.2, f"got {cores:.2f} of a core"),
        ]


def limit_findings(seen: dict[str, Any], warnings: list[str], memory_mb: int) -> list[Finding]:
    memory = str(memory_mb << 20)
    return [
        Finding("engine warnings", not warnings, " ".join(warnings) or "none"),
        Finding("no network", seen["routes"] == 0, f"{seen['routes']} routes"),
        Finding("read-only root", seen["read_only"], "read-only" if seen["read_only"] else "writable"),
        Finding("not root", seen["uid"] != 0, f"user {seen['uid']}"),
        Finding("no capabilities", seen["capabilities"] == 0, f"mask {seen['capabilities']:#x}"),
        Finding("no new privileges", seen["no_new_privileges"], "set" if seen["no_new_privileges"] else "not set"),
        Finding("memory limit", seen["memory"] == memory, f"{seen['memory'] or 'unlimited'} bytes"),
        Finding("no swap", seen["swap"] in ("0", memory), "none" if seen["swap"] in ("0", memory) else "allowed"),
        Finding("process limit", seen["processes"] == str(sandbox.PROCESSES), seen["processes"] or "none"),
        Finding("open-file limit", seen["open_files"] == sandbox.OPEN_FILES, str(seen["open_files"])),
        Finding(
            "one CPU",
            len(seen["cpu"]) == 2 and len(set(seen["cpu"])) == 1,
            " µs in every ".join(seen["cpu"]) or "no quota",
        ),
    ]


def check_engine(engine: Engine, run_dir: RunDirectory, base_image: str, limits: Limits, runtime: str) -> SandboxSpec:
    """A pass holds for a while, or a server or an import would start one more container for each submission."""
    route = os.environ.get("DOCKER_HOST"), os.environ.get(ROUTE_VARIABLE), run_dir.path.parent
    key = (engine.about.get("ID"), route, base_image, limits.memory_mb)
    if key not in _passed or time.monotonic() - _passed[key][0] > _TRUST_SECONDS:
        _passed[key] = time.monotonic(), _check(engine, run_dir, base_image, limits)
    return _passed[key][1]


def _check(engine: Engine, run_dir: RunDirectory, base_image: str, limits: Limits) -> SandboxSpec:
    findings, relay = Probe(engine, run_dir, base_image, limits.memory_mb).read_limits()
    if dropped := [f"{finding.subject} ({finding.seen})" for finding in findings if not finding.holds]:
        raise HostError(
            f"This Docker engine is no sandbox. It fails on: {'; '.join(dropped)}. "
            "Use an engine with the cpu, memory and pids cgroup controllers; `elevators doctor` shows more."
        )
    can_pin = not relay and bool(engine.about.get("CPUSet")) and engine.about["NCPU"] == os.cpu_count()
    return SandboxSpec("docker", base_image, relay, can_pin, memory_mb=engine.about.get("MemTotal", 0) >> 20 or None)
