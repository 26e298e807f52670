"""Reading and writing WALK.h5. It is only ever written whole, under another name first."""

import json
import math
import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from sightwalk.core import __version__
from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.measurements import (
    ATHEROS,
    Gap,
    Identity,
    Label,
    Labels,
    Marks,
    Note,
    Presses,
    Route,
    Stream,
    Walk,
    blocks,
    info_from_stored,
    info_to_attributes,
)
from sightwalk.core.walks import layout
from sightwalk.core.walks.datasets import (
    Rows,
    attribute,
    checked_datasets,
    damaged,
    opened,
    stamp_of,
)
from sightwalk.core.walks.drafts import drafted, hdf5_writer
from sightwalk.core.walks.identity import fingerprints_of
from sightwalk.core.walks.stored import (
    StoredPackets,
    StoredSweeps,
    in_order,
    packet_columns,
    sweep_columns,
)

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
BLOCK_BYTES = 8 * 2**20
# More than HDF5 needs to describe the datasets.
METADATA_BYTES = 2**17


def is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(HDF5_SIGNATURE)) == HDF5_SIGNATURE


def is_walk_file(path: Path) -> bool:
    """Tell walks from other files. A damaged walk counts, so that it is reported, not missed."""
    try:
        if is_hdf5(path):
            with opened(path) as file:
                return _is_ours(file)
    except (FormatError, OSError):
        pass
    return path.suffix.lower() == layout.SUFFIX


def identity_of(path: Path) -> str:
    """Give what tells this recording from every other. Edits and renames keep it."""
    with opened(path) as file:
        return str(attribute(file, "id"))


def read_walk(path: Path | str, *, verify: bool = True) -> Walk:
    """Read the file as it stands. `opening.open_walk` adds what is in flight beside it."""
    path = Path(path)
    stamp = stamp_of(path.stat())
    with opened(path) as file:
        if not _is_ours(file):
            raise FormatError(f"{path} is an HDF5 file, but not a walk. Choose another file.")
        if file.attrs["version"] > layout.VERSION:
            raise FormatError(f"{path} is from a newer Sightwalk. Upgrade to open it.")
        datasets = checked_datasets(path, file)
        rows = Rows(path, attribute(file, "id"), stamp, datasets)
        small = {n: _read_whole(n, d) for n, d in datasets.items() if n not in layout.STREAMED}
        small = {n: np.empty(0) for n in layout.SINCE_VERSION_2} | small
        stored = {name: attribute(file, name) for name in file.attrs}
        prints = json.loads(stored.get("fingerprints", "{}"))
        gaps = (small[f"gaps/{name}"].tolist() for name in ("start_s", "end_s", "stream", "cause"))
        walk = Walk(
            float(file.attrs["duration_s"]),
            StoredPackets(rows, small["csi/subcarriers"]),
            StoredSweeps(rows, small["spectrum/frequency_hz"]),
            Labels(small["labels/start_s"], small["labels/end_s"], small["labels/los"]),
            Presses(small["presses/time_s"], small["presses/los"]),
            Marks(small["marks/time_s"], small["marks/distance_m"]),
            tuple(Gap(a, b, Stream(kind), why) for a, b, kind, why in zip(*gaps, strict=True)),
            info_from_stored(stored),
            path,
            Route(small["route/time_s"], small["route/x_m"], small["route/y_m"]),
            tuple(map(Note, small["notes/time_s"].tolist(), small["notes/text"].tolist())),
            Identity(stored["id"], {Stream(name): str(text) for name, text in prints.items()}),
        )
    if fault := _fault(walk):
        raise damaged(path, f"its {fault} make no sense")
    return walk if "radio" in stored else with_radio_inferred(walk)


def with_radio_inferred(walk: Walk) -> Walk:
    """Version 1 names no radio, but only an Atheros card's packets came with a channel."""
    if not walk.packets.without_csi(slice(0, 1)).header["channel_mhz"].any():
        return walk
    return replace(walk, info=replace(walk.info, radio=ATHEROS))


def write_walk(
    path: Path | str, walk: Walk, *, force: bool = False, identity: Identity | None = None
) -> None:
    """Stream any walk to a file, in bounded memory. What `identity` lacks is made afresh."""
    path, identity = Path(path), identity or Identity()
    if not identity.id and layout.journal_path(path).exists():
        raise StorageError(f"{path} is a walk that is not yet sealed. Choose another name.")
    sizes = _sizes(walk)
    layout.check_limits(walk.path or "This walk", sizes)
    if fault := _fault(walk):
        raise FormatError(f"Cannot write {path}: its {fault} make no sense. Correct them first.")
    with drafted(path, stored_bytes(walk), force=force) as draft:
        with hdf5_writer(draft, new=True) as file:
            _set_attributes(
                file,
                format=layout.FORMAT,
                version=layout.VERSION,
                application_version=__version__,
                id=identity.id or layout.new_identity(),
                fingerprints=json.dumps(dict(identity.fingerprints or fingerprints_of(walk))),
                duration_s=float(walk.duration_s),
                **info_to_attributes(walk.info),
            )
            _put(file, _editable_columns(walk) | _fixed_columns(walk))
            offsets = {name: _reserve(file, name, sizes) for name in layout.STREAMED}
        _fill(draft, offsets, walk)


def write_edits(path: Path, edited: Walk) -> None:
    """Replace a file with a byte-for-byte copy that has new labels, marks and transmitter."""
    with drafted(path.resolve(), path.stat().st_size + METADATA_BYTES, force=True) as draft:
        shutil.copyfile(path, draft)
        with hdf5_writer(draft, new=False) as file:
            _set_attributes(file, **info_to_attributes(edited.info))
            _put(file, _editable_columns(edited))
        with suppress(PermissionError):  # memory sticks have no modes
            shutil.copymode(path, draft)


def stored_bytes(walk: Walk) -> int:
    """Give the room that a walk takes on disk, a little generously."""
    sizes = _sizes(walk)
    return METADATA_BYTES + sum(
        math.prod(layout.shape_of(name, sizes)) * dtype.itemsize
        for name, (dtype, _) in layout.DATASETS.items()
    )


def _is_ours(file: h5py.File) -> bool:
    return "format" in file.attrs and str(attribute(file, "format")) == layout.FORMAT


def _read_whole(name: str, dataset: h5py.Dataset) -> NDArray[Any]:
    dtype, _ = layout.DATASETS[name]
    if not dataset.size:
        return np.empty(0, dtype)
    return np.asarray(
        (dataset.asstr(errors="replace") if dtype is layout.TEXT else dataset)[()], dtype
    )


def _fault(walk: Walk) -> str:
    """Name the part, if any, that breaks the rules that analysis relies on."""
    labels, presses = walk.labels, walk.presses
    sound = {
        "times": 0 <= walk.duration_s <= layout.MAX_SECONDS,
        "labels": in_order(np.c_[labels.start_s, labels.end_s].ravel())
        and np.isin(labels.los, [Label.NLOS, Label.LOS]).all(),
        "presses": in_order(presses.time_s) and np.isin(presses.los, list(Label)).all(),
        "marks": in_order(walk.marks.time_s) and not np.isinf(walk.marks.distance_m).any(),
        "gaps": all(-layout.MAX_SECONDS <= g.start_s <= g.end_s < math.inf for g in walk.gaps),
        "frequencies": np.isfinite(walk.sweeps.frequency_hz).all(),
    }
    return next((part for part, is_sound in sound.items() if not is_sound), "")


def _sizes(walk: Walk) -> dict[str, int]:
    tones, antennas, streams = map(int, walk.packets.largest_shape)
    return {
        "packets": len(walk.packets),
        "tones": tones,
        "antennas": antennas,
        "streams": streams,
        "sweeps": len(walk.sweeps),
        "bins": len(walk.sweeps.frequency_hz),
        "labels": len(walk.labels),
        "presses": len(walk.presses),
        "marks": len(walk.marks),
        "gaps": len(walk.gaps),
        "places": len(walk.route),
        "notes": len(walk.notes),
    }


def _editable_columns(walk: Walk) -> dict[str, Any]:
    return {
        "labels/start_s": walk.labels.start_s,
        "labels/end_s": walk.labels.end_s,
        "labels/los": walk.labels.los,
        "marks/time_s": walk.marks.time_s,
        "marks/distance_m": walk.marks.distance_m,
    }


def _fixed_columns(walk: Walk) -> dict[str, Any]:
    return {
        "csi/subcarriers": walk.packets.subcarriers,
        "spectrum/frequency_hz": walk.sweeps.frequency_hz,
        "presses/time_s": walk.presses.time_s,
        "presses/los": walk.presses.los,
        "gaps/start_s": [gap.start_s for gap in walk.gaps],
        "gaps/end_s": [gap.end_s for gap in walk.gaps],
        "gaps/stream": [str(gap.stream) for gap in walk.gaps],
        "gaps/cause": [gap.cause for gap in walk.gaps],
        "route/time_s": walk.route.time_s,
        "route/x_m": walk.route.x_m,
        "route/y_m": walk.route.y_m,
        "notes/time_s": [note.time_s for note in walk.notes],
        "notes/text": [note.text for note in walk.notes],
    }


def _put(file: h5py.File, columns: Mapping[str, Any]) -> None:
    for name, values in columns.items():
        if name in file:
            del file[name]
        dtype, _ = layout.DATASETS[name]
        file[name] = _fixed_text(values) if dtype is layout.TEXT else np.asarray(values, dtype)


def _set_attributes(file: h5py.File, **attributes: str | float) -> None:
    for name, value in attributes.items():
        file.attrs[name] = _fixed_text([value]).reshape(()) if isinstance(value, str) else value


def _fixed_text(texts: list[str]) -> NDArray[np.bytes_]:
    """HDF5 has no checksum on text of variable length, and one bad byte there can hang a reader."""
    encoded = [text.encode(errors="replace") for text in texts]
    return np.array(encoded, h5py.string_dtype("utf-8", max([1, *map(len, encoded)])))


def _reserve(file: h5py.File, name: str, sizes: Mapping[str, int]) -> int:
    """Set aside one unbroken stretch of the file for a dataset, and give its offset."""
    early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    shape, dtype = layout.shape_of(name, sizes), layout.DATASETS[name][0]
    dataset = file.create_dataset(name, shape, dtype, dcpl=early, fill_time="never")
    return dataset.id.get_offset() or 0


def _fill(draft: Path, offsets: dict[str, int], walk: Walk) -> None:
    """Write the bulk with plain file calls, which hold no lock that other threads wait on."""
    with draft.open("r+b") as file, ThreadPoolExecutor(1) as background:
        syncing = background.submit(os.fsync, file.fileno())
        for columns in _streamed_columns(walk):
            for name, values in columns.items():
                file.seek(offsets[name])
                plain = np.ascontiguousarray(values, layout.DATASETS[name][0])
                offsets[name] += file.write(plain.reshape(-1).data)
            if syncing.done():  # keep the disk busy, so that the last sync has little left to do
                syncing.result()
                syncing = background.submit(os.fsync, file.fileno())
        syncing.result()


def _streamed_columns(walk: Walk) -> Iterator[dict[str, NDArray[Any]]]:
    packet_bytes = 4 * math.prod(map(int, walk.packets.largest_shape)) + 100
    sweep_bytes = 4 * len(walk.sweeps.frequency_hz) + 8
    yield from map(packet_columns, blocks(walk.packets, BLOCK_BYTES // packet_bytes + 1))
    yield from map(sweep_columns, blocks(walk.sweeps, BLOCK_BYTES // sweep_bytes + 1))
