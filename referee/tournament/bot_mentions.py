"""Find the names of options in a bot's own files."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from elevators.asked_options import OPTIONS_VARIABLE
from referee.handin.snapshot_file import FILE_NAME
from referee.handin.source import MAX_BYTES, Source
from referee.handin.source_files import text_of

_SDK_COPIES = ("sdk/", "elevators/")


class Mentions(NamedTuple):
    anywhere: set[str]
    in_quotes: set[str]  # as a name is when it is given to an SDK
    has_the_variable: bool  # so it may read its options without an SDK


def mentions(source: Source | None, names: Collection[str]) -> Mentions:
    """An image's files can't be searched, so it may have any name."""
    if source is None:
        return Mentions(set(names), set(names), False)
    anywhere, in_quotes, has_the_variable = set[str](), set[str](), False
    for text in _texts(source):
        is_binary = "\0" in text  # a compiler runs its strings together, with those of the SDK
        for name in (name for name in names if name in text):
            if is_binary or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text):
                anywhere.add(name)
            if re.search(rf"""["']{re.escape(name)}\\?["']""", text):
                in_quotes.add(name)
        has_the_variable |= not is_binary and OPTIONS_VARIABLE in text
    return Mentions(anywhere, in_quotes, has_the_variable)


def _texts(source: Source) -> Iterator[str]:
    for name, file in source.files.items():
        if name != FILE_NAME and not name.startswith(_SDK_COPIES):
            with suppress(OSError):  # its author may be at work on it, since the games use a copy
                yield text_of(file, MAX_BYTES)
