"""Writing a walk's datasets, to a disk that may refuse."""

import math
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import FileIO
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import h5py
import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.measurements import (
    HEADER_FIELDS,
    Flag,
    Layout,
    Packets,
    Stream,
    Walk,
    blocks,
)
from sightwalk.core.measurements.layouts import table_columns
from sightwalk.core.storage import written_whole
from sightwalk.core.walks.hdf5 import schema
from sightwalk.core.walks.hdf5.chunks import ChunkWriter, RawFile
from sightwalk.core.walks.hdf5.contents import write_copy
from sightwalk.core.walks.hdf5.datasets import contents_of, fixed_text

SYNC_BYTES = 16 * 2**20
BLOCK_BYTES = 16 * 2**20
BULK_CHUNK_BYTES = 2**16
# More than HDF5 needs to describe the datasets.
METADATA_BYTES = 2**17
EDITABLE = "labels", "marks"


@contextmanager
def drafted(path: Path, needed_bytes: int, *, force: bool) -> Iterator[Path]:
    """Write a file whole, if there is room for it."""
    try:
        with written_whole(path, force=force) as draft:
            check_room(path, needed_bytes)
            yield draft
    except OSError as error:
        subject = error.filename2 or error.filename
        if subject and Path(subject) != path and ".draft" not in Path(subject).name:
            raise  # it is about what was being read
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. Check the free space, or choose another disk."
        ) from None


def check_room(path: Path, needed_bytes: int) -> None:
    free_bytes = shutil.disk_usage(path.parent).free
    if needed_bytes > free_bytes:
        raise StorageError(
            f"There is no room for {path}: it needs {needed_bytes / 1e6:,.1f} MB and "
            f"{free_bytes / 1e6:,.1f} MB is free. Free some space, or choose another disk."
        )


class Hdf5Draft(FileIO):
    """The plain file under an HDF5 `file` that is being written.

    It keeps a failed write to itself. HDF5 2.0 that has seen one crashes at its next close.
    """

    file: h5py.File
    failure: OSError | None = None
    unsynced_bytes = 0

    def __init__(self, path: Path, mode: str) -> None:
        from concurrent.futures import ThreadPoolExecutor  # slow to import, and only for writing

        super().__init__(path, mode)
        self.background = ThreadPoolExecutor(1)
        self.syncing = self.background.submit(lambda: None)

    def keep_up(self) -> None:
        """Stop if the disk has refused. Else keep it busy, so the last sync has little to do."""
        if self.failure:
            raise self.failure
        if self.syncing.done() and self.unsynced_bytes > SYNC_BYTES:
            self.syncing.result()
            self.unsynced_bytes = 0
            self.syncing = self.background.submit(os.fsync, self.fileno())

    def write(self, data: Any, /) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        self.unsynced_bytes += size
        while rest and not self.failure:
            rest = rest[self._attempt(super().write, rest) :]
        return size

    def truncate(self, size: int | None = None, /) -> int:
        return self._attempt(super().truncate, size)

    def _attempt(self, call: Callable[[Any], int], argument: object) -> int:
        try:
            return call(argument)
        except OSError as error:
            self.failure = error
            return 0


@contextmanager
def hdf5_writer(path: Path, mode: Literal["w", "r+"]) -> Iterator[Hdf5Draft]:
    """Yield a file to fill, and then end it with the copy of its contents."""
    # From 1.10, HDF5 checksums all its own structure, its indexes of chunks too. Without that,
    # one bad byte can crash a reader, or give it zeros for a chunk.
    options = {"libver": ("v110", "v110"), "rdcc_nbytes": 0}
    with Hdf5Draft(path, "x+" if mode == "w" else mode) as draft, draft.background:
        try:
            with h5py.File(draft, mode, **options) as draft.file:
                yield draft
                draft.file.flush()
                draft.keep_up()
                write_copy(draft.file, draft, contents_of(path, draft.file, RawFile(draft)))
            draft.syncing.result()
        finally:
            if draft.failure:  # whatever else went wrong followed from it
                raise draft.failure


def stored_bytes(walk: Walk) -> int:
    """Give the room that a walk takes on disk, a little generously."""
    sizes = sizes_of(walk)
    values = sum(
        math.prod(schema.shape_of(name, sizes)) * dtype.itemsize
        for name, dtype in schema.DTYPES.items()
    )
    return METADATA_BYTES + values + values // 50


def sizes_of(walk: Walk) -> dict[str, int]:
    tones, antennas, streams = map(int, walk.packets.largest_shape)
    return {
        "packets": len(walk.packets),
        "tones": tones,
        "antennas": antennas,
        "streams": streams,
        "layouts": 1,  # more show only as the packets are written
        "sweeps": len(walk.sweeps),
        "bins": len(walk.sweeps.frequency_hz),
        "places": len(walk.route),
        **{group: len(getattr(walk, group)) for group in schema.TABLES if group != "route"},
    }


def put_datasets(draft: Hdf5Draft, walk: Walk) -> None:
    """Keep labels and marks apart from all that the rest cannot be read without."""
    packets, sweeps = (_StreamWriter(draft, stream, sizes_of(walk)) for stream in Stream)
    put_tables(draft, walk, dict.fromkeys([*EDITABLE, *schema.TABLES]))
    numbers: dict[Layout, int] = {}
    for block in blocks(walk.packets, packets.block_rows, stage="Writing"):
        if (block.header["flags"] & Flag.DAMAGED.value).any():
            raise FormatError(f"{walk.name} is damaged. Open it with `verify` on, to write it.")
        packets.append(_packet_columns(block, numbers))
    for part in blocks(walk.sweeps, sweeps.block_rows, stage="Writing"):
        sweeps.append({"spectrum/time_s": part.time_s, "spectrum/power_dbm": part.power_dbm})
    packets.finish()
    sweeps.finish()
    for name, values in _axis_columns(walk, list(numbers)).items():
        _put(draft, name, values)


def put_tables(draft: Hdf5Draft, walk: Walk, groups: Iterable[str]) -> None:
    """A group and its datasets are named after the Walk's attributes."""
    for group in groups:
        table = getattr(walk, group)
        for name in schema.datasets_in(group):
            column = attrgetter(name.partition("/")[2])
            _put(draft, name, [*map(column, table)] if isinstance(table, tuple) else column(table))


def _put(draft: Hdf5Draft, name: str, given: Any) -> None:
    if name in draft.file:
        del draft.file[name]
    dtype = schema.DTYPES[name]
    values = fixed_text(given) if dtype is schema.TEXT else np.asarray(given, dtype)
    writer = ChunkWriter(draft.file, name, values.shape, values.dtype, len(values))
    writer.append(values)
    writer.finish(draft)


def _packet_columns(packets: Packets, numbers: dict[Layout, int]) -> dict[str, NDArray[Any]]:
    """Name a block's arrays as the file does, adding any new layout to `numbers`."""
    return {
        "csi/iq": packets.iq,
        "csi/shape": packets.shape,
        "csi/time_s": packets.time_s,
        "csi/rssi_dbm": packets.rssi_dbm,
        "csi/layout": packets.layouts.numbered(numbers),
        **{f"csi/{name}": packets.header[name] for name in HEADER_FIELDS},
    }


def _axis_columns(walk: Walk, table: list[Layout]) -> dict[str, Any]:
    schema.check_limits(walk.path or "This walk", {"layouts": len(table)})
    layouts = table_columns(table, len(walk.packets.subcarriers))
    return {
        "csi/subcarriers": walk.packets.subcarriers,
        "spectrum/frequency_hz": walk.sweeps.frequency_hz,
        **{f"layouts/{name}": column for name, column in layouts.items()},
    }


class _StreamWriter:
    """Writes a block of rows of all a stream's datasets together, so damage costs few blocks."""

    def __init__(self, draft: Hdf5Draft, stream: Stream, sizes: Mapping[str, int]) -> None:
        names = [name for name in schema.STREAMED if name.startswith(f"{stream}/")]
        shapes = {name: schema.shape_of(name, sizes) for name in names}
        bulk = next(name for name in names if name in schema.BULK)
        rows, *row_shape = shapes[bulk]
        row_bytes = math.prod(row_shape) * schema.DTYPES[bulk].itemsize
        bulk_rows, self.block_rows = _chunk_rows(rows, max(1, row_bytes))
        self._draft = draft
        self._writers = {}
        for name, shape in shapes.items():
            rows = bulk_rows if name == bulk else self.block_rows
            self._writers[name] = ChunkWriter(draft.file, name, shape, schema.DTYPES[name], rows)

    def append(self, columns: Mapping[str, NDArray[Any]]) -> None:
        for name, values in columns.items():
            self._writers[name].append(values)
        self._draft.keep_up()

    def finish(self) -> None:
        for writer in self._writers.values():
            writer.finish(self._draft)


def _chunk_rows(rows: int, row_bytes: int) -> tuple[int, int]:
    """Give the rows in a chunk of the bulk, and the multiple of that in a chunk of the rest.

    Small chunks lose little to damage, and large ones open quickly. With the square root, a
    longer walk loses a smaller share, down to 3%, and has fewer chunks for its length.
    """
    block_rows = min(max(128, 6 * math.isqrt(rows), rows // 32), BLOCK_BYTES // row_bytes)
    bulk_rows = max(1, min(block_rows // 8, BULK_CHUNK_BYTES // row_bytes))
    return bulk_rows, max(1, block_rows // bulk_rows) * bulk_rows
