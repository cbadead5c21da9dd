"""Zips of a bot's source, as people make them. Nothing in one can land outside its folder."""

import lzma
import re
import stat
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from referee.bots.source import FOLDER_MARKERS, IGNORED_NAMES, MAX_BYTES, MAX_FILES, Source
from referee.util.errors import BadInput

MAX_ENTRIES = 200_000  # counting those that are left out, as a stray .venv has many
_MAX_DEPTH = 32
_Parts = tuple[str, ...]


def write_zip(source: Source, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, file in source.files.items():
            archive.write(file, name)


def unzip(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = _unwrapped(_wanted(archive.infolist()))
            if len(entries) > MAX_FILES or sum(entry.file_size for entry in entries.values()) > MAX_BYTES:
                raise BadInput(
                    f"the zip unpacks to more than a bot's limit of {MAX_FILES:,} files and {MAX_BYTES >> 20} MiB."
                )
            for parts, entry in entries.items():
                _extract(archive, entry, folder.joinpath(*parts))
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, UnicodeError) as error:
        raise BadInput(f"the zip cannot be read ({error}). Make it again.") from None


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, target: Path) -> None:
    mode = entry.external_attr >> 16
    if stat.S_ISLNK(mode):
        raise BadInput(f"the zip's entry {entry.filename!r} is a link. Put the file itself in its place.")
    if entry.flag_bits & 1:
        raise BadInput("the zip has a password. Make it again without one.")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Python inflates the others unbounded
        raise BadInput("the zip uses an unusual compression. Make it again with the ordinary one, deflate.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(entry) as packed, target.open("xb") as file:
            while chunk := packed.read(1 << 20):  # zipfile stops at the size that the entry declares
                file.write(chunk)
    except (FileExistsError, NotADirectoryError):
        raise BadInput(f"the zip has {entry.filename!r} both as a file and as a folder.") from None
    target.chmod(0o755 if mode & 0o100 else 0o644)


def _wanted(entries: list[zipfile.ZipInfo]) -> dict[_Parts, zipfile.ZipInfo]:
    if len(entries) > MAX_ENTRIES:
        raise BadInput(f"the zip has more than the limit of {MAX_ENTRIES:,} entries.")
    named = [(_parts(entry), entry) for entry in entries]
    files = {parts: entry for parts, entry in named if parts and not entry.filename.endswith(("/", "\\"))}
    clutter = {parts[:-1] for parts in files if parts[-1] in FOLDER_MARKERS and len(parts) > 1}
    return {
        parts: entry
        for parts, entry in files.items()
        if not IGNORED_NAMES.intersection(parts)
        and not parts[-1].startswith("._")
        and not any(parts[:depth] in clutter for depth in range(len(parts)))
    }


def _parts(entry: zipfile.ZipInfo) -> _Parts:
    name = entry.filename
    if not entry.flag_bits & 0x800:  # macOS writes UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    parts = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))
    if ".." in parts or re.match(r"[/\\]|[A-Za-z]:", name):
        raise BadInput(f"the zip's entry {name!r} points outside its folder.")
    if len(parts) > _MAX_DEPTH or len(name.encode()) > 1000 or any(len(part.encode()) > 255 for part in parts):
        raise BadInput(f"the zip's entry {name[:80]!r} has too long a path.")
    return parts


def _unwrapped(files: dict[_Parts, zipfile.ZipInfo]) -> dict[_Parts, zipfile.ZipInfo]:
    """Strip the folders that wrap the bot's own, and name a lone .py file bot.py."""
    while not {("bot.py",), ("Dockerfile",)} & files.keys():
        scripts = [parts for parts in files if len(parts) == 1 and parts[0].endswith(".py")]
        if len(scripts) == 1:
            return {("bot.py",) if parts in scripts else parts: entry for parts, entry in files.items()}
        if scripts or len({parts[0] for parts in files if len(parts) > 1}) != 1:
            raise BadInput("the zip has neither a bot.py nor a Dockerfile at its top, nor one folder that has.")
        files = {parts[1:]: entry for parts, entry in files.items() if len(parts) > 1}
    return files
