"""Build the Rust starter as its author does, in a folder of its own."""

import hashlib
import os
import subprocess

from tests.helpers import ROOT, elevators

# Kept between runs, so that the dependencies are compiled once.
TARGET = ROOT / "target" / "rust-starter"


def build_starter(folder):
    """Leaves the image's tag in image.txt, and what the starter's own tests printed in tests.txt."""
    elevators("new", folder / "bot", "--lang", "rust")
    run_in(folder / "bot", "make")
    (folder / "tests.txt").write_text(run_in(folder / "bot", "make", "test", check=False))
    # Named by content, so that checkouts which share an engine do not take each other's tag.
    content = (folder / "bot/dist/bot").read_bytes() + (folder / "bot/Dockerfile").read_bytes()
    tag = f"elevators-rust-starter:{hashlib.sha256(content).hexdigest()[:16]}"
    run_in(folder / "bot", "docker", "build", "--tag", tag, ".")
    (folder / "image.txt").write_text(tag)


def run_in(folder, *command, check=True):
    environment = {**os.environ, "CARGO_TARGET_DIR": str(TARGET)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=1200)
    said = f"{done.stdout}\n{done.stderr}\n{' '.join(command)}: exit {done.returncode}"
    assert done.returncode == 0 or not check, said
    return said
