"""Files that come with the program. A wheel has them under _shipped/, a checkout at its root."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
SAMPLES = ("random", "collector", "selfish", "greedy", "search")
_BUILT = ("build/", "target/", "dist/", "Cargo.lock")  # what building a starter in a checkout leaves


def sample_folder(name: str) -> Path:
    return ROOT / "sample_bots" / name


def starter_files(language: str) -> dict[str, str]:
    """The text of each file of a bot to start from, by its name."""
    if language == "python":
        files = {path.stem: path for path in (_PACKAGE / "authoring" / "templates").iterdir()}
    else:
        folder = ROOT / ("sdk" if language == "rust" else "starters") / language
        files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
        files = {name: path for name, path in files.items() if not name.startswith(_BUILT)}
    if language == "rust":
        files["proto/arena.proto"] = ROOT / "proto" / "arena.proto"
    return {name: path.read_text("utf-8") for name, path in files.items()}
