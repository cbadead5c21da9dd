"""Keep text from bots and users as text, wherever it is shown."""

import csv
import difflib
import hashlib
import io
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime

_JOINERS = "\u200c\u200d"  # invisible, but Persian and emoji are spelled with them
_DEVICE = r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)"
_NOT_ON_WINDOWS = re.compile(rf'(?i)^{_DEVICE}|[\x00-\x1f<>:"/\\|?*]|[. ]$')


def printable(text: str) -> str:
    """Spell out terminal codes, direction overrides and the like. Lines and tabs stay."""
    if text.isprintable():
        return text
    return "".join(c if _is_plain(c) or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ").replace("\t", " ")


def _is_plain(character: str) -> bool:
    return character.isprintable() or character in _JOINERS or unicodedata.category(character) == "Zs"


def for_spreadsheet(text: str) -> str:
    """Escape a cell. A leading apostrophe keeps a cell from being read as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def for_markdown(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]<>|~&#!$@:])", r"\\\1", one_line(text))
    return re.sub(r"(?i)\b(www)\.", r"\1\\.", escaped)


def is_portable_name(name: str) -> bool:
    """Whether Windows can have a file of this name. It takes some for devices or drives, and shortens others."""
    return not _NOT_ON_WINDOWS.search(name)


def file_stem(name: str) -> str:
    """A safe file name that no other name maps to, even where the file system ignores case."""
    stem = re.sub(r"[^a-z0-9]+", "-", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower())
    stem = stem.strip("-")[:40] or "bot"
    return (
        stem if stem == name and is_portable_name(stem) else f"{stem}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    )


def fold(name: str) -> str:
    """Fold a name's case and form. Two names are the same if they fold alike."""
    return unicodedata.normalize("NFC", name.casefold())


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the closest choice, or lists them all."""
    choices = list(choices)
    if close := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(choices[:20])}{', ...' if len(choices) > 20 else ''}."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s"


def milliseconds(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3}f} ms"


def local_time(seconds: float) -> str:
    """A moment in ISO 8601, with this machine's offset."""
    return datetime.fromtimestamp(seconds).astimezone().isoformat(" ", "seconds")


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Rows for a spreadsheet, in which text stays text."""
    output = io.StringIO()
    cells = ([for_spreadsheet(one_line(cell)) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(output, lineterminator="\n").writerows(cells)
    return output.getvalue()
