"""The commands with which an author starts a gRPC bot under a debugger."""

import re
import shutil
import sys
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from elevators import View
from referee.handin.snapshot_file import is_a_snapshot
from referee.handin.source import Source
from referee.handin.source_files import text_of
from referee.util import shell
from referee.util.files import shortest_path
from referee.util.system import WINDOWS

_RUST_PLAY = re.compile(r"(?s)\bimpl\b[^{;]*\bBot\s+for\b.*?\bfn\s+play(?=\s*\([^,]*,\s*(\w+))")


class Stop(NamedTuple):
    view: View
    earlier_turns: int  # of that seat


def debugger_steps(source: Source | None, variables: Mapping[str, str], stop: Stop | None) -> list[str]:
    """For a crate, all the way to a breakpoint in `play`. For any other bot, only how to set the variables."""
    if source is None or source.is_foreign or (program := _program_of(source)) is None:
        return shell.with_variables(variables, "YOUR-DEBUGGER YOUR-PROGRAM")
    folder = source.files["Cargo.toml"].parent
    target = "../.target" if is_a_snapshot(folder) else "target"  # a new file in a snapshot would make it another bot
    command = [*_debugger(*_find_play(source), stop), f"{target}/debug/{program}{'.exe' * WINDOWS}"]
    steps = [shell.join(["cd", shortest_path(folder)]), f"cargo build --target-dir {target}"]
    return steps + shell.with_variables(variables, shell.join(command))


def _program_of(source: Source) -> str | None:
    """The name of the program that a crate builds from its entry."""
    with suppress(tomllib.TOMLDecodeError, LookupError, TypeError):
        crate = tomllib.loads(text_of(source.files["Cargo.toml"]))
        named = [each["name"] for each in crate.get("bin", ()) if each["path"] == source.entry]
        if named or source.entry == "src/main.rs":
            return str(named[0] if named else crate["package"]["name"])
    return None


def _find_play(source: Source) -> tuple[str, str]:
    """Where the author's `play` begins, and what it calls its view. With several or none, the author fills that in."""
    own = {name: text_of(file) for name, file in source.files.items() if re.match(r"src/.*\.rs$", name)}
    found = [(name, play) for name, text in own.items() for play in _RUST_PLAY.finditer(text)]
    if len(found) != 1:
        return "FILE:LINE", "view"
    ((name, play),) = found
    line = own[name].count("\n", 0, play.end()) + 1
    return f"{name}:{line}", play[1]


def _debugger(place: str, view: str, stop: Stop | None) -> list[str]:
    """Off Linux, lldb is the one that reads Rust's symbols. Rust's own wrappers show its types better."""
    name = "gdb" if sys.platform == "linux" and (shutil.which("gdb") or not shutil.which("lldb")) else "lldb"
    program = f"rust-{name}" if shutil.which(f"rust-{name}") and not WINDOWS else name
    if name == "gdb":  # a condition outlasts a restart, and a count does not
        only = f" if {view}.round == {stop.view.round} && {view}.turns_left == {stop.view.turns_left}" if stop else ""
        return [program, "-q", "-ex", f"break {place}{only}", "-ex", "run"]
    passes = stop.earlier_turns if stop else 0  # lldb cannot evaluate Rust
    return [program, "-o", f"b {place}", "-o", f"breakpoint modify -i {passes}", "-o", "run"]
