"""Reading and writing WALK.h5. It is only ever written whole, under another name first."""

import json
import math
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core import __version__
from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.measurements import (
    Flag,
    Gap,
    Identity,
    Label,
    Labels,
    Layout,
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
from sightwalk.core.measurements.identity import fingerprints_of, new_id
from sightwalk.core.radios.registry import DEFAULT_RADIO
from sightwalk.core.walks.hdf5 import schema
from sightwalk.core.walks.hdf5.chunks import HDF5_ERRORS, ChunkWriter, RawFile
from sightwalk.core.walks.hdf5.contents import write_copy
from sightwalk.core.walks.hdf5.datasets import (
    DatasetReader,
    contents_of,
    damaged,
    fixed_text,
    is_ours,
    opened,
    set_attributes,
)
from sightwalk.core.walks.hdf5.reading import IntactParts, in_order, packet_columns, sweep_columns
from sightwalk.core.walks.hdf5.writing import Hdf5Draft, drafted, hdf5_writer
from sightwalk.core.walks.paths import SUFFIX, journal_path

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
BLOCK_BYTES = 16 * 2**20
BULK_CHUNK_BYTES = 2**16
# More than HDF5 needs to describe the datasets.
METADATA_BYTES = 2**17


def is_hdf5(path: Path | str) -> bool:
    with Path(path).open("rb") as file:
        return file.read(len(HDF5_SIGNATURE)) == HDF5_SIGNATURE


def is_walk_file(path: Path | str) -> bool:
    """Tell walks from other files. A damaged walk counts, so that it is reported, not missed."""
    path = Path(path)
    try:
        if is_hdf5(path):
            with opened(path) as file:
                return is_ours(file)
    except (FormatError, OSError):
        pass
    return path.suffix.lower() == SUFFIX


def identity_of(path: Path | str) -> str:
    """Give what tells this recording from every other. Edits and renames keep it."""
    with DatasetReader(Path(path)).reading() as (_, contents):
        return str(contents.attributes.get("id", ""))


def read_walk(path: Path | str, *, verify: bool = True) -> Walk:
    """Read the file as it stands, less any damage. `open_walk` adds what is in flight beside it.

    With `verify` off, CSI and spectra are checked only as they are read. Damage there has no gap
    and no warning: its packets come empty and flagged, and its sweeps with every bin missing.
    """
    path = Path(path)
    rows = DatasetReader(path)
    with rows.reading() as (reader, contents):
        stored = contents.attributes
        try:
            duration_s, info = float(stored["duration_s"]), info_from_stored(stored)
            prints = json.loads(stored.get("fingerprints", "{}")).items()
            identity = Identity(str(stored["id"]), {Stream(n): str(text) for n, text in prints})
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            raise damaged(path, "it cannot be read") from None
        salvage = IntactParts(rows, reader, contents, duration_s)
        packets, sweeps = salvage.packets(verify=verify), salvage.sweeps(verify=verify)
        tables = {group: salvage.table(group) for group in schema.TABLES}
    if salvage.gaps and not len(packets) and not len(sweeps):
        raise damaged(path, "none of its measurements can be read")
    gaps = _gaps(path, tables["gaps"])
    if salvage.gaps:
        gaps = tuple(sorted([*gaps, *salvage.gaps], key=lambda gap: gap.start_s))
    walk = Walk(
        duration_s,
        packets,
        sweeps,
        Labels(*tables["labels"]),
        Presses(*tables["presses"]),
        Marks(*tables["marks"]),
        gaps,
        info.with_warnings(salvage.warnings),
        path,
        Route(*tables["route"]),
        tuple(map(Note, *(column.tolist() for column in tables["notes"]))),
        identity,
    )
    if fault := _fault(walk):
        raise damaged(path, f"its {fault} make no sense")
    return walk if "radio" in stored else with_radio_inferred(walk)


def with_radio_inferred(walk: Walk) -> Walk:
    """Version 1 names no radio, but only an Atheros card's packets came with a channel."""
    if not walk.packets.without_csi(slice(0, 1)).header["channel_mhz"].any():
        return walk
    return replace(walk, info=replace(walk.info, radio=DEFAULT_RADIO.name))


def write_walk(
    path: Path | str, walk: Walk, *, force: bool = False, identity: Identity | None = None
) -> None:
    """Stream any walk to a file, in bounded memory. What `identity` lacks is made afresh."""
    path, identity = Path(path), identity or Identity()
    if not identity.id and journal_path(path).exists():
        raise StorageError(f"{path} is a walk that is not yet sealed. Choose another name.")
    schema.check_limits(walk.path or "This walk", _sizes(walk))
    if fault := _fault(walk):
        raise FormatError(f"Cannot write {path}: its {fault} make no sense. Correct them first.")
    with drafted(path, stored_bytes(walk), force=force) as name, hdf5_writer(name, "w") as draft:
        described: dict[str, str | float] = {
            "format": schema.FORMAT,
            "version": schema.VERSION,
            "application_version": __version__,
            "id": identity.id or new_id(),
            "fingerprints": json.dumps(dict(identity.fingerprints or fingerprints_of(walk))),
            "duration_s": float(walk.duration_s),
        }
        for group in dict.fromkeys(name.partition("/")[0] for name in schema.DATASETS):
            draft.file.create_group(group)
        draft.file.flush()  # puts the list of groups at the start, where a desktop looks for it
        set_attributes(draft.file, described | info_to_attributes(walk.info))
        draft.file.flush()  # and the attributes far from their copy, which comes last
        _put_datasets(draft, walk)
        _finish(draft, name)


def write_edits(path: Path | str, edited: Walk) -> None:
    """Replace a file with a byte-for-byte copy that has new labels, marks and WalkInfo.

    Damage elsewhere is copied as it is, so it is found again.
    """
    path = Path(path)
    with drafted(path.resolve(), path.stat().st_size + METADATA_BYTES, force=True) as name:
        shutil.copyfile(path, name)
        try:
            with hdf5_writer(name, "r+") as draft:
                set_attributes(draft.file, info_to_attributes(edited.info))
                _put(draft, _editable_columns(edited))
                _finish(draft, name)
        except HDF5_ERRORS as error:
            if isinstance(error, OSError) and error.errno:
                raise
            raise StorageError(
                f"{path} is too damaged to be changed. Export it, and import that."
            ) from None
        with suppress(PermissionError):  # memory sticks have no modes
            shutil.copymode(path, name)


def stored_bytes(walk: Walk) -> int:
    """Give the room that a walk takes on disk, a little generously."""
    sizes = _sizes(walk)
    values = sum(
        math.prod(schema.shape_of(name, sizes)) * dtype.itemsize
        for name, (dtype, _) in schema.DATASETS.items()
    )
    return METADATA_BYTES + values + values // 50


def _finish(draft: Hdf5Draft, path: Path) -> None:
    draft.file.flush()
    draft.keep_up()
    write_copy(draft.file, draft.raw, contents_of(path, draft.file, RawFile(draft.raw)))


def _gaps(path: Path, columns: list[NDArray[Any]]) -> tuple[Gap, ...]:
    rows = zip(*(column.tolist() for column in columns), strict=True)
    try:
        return tuple(Gap(start_s, end_s, Stream(kind), why) for start_s, end_s, kind, why in rows)
    except ValueError:
        raise damaged(path, "its gaps make no sense") from None


def _fault(walk: Walk) -> str:
    """Name the part, if any, that breaks the rules that analysis relies on."""
    labels, presses, route = walk.labels, walk.presses, walk.route
    sound = {
        "times": 0 <= walk.duration_s <= schema.MAX_SECONDS,
        "labels": in_order(np.column_stack([labels.start_s, labels.end_s]).ravel())
        and set(labels.los.tolist()) <= {Label.NLOS, Label.LOS},
        "presses": in_order(presses.time_s) and set(presses.los.tolist()) <= set(Label),
        "marks": in_order(walk.marks.time_s) and not np.isinf(walk.marks.distance_m).any(),
        "gaps": all(-schema.MAX_SECONDS <= g.start_s <= g.end_s < math.inf for g in walk.gaps),
        "frequencies": np.isfinite(walk.sweeps.frequency_hz).all(),
        "places": in_order(route.time_s) and not np.isinf([route.x_m, route.y_m]).any(),
        "notes": in_order(np.array([note.time_s for note in walk.notes])),
    }
    return next((part for part, is_sound in sound.items() if not is_sound), "")


def _sizes(walk: Walk) -> dict[str, int]:
    tones, antennas, streams = map(int, walk.packets.largest_shape)
    return {
        "packets": len(walk.packets),
        "tones": tones,
        "antennas": antennas,
        "streams": streams,
        "layouts": 1,  # more show only as the packets are written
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


def _axis_columns(walk: Walk, table: list[Layout]) -> dict[str, Any]:
    schema.check_limits(walk.path or "This walk", {"layouts": len(table)})
    subcarriers = np.zeros((len(table), len(walk.packets.subcarriers)))
    for row, each in zip(subcarriers, table, strict=True):
        row[: len(each.subcarriers)] = each.subcarriers
    return {
        "csi/subcarriers": walk.packets.subcarriers,
        "spectrum/frequency_hz": walk.sweeps.frequency_hz,
        "layouts/subcarriers": subcarriers,
        "layouts/tones": [len(each.subcarriers) for each in table],
        "layouts/spacing_hz": [each.spacing_hz for each in table],
        "layouts/centre_hz": [each.centre_hz for each in table],
    }


def _put(draft: Hdf5Draft, columns: Mapping[str, Any]) -> None:
    for name, given in columns.items():
        if name in draft.file:
            del draft.file[name]
        dtype, _ = schema.DATASETS[name]
        values = fixed_text(given) if dtype is schema.TEXT else np.asarray(given, dtype)
        writer = ChunkWriter(draft.file, name, values.shape, values.dtype, len(values))
        writer.append(values)
        writer.finish(draft.raw)


def _put_datasets(draft: Hdf5Draft, walk: Walk) -> None:
    """Keep labels and marks apart from all that the rest cannot be read without."""
    packets, sweeps = (_StreamWriter(draft, stream, _sizes(walk)) for stream in Stream)
    _put(draft, _editable_columns(walk) | _fixed_columns(walk))
    numbers: dict[Layout, int] = {}
    for block in blocks(walk.packets, packets.block_rows):
        if (block.header["flags"] & Flag.DAMAGED.value).any():
            raise FormatError(f"{walk.name} is damaged. Open it with `verify` on, to write it.")
        packets.append(packet_columns(block, numbers))
    for columns in map(sweep_columns, blocks(walk.sweeps, sweeps.block_rows)):
        sweeps.append(columns)
    packets.finish()
    sweeps.finish()
    _put(draft, _axis_columns(walk, list(numbers)))


class _StreamWriter:
    """Writes a block of rows of all a stream's datasets together, so damage costs few blocks."""

    def __init__(self, draft: Hdf5Draft, stream: Stream, sizes: Mapping[str, int]) -> None:
        names = [name for name in schema.STREAMED if name.startswith(f"{stream}/")]
        shapes = {name: schema.shape_of(name, sizes) for name in names}
        bulk = next(name for name in names if name in schema.BULK)
        rows, *row_shape = shapes[bulk]
        row_bytes = math.prod(row_shape) * schema.DATASETS[bulk][0].itemsize
        bulk_rows, self.block_rows = _chunk_rows(rows, max(1, row_bytes))
        self._draft = draft
        self._writers = {
            name: ChunkWriter(
                draft.file,
                name,
                shape,
                schema.DATASETS[name][0],
                bulk_rows if name == bulk else self.block_rows,
            )
            for name, shape in shapes.items()
        }

    def append(self, columns: Mapping[str, NDArray[Any]]) -> None:
        for name, values in columns.items():
            self._writers[name].append(values)
        self._draft.keep_up()

    def finish(self) -> None:
        for writer in self._writers.values():
            writer.finish(self._draft.raw)


def _chunk_rows(rows: int, row_bytes: int) -> tuple[int, int]:
    """Give the rows in a chunk of the bulk, and the multiple of that in a chunk of the rest.

    Small chunks lose little to damage, and large ones open quickly. With the square root, a
    longer walk both loses a smaller share and has fewer chunks for its length.
    """
    block_rows = min(max(128, 6 * math.isqrt(rows)), BLOCK_BYTES // row_bytes)
    bulk_rows = max(1, min(block_rows // 8, BULK_CHUNK_BYTES // row_bytes))
    return bulk_rows, max(1, block_rows // bulk_rows) * bulk_rows
