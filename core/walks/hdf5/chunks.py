"""One dataset's values on disk: in chunks of whole rows, each with its checksums.

HDF5 ends every chunk with a Fletcher-32, which any reader checks. That cannot tell zeros from
0xFFFF, and a chunk that is wiped with either passes it. So each dataset also lists its chunks,
with a hash, in an attribute. The list lets rows be read at their offsets, which is many times
quicker than HDF5 for a few rows or a stride, and does not queue behind h5py's global lock.
"""

import errno
import math
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from io import BufferedReader, FileIO
from typing import Any, BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest as hash_of

# All that h5py raises on a file that it cannot make sense of.
HDF5_ERRORS = OSError, KeyError, TypeError, ValueError, RuntimeError, AttributeError, OverflowError

CHUNK_LIST = "chunks"  # uint64 [chunk, (offset, XXH3 hash of its rows, its Fletcher-32)]
FLETCHER_BYTES = 4
# A judgement: skipping fewer bytes than this costs more than reading them.
SEEK_WORTH_BYTES = 8192
SCAN_BYTES = 2**20

_WIPED = 0, 0xFFFF_FFFF

Bytes = NDArray[np.uint8]


class ChunkWriter:
    """Fills a new dataset in order, whole chunks at a time."""

    def __init__(
        self, file: h5py.File, name: str, shape: tuple[int, ...], dtype: np.dtype[Any], rows: int
    ) -> None:
        self._dtype, self._chunk_rows = dtype, min(rows, shape[0])
        self._empty = not math.prod(shape)  # HDF5 has no chunks of no size
        chunked = {"chunks": (self._chunk_rows, *shape[1:]), "fletcher32": True}
        self._dataset = file.create_dataset(name, shape, dtype, **({} if self._empty else chunked))
        self._space = self._dataset.id.get_space()
        self._written = 0
        self._hashes: list[int] = []

    def append(self, values: NDArray[Any]) -> None:
        if self._empty:
            return
        values, rows = np.ascontiguousarray(values, self._dtype), self._chunk_rows
        self._space.select_hyperslab((self._written, *[0] * (values.ndim - 1)), values.shape)
        self._dataset.id.write(h5py.h5s.create_simple(values.shape), self._space, values)
        self._written += len(values)
        plain = _as_bytes(values)
        self._hashes += [hash_of(plain[at : at + rows].data) for at in range(0, len(plain), rows)]

    def finish(self, raw: BinaryIO) -> None:
        """List the chunks. `raw` is the file under HDF5, which must have no chunk cache."""
        if self._empty:
            return
        listed = np.zeros((len(self._hashes), 3), "<u8")

        def note(chunk: Any) -> None:
            raw.seek(chunk.byte_offset + chunk.size - FLETCHER_BYTES)
            fletcher = int.from_bytes(raw.read(FLETCHER_BYTES), "little")
            number = chunk.chunk_offset[0] // self._chunk_rows
            listed[number] = chunk.byte_offset, self._hashes[number], fletcher

        self._dataset.id.chunk_iter(note)
        self._dataset.attrs[CHUNK_LIST] = listed


class RawFile(ExitStack):
    """An open walk file. HDF5 is started on it only if the lists of chunks do not suffice."""

    def __init__(self, file: FileIO | BufferedReader) -> None:
        super().__init__()
        self.status = os.fstat(file.fileno())
        self._file, self.size = file, self.status.st_size

    @cached_property
    def _hdf5(self) -> h5py.File:
        return self.enter_context(h5py.File(self._file, "r"))

    def dataset(self, name: str) -> h5py.Dataset:
        """HDF5 can point into any other file on the computer. A walk may not."""
        steps = name.partition("/")[0], name
        if not all(isinstance(self._hdf5.get(at, getlink=True), h5py.HardLink) for at in steps):
            raise KeyError(name)
        if (dataset := self._hdf5[name]).is_virtual or dataset.external:
            raise KeyError(name)
        return dataset

    def fill(self, offset: int, target: Bytes) -> bool:
        """Say whether all the bytes were there, and the disk could read them."""
        if offset + target.size > self.size:
            return False
        try:
            self._file.seek(offset)
            return self._file.readinto(target.data) == target.size
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return False

    def fill_strided(self, offset: int, wanted: range, rows: Bytes) -> bool:
        """Fill `rows` from the array that begins at `offset`."""
        row_bytes = rows.shape[1]
        if wanted.step == 1 or len(wanted) == 1:
            return self.fill(offset + wanted[0] * row_bytes, rows)
        if (wanted.step - 1) * row_bytes >= SEEK_WORTH_BYTES:
            return all(map(self.fill, (offset + row * row_bytes for row in wanted), rows))
        batch = SCAN_BYTES // (wanted.step * row_bytes)
        for first in range(0, len(wanted), batch):
            part = wanted[first : first + batch]
            span = np.empty((part[-1] - part[0] + 1, row_bytes), np.uint8)
            if not self.fill(offset + part[0] * row_bytes, span):
                return False
            rows[first : first + batch] = span[:: part.step]
        return True


@dataclass(eq=False)
class StoredDataset:
    """Where a dataset's rows lie, and how they are checked."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]  # that it is read as
    offset: int | None = None  # of plain rows with no checksums, as version 1 has them
    chunk_rows: int = 0
    chunks: NDArray[np.uint64] | None = None  # its CHUNK_LIST
    _passed: set[int] = field(default_factory=set)  # the chunks found as they were written
    _changed: bool = False

    def __post_init__(self) -> None:
        self.row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize

    @property
    def changed(self) -> bool:
        """Whether it has values that another program wrote, among those checked so far."""
        return self._changed or (self.chunks is None and math.prod(self.shape) > 0)

    def read(self, reader: RawFile, runs: list[range]) -> tuple[NDArray[Any], list[slice]]:
        """Give these rows, and which of those that it gives are damaged and hold nothing true."""
        block = np.empty((sum(map(len, runs)), *self.shape[1:]), self.dtype)
        damaged: list[slice] = []
        if block.size:
            plain, done = _as_bytes(block), 0
            for chunk, part in self._parts(runs):
                place = slice(done, done := done + len(part))
                if not self._fill(reader, chunk, part, plain[place]):
                    damaged.append(place)
        return block, damaged

    def damaged_rows(self, reader: RawFile) -> Iterator[range]:
        """Check every chunk, to its last byte: other programs cannot read one that is not."""
        if self.chunks is None:
            return
        size = self.chunk_rows * self.row_bytes
        stored = np.empty(size + FLETCHER_BYTES, np.uint8)
        values, rest, last = stored.data[:size], stored.data[size:], len(self.chunks) - 1
        for chunk, (offset, digest, fletcher) in enumerate(self.chunks.tolist()):
            if chunk == last:  # which is padded with zeros
                size = len(self._rows_of(chunk)) * self.row_bytes
                values, rest = stored.data[:size], stored.data[size:]
            if (
                reader.fill(offset, stored)
                and hash_of(values) == digest
                and int.from_bytes(rest, "little") == fletcher << 8 * (len(rest) - FLETCHER_BYTES)
            ):
                self._passed.add(chunk)
            elif self._rewritten(reader, chunk) is None:
                yield self._rows_of(chunk)

    def hashes(self, reader: RawFile) -> NDArray[np.uint64] | None:
        """Give the hash of each chunk, if every one is as it was written."""
        if self.chunks is None:
            return None if math.prod(self.shape) else np.empty(0, np.uint64)
        if len(self._passed) < len(self.chunks) and any(self.damaged_rows(reader)):
            return None
        return self.chunks[:, 1] if len(self._passed) == len(self.chunks) else None

    def _rows_of(self, chunk: int) -> range:
        return range(chunk * self.chunk_rows, min((chunk + 1) * self.chunk_rows, self.shape[0]))

    def _parts(self, runs: list[range]) -> Iterator[tuple[int, range]]:
        """Cut rows up by chunk, and count them from its start. With no chunks, all are in one."""
        size = self.chunk_rows or self.shape[0]
        for run in runs:
            row = run.start
            while row < run.stop:
                chunk, first = divmod(row, size)
                part = range(first, min(size, run.stop - chunk * size), run.step)
                yield chunk, part
                row += len(part) * run.step

    def _fill(self, reader: RawFile, chunk: int, part: range, target: Bytes) -> bool:
        if self.chunks is None:
            if self.offset is not None:
                return reader.fill_strided(self.offset, part, target)
            whole = self._through_hdf5(reader, part)
            part = range(len(part))
        else:
            offset, digest = self.chunks.item(chunk, 0), self.chunks.item(chunk, 1)
            rows = min(self.chunk_rows, self.shape[0] - chunk * self.chunk_rows)
            # Checking a whole chunk for each row of a stride, every time, would slow Review.
            if len(part) < rows and chunk in self._passed:
                return reader.fill_strided(offset, part, target)
            whole = target if len(part) == rows else np.empty((rows, self.row_bytes), np.uint8)
            if reader.fill(offset, whole) and hash_of(whole.data) == digest:
                self._passed.add(chunk)
            else:
                self._passed.discard(chunk)
                whole = self._rewritten(reader, chunk)
        if whole is not None and whole is not target:
            target[:] = whole[part.start : part.stop : part.step]
        return whole is not None

    def _rewritten(self, reader: RawFile, chunk: int) -> Bytes | None:
        """Read a chunk that is not as it was listed, if another program moved or changed it."""
        assert self.chunks is not None
        rows, (_, digest, fletcher) = self._rows_of(chunk), self.chunks[chunk].tolist()
        whole = self._through_hdf5(reader, rows)
        if whole is None or hash_of(whole.data) == digest:
            return whole
        try:
            dataset = reader.dataset(self.name)
            _, stored = dataset.id.read_direct_chunk((rows.start, *[0] * (len(self.shape) - 1)))
        except HDF5_ERRORS:
            return None
        present = int.from_bytes(stored[-FLETCHER_BYTES:], "little")
        is_valid = dataset.fletcher32 and present not in (fletcher, *_WIPED)
        self._changed |= is_valid
        return whole if is_valid else None

    def _through_hdf5(self, reader: RawFile, rows: range) -> Bytes | None:
        try:
            values = reader.dataset(self.name)[rows.start : rows.stop : rows.step]
            if self.dtype.kind == "S":
                values = np.array(values.tolist(), self.dtype)
            return _as_bytes(np.ascontiguousarray(values, self.dtype))
        except HDF5_ERRORS:
            return None


def locate(
    name: str, dataset: Any, settings: Any, shape: tuple[int, ...], as_type: Any
) -> StoredDataset:
    """Take an h5py DatasetID, stored in the type that it is read as, and its creation settings."""
    if settings.get_layout() != h5py.h5d.CHUNKED:
        return StoredDataset(name, shape, as_type, dataset.get_offset())
    rows, *row_shape = settings.get_chunk()
    if tuple(row_shape) == shape[1:] and h5py.h5a.exists(dataset, CHUNK_LIST.encode()):
        listed = h5py.h5a.open(dataset, CHUNK_LIST.encode())
        if listed.shape == (wanted := (math.ceil(shape[0] / rows), 3)):
            listed.read(chunks := np.empty(wanted, np.uint64), h5py.h5t.NATIVE_UINT64)
            return StoredDataset(name, shape, as_type, None, rows, chunks)
    return StoredDataset(name, shape, as_type)


def _as_bytes(values: NDArray[Any]) -> Bytes:
    return values.reshape(len(values), -1).view(np.uint8)
