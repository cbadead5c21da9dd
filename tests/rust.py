"""Build the Rust starter as its author does, in a folder of its own."""

import fcntl
import functools
import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.helpers import ROOT

# Shared by all workers and runs, so that the dependencies are compiled once.
TARGET = ROOT / "target" / "rust-starter"


@contextmanager
def rust_starter() -> Iterator[Path]:
    """A copy laid out as `elevators new --lang rust` writes it. One caller at a time holds one."""
    if not shutil.which("cargo"):
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail("CI must build the Rust starter, and cargo is not installed.")
        pytest.skip("cargo is not installed")
    TARGET.mkdir(parents=True, exist_ok=True)
    with (TARGET / "starter.lock").open("w") as lock, tempfile.TemporaryDirectory() as scratch:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder = Path(scratch) / "bot"
        ignore = shutil.ignore_patterns("target", "dist", "Cargo.lock")
        # Cargo judges by the files' times, so new ones keep it from reusing a build of other sources.
        shutil.copytree(ROOT / "sdk/rust", folder, ignore=ignore, copy_function=shutil.copyfile)
        (folder / "proto").mkdir()
        shutil.copyfile(ROOT / "proto/arena.proto", folder / "proto/arena.proto")
        yield folder


def run_in(folder: Path, *command: str) -> str:
    environment = {**os.environ, "CARGO_TARGET_DIR": str(TARGET)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, f"{' '.join(command)}: exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@functools.cache
def rust_image() -> str:
    """The tag of the starter's image."""
    with rust_starter() as folder:
        run_in(folder, "make")
        # Named by content, so that checkouts which share an engine do not take each other's tag.
        content = (folder / "dist/bot").read_bytes() + (folder / "Dockerfile").read_bytes()
        tag = f"elevators-rust-starter:{hashlib.sha256(content).hexdigest()[:16]}"
        run_in(folder, "docker", "build", "--tag", tag, ".")
    return tag
