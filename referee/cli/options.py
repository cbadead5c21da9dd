"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Sandbox(StrEnum):
    auto = "auto"
    docker = "docker"
    process = "process"


Results = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `elevators run` wrote.")]
GameId = Annotated[str, typer.Argument(metavar="GAME", help="A game's id, as `faults` and `export` show it.")]
Workers = Annotated[
    int | None, typer.Option(min=1, max=1024, metavar="N", help="Tables to play at once. [default: one a core]")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
