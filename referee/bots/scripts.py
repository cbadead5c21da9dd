"""What a Python file shows of itself, without being run."""

import ast
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

_MAX_BYTES = 1 << 20  # a larger file is data, and parsing it would take a hundred times the memory


@dataclass(frozen=True)
class Script:
    bot_classes: tuple[str, ...] = ()
    calls_run: bool = False  # the SDK's
    imports: frozenset[str] = frozenset()  # every part of each module's dotted name, and what is taken from it
    strings: frozenset[str] = frozenset()


def parse(code: bytes | str) -> ast.Module | None:
    if len(code) > _MAX_BYTES:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def read_script(path: Path) -> Script:
    with path.open("rb") as file:
        return scan(file.read(_MAX_BYTES + 1))


def scan(code: bytes) -> Script:
    if (tree := parse(code)) is None:
        return _guess(code.replace(b"\0", b"").decode(errors="replace"))
    nodes, imports, runs = list(ast.walk(tree)), set[str](), {"elevators.run"}
    for node in nodes:
        if isinstance(node, ast.Import):
            imports.update(part for alias in node.names for part in alias.name.split("."))
            runs.update(f"{alias.asname}.run" for alias in node.names if alias.name == "elevators")
        elif isinstance(node, ast.ImportFrom):
            imports.update((node.module or "").split("."), (alias.name for alias in node.names))
            if (node.module or "").split(".")[0] == "elevators":
                runs.update(alias.asname or "run" for alias in node.names if alias.name in ("run", "*"))
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    return Script(
        tuple(node.name for node in classes if any(_dotted(base).endswith("Bot") for base in node.bases)),
        any(isinstance(node, ast.Call) and _dotted(node.func) in runs for node in nodes),
        frozenset(imports),
        frozenset(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)),
    )


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return f"{node.value.id}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _guess(text: str) -> Script:
    """For a file that does not parse. It may still be the bot, and its author should hear of that error."""
    return Script(
        tuple(re.findall(r"(?m)^class (\w+)\([\w.]*Bot\)", text)),
        "elevators" in text and bool(re.search(r"(?m)^[ \t]*(elevators\.)?run\(", text)),
        frozenset(re.findall(r"(?m)^[ \t]*(?:import|from) +(\w+)", text)),
    )
