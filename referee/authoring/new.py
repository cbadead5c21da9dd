"""`elevators new`: a working bot to start from."""

from pathlib import Path

from referee.util import shipped
from referee.util.files import write_new_files


def write_bot(folder: Path, language: str) -> list[str]:
    """Write a starter bot, and return the names of its files."""
    if language == "python":
        files = {path.stem: path for path in Path(__file__).with_name("templates").iterdir()}
    else:
        crate = shipped.ROOT / "sdk" / "rust"
        files = {path.relative_to(crate).as_posix(): path for path in crate.rglob("*") if path.is_file()}
        files = {name: path for name, path in files.items() if not name.startswith(("target/", "dist/", "Cargo.lock"))}
        files["proto/arena.proto"] = shipped.ROOT / "proto" / "arena.proto"
    write_new_files(folder, {name: path.read_text("utf-8") for name, path in files.items()})
    return sorted(files)
