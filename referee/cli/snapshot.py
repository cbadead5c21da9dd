"""`elevators snapshot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from referee.authoring.find_bots import find_bots
from referee.authoring.snapshots import snapshots, take_snapshot
from referee.cli.options import BOT_HELP, AsJson, Entry, SandboxOption
from referee.cli.screen import print_json, print_table
from referee.config.bot_options import join_options
from referee.handin.snapshot_file import read_snapshot_file
from referee.tournament.unread_options import warn_of_unmentioned
from referee.util import shell
from referee.util.errors import BadInput
from referee.util.files import shortest_path
from referee.util.news import say
from referee.util.text import local_time, printable


def snapshot(
    bot: Annotated[str | None, typer.Argument(metavar="[BOT]", help=BOT_HELP)] = None,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="What to call this version.")] = None,
    may_replace: Annotated[bool, typer.Option("--replace", help="Overwrite a snapshot of that name.")] = False,
    entry: Entry = None,
    sandbox: Annotated[
        SandboxOption | None,
        typer.Option(case_sensitive=False, help="With process, a bot from an archive is built and played as your own."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Keep a named version of a bot to play against later.

    With no arguments, it lists those that are kept. The copy has the bot's options, and whatever its build makes now.
    It goes in .elevators-snapshots, and its name then stands for it in this folder and all below.

    \b
    Examples:
      elevators snapshot mybot v1
      elevators duel mybot v1
      elevators snapshot mybot:depth=3 deep
      elevators snapshot
    """
    if bot is None and not may_replace:
        _print_list(as_json)
        return
    if bot is None or name is None:
        raise BadInput(f"Name the bot and its snapshot, as in: elevators snapshot {shell.quote(bot or 'mybot')} v1")
    (pinned,) = find_bots([bot], entries=[entry] if entry else [])
    warn_of_unmentioned(pinned)
    folder = take_snapshot(pinned, name, may_replace, sandbox is SandboxOption.process)
    if as_json:
        print_json([_record(name, folder)])
        return
    print(printable(f"Kept {bot} as {name}, in {shortest_path(folder)}."))
    words = [bot, name, *(["--entry", entry] if entry else [])]
    print(printable(f"To play against it: elevators duel {shell.join(words)}"))


def _record(name: str, folder: Path) -> dict[str, Any]:
    origin, version, time, options, _ = read_snapshot_file(folder)
    about = {"name": name, "taken": local_time(time), "of": origin, "options": options, "version": version}
    return about | {"path": shortest_path(folder)}


def _print_list(as_json: bool) -> None:
    records = []
    for name, folder in snapshots().items():
        try:
            records.append(_record(name, folder))
        except BadInput as error:
            say(f"Warning: {error}")
    records.sort(key=lambda record: record["taken"])
    if as_json:
        print_json(records)
    elif records:
        rows = [
            (name, taken[:19], origin, join_options("", options).removeprefix(":"), version[:8], path)
            for name, taken, origin, options, version, path in map(dict.values, records)
        ]
        print_table(("Name", "Taken", "Of", "Options", "Version", "Path"), rows, left=range(6))
    else:
        print("There are no snapshots in this folder or above it. Keep one with: elevators snapshot BOT NAME")
