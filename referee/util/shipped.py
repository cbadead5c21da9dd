"""Files that come with the program. A wheel has them under _shipped/, a checkout at its root."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
SAMPLES = ("random", "collector", "selfish", "greedy", "search")


def sample_folder(name: str) -> Path:
    return ROOT / "sample_bots" / name
