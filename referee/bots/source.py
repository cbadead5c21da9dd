"""A bot's source files: which ones count, their hash, and a copy that later edits cannot reach."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from referee.util.errors import BadInput

MAX_FILES = 10_000
MAX_BYTES = 512 << 20
IGNORED_NAMES = frozenset(
    {".git", ".hg", ".venv", "__pycache__", "__MACOSX", ".DS_Store", "Thumbs.db", "node_modules", ".idea", ".vscode"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"}
)
# A folder with one of these in it is no part of a bot: a virtual environment, a build cache, or results,
# which hold the seed.
FOLDER_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG", "tournament.sqlite", "submissions.sqlite")
_TOURNAMENT_KEY = re.compile(rb"""(?im)^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?["']?bots["']?\s*:""")


@dataclass(frozen=True)
class Source:
    files: dict[str, Path]  # by their path inside the bot
    content_hash: str

    @property
    def has_dockerfile(self) -> bool:
        return "Dockerfile" in self.files

    def copy_to(self, folder: Path) -> None:
        copies = {name: folder / name for name in self.files}
        for name, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(self.files[name].read_bytes())
            copy.chmod(0o755 if os.access(self.files[name], os.X_OK) else 0o644)
        if _hash(copies) != self.content_hash:
            raise BadInput("its files changed while they were being read. Run the command again.")


def read_source(path: Path, leave_out: frozenset[Path] = frozenset()) -> Source:
    """List and hash a bot's files.

    `path` is a .py file, which becomes bot.py, or a folder. `leave_out` holds resolved paths.
    """
    path = path.resolve()
    try:
        if path.is_dir():
            files = _folder_files(path, leave_out)
        elif path.suffix.lower() == ".py" and path.is_file():
            files = {"bot.py": path}
        else:
            raise BadInput(f"{path} is neither a .py file nor a folder.")
        return Source(files, _hash(files))
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}.") from None


def _folder_files(root: Path, leave_out: frozenset[Path]) -> dict[str, Path]:
    if not any((root / name).is_file() for name in ("bot.py", "Dockerfile")):
        raise BadInput(f"{root} has neither a bot.py nor a Dockerfile. Add one, or name the bot's .py file.")
    files: dict[str, Path] = {}
    size = 0
    for file in _walk(root, root, leave_out):
        files[file.relative_to(root).as_posix()] = file
        size += file.stat().st_size
        if len(files) > MAX_FILES or size > MAX_BYTES:
            limit = f"{MAX_FILES:,} files and {MAX_BYTES >> 20} MiB"
            raise BadInput(f"{root} is over a bot's limit of {limit}. Give the bot a folder of its own.")
    return files


def _walk(root: Path, folder: Path, leave_out: frozenset[Path]) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.name in IGNORED_NAMES or entry.suffix == ".pyc" or entry in leave_out:
            continue
        if entry.is_symlink():
            target = Path(os.path.realpath(entry))
            if not (target.is_relative_to(root) and target.is_file()) or _is_private(root, target, leave_out):
                raise BadInput(f"{entry} is a link, and not to one of the bot's own files. Put a copy in its place.")
            yield entry
        elif entry.is_dir():
            if not _is_marked(entry):
                yield from _walk(root, entry, leave_out)
        elif entry.is_file() and not _is_private(folder, entry, leave_out):
            yield entry


def _is_marked(folder: Path) -> bool:
    return any((folder / marker).exists() for marker in FOLDER_MARKERS)


def _is_private(root: Path, file: Path, leave_out: frozenset[Path]) -> bool:
    """Whether the file may hold a tournament's seed."""
    between = [folder for folder in file.parents if folder.is_relative_to(root) and folder != root]
    if file in leave_out or file.name.startswith(FOLDER_MARKERS[2:]) or any(map(_is_marked, between)):
        return True
    if not re.search(r"\.ya?ml", file.name.lower()):  # anywhere in the name, to catch editors' backups
        return False
    with file.open("rb") as stream:
        return bool(_TOURNAMENT_KEY.search(stream.read(1 << 20).replace(b"\0", b"")))


def _hash(files: dict[str, Path]) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        with files[name].open("rb") as file:
            digest.update(os.fsencode(name) + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
