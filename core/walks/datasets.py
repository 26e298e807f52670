"""Checked, on-demand reading of a walk file's datasets."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.walks import layout

# Deflate cannot shrink data by more than about 1,032 to 1.
MAX_COMPRESSION = 1100
# Skipping fewer bytes than this costs more than reading them.
SEEK_WORTH_BYTES = 8192
SCAN_BYTES = 2**20

Datasets = dict[str, h5py.Dataset]
Stamp = tuple[int, int, int]  # changes when a file does


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """Open a walk file, and turn whatever goes wrong in reading it into one line."""
    with path.open("rb") as raw:
        try:
            with h5py.File(raw, "r") as file:
                yield file
        except (
            OSError,
            KeyError,
            TypeError,
            ValueError,
            RuntimeError,
            AttributeError,
            OverflowError,
        ):
            raise damaged(path, "it cannot be read") from None


def damaged(path: Path, reason: str) -> FormatError:
    return FormatError(f"{path} is damaged or incomplete: {reason}. Use another copy of it.")


def attribute(file: h5py.File, name: str) -> Any:
    value = file.attrs[name]
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def checked_datasets(path: Path, file: h5py.File) -> Datasets:
    """Give every dataset of the layout, once its type and size are known to be sound."""
    datasets, sizes = {}, dict[str, int]()
    for name, (dtype, axes) in layout.DATASETS.items():
        if name in layout.SINCE_VERSION_2 and name not in file:
            continue
        datasets[name] = dataset = _own_dataset(path, file, name)
        shape = dataset.shape or ()
        for axis, size in zip(axes, shape, strict=False):
            if isinstance(axis, str):
                sizes.setdefault(axis, size)
        layout.check_limits(path, sizes)
        if len(shape) != len(axes) or shape != layout.shape_of(name, sizes):
            raise damaged(path, f"{name} has the wrong shape")
        if not np.can_cast(dataset.dtype, dtype, "same_kind"):
            raise damaged(path, f"{name} has the wrong type")
        if dataset.nbytes > dataset.id.get_storage_size() * MAX_COMPRESSION:
            raise damaged(path, f"{name} claims more data than it holds")
    return datasets


def _own_dataset(path: Path, file: h5py.File, name: str) -> h5py.Dataset:
    """HDF5 can point into any other file on the computer. A walk may not."""
    for step in (name.partition("/")[0].encode(), name.encode()):
        if not file.id.links.exists(step):
            raise damaged(path, f"{name} is missing")
        if file.id.links.get_info(step).type != h5py.h5l.TYPE_HARD:
            raise damaged(path, f"{name} is a link, not data")
    dataset = h5py.Dataset(h5py.h5d.open(file.id, name.encode()), readonly=True)
    if dataset.is_virtual or dataset.external:
        raise damaged(path, f"{name} is a link, not data")
    return dataset


class Rows:
    """The packets and sweeps of one walk file. It holds no handle, and any thread may read.

    Plain datasets are read at their offsets, which is many times quicker than HDF5 for a few
    rows or a stride, and does not queue behind h5py's global lock.
    """

    def __init__(self, path: Path, identity: str, stamp: Stamp, datasets: Datasets) -> None:
        """`stamp` is the file's from before it was opened for `datasets`."""
        self.path = path.absolute()
        self.shapes: dict[str, tuple[int, ...]] = {n: datasets[n].shape for n in layout.STREAMED}
        self._identity = identity
        self._placement = stamp, _offsets(datasets)

    def read(self, names: Iterable[str], rows: slice) -> dict[str, NDArray[Any]]:
        while True:
            stamp, offsets = self._placement
            with FileIO(self.path) as file:
                if stamp == (present := stamp_of(os.fstat(file.fileno()))):
                    return {name: self._read(file, name, offsets[name], rows) for name in names}
            self._placement = present, self._locate()

    def _locate(self) -> dict[str, int | None]:
        """Find the rows again, after an edit has replaced the file."""
        with opened(self.path) as file:
            datasets = checked_datasets(self.path, file)
            same_shapes = all(datasets[name].shape == shape for name, shape in self.shapes.items())
            if attribute(file, "id") != self._identity or not same_shapes:
                raise FormatError(f"{self.path} was replaced by another walk. Open it again.")
            return _offsets(datasets)

    def _read(self, file: FileIO, name: str, offset: int | None, rows: slice) -> NDArray[Any]:
        length, *row_shape = self.shapes[name]
        wanted = range(length)[rows]
        block = np.empty((len(wanted), *row_shape), layout.DATASETS[name][0])
        if not block.size:
            return block
        if offset is None:
            with opened(self.path) as repacked:
                block[:] = repacked[name][rows]
        elif not _read_strided(file, offset, wanted, block):
            raise damaged(self.path, f"{name} is cut short")
        return block


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _offsets(datasets: Datasets) -> dict[str, int | None]:
    """Give where each dataset's rows begin, or None if they are not plain bytes of our type."""
    return {
        name: datasets[name].id.get_offset()
        if datasets[name].dtype == layout.DATASETS[name][0]
        else None
        for name in layout.STREAMED
    }


def _read_strided(file: FileIO, offset: int, wanted: range, block: NDArray[Any]) -> bool:
    """Fill `block` with rows of the array at `offset`, and say whether all were there."""
    row_bytes = math.prod(block.shape[1:]) * block.itemsize
    rows = block.reshape(len(block), -1).view(np.uint8)
    stride_bytes = wanted.step * row_bytes

    def fill(row: int, target: NDArray[np.uint8]) -> bool:
        file.seek(offset + row * row_bytes)
        return file.readinto(target.data) == target.size

    if wanted.step > 1 and stride_bytes - row_bytes >= SEEK_WORTH_BYTES:
        return all(map(fill, wanted, rows))
    batch = max(1, SCAN_BYTES // stride_bytes)
    for first in range(0, len(wanted), batch):
        part, target = wanted[first : first + batch], rows[first : first + batch]
        span = target if part.step == 1 else np.empty((part[-1] - part[0] + 1, row_bytes), np.uint8)
        if not fill(part[0], span):
            return False
        if span is not target:
            target[:] = span[:: part.step]
    return True
