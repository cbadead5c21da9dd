"""The benchmarks' table of waits leaves nothing out, and its flag for growth can fire."""

import inspect
import re
from functools import cached_property

import pytest
import typer

import elevators
from benchmarks.waits import SIZES, outgrows
from benchmarks.waits_rows import CALLS, COMMANDS, PAGES, WITHOUT_A_ROW
from elevators import learning
from referee.cli import commands
from referee.cli.app import app
from referee.server.web import wheel
from tests.server.test_routes import every_route

EXCUSED = [pattern for patterns in WITHOUT_A_ROW.values() for pattern in patterns]


def every_command():
    root = typer.main.get_command(app)
    for name in commands.COMMANDS:
        yield name
        yield from (f"{name} {inner}" for inner in getattr(root.get_command(None, name), "commands", ()))


def every_page():
    return [path for method, path in every_route() if method == "GET"]


def every_call():
    for module in (elevators, learning):
        for name in module.__all__:
            if inspect.isfunction(found := getattr(module, name)):
                yield name
            elif inspect.isclass(found):
                ours = (vars(each) for each in found.__mro__ if each.__module__.startswith("elevators"))
                for member, value in (item for members in ours for item in members.items()):
                    is_call = inspect.isfunction(value) or isinstance(value, classmethod | property | cached_property)
                    if is_call and not member.startswith("_"):
                        yield f"{name}.{member}"


def unexcused(names):
    return [name for name in names if not any(re.fullmatch(pattern, name) for pattern in EXCUSED)]


def test_every_command_has_a_row():
    timed = {" ".join(row.words.split()[:words]) for row in COMMANDS for words in (1, 2)}
    assert not set(every_command()) - timed


def test_every_page_has_a_row_or_a_reason():
    timed = "\n".join(page.address.partition("?")[0].replace("{wheel}", wheel.NAME) for page in PAGES)
    shapes = {path: re.sub(r"\{.*?}", "[^/\n]+", path) for path in unexcused(every_page())}
    assert not [path for path, shape in shapes.items() if not re.search(f"^{shape}$", timed, re.MULTILINE)]


def test_every_call_of_the_sdk_has_a_row_or_a_reason():
    assert not set(unexcused(every_call())) - {call.name for call in CALLS}


def test_every_reason_is_for_something_that_exists():
    names = [*every_page(), *every_call()]
    assert not [pattern for pattern in EXCUSED if not any(re.fullmatch(pattern, name) for name in names)]


@pytest.mark.parametrize(
    ("cost", "job_grows", "is_flagged"),
    [
        (lambda size: 0.3 + size, True, False),
        (lambda size: 0.3 + size**2, True, True),
        (lambda size: 0.3 + 0.03 * size**2, True, True),
        (lambda size: 0.3, False, False),
        (lambda size: 0.3 + 0.05 * size, False, True),
    ],
)
def test_a_cost_is_flagged_if_it_grows_faster_than_its_job(cost, job_grows, is_flagged):
    assert outgrows(list(map(cost, SIZES.values())), job_grows, unseen=0.02) == is_flagged
