"""Which of a hand-in's files its author wrote, and what the scripts among them show."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from referee.handin.scripts import Script, read_script

PAPERWORK = re.compile(r"(?i)(^|/)(readme|licen[cs]e|\.git)[^/]*$|\.(pdf|docx?|odt|rtf|md|html?|pptx?)$")
_ALWAYS_PARSED = 500  # scripts, the shallowest first. Any further one is parsed if it has a sign of a bot.
_SIGN_OF_A_BOT = re.compile(rb"elevators|Bot|def play|\0")
_A_TOOLS_OWN = re.compile(r"(^|/)(\.[^/]*/|\._|site-packages/)")


def authors_own(files: Collection[str]) -> list[str]:
    """The files that are not in a hidden folder, an installation or a copy of the SDK, the shallowest first."""
    top = common_folder(files)
    sdks = tuple(name.removesuffix("bot_class.py") for name in files if name.endswith("elevators/bot_class.py"))
    names = [name for name in files if not _A_TOOLS_OWN.search(name.removeprefix(top)) and not name.startswith(sdks)]
    return sorted(names, key=lambda name: name.count("/"))


def read_scripts(files: Mapping[str, Path]) -> dict[str, Script]:
    names = [name for name in authors_own(files) if name.endswith(".py")]
    further = [n for n in names[_ALWAYS_PARSED:] if is_bot_py(n) or _SIGN_OF_A_BOT.search(files[n].read_bytes())]
    return {name: read_script(files[name]) for name in names[:_ALWAYS_PARSED] + further}


def is_bot_py(name: str) -> bool:
    return posixpath.basename(name) == "bot.py"


def folder_of(name: str) -> str:
    """With a closing slash, unless it is the top."""
    return name[: name.rfind("/") + 1]


def common_folder(names: Iterable[str]) -> str:
    shared = posixpath.commonpath([folder_of(name) for name in names] or [""])
    return shared and f"{shared}/"
