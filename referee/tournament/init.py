"""`elevators init`: a folder with a tournament that runs as it is."""

from pathlib import Path

from referee.util import shipped
from referee.util.files import write_new_files


def write_tournament(folder: Path) -> None:
    write_new_files(
        folder, {name: (shipped.ROOT / name).read_text("utf-8") for name in ("tournament.yaml", "ruleset.yaml")}
    )
