"""A walk as named arrays: the layout of .npz and .mat exports, which come back as the same walk."""

import json
from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.checked import (
    NO_SWEEPS,
    checked_array,
    checked_layout,
    checked_packets,
    checked_sweeps,
    labels_of_rows,
)
from sightwalk.core.formats.arrays.foreign_csi import is_csi, is_csi_part, walk_of_csi
from sightwalk.core.formats.arrays.npz import Arrays, ArraysToWrite, StreamedArray
from sightwalk.core.measurements import (
    HEADER,
    HEADER_FIELDS,
    Gap,
    Labels,
    Layouts,
    Marks,
    Note,
    Packets,
    PacketSeries,
    Presses,
    Route,
    Stream,
    SweepSeries,
    Walk,
    info_from_stored,
    info_to_json,
)
from sightwalk.core.measurements.layouts import table_columns, table_of
from sightwalk.core.measurements.limits import MAX_LAYOUTS, check_limit, check_times, duration_of
from sightwalk.core.measurements.packets import layouts_to_state

VERSION = 1
_TABLES = {
    "labels": ("start_s", "end_s", "los"),
    "presses": ("time_s", "los"),
    "marks": ("time_s", "distance_m"),
    "route": ("time_s", "x_m", "y_m"),
}
_LAYOUT_COLUMNS = table_columns([], 0)  # for their names and types
_NAMES = {
    *("layout", *(f"layouts_{name}" for name in _LAYOUT_COLUMNS)),
    *("iq", "subcarriers", "rssi_dbm", "time_s", "los", "shape", "sightwalk", *HEADER_FIELDS),
    *(f"spectrum_{name}" for name in ("time_s", "frequency_hz", "power_dbm")),
    *(f"{part}_{name}" for part, names in _TABLES.items() for name in names),
}


def shows_recording(name: str, dtype: np.dtype[Any]) -> bool:
    return name == "spectrum_power_dbm" or is_csi(name, dtype)


def is_wanted(name: str, dtype: np.dtype[Any]) -> bool:
    return (name in _NAMES and not dtype.hasobject) or is_csi_part(name, dtype)


def to_arrays(walk: Walk) -> ArraysToWrite:
    about = {"version": VERSION, "duration_s": walk.duration_s, **info_to_json(walk.info)}
    about |= {"gaps": list(map(astuple, walk.gaps)), "notes": walk.notes}
    contents: dict[str, StreamedArray | NDArray[Any]] = {"sightwalk": np.array(json.dumps(about))}
    packets, sweeps = walk.packets, walk.sweeps

    def by_packet(pick: Callable[[Packets], NDArray[Any]]) -> StreamedArray:
        return StreamedArray(len(packets), lambda rows: pick(packets.without_csi(rows)))

    def by_time(pick: Callable[[NDArray[np.float64]], NDArray[Any]]) -> StreamedArray:
        return StreamedArray(len(packets), lambda rows: pick(packets.times(rows)))

    def of_header(name: str) -> StreamedArray:
        return by_packet(lambda block: block.header[name])

    if len(packets):
        contents |= {
            "iq": StreamedArray(len(packets), lambda rows: packets[rows].iq),
            "subcarriers": packets.subcarriers,
            "rssi_dbm": by_packet(lambda block: block.rssi_dbm),
            "time_s": StreamedArray(len(packets), packets.times),
            "los": by_time(walk.labels.at),
            "distance_m": by_time(walk.marks.distance_at),
            "shape": by_packet(lambda block: block.shape),
            **{name: of_header(name) for name in HEADER_FIELDS},
        }
    if table := layouts_to_state(packets):
        numbers = {layout: number for number, layout in enumerate(table)}
        columns = table_columns(table, len(packets.subcarriers))
        contents |= {f"layouts_{name}": column for name, column in columns.items()}
        contents["layout"] = by_packet(lambda block: block.layouts.numbered(numbers))
    if len(sweeps):
        contents |= {
            "spectrum_time_s": StreamedArray(len(sweeps), sweeps.times),
            "spectrum_frequency_hz": sweeps.frequency_hz,
            "spectrum_power_dbm": StreamedArray(len(sweeps), lambda rows: sweeps[rows].power_dbm),
        }
    for part, names in _TABLES.items():
        contents |= {f"{part}_{name}": getattr(getattr(walk, part), name) for name in names}
    return contents


def from_arrays(arrays: Arrays) -> Walk:
    """An export says what it is. Other arrays are anyone's CSI, with or without sweeps."""
    if "sightwalk" in arrays:
        walk = _read_description(arrays["sightwalk"].whole())
        walk = replace(walk, packets=_packets(arrays)) if "iq" in arrays else walk
    elif "spectrum_power_dbm" in arrays and not any(is_csi(n, a.dtype) for n, a in arrays.items()):
        walk = Walk(0)
    else:
        walk = walk_of_csi({name: a for name, a in arrays.items() if is_csi_part(name, a.dtype)})
    if "spectrum_power_dbm" in arrays:
        walk = replace(walk, sweeps=_sweeps(arrays))
    if "sightwalk" not in arrays:
        walk = replace(walk, duration_s=max(walk.duration_s, duration_of(walk.sweeps.times())))
        if not walk.duration_s:
            raise FormatError(NO_SWEEPS)
    presses, marks = Presses(*_table(arrays, "presses")), Marks(*_table(arrays, "marks"))
    check_times(presses.time_s)
    route = Route.from_rows(Route(*_table(arrays, "route")))
    labels = _labels(arrays, walk)
    marks = Marks.from_rows(marks) if len(marks) else walk.marks
    return replace(walk, labels=labels, presses=presses, marks=marks, route=route)


def _labels(arrays: Arrays, walk: Walk) -> Labels:
    labels = Labels(*_table(arrays, "labels"))
    if not (np.diff(np.c_[labels.start_s, labels.end_s].ravel()) >= 0).all():
        raise FormatError("its labels overlap or are out of order. Correct them.")
    if "sightwalk" in arrays and "los" in arrays:
        time_s = walk.packets.times()
        los = checked_array(arrays, "los", np.int8, (len(time_s),))
        if (los != labels.at(time_s)).any():  # it was edited
            return labels_of_rows(time_s, los, walk.duration_s)
    return walk.labels if len(walk.labels) else labels


def _packets(arrays: Arrays) -> PacketSeries:
    """Read an export's packets, whose arrays are known exactly."""
    axes = ("packet", "tone", "rx", "stream", 2)
    iq = arrays["iq"]
    if iq.shape[4:] != (2,):
        raise FormatError(
            f"iq is {list(iq.shape)}. Save it as int16 [packet, tone, rx, stream, 2]."
        )
    count, tones, rx, _, _ = iq.shape
    time_s = checked_array(arrays, "time_s", np.float64, (count,))
    shape = checked_array(arrays, "shape", np.uint16, (count, 3))
    rssi_dbm = checked_array(arrays, "rssi_dbm", np.float32, (count, rx))
    subcarriers = checked_array(arrays, "subcarriers", np.int16, (tones,))
    header = np.zeros(count, HEADER)
    for name in HEADER_FIELDS:
        field = HEADER[name]
        header[name] = checked_array(arrays, name, field.base, (count, *field.shape))
    blocks = ((at, checked_array({"iq": block}, "iq", np.int16, axes)) for at, block in iq.blocks())
    stated = _layouts(arrays, count, tones) if "layout" in arrays else None
    rest = Packets(
        time_s, np.empty((count, 0), np.int16), shape, rssi_dbm, subcarriers, header, stated
    )
    return checked_packets(replace(rest[at], iq=block) for at, block in blocks)


def _layouts(arrays: Arrays, count: int, tones: int) -> Layouts:
    size = arrays["layouts_tones"].size if "layouts_tones" in arrays else 0
    check_limit(size, MAX_LAYOUTS, "layouts")
    columns = (
        checked_array(arrays, f"layouts_{name}", column.dtype, (size, tones)[: column.ndim])
        for name, column in _LAYOUT_COLUMNS.items()
    )
    table = tuple(map(checked_layout, table_of(*columns)))
    return Layouts(table, checked_array(arrays, "layout", np.int16, (count,)))


def _sweeps(arrays: Arrays) -> SweepSeries:
    name = "spectrum_power_dbm"
    if len(shape := arrays[name].shape) != 2:
        raise FormatError(f"{name} is {list(shape)}. Save it as float32 [sweep, bin].")
    blocks = (block for _, block in arrays[name].blocks())
    return checked_sweeps(
        checked_array(arrays, "spectrum_time_s", np.float64, shape[:1]),
        checked_array(arrays, "spectrum_frequency_hz", np.float64, shape[1:]),
        (checked_array({name: block}, name, np.float32, ("sweep", "bin")) for block in blocks),
    )


def _table(arrays: Arrays, part: str) -> list[NDArray[Any]]:
    names = [f"{part}_{name}" for name in _TABLES[part]]
    if names[0] not in arrays:
        return []
    rows = (arrays[names[0]].size,)
    columns = [
        checked_array(arrays, name, np.int8 if name.endswith("los") else np.float64, rows)
        for name in names
    ]
    if not np.isfinite(columns[0]).all() or (part != "route" and (columns[-1] < -1).any()):
        raise FormatError(f"its {part} make no sense. Correct them.")
    return columns


def _read_description(text: NDArray[Any]) -> Walk:
    """Give a walk that lacks only its arrays."""
    try:
        stored = json.loads(text.item())
        if stored["version"] > VERSION:
            raise FormatError("it is from a newer Sightwalk. Upgrade to open it.")
        gaps = tuple(
            Gap(float(a), float(b), Stream(kind), str(why)) for a, b, kind, why in stored["gaps"]
        )
        notes = tuple(Note(float(time_s), str(words)) for time_s, words in stored.get("notes", ()))
        check_times(np.array([duration_s := float(stored["duration_s"])]))
        return Walk(duration_s, gaps=gaps, info=info_from_stored(stored), notes=notes)
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise FormatError("its description is damaged. Export it again.") from None
