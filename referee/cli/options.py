"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


class SandboxOption(StrEnum):
    auto = "auto"
    docker = "docker"
    process = "process"


Results = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `elevators run` wrote, or a duel's --out.")]
GameId = Annotated[str, typer.Argument(metavar="GAME", help="A game's id, as `games` and `faults` show it.")]
Workers = Annotated[
    int | None, typer.Option(min=1, max=1024, metavar="N", help="Tables to play at once. [default: one a core]")
]
TournamentFile = Annotated[Path, typer.Argument(metavar="[FILE]", help="The tournament file, or its folder.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The results folder. [default: results, beside FILE]")]
MemoryBudget = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="A cap on the memory of all live bots. [default: 3/4 of RAM]")
]
Which = Annotated[Path | None, typer.Option("--tournament", metavar="FILE", help="[default: tournament.yaml]")]
AllowBuild = Annotated[bool, typer.Option("--allow-build", help="Run a Dockerfile's steps, outside the sandbox.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
BOT_HELP = (
    "A sample's or snapshot's name, a .py file, notebook, folder, archive or image. Add options as in mybot:depth=3."
)
Entry = Annotated[str | None, typer.Option(metavar="FILE", help="The file in the folder or archive that is the bot.")]
Entries = Annotated[
    list[str] | None,
    typer.Option(
        "--entry", metavar="[BOT=]FILE", help="The file in a folder or archive that is the bot. Repeat it for others."
    ),
]
AuthorSandbox = Annotated[
    SandboxOption | None,
    typer.Option(case_sensitive=False, help="[default: process, unless a bot is an archive or needs Docker]"),
]
UnderTournament = Annotated[
    Path | None, typer.Option("--tournament", metavar="FILE", help="Take the seats, limits and ruleset from this file.")
]
MoveMs = Annotated[
    float | None,
    typer.Option(metavar="MS", help="CPU time that each move earns. [default: as in --tournament, or 50]"),
]
Seed = Annotated[str | None, typer.Option(metavar="TEXT", help="Repeat the same deals. [default: a new one]")]


def players_option(default: int | str) -> Any:
    """--players, whose default differs from command to command."""
    return typer.Option(
        min=2, max=4, metavar="N", help=f"Seats at the table. [default: as in --tournament, or {default}]"
    )
