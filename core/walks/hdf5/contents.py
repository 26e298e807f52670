"""A second copy of a walk file's attributes and lists of chunks, in one dataset.

Asking HDF5 for each takes longer than checking all the values of a minute's walk. While the
file's structure is as Sightwalk left it, the copy answers for them all. When HDF5 can no longer
describe a dataset, the copy still finds its values.
"""

import json
import math
import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import h5py
import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from sightwalk.core.walks.hdf5 import schema
from sightwalk.core.walks.hdf5.chunks import (
    FLETCHER_BYTES,
    HDF5_ERRORS,
    SCAN_BYTES,
    RawFile,
    StoredDataset,
)

NAME = "contents"
# It changes as a file is closed, and has a checksum of its own.
SUPERBLOCK_BYTES = 48

# The hashes of the structure and of the rest of this dataset, and the length of its JSON.
_HEAD = struct.Struct("<QQQ")


class Contents(NamedTuple):
    attributes: Mapping[str, Any]
    datasets: Mapping[str, StoredDataset]
    recovered: bool = False  # in part from the copy, since the structure is damaged


def write_copy(file: h5py.File, raw: Any, contents: Contents) -> None:
    """Call it last. A file with datasets that another program wrote gets no copy."""
    if NAME in file:
        del file[NAME]
    datasets = contents.datasets.values()
    if any(each.chunks is None and math.prod(each.shape) for each in datasets):
        return
    stated = {
        "attributes": {n: v for n, v in contents.attributes.items() if np.isscalar(v)},
        "datasets": {each.name: [each.shape, each.dtype.str, each.chunk_rows] for each in datasets},
    }
    text = json.dumps(stated, default=lambda number: number.item()).encode()
    body = b"".join(
        [text, *(e.chunks.astype("<u8").data for e in datasets if e.chunks is not None)]
    )

    def encoded(structure_hash: int) -> Any:
        head = _HEAD.pack(structure_hash, xxh3_64_intdigest(body), len(text))
        return np.frombuffer(head + body, np.uint8)

    unfinished = encoded(0)
    dataset = file.create_dataset(NAME, data=unfinished, chunks=unfinished.shape, fletcher32=True)
    file.flush()
    dataset[:] = encoded(_structure_hash(RawFile(raw), dataset.id, contents))


def read_copy(file: h5py.File, reader: RawFile) -> tuple[Contents | None, bool]:
    """Give the copy if it is intact, and whether the file's structure is still as it says."""
    with suppress(*HDF5_ERRORS, struct.error):
        if file.id.links.get_info(NAME.encode()).type != h5py.h5l.TYPE_HARD:
            return None, False
        dataset = h5py.h5d.open(file.id, NAME.encode())
        chunk = dataset.get_chunk_info(0)
        data = np.empty(min(chunk.size - FLETCHER_BYTES, reader.size), np.uint8)
        if not reader.fill(chunk.byte_offset, data):
            return None, False
        structure_hash, body_hash, length = _HEAD.unpack_from(data.data)
        body = data[_HEAD.size :]
        if xxh3_64_intdigest(body.data) == body_hash:
            stated = json.loads(body[:length].tobytes())
            lists = np.frombuffer(body[length:].tobytes(), "<u8").reshape(-1, 3)
            contents = Contents(
                stated["attributes"], _datasets(stated["datasets"], lists, reader.size)
            )
            return contents, _structure_hash(reader, dataset, contents) == structure_hash
    return None, False


def _datasets(stated: Mapping[str, Any], lists: Any, file_bytes: int) -> dict[str, StoredDataset]:
    datasets, sizes, done = {}, dict[str, int](), 0
    for name, (shape, text_type, rows) in stated.items():
        dtype = schema.DTYPES[name]
        dtype = np.dtype(f"S{int(text_type[2:])}") if dtype is schema.TEXT else dtype
        chunks = lists[done : (done := done + math.ceil(shape[0] / rows))] if rows else None
        datasets[name] = each = StoredDataset(name, tuple(shape), dtype, None, rows, chunks)
        held = 0 if chunks is None else len(chunks) * rows * each.row_bytes
        is_held = 0 <= shape[0] * each.row_bytes <= held <= file_bytes
        if not (is_held and schema.fits(name, each.shape, sizes)):
            raise ValueError(name)
    if any(size > schema.LIMITS[axis] for axis, size in sizes.items()):
        raise ValueError(sizes)
    return datasets


def _structure_hash(reader: RawFile, own: Any, contents: Contents) -> int:
    """Hash every byte of the file that is in no listed chunk, nor in the copy itself."""
    chunk = own.get_chunk_info(0)
    starts = [np.array([0, chunk.byte_offset, reader.size], np.uint64)]
    sizes, counts = [SUPERBLOCK_BYTES, chunk.size, 0], [1, 1, 1]
    for each in contents.datasets.values():
        if each.chunks is not None:
            starts.append(each.chunks[:, 0])
            sizes.append(each.chunk_rows * each.row_bytes + FLETCHER_BYTES)
            counts.append(len(each.chunks))
    first = np.concatenate(starts)
    after = np.sort(first + np.repeat(sizes, counts).astype(np.uint64))[:-1]
    first = np.sort(first)[1:]
    between, digest = after < first, xxh3_64()
    for start, end in zip(after[between].tolist(), first[between].tolist(), strict=True):
        for offset in range(start, end, SCAN_BYTES):
            if not reader.fill(offset, piece := np.empty(min(SCAN_BYTES, end - offset), np.uint8)):
                return 0
            digest.update(piece.data)
    return digest.intdigest()
