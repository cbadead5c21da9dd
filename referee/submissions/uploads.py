"""What someone hands in: tell its kind, and open it."""

import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

from referee.bots.source import Source, read_source
from referee.submissions.tarballs import is_tarball
from referee.submissions.zips import unzip
from referee.util.errors import BadInput


@dataclass(frozen=True)
class Tarball:
    path: Path


@dataclass(frozen=True)
class LocalImage:
    name: str


Upload = Source | Tarball | LocalImage


def open_upload(text: str, scratch: Path) -> Upload:
    """Tell what a path or a name is, and open it. A zip is unpacked into `scratch`."""
    path = Path(os.path.expanduser(text))
    if not text or not os.path.exists(path):
        if not text or text.endswith((".py", ".zip", ".tar", ".gz", ".tgz", "/")) or text.startswith((".", "/", "~")):
            raise BadInput(f"{text or 'the source'} does not exist.")
        return LocalImage(text)
    if path.is_dir() or path.suffix.lower() == ".py":
        return read_source(path)
    if path.is_file() and is_tarball(path):
        return Tarball(path)
    if path.is_file() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)):
        return open_zip(path, scratch)
    raise BadInput(f"{path} is not a .py file, a folder, a zip or a `docker save` tarball.")


def open_zip(path: Path, scratch: Path) -> Source:
    unzip(path, scratch / "unzipped")
    return read_source(scratch / "unzipped")
