"""What a bot's own files show of how it may read an option. It can excuse a bot, but never stops one by itself."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from elevators.asked_options import OPTIONS_VARIABLE
from referee.handin.snapshot_file import FILE_NAME
from referee.handin.source import MAX_BYTES, Source
from referee.handin.source_files import text_of

_PAST_THE_SDK = re.compile(rf"{OPTIONS_VARIABLE}|OPTIONS_VARIABLE|multiprocessing|subprocess|ProcessPool|\bfork\(")
_SDK_COPIES = ("sdk/", "elevators/")


class Mentions(NamedTuple):
    anywhere: set[str]
    in_quotes: set[str]
    may_read_unseen: bool  # it names the variable, or starts processes, of which its SDK knows nothing


def mentions(source: Source | None, names: Collection[str]) -> Mentions:
    """Find these options' names in a bot. An image's files can't be searched, so it may have any."""
    if source is None:
        return Mentions(set(names), set(names), False)
    anywhere, in_quotes, may_read_unseen = set[str](), set[str](), False
    for text in _texts(source):
        is_binary = "\0" in text  # a compiler runs its strings together
        for name in (name for name in names if name in text):
            if is_binary or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text):
                anywhere.add(name)
            if re.search(rf"""["']{re.escape(name)}\\?["']""", text):
                in_quotes.add(name)
        may_read_unseen = may_read_unseen or (not is_binary and bool(_PAST_THE_SDK.search(text)))
    return Mentions(anywhere, in_quotes, may_read_unseen)


def _texts(source: Source) -> Iterator[str]:
    for name, file in source.files.items():
        if name != FILE_NAME and not name.startswith(_SDK_COPIES):
            with suppress(OSError):  # its author may be at work on it, since the games use a copy
                yield text_of(file, MAX_BYTES)
