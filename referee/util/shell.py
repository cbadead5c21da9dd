"""Spell the commands that are printed as advice, so that they can be pasted into this system's shell."""

import re
import shlex
from collections.abc import Iterable, Mapping
from os import PathLike

from referee.util.system import WINDOWS

Word = str | PathLike[str]
MOVE = "move" if WINDOWS else "mv"


def quote(word: Word) -> str:
    return quote_for_windows(str(word)) if WINDOWS else shlex.quote(str(word))


def join(words: Iterable[Word]) -> str:
    return " ".join(map(quote, words))


def program(path: Word) -> str:
    """A command's first word. PowerShell would only print one that starts with a quote, so the drive stays outside."""
    quoted = quote(path)
    return f'{quoted[1:3]}"{quoted[3:]}' if re.match(r'"[A-Za-z]:', quoted) else quoted


def in_turn(commands: Iterable[str]) -> str:
    """Windows PowerShell has no `&&`, so there each command gets a line."""
    return "".join(f"\n  {command}" for command in commands) if WINDOWS else " && ".join(commands)


def unzip(file: Word, folder: Word) -> str:
    return join(["python", "-m", "zipfile", "-e", file, folder] if WINDOWS else ["unzip", file, "-d", folder])


def touch(file: Word) -> str:
    return join(["python", "-c", "import os, sys; os.utime(sys.argv[1])", file] if WINDOWS else ["touch", file])


def piped(file: Word, command: str) -> str:
    """PowerShell has no `<`."""
    return f"type {quote(file)} | {command}" if WINDOWS else f"{command} < {quote(file)}"


def with_variables(variables: Mapping[str, str], command: str) -> list[str]:
    """The lines that run a command with these variables. On Windows they are for PowerShell, and the values ASCII."""
    if not WINDOWS:
        return [" ".join([*(f"{name}={quote(value)}" for name, value in variables.items()), command])]
    doubled = {name: value.replace("'", "''") for name, value in variables.items()}
    return [*(f"$env:{name} = '{value}'" for name, value in doubled.items()), command]


def quote_for_windows(word: str) -> str:
    """Double quotes are all that cmd and PowerShell share.

    No spelling of `$` or a backtick suits both. The one here is right in PowerShell, and runs nothing in cmd.
    """
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    word = re.sub(r'(\\+)("|$)', r"\1\1\2", word)  # or a program would take the quote for part of its argument
    return '"' + re.sub(r"[$`“”„]", r"`\g<0>", word).replace('"', '""') + '"'
