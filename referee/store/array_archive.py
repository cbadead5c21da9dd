"""Write a compressed numpy archive whose arrays come a few rows at a time, and need not fit in memory."""

import pickle
import tempfile
import zipfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

_LEVEL = 1  # with zlib's default, the archive is two fifths smaller but the export takes three times as long


class ArrayArchive(ExitStack):
    """Rows wait in temporary files beside `path`, as an array's header gives their number.

    The arrays named in `flags` hold only zeros and ones, so they wait as bits.
    """

    def __init__(self, path: Path, flags: Collection[str]) -> None:
        super().__init__()
        self._path, self._flags = path, flags
        self._columns: dict[str, _Column] = {}

    def extend(self, **arrays: NDArray[Any]) -> None:
        for name, rows in arrays.items():
            if name not in self._columns:
                file = self.enter_context(tempfile.TemporaryFile(dir=self._path.parent))  # noqa: SIM115
                self._columns[name] = _Column(file, rows, name in self._flags)
            self._columns[name].extend(rows)

    def write(self, **whole: NDArray[Any]) -> None:
        """Write the archive, with these small arrays first."""
        with zipfile.ZipFile(self._path, "w", zipfile.ZIP_DEFLATED, compresslevel=_LEVEL) as archive:
            for name, array in whole.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array)
            for name, column in self._columns.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    column.write_to(member)


class _Column:
    def __init__(self, file: IO[bytes], like: NDArray[Any], are_flags: bool) -> None:
        self._file, self._are_flags = file, are_flags
        self._dtype, self._row_shape, self._rows = like.dtype, like.shape[1:], 0

    def extend(self, rows: NDArray[Any]) -> None:
        self._dtype, self._rows = np.promote_types(self._dtype, rows.dtype), self._rows + len(rows)  # names get longer
        pickle.dump(np.packbits(rows, axis=1) if self._are_flags else rows, self._file, pickle.HIGHEST_PROTOCOL)

    def write_to(self, member: IO[bytes]) -> None:
        header = {"descr": self._dtype.str, "fortran_order": False, "shape": (self._rows, *self._row_shape)}
        np.lib.format.write_array_header_1_0(member, header)
        for rows in self._parts():
            member.write(np.ascontiguousarray(rows, self._dtype).reshape(-1).view(np.uint8).data)

    def _parts(self) -> Iterator[NDArray[Any]]:
        end = self._file.tell()
        self._file.seek(0)
        while self._file.tell() < end:
            rows = pickle.load(self._file)
            yield np.unpackbits(rows, axis=1, count=self._row_shape[0]).view(self._dtype) if self._are_flags else rows
