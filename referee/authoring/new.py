"""`elevators new`: a working bot to start from."""

from pathlib import Path

from referee.util import shipped
from referee.util.files import write_new_files


def write_bot(folder: Path, language: str) -> list[str]:
    """Write a starter bot, and return the names of its files. A copy of the SDK counts as one."""
    write_new_files(folder, files := shipped.starter_files(language))
    return sorted({"sdk/" if name.startswith("sdk/") else name for name in files})
