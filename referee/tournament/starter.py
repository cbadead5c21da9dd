"""`elevators init`: a folder with a tournament that runs as it is."""

from collections.abc import Mapping
from pathlib import Path

from referee import shipped
from referee.errors import BadInput


def write_new_files(folder: Path, files: Mapping[str, str]) -> None:
    """All of them or, if any is there already, none."""
    for name in files:
        if (folder / name).exists():
            raise BadInput(f"{folder / name} already exists, and was left as it is. Choose another folder.")
    for name, text in files.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise BadInput(f"Cannot make the folder {folder}: {error.strerror}. Choose another.") from None
        (folder / name).write_text(text, encoding="utf-8")


def write_tournament(folder: Path) -> None:
    write_new_files(
        folder, {name: (shipped.ROOT / name).read_text("utf-8") for name in ("tournament.yaml", "ruleset.yaml")}
    )
