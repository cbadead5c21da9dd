"""Load a Python bot into this process, and write a recorded position as a test of it."""

import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from elevators import Bot, launch
from elevators.asked_options import OPTIONS_VARIABLE
from elevators.ruleset import DEFAULT_RULESET
from referee.authoring.find_bots import find_bots
from referee.handin.entry_point import start_folder
from referee.images.pinning import PinnedBot
from referee.packages.requirements import read_requirements
from referee.packages.wheels import install_requirements
from referee.sandbox.run_directory import TemporaryFolders
from referee.store.seat_record import SeatRecord, SeatTurn
from referee.util.errors import BadInput
from referee.util.files import shortest_path, write_new_files
from referee.util.text import printable

_TEST = '''"""Game {game}, turn {turn}."""

import runpy
import sys
from pathlib import Path

from elevators import {imports}

BOT = (Path(__file__).parent / {path!r}).resolve()
sys.path.insert(0, str(BOT.parent))


def test_turn_{turn}({fixture}):
{options}    view = {view!r}
    move = runpy.run_path(str(BOT))[{name!r}]().play(view)
    assert move in view.legal_moves
'''

# For a bot that cannot simply be run where it lies: a notebook, an archive or a package.
_LOADING_TEST = '''"""Game {game}, turn {turn}."""

from pathlib import Path

from elevators import {imports}
from referee.authoring.debug import load_bot_at

BOT = (Path(__file__).parent / {path!r}).resolve()


def test_turn_{turn}({fixture}):
{options}    view = {view!r}
    bot = load_bot_at(BOT{entry})
    move = bot.make().play(view)
    assert move in view.legal_moves
'''


@dataclass(frozen=True)
class LocalBot:
    path: Path  # its file if that can be run where it lies, or else what the author named
    is_plain: bool  # whether it can
    make: Callable[[], Bot]
    own_paths: dict[str, str]  # what the author calls the files of a temporary copy
    entry: str | None  # as the author chose it
    keep_alive: object = field(repr=False)


def load_bot_at(path: Path, entry: str | None = None) -> LocalBot:
    return load_bot(find_bots([str(path)], entries=[entry] if entry else [])[0])


def load_bot(bot: PinnedBot) -> LocalBot:
    """Run the bot's file as the referee would, up to its call of `run`, and take what it passes."""
    if (source := bot.source) is None or not bot.uses_the_python_sdk:
        flag = "--save" if source and source.settings.protocol == "lines" else "--wait"
        raise BadInput(f"--test is for a bot on the Python SDK, which {bot.spec.name} is not. Use {flag}.")
    os.environ[OPTIONS_VARIABLE] = bot.spec.options or os.environ.get(OPTIONS_VARIABLE) or "{}"
    if wheels := install_requirements(read_requirements(source)):
        sys.path.insert(0, str(wheels))
    files, entry, folders, own_paths = source.files, source.entry, TemporaryFolders(), {}
    file, own_file = files[entry], source.own_folder + source.own_entry
    named = Path(bot.spec.where).resolve() if bot.spec.kind == "path" else file.parent
    is_in_place = all(each.is_relative_to(named) and each.suffix == Path(name).suffix for name, each in files.items())
    if is_in_place:
        root = file.parents[entry.count("/")]
    else:
        source.copy_to(root := folders.new())
        file = root / entry
        own_paths = {str(file): own_file, f"{root}{os.sep}": source.own_folder}
    is_plain = is_in_place and "/" not in entry
    module = launch.prepare(root, file, root / start_folder(files, entry))  # runpy would empty its globals on leaving

    class Reached(BaseException):
        pass

    makers: list[Callable[[], Bot]] = []

    def catch(make: Callable[[], Bot]) -> None:
        makers.append(make)
        raise Reached

    with mock.patch("elevators.stream.serve", catch), mock.patch.object(sys, "argv", [str(file)]):
        try:
            exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
        except Reached:
            return LocalBot(file if is_plain else named, is_plain, makers[0], own_paths, bot.spec.entry, folders)
        except (Exception, SystemExit) as error:
            raise BadInput(f"{own_file} does not start:\n{own_traceback(error, own_paths)}") from None
    raise BadInput(f"{own_file} never calls run(). End it with: run(YourBot)")


def stopping_turn(record: SeatRecord, turn: int | None) -> SeatTurn | None:
    """The turn to stop at: the chosen one, or else the fault's."""
    if turn is None:
        return record.turns[-1] if record.turns and record.turns[-1].move is None else None
    for entry in record.turns:
        if entry.turn == turn:
            return entry
    turns = ", ".join(str(entry.turn) for entry in record.turns)
    raise BadInput(f"Seat {record.seat} was not asked at turn {turn}. Its turns were {turns}.")


def write_test(path: Path, record: SeatRecord, stop: SeatTurn, bot: LocalBot) -> None:
    name = getattr(bot.make, "__name__", "")
    if bot.is_plain and not name.isidentifier():
        raise BadInput("A test needs a name to call the bot by. Pass run() a class or a named function.")
    imports = "View" if record.ruleset == DEFAULT_RULESET else "ElevatorRules, Person, Ruleset, View"
    game = "".join(c for c in record.game if c.isalnum() or c == "-")
    options = os.environ[OPTIONS_VARIABLE]
    text = (_TEST if bot.is_plain else _LOADING_TEST).format(
        game=game,
        turn=stop.turn,
        imports=imports,
        path=Path(shortest_path(bot.path, path.parent)).as_posix(),
        view=stop.view,
        name=name,
        entry=f", {bot.entry!r}" if bot.entry else "",
        fixture="monkeypatch" * (options != "{}"),
        options=f"    monkeypatch.setenv({OPTIONS_VARIABLE!r}, {options!r})\n" * (options != "{}"),
    )
    write_new_files(path.parent, {path.name: text})


def own_traceback(error: BaseException, own_paths: dict[str, str]) -> str:
    """The traceback from the bot's own code on, under the names that its author knows."""
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals.get("__name__", "").startswith("referee."):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    for path, own in own_paths.items():
        text = text.replace(path, own)
    return printable(text)
