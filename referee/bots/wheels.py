"""Fetch a bot's packages. Only wheels are unpacked, so no code of theirs runs on the host."""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from referee.bots.requirements import Requirements, package_name
from referee.util.errors import BadInput, HostError
from referee.util.files import SPARE_BYTES, write_atomically

_PIP_SECONDS = 600
_MOST_DROPPED = 5  # one at a time, before only the imported packages are tried
# --only-binary does not hold for a dependency that a wheel names by URL, so pip may start no build or version control.
_PIP = """
import os, runpy, sys
def refuse(event, arguments):
    if event == "subprocess.Popen" and arguments[0] in (sys.executable, "git", "hg", "svn", "bzr"):
        if "-sS" not in arguments[1]:  # which is how pip asks for the version of macOS
            raise PermissionError("a package would have to be built, and only wheels are taken")
sys.addaudithook(refuse)
runpy.run_module("pip", run_name="__main__")
"""


class _NoWheels(BadInput):
    def __init__(self, message: str, missing: str | None = None) -> None:
        super().__init__(message)
        self.missing = missing


def install_requirements(
    requirements: Requirements, target: Sequence[str] = (), most_mb: int | None = None
) -> Path | None:
    """A folder for PYTHONPATH, if one is needed. What cannot be installed is left out, unless the bot imports it."""
    record = _failures_file(requirements, target, most_mb)
    wanted, left_out = list(requirements.wanted), _known_failures(record)
    while wanted := [each for each in wanted if each not in left_out]:
        try:
            folder = unpacked_wheels(tuple(wanted), target, most_mb)
            break
        except _NoWheels as error:
            idle = [each for each in wanted if each not in requirements.imported]
            culprits = [each for each in wanted if package_name(each) == error.missing]
            if not idle or set(culprits) - set(idle):
                raise BadInput(str(error)) from None
            left_out += culprits if culprits and len(left_out) < _MOST_DROPPED else idle
    if left_out:
        record.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # another check is writing the same
            write_atomically(record, json.dumps(left_out))
    return folder if wanted else None


def _failures_file(requirements: Requirements, target: Sequence[str], most_mb: int | None) -> Path:
    return _cache_folder((requirements, most_mb), target).with_suffix(".json")


def _known_failures(record: Path) -> list[str]:
    """The packages that were left out when these requirements were last installed."""
    with suppress(OSError, ValueError):
        return list(json.loads(record.read_text()))
    return []


def requirement_warnings(
    requirements: Requirements, target: Sequence[str], most_mb: int | None = None
) -> tuple[str, ...]:
    left_out = _known_failures(_failures_file(requirements, target, most_mb))
    said = f"Left out, as they cannot all be installed and the bot seems to need none of them: {', '.join(left_out)}."
    return (*requirements.warnings, said) if left_out else requirements.warnings


def _cache_folder(wanted: object, target: Sequence[str]) -> Path:
    key = hashlib.sha256(repr((wanted, target, sys.version, platform.machine())).encode()).hexdigest()[:24]
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "elevators" / "wheels" / key


def unpacked_wheels(requirements: Sequence[str], target: Sequence[str] = (), most_mb: int | None = None) -> Path:
    """A cached folder for PYTHONPATH. `target` is pip's options for another platform; without, it is this one."""
    if not (folder := _cache_folder(requirements, target)).is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _pip_install(requirements, target, Path(scratch), most_mb)
            _refuse_excess(Path(scratch, "wheels"), most_mb)
            with suppress(OSError):  # another run got there first
                (Path(scratch) / "wheels").rename(folder)
    _refuse_excess(folder, most_mb)
    return folder


def _refuse_excess(folder: Path, most_mb: int | None, copies: int = 1) -> None:
    if most_mb is None:
        return
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # pip has moved it
                size += os.lstat(os.path.join(parent, name)).st_size
    if size > copies * most_mb << 20:
        raise _NoWheels(f"its packages take more than the limit of {most_mb:,} MiB. Use fewer or smaller ones.")


def _pip_install(requirements: Sequence[str], target: Sequence[str], scratch: Path, most_mb: int | None) -> None:
    if complaint := _pip(requirements, ["--target=wheels", *target], scratch, most_mb):
        errors = [line[:300] for line in complaint.splitlines() if line.startswith("ERROR")]
        said = "\n".join(errors[-3:]) or complaint[-600:]
        if _host_is_at_fault(complaint, scratch):
            raise HostError(f"pip could not fetch {' '.join(requirements)}. Check the network and the disk.\n{said}")
        missing = re.search(r"No matching distribution found for ([\w.-]+)", complaint)
        message = f"no wheels satisfy requirements.txt. Check its names and versions.\n{said}"
        raise _NoWheels(message, missing and canonicalize_name(missing[1]))


def _host_is_at_fault(complaint: str, scratch: Path) -> bool:
    """Test the disk or the network where pip's words point to one. They prove nothing, as they quote the bot's own."""
    if "No space left" in complaint and shutil.disk_usage(scratch).free < SPARE_BYTES:
        return True
    own_package = ["--dry-run", "--no-deps", "--ignore-installed", "--retries=1"]
    return "NewConnectionError" in complaint and bool(_pip(["protobuf"], own_package, scratch, None))


def _pip(requirements: Sequence[str], options: Sequence[str], scratch: Path, most_mb: int | None) -> str:
    """Run pip with all its files in `scratch`, and return its complaint if it fails."""
    options = ["--quiet", "--no-input", "--disable-pip-version-check", "--only-binary=:all:", *options]
    options += ["--no-cache-dir"] if most_mb else []  # which would grow unseen
    command = [sys.executable, "-I", "-c", _PIP, "install", *options, "--", *requirements]
    environment, deadline = {**os.environ, "TMPDIR": str(scratch)}, time.monotonic() + _PIP_SECONDS
    with subprocess.Popen(
        command, cwd=scratch, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as pip:
        try:
            while time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    said = pip.communicate(timeout=0.5)[0]
                    return (said or "pip failed.") if pip.returncode else ""
                _refuse_excess(scratch, most_mb, copies=2)  # each is there packed and unpacked
        finally:
            pip.kill()
    raise HostError(f"pip took over {_PIP_SECONDS} s to fetch {' '.join(requirements)}.")


def linux_target(python_version: str, architecture: str) -> tuple[str, ...]:
    """pip's options for an official Python image, whose Debian has glibc 2.36 or later."""
    machine = {"amd64": "x86_64", "arm64": "aarch64"}.get(architecture, architecture)
    platforms = [f"manylinux_2_{minor}_{machine}" for minor in range(36, 16, -1)] + [f"manylinux2014_{machine}"]
    return (f"--python-version={python_version}", "--implementation=cp", *(f"--platform={p}" for p in platforms))
