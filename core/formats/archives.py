"""Named arrays in .npy and .npz files. Sizes are checked before anything is unpacked."""

import math
import struct
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.limits import MAX_ARRAY_BYTES, check_limit

NPY_SIGNATURE = b"\x93NUMPY"
NPZ_SIGNATURE = b"PK\x03\x04"
# Measurements pack to a tenth at best, and zeros to a thousandth.
_MAX_PACKING_RATIO = 200
_SMALL_BYTES = 2**26

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Column:
    """An array to write that may be larger than memory: its length, and a way to read rows."""

    length: int
    read: Callable[[slice], NDArray[Any]]

    def blocks(self) -> Iterator[NDArray[Any]]:
        size = 2**23 // max(256, self.read(slice(1)).nbytes) + 1
        return (self.read(slice(first, first + size)) for first in range(0, self.length, size))

    def layout(self) -> tuple[tuple[int, ...], np.dtype[Any]]:
        none = self.read(slice(0))
        return (self.length, *none.shape[1:]), none.dtype


Contents = Mapping[str, Column | NDArray[Any]]


def npy_layout(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    with damage_reported():
        version = npy.read_magic(file)
        read = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read(file)
    check_limit(math.prod(shape) * dtype.itemsize, MAX_ARRAY_BYTES, "bytes of arrays")
    return shape, dtype


def read_npy(path: Path) -> NDArray[Any]:
    with damage_reported(), path.open("rb") as file:
        return _read_array(file, path.stat().st_size)


def npz_names(path: Path) -> set[str]:
    with damage_reported(), zipfile.ZipFile(path) as archive:
        return {name.removesuffix(".npy") for name in archive.namelist()}


def read_npz(path: Path, wanted: Collection[str]) -> Arrays:
    arrays = {}
    with damage_reported(), zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if m.filename.removesuffix(".npy") in wanted]
        check_unpacked(sum(member.file_size for member in members), path)
        for member in members:
            with archive.open(member) as file:
                arrays[member.filename.removesuffix(".npy")] = _read_array(file, member.file_size)
    return arrays


def write_npz(path: Path, contents: Contents) -> None:
    with zipfile.ZipFile(path, "x") as archive:
        for name, values in contents.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                if not isinstance(values, Column):
                    npy.write_array(file, values)
                    continue
                shape, dtype = values.layout()
                heading = {"descr": dtype.str, "fortran_order": False, "shape": shape}
                npy.write_array_header_1_0(file, heading)
                for block in values.blocks():
                    file.write(block.tobytes())


def _read_array(file: IO[bytes], size_bytes: int) -> NDArray[Any]:
    shape, dtype = npy_layout(file)
    if math.prod(shape) * dtype.itemsize > size_bytes:
        raise EOFError
    file.seek(0)
    return npy.read_array(file)


def check_unpacked(size_bytes: int, path: Path) -> None:
    check_limit(size_bytes, MAX_ARRAY_BYTES, "bytes of arrays")
    if size_bytes > max(_SMALL_BYTES, _MAX_PACKING_RATIO * path.stat().st_size):
        raise FormatError(
            f"it unpacks to over {_MAX_PACKING_RATIO} times its size, which no measurements do. "
            "Check that it is the right file."
        )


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
    ):
        raise FormatError(
            "it is damaged, or holds objects other than plain arrays. Copy or save it again."
        ) from None
