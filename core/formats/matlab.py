"""MATLAB's version 5 files. scipy writes them; a damaged one crashes its reader, so this reads.

The layout is that of MathWorks' "MAT-File Format". Only plain, little-endian arrays are taken.
"""

import math
import struct
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.formats.archives import (
    Arrays,
    Column,
    Contents,
    check_unpacked,
    damage_reported,
)

SIGNATURE = b"MATLAB 5.0"
_HEADER_BYTES = 128
_MAX_VARIABLE_BYTES = 2**31 - 1024  # MATLAB reads no larger variable from this version
_DESCRIPTION_BYTES = 2048  # enough for a variable's flags, shape and name, even compressed
_MATRIX, _COMPRESSED = 14, 15
_TEXT_CLASS, _NUMBER_CLASSES, _COMPLEX_FLAG = 4, range(6, 16), 0x800
_TYPES = {1: "i1", 2: "u1", 3: "<i2", 4: "<u2", 5: "<i4", 6: "<u4", 7: "<f4", 9: "<f8"}
_TYPES |= {12: "<i8", 13: "<u8", 16: "u1", 17: "<u2"}


class _Variable(NamedTuple):
    name: str
    offset: int  # of its tag
    unpacked_bytes: int


def mat_names(path: Path) -> set[str]:
    with damage_reported(), path.open("rb") as file:
        return {variable.name for variable in _variables(file)}


def read_mat(path: Path, wanted: Collection[str]) -> Arrays:
    """Every array of numbers comes back with two axes or more, as MATLAB keeps it."""
    with damage_reported(), path.open("rb") as file:
        variables = [variable for variable in _variables(file) if variable.name in wanted]
        check_unpacked(sum(variable.unpacked_bytes for variable in variables), path)
        return {name: _array(_content(file, offset, size)) for name, offset, size in variables}


def write_mat(path: Path, contents: Contents) -> None:
    """MATLAB stores columns first, so each array is held whole, one at a time."""
    from scipy.io import savemat

    layouts = [values.layout() for values in contents.values() if isinstance(values, Column)]
    if any(math.prod(shape) * dtype.itemsize > _MAX_VARIABLE_BYTES for shape, dtype in layouts):
        raise MismatchError(
            "This walk is over the 2 GiB that a .mat file holds. "
            "Open its .h5 file in MATLAB with h5read, or export .npz."
        )
    with path.open("xb") as file:
        for name, values in contents.items():
            whole = _whole(values) if isinstance(values, Column) else values
            savemat(file, {name: whole}, oned_as="column")


def _whole(column: Column) -> NDArray[Any]:
    whole = np.empty(*column.layout(), order="F")
    filled = 0
    for block in column.blocks():
        whole[filled : filled + len(block)] = block
        filled += len(block)
    return whole


def _variables(file: IO[bytes]) -> Iterator[_Variable]:
    offset, end = _HEADER_BYTES, file.seek(0, 2)
    while offset < end:
        start = _content(file, offset, _DESCRIPTION_BYTES)
        kind, size = struct.unpack_from("<II", start)
        parts = _parts(start)
        flags, _, name = next(parts), next(parts), next(parts)
        if kind != _MATRIX:
            raise ValueError
        if int(flags[0]) & 0xFF in (_TEXT_CLASS, *_NUMBER_CLASSES):
            yield _Variable(name.tobytes().decode(), offset, 8 + size)
        file.seek(offset)
        offset += 8 + struct.unpack("<II", file.read(8))[1]


def _content(file: IO[bytes], offset: int, most_bytes: int) -> bytes:
    """Give the start of a variable, from its own tag."""
    file.seek(offset)
    kind, size = struct.unpack("<II", file.read(8))
    if kind == _COMPRESSED:
        packed = file.read(min(size, 2 * most_bytes + 1024))
        return zlib.decompressobj().decompress(packed, most_bytes + 1)
    file.seek(offset)
    return file.read(min(8 + size, most_bytes))


def _parts(content: bytes) -> Iterator[NDArray[Any]]:
    """Yield the flags, the shape, the name, and the real and imaginary parts."""
    at = 8
    while True:
        kind, size = struct.unpack_from("<II", content, at)
        start, at = at + 8, at + 8 + -(-size // 8) * 8
        if kind >> 16:  # up to four bytes, packed into the tag
            kind, size, start, at = kind & 0xFFFF, kind >> 16, start - 4, start
        dtype = np.dtype(_TYPES[kind])
        yield np.frombuffer(content, dtype, size // dtype.itemsize, start)


def _array(content: bytes) -> NDArray[Any]:
    parts = _parts(content)
    flags, shape, _, values = (next(parts) for _ in range(4))
    if int(flags[0]) & 0xFF == _TEXT_CLASS:
        return np.array("".join(map(chr, values.tolist())))
    if int(flags[0]) & _COMPLEX_FLAG:
        values = values.astype(np.complex64)  # for the caller to refuse in its own words
    return values.reshape(shape.tolist(), order="F").copy()
