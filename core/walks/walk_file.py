"""Reading and writing WALK.h5. It is only ever written whole, under another name first."""

import json
import math
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sightwalk.core import __version__
from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.measurements import (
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
    info_from_stored,
    info_to_attributes,
)
from sightwalk.core.measurements.identity import fingerprints_of, new_id
from sightwalk.core.walks.hdf5 import schema, writing
from sightwalk.core.walks.hdf5.chunks import HDF5_ERRORS
from sightwalk.core.walks.hdf5.datasets import (
    DatasetReader,
    as_hdf5,
    damaged,
    has_walk_format,
    set_attributes,
)
from sightwalk.core.walks.hdf5.reading import IntactParts, in_order
from sightwalk.core.walks.paths import SUFFIX, journal_path

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(HDF5_SIGNATURE)) == HDF5_SIGNATURE


def is_walk_file(path: Path) -> bool:
    """Tell walks from other files. A damaged walk counts, so that it is reported, not missed."""
    with suppress(FormatError, OSError):
        if is_hdf5(path):
            with path.open("rb") as raw, as_hdf5(path, raw) as file:
                return has_walk_format(file)
    return path.suffix.lower() == SUFFIX


def id_of(path: Path) -> str:
    """Give what tells this recording from every other. Edits and renames keep it."""
    with DatasetReader(path).reading() as (_, contents):
        return str(contents.attributes.get("id", ""))


def read_walk(path: Path | str, *, verify: bool = True) -> Walk:
    """Read the file as it stands, less any damage. `open_walk` adds what is in flight beside it.

    With `verify` off, CSI and spectra are checked only as they are read. Damage there has no gap
    and no warning: its packets come empty and flagged, and its sweeps with every bin missing.
    """
    path = Path(path)
    datasets = DatasetReader(path)
    with datasets.reading() as (reader, contents):
        stored = contents.attributes
        try:
            duration_s, info = float(stored["duration_s"]), info_from_stored(stored)
            prints = json.loads(stored.get("fingerprints", "{}")).items()
            identity = Identity(str(stored["id"]), {Stream(n): str(text) for n, text in prints})
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            raise damaged(path, "it cannot be read") from None
        parts = IntactParts(datasets, reader, contents, duration_s)
        packets, sweeps = parts.packets(verify=verify), parts.sweeps(verify=verify)
        tables = {group: parts.table(group) for group in schema.TABLES}
    if any(each.changed for name, each in contents.datasets.items() if name in schema.STREAMED):
        identity = Identity(identity.id)  # the fingerprints are of the values as they were
    if parts.gaps and not len(packets) and not len(sweeps):
        raise damaged(path, "none of its measurements can be read")
    try:
        rows = zip(*(column.tolist() for column in tables["gaps"]), strict=True)
        gaps = tuple(Gap(start_s, end_s, Stream(kind), why) for start_s, end_s, kind, why in rows)
    except ValueError:
        raise damaged(path, "its gaps make no sense") from None
    if parts.gaps:
        gaps = tuple(sorted([*gaps, *parts.gaps], key=lambda gap: gap.start_s))
    walk = Walk(
        duration_s,
        packets,
        sweeps,
        Labels(*tables["labels"]),
        Presses(*tables["presses"]),
        Marks(*tables["marks"]),
        gaps,
        info.with_warnings(parts.warnings),
        path,
        Route(*tables["route"]),
        tuple(map(Note, *(column.tolist() for column in tables["notes"]))),
        identity,
    )
    if fault := _unsound_part(walk):
        raise damaged(path, f"its {fault} make no sense")
    return walk if "radio" in stored else with_radio_inferred(walk)


def with_radio_inferred(walk: Walk) -> Walk:
    """Version 1 names no radio, but only an Atheros card's packets came with a channel."""
    if not walk.packets.without_csi(slice(0, 1)).header["channel_mhz"].any():
        return walk
    return replace(walk, info=replace(walk.info, radio=schema.VERSION_1_RADIO))


def write_walk(
    path: Path | str, walk: Walk, *, force: bool = False, identity: Identity | None = None
) -> None:
    """Stream any walk to a file, in bounded memory. What `identity` lacks is made afresh."""
    path, identity = Path(path), identity or Identity()
    if not identity.id and journal_path(path).exists():
        raise StorageError(f"{path} is a walk that is not yet sealed. Choose another name.")
    schema.check_limits(walk.path or "This walk", writing.sizes_of(walk))
    if fault := _unsound_part(walk):
        raise FormatError(f"Cannot write {path}: its {fault} make no sense. Correct them first.")
    with (
        writing.drafted(path, writing.stored_bytes(walk), force=force) as name,
        writing.hdf5_writer(name, "w") as draft,
    ):
        attributes: dict[str, str | float] = {
            "format": schema.FORMAT,
            "version": schema.VERSION,
            "application_version": __version__,
            "id": identity.id or new_id(),
            "fingerprints": json.dumps(dict(identity.fingerprints or fingerprints_of(walk))),
            "duration_s": float(walk.duration_s),
        }
        for group in dict.fromkeys(name.partition("/")[0] for name in schema.DTYPES):
            draft.file.create_group(group)
        draft.file.flush()  # puts the list of groups at the start, where a desktop looks for it
        set_attributes(draft.file, attributes | info_to_attributes(walk.info))
        draft.file.flush()  # and the attributes far from their copy, which comes last
        writing.put_datasets(draft, walk)


def write_edits(path: Path, edited: Walk) -> None:
    """Replace a file with a byte-for-byte copy that has new annotations and WalkInfo.

    Damage elsewhere is copied as it is, so it is found again.
    """
    stored = read_walk(path, verify=False)
    # An empty table is not written over one that is damaged, or that version 1 lacks.
    tables = [t for t in ("route", "notes") if len(getattr(edited, t)) or len(getattr(stored, t))]
    needed_bytes = path.stat().st_size + writing.METADATA_BYTES
    with writing.drafted(path.resolve(), needed_bytes, force=True) as name:
        shutil.copyfile(path, name)
        try:
            with writing.hdf5_writer(name, "r+") as draft:
                set_attributes(draft.file, info_to_attributes(edited.info))
                writing.put_tables(draft, edited, [*writing.EDITABLE, *tables])
        except HDF5_ERRORS as error:
            if isinstance(error, OSError) and error.errno:
                raise
            raise StorageError(
                f"{path} is too damaged to be changed. Export it, and import that."
            ) from None
        with suppress(PermissionError):  # memory sticks have no modes
            shutil.copymode(path, name)


def _unsound_part(walk: Walk) -> str:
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
