"""A Python bot's requirements.txt. Only wheels are fetched and unpacked, so no code of theirs runs on the host."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from referee.bots.source import Source
from referee.config.yaml_file import decode
from referee.util.errors import BadInput, HostError
from referee.util.files import SPARE_BYTES

MAX_REQUIREMENTS = 100
_PIP_SECONDS = 600
_CLAUSE = r"(?:[=!<>~]=|[<>])\s*[0-9][\w.*+!]*"
_PLAIN = re.compile(rf"([A-Za-z0-9][\w.-]*)(\[[\w., -]+\])?\s*(?:{_CLAUSE}(?:\s*,\s*{_CLAUSE})*)?", re.ASCII)
_ARCHIVE = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma|egg)(\[|$)", re.IGNORECASE)
_PROVIDED = {"elevators-arena", "elevators", "grpcio", "protobuf"}


def read_requirements(source: Source) -> tuple[str, ...]:
    if "requirements.txt" not in source.files:
        return ()
    try:
        text = decode(source.files["requirements.txt"].read_bytes())
    except UnicodeDecodeError:
        raise BadInput("requirements.txt is not text. Save it as UTF-8.") from None
    wanted = set()
    for number, line in enumerate(text.splitlines(), 1):
        if not (line := re.sub(r"(^|\s)#.*", "", line).strip()):
            continue
        plain = _PLAIN.fullmatch(line)
        if plain is None or _ARCHIVE.search(line):
            raise BadInput(
                f"requirements.txt, line {number}: {line[:100]!r} is {_describe(line)}. "
                "Only plain names and versions are taken, such as numpy or numpy>=2."
            )
        if re.sub(r"[-_.]+", "-", plain[1].lower()) not in _PROVIDED:
            wanted.add(re.sub(r"\s", "", line))
    if len(wanted) > MAX_REQUIREMENTS:
        raise BadInput(f"requirements.txt lists more than the limit of {MAX_REQUIREMENTS} packages.")
    return tuple(sorted(wanted))


def _describe(line: str) -> str:
    if re.search(r"(^|\s)-", line):
        return "a pip option"
    if "://" in line or "@" in line:
        return "a URL"
    if re.search(r"[/\\]|^[.~]", line) or _ARCHIVE.search(line):
        return "a path"
    return "a requirement with a marker" if ";" in line else "not a package's name"


def unpacked_wheels(requirements: Sequence[str], target: Sequence[str] = ()) -> Path:
    """A cached folder for PYTHONPATH. `target` is pip's options for another platform; without, it is this one."""
    key = hashlib.sha256(repr((requirements, target, sys.version, platform.machine())).encode()).hexdigest()[:24]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "elevators" / "wheels"
    if not (cache / key).is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            _pip_install(requirements, target, Path(scratch))
            with suppress(OSError):  # another run got there first
                (Path(scratch) / "wheels").rename(cache / key)
    return cache / key


def _pip_install(requirements: Sequence[str], target: Sequence[str], scratch: Path) -> None:
    pip = _pip(requirements, ["--target=wheels", *target], scratch)
    if pip.returncode:
        errors = [line[:300] for line in pip.stderr.splitlines() if line.startswith("ERROR")]
        said = "\n".join(errors[-3:]) or pip.stderr[-600:]
        if _host_is_at_fault(pip.stderr, scratch):
            raise HostError(f"pip could not fetch {' '.join(requirements)}. Check the network and the disk.\n{said}")
        raise BadInput(f"no wheels satisfy requirements.txt. Check its names and versions.\n{said}")


def _host_is_at_fault(complaint: str, scratch: Path) -> bool:
    """Test the disk or the network where pip's words point to one. They prove nothing, as they quote the bot's own."""
    room = min(shutil.disk_usage(folder).free for folder in (scratch, tempfile.gettempdir()))
    if "No space left" in complaint and room < SPARE_BYTES:
        return True
    own_package = ["--dry-run", "--no-deps", "--ignore-installed", "--retries=1"]
    return "NewConnectionError" in complaint and _pip(["protobuf"], own_package, scratch).returncode != 0


def _pip(requirements: Sequence[str], options: Sequence[str], scratch: Path) -> subprocess.CompletedProcess[str]:
    options = ["--quiet", "--no-input", "--disable-pip-version-check", "--only-binary=:all:", *options]
    command = [sys.executable, "-I", "-m", "pip", "install", *options, "--", *requirements]
    try:
        return subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=_PIP_SECONDS)
    except subprocess.TimeoutExpired:
        raise HostError(f"pip took over {_PIP_SECONDS} s to fetch {' '.join(requirements)}.") from None


def linux_target(python_version: str, architecture: str) -> tuple[str, ...]:
    """pip's options for an official Python image, whose Debian has glibc 2.36 or later."""
    machine = {"amd64": "x86_64", "arm64": "aarch64"}.get(architecture, architecture)
    platforms = [f"manylinux_2_{minor}_{machine}" for minor in range(36, 16, -1)] + [f"manylinux2014_{machine}"]
    return (f"--python-version={python_version}", "--implementation=cp", *(f"--platform={p}" for p in platforms))
