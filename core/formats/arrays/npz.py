"""Named arrays in .npy and .npz files. Sizes are checked before anything is unpacked."""

import errno
import math
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, Self

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.file_access import check_unpacked, open_plain
from sightwalk.core.measurements.limits import MAX_ARRAY_BYTES, MAX_UNPACKED_BYTES, check_limit
from sightwalk.core.measurements.spool import Spool, row_blocks
from sightwalk.core.progress import advance

NPY_SIGNATURE = b"\x93NUMPY"
NPZ_SIGNATURE = b"PK\x03\x04"
DAMAGED = "it is damaged, or holds objects other than plain arrays. Copy or save it again."

Wanted = Callable[[str, np.dtype[Any]], bool]  # picks arrays by their names and types


@dataclass(frozen=True)
class StreamedArray:
    """An array to write that may be larger than memory: its length, and a way to read rows."""

    length: int
    read: Callable[[slice], NDArray[Any]]

    def blocks(self) -> Iterator[NDArray[Any]]:
        size = 2**23 // max(256, self.read(slice(1)).nbytes) + 1
        for first in range(0, self.length, size):
            advance("Writing", first / self.length)
            yield self.read(slice(first, first + size))

    def shape_and_type(self) -> tuple[tuple[int, ...], np.dtype[Any]]:
        none = self.read(slice(0))
        return (self.length, *none.shape[1:]), none.dtype


ArraysToWrite = Mapping[str, StreamedArray | NDArray[Any]]


@dataclass(frozen=True, eq=False)
class SavedArray:
    """An array that was read from a file, and may be larger than memory."""

    shape: tuple[int, ...]
    fortran_order: bool
    _values: Spool

    @classmethod
    def read(cls, file: IO[bytes]) -> Self:
        """Take one array in the .npy format from a stream, which need not seek."""
        shape, fortran_order, dtype = npy_header(file)
        if dtype.hasobject:
            raise ValueError
        values = Spool(dtype)
        for rows in row_blocks(math.prod(shape), dtype.itemsize):
            count = rows.stop - rows.start
            values.add(np.frombuffer(file.read(count * dtype.itemsize), dtype, count))
        return cls(shape, fortran_order, values)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._values.dtype

    @property
    def size(self) -> int:
        return len(self._values)

    def whole(self) -> NDArray[Any]:
        check_limit(self.size * self.dtype.itemsize, MAX_ARRAY_BYTES, "bytes in an array")
        return self._values[:].reshape(self.shape, order="F" if self.fortran_order else "C")

    def blocks(self, axis: int = 0) -> Iterator[tuple[slice, NDArray[Any]]]:
        """Yield runs along one axis, each with the whole of every other axis."""
        if self._values.is_small:
            yield slice(0, self.shape[axis]), self.whole()
            return
        shape = self.shape[::-1] if self.fortran_order else self.shape
        at = len(shape) - 1 - axis if self.fortran_order else axis
        length, inner = shape[at], math.prod(shape[at + 1 :])
        for rows in row_blocks(length, self.size // length * self.dtype.itemsize):
            starts = range(0, self.size, length * inner)
            runs = [self._values[s + rows.start * inner : s + rows.stop * inner] for s in starts]
            block = np.concatenate(runs).reshape(*shape[:at], -1, *shape[at + 1 :])
            yield rows, block.T if self.fortran_order else block


Arrays = dict[str, SavedArray]


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Give the shape, whether the first axis changes fastest, and the type."""
    with damage_reported():
        version = npy.read_magic(file)
        read = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
        shape, fortran_order, dtype = read(file)
        if min(shape, default=0) < 0:
            raise ValueError
    check_limit(math.prod(shape) * dtype.itemsize, MAX_UNPACKED_BYTES, "bytes of arrays")
    return shape, fortran_order, dtype


def read_npy(path: Path) -> SavedArray:
    with damage_reported(), path.open("rb") as file:
        return SavedArray.read(file)


def npz_holds(path: Path, wanted: Wanted) -> bool:
    with open_plain(path) as file, damage_reported(), zipfile.ZipFile(file) as archive:
        return any(_members(archive, wanted))


def read_npz(path: Path, wanted: Wanted) -> Arrays:
    arrays = {}
    with damage_reported(), zipfile.ZipFile(path) as archive:
        members = dict(_members(archive, wanted))
        check_unpacked(sum(member.file_size for member in members.values()), path)
        for name, member in members.items():
            with archive.open(member) as file:
                arrays[name] = SavedArray.read(file)
                file.read(1)  # at its end, zipfile compares the checksum
    return arrays


def _members(archive: zipfile.ZipFile, wanted: Wanted) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    for member in archive.infolist():
        if (name := member.filename.removesuffix(".npy")) != member.filename:
            with archive.open(member) as file:
                _, _, dtype = npy_header(file)
            if wanted(name, dtype):
                yield name, member


def write_npz(path: Path, contents: ArraysToWrite) -> None:
    with zipfile.ZipFile(path, "x") as archive:
        for name, values in contents.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                if not isinstance(values, StreamedArray):
                    npy.write_array(file, values)
                    continue
                shape, dtype = values.shape_and_type()
                heading = {"descr": dtype.str, "fortran_order": False, "shape": shape}
                npy.write_array_header_1_0(file, heading)
                for block in values.blocks():
                    file.write(block.tobytes())


@contextmanager
def damage_reported() -> Iterator[None]:
    """Between them, zipfile, struct and numpy report a damaged file in all these ways."""
    try:
        yield
    except (FormatError, FileNotFoundError, PermissionError):
        raise
    except (
        ArithmeticError,
        EOFError,
        LookupError,
        OSError,
        RuntimeError,
        SyntaxError,
        TokenError,
        TypeError,
        ValueError,
        struct.error,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:  # of temporary files
            raise
        raise FormatError(DAMAGED) from None
