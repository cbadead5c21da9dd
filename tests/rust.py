"""Build the Rust starter as its author does, in a folder of its own."""

import hashlib
import os
import shutil
import subprocess

from tests.helpers import ROOT, elevators

# Kept between runs, so that the dependencies are compiled once, and the starter only when it has changed.
TARGET = ROOT / "target" / "rust-starter"


def build_starter(folder):
    """Leaves the image's tag in image.txt, and what the starter's own tests printed in tests.txt."""
    elevators("new", folder / "bot", "--lang", "rust")
    sources = sorted(path for path in (folder / "bot").rglob("*") if path.is_file())
    inputs = b"".join(path.read_bytes() for path in sources) + run_in(folder, "rustc", "-V").encode()
    built = TARGET / f"built-{hashlib.sha256(inputs).hexdigest()[:16]}"
    if not (built / "tests.txt").exists():
        run_in(folder / "bot", "make")
        shutil.copytree(folder / "bot/dist", built / "dist", dirs_exist_ok=True)
        shutil.copy(folder / "bot/Cargo.lock", built)
        (built / "tests.txt").write_text(run_in(folder / "bot", "make", "test", check=False))
    shutil.copytree(built / "dist", folder / "bot/dist", dirs_exist_ok=True)
    shutil.copy2(built / "Cargo.lock", folder / "bot")
    shutil.copy(built / "tests.txt", folder)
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
