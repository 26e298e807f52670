"""Finding a walk file's attributes and datasets, and refusing those that are unsound."""

import json
import math
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.walks.hdf5 import schema
from sightwalk.core.walks.hdf5.chunks import HDF5_ERRORS, RawFile, StoredDataset, locate
from sightwalk.core.walks.hdf5.contents import Contents, read_copy

# Deflate cannot shrink data by more than about 1,032 to 1.
MAX_COMPRESSION = 1100
# HDF5 keeps an attribute of over 4 KiB where its own checksums do not reach.
LONG_TEXT_BYTES = 3000
LONG_TEXT_CRCS = "long_text_crc32"

Stamp = tuple[int, int, int]  # changes when a file does

_HDF5_TYPES = {t: h5py.h5t.py_create(t) for t in schema.DTYPES.values() if t is not schema.TEXT}


@contextmanager
def as_hdf5(path: Path, raw: Any) -> Iterator[h5py.File]:
    """Start HDF5 on an open file, and turn whatever goes wrong in reading it into one line."""
    try:
        with h5py.File(raw, "r") as file:
            yield file
    except HDF5_ERRORS:
        raise damaged(path, "it cannot be read") from None


def has_walk_format(file: h5py.File) -> bool:
    return "format" in file.attrs and str(attribute(file, "format")) == schema.FORMAT


def contents_of(path: Path, file: h5py.File, reader: RawFile) -> Contents:
    """Describe a walk file: from its copy of its contents if that still holds, else by HDF5."""
    copy, holds = read_copy(file, reader)
    if copy and holds and copy.attributes.get("version") == schema.VERSION:
        return copy
    try:
        stored, lost = _attributes(path, file), False
    except HDF5_ERRORS:
        if not copy:
            raise
        stored, lost = dict(copy.attributes), True
    if not stored:
        raise FormatError(f"{path} is an HDF5 file, but not a walk. Choose another file.")
    if stored["version"] > schema.VERSION:
        raise FormatError(f"{path} is from a newer Sightwalk. Upgrade to open it.")
    datasets = _stored_datasets(path, file, stored["version"])
    whole = {**(copy.datasets if copy else {}), **datasets}
    sizes: dict[str, int] = {}
    if len(whole) > len(datasets) and all(schema.fits(n, d.shape, sizes) for n, d in whole.items()):
        return Contents(stored, whole, recovered=True)
    return Contents(stored, datasets, recovered=lost)


def damaged(path: Path, reason: str) -> FormatError:
    return FormatError(f"{path} is damaged or incomplete: {reason}. Use another copy of it.")


def attribute(file: h5py.File, name: str) -> Any:
    stored = h5py.h5a.open(file.id, name.encode())
    kind = stored.get_type()
    if isinstance(kind, h5py.h5t.TypeStringID) and not kind.is_variable_str() and not stored.shape:
        stored.read(text := np.empty((), f"S{kind.get_size()}"), kind)  # thrice as quick as below
        return text.item().decode(errors="replace")
    value = file.attrs[name]
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _attributes(path: Path, file: h5py.File) -> dict[str, Any]:
    stored = {name: attribute(file, name) for name in file.attrs} if has_walk_format(file) else {}
    if not json.loads(stored.get(LONG_TEXT_CRCS, "{}")).items() <= _long_text_crcs(stored).items():
        raise damaged(path, "its attributes are not as they were written")
    return stored


def set_attributes(file: h5py.File, changes: Mapping[str, str | float]) -> None:
    for name, value in changes.items():
        file.attrs[name] = fixed_text([value]).reshape(()) if isinstance(value, str) else value
    crcs = _long_text_crcs({name: attribute(file, name) for name in file.attrs if name in changes})
    if crcs or LONG_TEXT_CRCS in file.attrs:
        file.attrs[LONG_TEXT_CRCS] = fixed_text([json.dumps(crcs)]).reshape(())


def fixed_text(texts: list[str]) -> NDArray[np.bytes_]:
    """HDF5 has no checksum on text of variable length, and one bad byte there can hang a reader."""
    encoded = [text.encode(errors="replace") for text in texts]
    return np.array(encoded, h5py.string_dtype("utf-8", max([1, *map(len, encoded)])))


def _long_text_crcs(stored: Mapping[str, Any]) -> dict[str, int]:
    texts = {name: value.encode() for name, value in stored.items() if isinstance(value, str)}
    return {name: zlib.crc32(text) for name, text in texts.items() if len(text) > LONG_TEXT_BYTES}


def _stored_datasets(path: Path, file: h5py.File, version: int) -> dict[str, StoredDataset]:
    """Give the datasets of this version, once their types and sizes are known to be sound.

    One that HDF5 can no longer describe is left out.
    """
    datasets, sizes, groups = {}, dict[str, int](), dict[str, Any]()
    for name in schema.datasets_of(version, file):
        group, _, leaf = name.partition("/")
        try:
            if group not in groups:
                groups[group] = h5py.h5g.open(file.id, _hard_link(path, name, file.id, group))
            dataset = h5py.h5d.open(groups[group], _hard_link(path, name, groups[group], leaf))
            datasets[name] = _checked(path, name, dataset, sizes)
        except HDF5_ERRORS:
            continue
    return datasets


def _hard_link(path: Path, name: str, parent: Any, step: str) -> bytes:
    """HDF5 can point into any other file on the computer. A walk may not."""
    links = parent.links
    if not links.exists(step.encode()):
        raise damaged(path, f"{name} is missing")
    if links.get_info(step.encode()).type != h5py.h5l.TYPE_HARD:
        raise damaged(path, f"{name} is a link, not data")
    return step.encode()


def _checked(path: Path, name: str, dataset: Any, sizes: dict[str, int]) -> StoredDataset:
    dtype, shape = schema.DTYPES[name], dataset.shape or ()
    has_shape = schema.fits(name, shape, sizes)
    schema.check_limits(path, sizes)
    if not has_shape:
        raise damaged(path, f"{name} has the wrong shape")
    if not math.prod(shape):
        return StoredDataset(name, shape, np.dtype("S1") if dtype is schema.TEXT else dtype)
    settings = dataset.get_create_plist()
    if settings.get_layout() == h5py.h5d.VIRTUAL or settings.get_external_count():
        raise damaged(path, f"{name} is a link, not data")
    if dtype is schema.TEXT:
        is_plain = dataset.dtype.kind == "S"
        dtype = dataset.dtype if is_plain else np.dtype(f"S{_longest_text(path, name, dataset)}")
    elif not (is_plain := dataset.get_type() == _HDF5_TYPES[dtype]) and not np.can_cast(
        dataset.dtype, dtype, "same_kind"
    ):
        raise damaged(path, f"{name} has the wrong type")
    found = StoredDataset(name, shape, dtype)
    if is_plain:
        found = locate(name, dataset, settings, shape, dtype)
    # Counting chunks takes their index, which is slow and which a list of them makes needless.
    listed = found.chunks is not None
    held = path.stat().st_size if listed else dataset.get_storage_size()
    if math.prod(shape) * dtype.itemsize > held * MAX_COMPRESSION:
        raise damaged(path, f"{name} claims more data than it holds")
    return found


def _longest_text(path: Path, name: str, dataset: Any) -> int:
    """Of the text of variable length that h5py writes by default."""
    if not h5py.check_string_dtype(dataset.dtype):
        raise damaged(path, f"{name} has the wrong type")
    return max(1, *map(len, h5py.Dataset(dataset, readonly=True)[()]))


class DatasetReader:
    """The datasets of one walk file. It holds no handle, and any thread may read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._absolute = path.absolute()
        self._contents: tuple[Stamp, Contents] | None = None

    @contextmanager
    def reading(self) -> Iterator[tuple[RawFile, Contents]]:
        """Open the file. Its rows are found again if an edit has replaced it."""
        with FileIO(self._absolute) as raw, RawFile(raw) as reader:
            status, known = reader.status, self._contents
            stamp = status.st_ino, status.st_size, status.st_mtime_ns
            if not known or known[0] != stamp:
                with as_hdf5(self.path, raw) as file:
                    contents = contents_of(self.path, file, reader)
                if known:
                    self._check_same(known[1], contents)
                self._contents = known = stamp, contents
            yield reader, known[1]

    def _check_same(self, before: Contents, now: Contents) -> None:
        replaced = FormatError(f"{self.path} was replaced by another walk. Open it again.")
        if before.attributes.get("id") != now.attributes.get("id"):
            raise replaced
        for name in before.datasets.keys() & schema.STREAMED:
            if name not in now.datasets:
                raise damaged(self.path, f"{name} cannot be read any more")
            if before.datasets[name].shape != now.datasets[name].shape:
                raise replaced
