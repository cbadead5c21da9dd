"""List what the manual promises, an entry a line. `make surface` adds new entries to surface.txt.

An entry is promised if the product has it, and one page of the manual shows all of its names as code.
"""

import dataclasses
import enum
import functools
import inspect
import itertools
import json
import re
import shutil
import tempfile
import typing
from pathlib import Path
from unittest import mock

import pydantic
import typer.main

import elevators
from elevators import learning
from elevators._proto import arena_pb2
from referee.cli.app import app
from referee.config.bot_file import BotFile
from referee.config.ruleset_file import _RulesetFile
from referee.config.tournament_file import _TournamentFile
from referee.server.web.app import build_app
from tests.helpers import ROOT, write_bot
from tests.helpers import elevators as command

HERE = Path(__file__).parent
LISTED = HERE / "surface.txt"


@functools.cache
def page_texts():
    pages = [page for reader in ("entrant", "organiser", "teacher") for page in (ROOT / "docs" / reader).rglob("*.md")]
    return [page.read_text(encoding="utf-8") for page in pages]


def names_in(text):
    return set(re.findall(r"--[\w-]+|\w+", text))


def code_names(text):
    return names_in(" ".join(re.findall(r"(?s)```.*?```|`[^`]+`", text)))


def shown(entries):
    """Those whose names are all on one page. An entry's first word is its kind, and what follows ` = ` its value."""
    pages = [code_names(text) for text in page_texts()]
    for entry in entries:
        names = names_in(entry.split(" ", 1)[1].split(" = ")[0])
        if any(names <= page for page in pages):
            yield entry


def arguments(name, function):
    """The position of each argument that the manual writes in a call of this name."""
    calls = re.findall(rf"\b{name.split('.')[-1]}\(((?:[^()]|\([^()]*\))*)\)", "".join(page_texts()))
    for position, each in enumerate(p for p in inspect.signature(function).parameters if p != "self"):
        if each in names_in(" ".join(calls)):
            yield f"sdk {name}({each}) = argument {position}"


def sdk():
    exported = {name: getattr(module, name) for module in (elevators, learning) for name in module.__all__}
    for name, value in exported.items():
        yield f"sdk {name}"
        if not callable(value):
            continue
        if isinstance(value, enum.EnumType):
            yield from (f"sdk {name} = {member.name}, {member.value}" for member in value)
            continue
        if name not in ("View", "Bot", "IllegalMove"):  # the referee makes views, and the others take no arguments
            yield from arguments(name, value)
        if inspect.isclass(value):
            fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
            ours = [vars(kind) for kind in value.__mro__ if kind.__module__.startswith("elevators.")]
            for member in {*itertools.chain(*ours), *inspect.get_annotations(value), *fields}:
                if not member.startswith("_"):
                    yield f"sdk {name}.{member}"
                    if callable(method := getattr(value, member, None)):
                        yield from arguments(f"{name}.{member}", method)


def rust_sdk():
    manual = code_names((ROOT / "sdk/rust/README.md").read_text(encoding="utf-8"))
    for path in (ROOT / "sdk/rust/src").glob("*.rs"):
        if path.stem == "pb":  # generated from the protocol, whose fields are listed themselves
            continue
        source = path.read_text("utf-8").split("#[cfg(test)]\nmod tests")[0]
        names = re.findall(r"(?m)^ *pub (?:(?:const )?fn |struct |enum |trait |const |type )?(\w+)[:(< ]", source)
        yield from (f"rust {path.stem}::{name}" for name in manual.intersection(names) - {"use"})


def commands(group, name="command"):
    for word in group.list_commands(None):
        child, path = group.get_command(None, word), f"{name} {word}"
        yield path
        positional = [each for each in child.params if each.param_type_name == "argument"]
        yield from (f"{path} = argument {position}" for position in range(len(positional)))
        for each in (each for each in child.params if each not in positional):
            hint = typing.get_type_hints(child.callback)[each.name]
            choices = [
                one for kind in (hint, *typing.get_args(hint)) if isinstance(kind, enum.EnumType) for one in kind
            ]
            yield from (f"{path} {flag} {choice}".strip() for flag in each.opts for choice in ("", *choices))
        if hasattr(child, "list_commands"):
            yield from commands(child, path)


def file_keys(annotation, path):
    if inspect.isclass(annotation) and issubclass(annotation, pydantic.BaseModel):
        for key, field in annotation.model_fields.items():
            yield f"{path} {key}"
            yield from file_keys(field.annotation, f"{path} {key}")
    for inner in typing.get_args(annotation):
        yield from file_keys(inner, path)


def protocol(file):
    def enums(scope):
        for kind in scope.enum_types:
            yield from (f"proto {kind.full_name}.{value.name} = {value.number}" for value in kind.values)

    for message in file.message_types_by_name.values():
        yield from enums(message)
        for field in message.fields:
            kind = (field.message_type or field.enum_type).name if field.type in (11, 14) else f"type {field.type}"
            shape = "repeated" if field.is_repeated else "optional" if field.has_presence else "plain"
            yield f"proto {field.full_name} = {field.number}, {shape} {kind}"
    for service in file.services_by_name.values():
        for method in service.methods:
            takes, gives = ("stream " * flag for flag in (method.client_streaming, method.server_streaming))
            yield f"proto {method.full_name}({takes}{method.input_type.name}) -> {gives}{method.output_type.name}"


def json_fields(value, path):
    if isinstance(value, list):
        for item in value:
            yield from json_fields(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"json {path}.{key}"
            yield from json_fields(item, f"{path}.{key}")


def outputs():
    """What the commands print today for the stored samples."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(HERE / "format1", Path(scratch, "copy"))
        results = folder / "league/results"
        tuned = write_bot(folder, "tuned", "return view.legal_moves[options().get('x', 0)]")["path"]
        for name, words in {
            "export": ("export", results, "--times"),
            "faults": ("faults", results, "--json"),
            "faults --restarts": ("faults", results, "--restarts", "--json"),
            "duel": ("duel", "random", "random", "--max-games", 4, "--workers", 1, "--json"),
            "gauntlet": ("gauntlet", "random", "random", "--games", 2, "--players", 2, "--workers", 1, "--json"),
            "tune": ("tune", tuned, "x=1..2", "--trials", 1, "--games", 2, "--confirm", 2, "--workers", 1, "--json"),
            "match": ("match", "random", "random", "--json"),
            "check": ("check", "random", "--sandbox", "process", "--json"),
            "snapshot": ("snapshot", write_bot(folder, "kept")["path"], "v1", "--json"),
            "games": ("games", results, "--json"),
            "review": ("review", results, "0cf363b0843b-1", "--seat", 1, "--json"),
        }.items():
            for line in command(*words, cwd=folder).stdout.splitlines():
                yield from json_fields(json.loads(line), name)
        with (results.parent / "tournament.yaml").open("a") as file:
            file.write("settle: {max_games: 0}\nanchor: {bot: greedy}\n")
        command("run", results.parent)
        yield from json_fields(json.loads((results / "standings.json").read_text("utf-8")), "standings")
        yield from csv_columns("standings", (results / "standings.csv").read_text("utf-8-sig"))
        (roster := folder / "roster.csv").write_text("Name\nAnn\n")
        yield from csv_columns("tokens", command("tokens", "issue", "--roster", roster, cwd=results.parent).stdout)
        grades = command("grades", results).stdout
        yield from csv_columns("grades", grades[: grades.index(",vs ")])  # the rest are named after the samples


def csv_columns(name, text):
    return (f"csv {name}.{column} = column {number}" for number, column in enumerate(text.splitlines()[0].split(",")))


def web_api():
    """The routes in the site's OpenAPI description, with their fields."""
    part = mock.MagicMock(**{"tournament.about": None})
    described = build_app(*(part for _ in inspect.signature(build_app).parameters)).openapi()

    def fields(schema, path):
        if "$ref" in schema:
            schema = described["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        yield from (f"{path} {value}" for value in schema.get("enum", ()))
        for key, inner in schema.get("properties", {}).items():
            yield f"{path} {key}"
            yield from fields(inner, f"{path} {key}")

    for path, methods in described["paths"].items():
        if path.replace("{id}", "ID") in "".join(page_texts()):
            for method, operation in methods.items():
                yield f"http {path} = {method.upper()}"
                for body in (operation.get("requestBody", {}), *operation["responses"].values()):
                    for content in body.get("content", {}).values():
                        yield from fields(content["schema"], f"http {path}")


def environment():
    sources = [*(ROOT / "referee").rglob("*.py"), *(ROOT / "sdk/python").rglob("*.py")]
    return {
        f"variable {name}" for path in sources for name in re.findall(r'"(ELEVATORS_\w+)"', path.read_text("utf-8"))
    }


def current_surface():
    offered = [
        *sdk(),
        *commands(typer.main.get_command(app)),
        *file_keys(_TournamentFile, "tournament.yaml"),
        *file_keys(_RulesetFile, "ruleset.yaml"),
        *file_keys(BotFile, "bot.yaml"),
        *outputs(),
        *web_api(),
        *environment(),
    ]
    # The manual gives all of arena.proto as the reference for gRPC.
    return {*shown(offered), *rust_sdk(), *protocol(arena_pb2.DESCRIPTOR)}


def listed_surface():
    return set(LISTED.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    LISTED.write_text("\n".join(sorted(listed_surface() | current_surface())) + "\n", encoding="utf-8")
