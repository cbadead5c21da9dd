"""`docker save` tarballs from strangers.

Docker is never given one as it came, since it would take whatever tags the file names. The image's configuration
and layers are copied into a new archive, under names of ours and with no tags.
"""

import gzip
import io
import itertools
import json
import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from referee.bots.pinning import require_platform
from referee.util.errors import BadInput

MAX_BYTES = 4 << 30  # unpacked
MAX_FILES = 200_000
MAX_LAYERS = 127
_MAX_READ = 4 << 20
_DAMAGE = (
    *(tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError),
    *(LookupError, ValueError, TypeError, AttributeError, RecursionError),
)
_TOO_LARGE = f"the image unpacks to more than the limit of {MAX_BYTES >> 30} GiB and {MAX_FILES:,} files."


class _Bounded:
    """A file that is never read past the limit, nor much at once: tarfile reads a header of any length whole."""

    def __init__(self, file: IO[bytes]) -> None:
        packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        self._file = gzip.GzipFile(fileobj=file) if packed else file
        self.tell = self._file.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _MAX_READ or self.tell() > MAX_BYTES:
            raise BadInput(_TOO_LARGE)
        return self._file.read(size)

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> int:
        if position > MAX_BYTES:
            raise BadInput(_TOO_LARGE)
        return self._file.seek(position)


def is_saved_image(path: Path) -> bool:
    """Whether a file is a tarball as `docker save` writes it, by its first entries, and not a tar of source."""
    with suppress(BadInput, OSError, *_DAMAGE), path.open("rb") as file, _open(file) as archive:
        for member in itertools.islice(archive, 8):
            name = member.name.removeprefix("./")
            if re.fullmatch(r"oci-layout|blobs/sha256/\w+|[0-9a-f]{64}(\.json|\.tar(\.gz)?|/.*)?|.*/layer\.tar", name):
                return True
            if (
                name == "manifest.json"
                and (manifest := archive.extractfile(member))
                and b'"Layers"' in manifest.read(4096)
            ):
                return True
    return False


def repack(path: Path, output: Path, architecture: str) -> None:
    plain = output.with_suffix(".plain")
    try:
        with path.open("rb") as packed, plain.open("w+b") as file:
            source = _Bounded(packed)
            while chunk := source.read(1 << 20):
                file.write(chunk)
            file.seek(0)
            with _open(file) as archive, tarfile.open(output, "w") as clean:
                _copy_image(archive, clean, architecture)
    except _DAMAGE as error:
        raise BadInput(f"this is not a whole tarball as `docker save` writes it ({error}).") from None
    finally:
        plain.unlink(missing_ok=True)


def _open(file: IO[bytes]) -> tarfile.TarFile:
    return tarfile.TarFile(fileobj=cast(IO[bytes], _Bounded(file)))


def _members(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    for number, member in enumerate(archive):
        if number >= MAX_FILES:
            raise BadInput(_TOO_LARGE)
        yield member


def _copy_image(archive: tarfile.TarFile, clean: tarfile.TarFile, architecture: str) -> None:
    members = {member.name.removeprefix("./"): member for member in _members(archive)}

    def content(name: str) -> IO[bytes]:
        file = archive.extractfile(members[name])  # a link is followed only within the archive
        if file is None or members[name].issparse():
            raise ValueError(f"{name} is not a file")
        return file

    def add(name: str, file: IO[bytes]) -> None:
        entry = tarfile.TarInfo(name)
        entry.size = file.seek(0, io.SEEK_END)
        file.seek(0)
        clean.addfile(entry, file)

    manifest: list[dict[str, Any]] = json.loads(content("manifest.json").read(1 << 20))
    if len(manifest) != 1:
        raise BadInput(f"the tarball holds {len(manifest)} images. Save just one: docker save NAME:TAG")
    config = content(manifest[0]["Config"]).read(1 << 20)
    settings, layers = json.loads(config), manifest[0]["Layers"] or []
    require_platform(settings.get("os"), settings.get("architecture"), architecture)
    if len(layers) > MAX_LAYERS:
        raise BadInput(f"the image has more than the limit of {MAX_LAYERS} layers.")
    size = files = 0
    for number, layer in enumerate(layers):
        for member in _members(_open(content(layer))):
            size, files = size + max(0, member.size), files + 1
            if size > MAX_BYTES or files > MAX_FILES:
                raise BadInput(_TOO_LARGE)
        add(f"{number}.tar", content(layer))
        if clean.offset > MAX_BYTES:
            raise BadInput(_TOO_LARGE)
    add("config.json", io.BytesIO(config))
    ours = [{"Config": "config.json", "RepoTags": None, "Layers": [f"{number}.tar" for number in range(len(layers))]}]
    add("manifest.json", io.BytesIO(json.dumps(ours).encode()))
