"""Random playouts through the Rust SDK's `State`, against Python's."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed import TRIALS, _playouts

SECONDS = 4
_SDK = Path(__file__).parent.parent / "sdk/rust"


def against_python(scratch: Path) -> Iterator[str]:
    if not shutil.which("cargo"):
        yield "skipped: cargo is not installed"
        return
    copy = shutil.copytree(_SDK, scratch / "sdk", ignore=shutil.ignore_patterns("target"))
    options = ["--quiet", "--release", "--no-default-features", "--example", "playouts", "--target-dir", "target"]
    subprocess.run(["cargo", "build", *options], cwd=copy, check=True)

    def rust(*words: str) -> float:
        return float(subprocess.check_output([copy / "target/release/examples/playouts", str(SECONDS), *words]))

    # Shared cores change pace from one minute to the next, so the sides take turns.
    direct, python, listed = zip(*[(rust(), _playouts(), rust("list")) for _ in range(TRIALS)], strict=True)
    yield f"Python: {median(python):,.0f} moves/s"
    for way, rates in {"random_move": direct, "a pick from legal_moves": listed}.items():
        ratios = sorted(ours / theirs for ours, theirs in zip(rates, python, strict=True))
        spread = f"{ratios[0]:.1f} to {ratios[-1]:.1f}"
        yield f"Rust, {way}: {median(rates):,.0f} moves/s, {median(ratios):.1f}x Python ({spread})"
