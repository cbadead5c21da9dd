"""The C++ starter's header, which a bot that includes it need not hand in.

It is added as the hand-in is opened, and so is hashed and kept with the bot. A later release cannot change that bot.
"""

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path

from referee.handin.source_files import HEADERS, is_a_starters, text_of, without_comments
from referee.model.languages import CPP
from referee.util import shipped

NAME = "elevators.hpp"
_OURS = shipped.path_of(f"starters/cpp/{NAME}")
_INCLUDE = re.compile(rf'(?m)^[ \t]*#[ \t]*include[ \t]*["<]{re.escape(NAME)}[">]')


def missing_header(files: Mapping[str, Path]) -> dict[str, Path]:
    """Ours, if one of these files includes it and none is it."""
    if any(posixpath.basename(name).lower() == NAME for name in files):
        return {}
    code = (file for name, file in files.items() if name.endswith((*CPP.extensions, *HEADERS)))
    return {NAME: _OURS} if any(map(_includes_it, code)) else {}


def header_beside(file: Path) -> dict[str, Path]:
    """The copy that a compiler would find for a lone source file. Its author may have changed it."""
    return {NAME: beside} if (beside := file.with_name(NAME)).is_file() and _includes_it(file) else {}


def is_our_header(file: Path) -> bool:
    return file.name == NAME and is_a_starters(file)


def _includes_it(file: Path) -> bool:
    return bool(_INCLUDE.search(without_comments(text_of(file).replace("\r", "\n"))))
