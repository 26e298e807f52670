"""A walk as named arrays: the layout of .npz and .mat files, and the way in for any radio.

CSI needs only `iq`, `subcarriers`, `rssi_dbm` and `time_s`. The rest is optional, and is what
lets an export come back as the same walk.
"""

import json
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.archives import Arrays, Column, Contents
from sightwalk.core.formats.checked import checked_array, checked_packets, labels_of_rows
from sightwalk.core.formats.spectrum.assembly import checked_sweeps
from sightwalk.core.formats.timeline import check_times, duration_of
from sightwalk.core.measurements import (
    HEADER,
    Gap,
    Labels,
    Marks,
    Packets,
    Presses,
    Stream,
    Sweeps,
    Walk,
    WalkInfo,
)

VERSION = 1
_HEADER_NAMES = HEADER.names or ()
_SMALL = {
    "labels": ("start_s", "end_s", "los"),
    "presses": ("time_s", "los"),
    "marks": ("time_s", "distance_m"),
}
NAMES = {
    *("iq", "subcarriers", "rssi_dbm", "time_s", "los", "shape", "sightwalk", *_HEADER_NAMES),
    *(f"spectrum_{name}" for name in ("time_s", "frequency_hz", "power_dbm")),
    *(f"{part}_{name}" for part, names in _SMALL.items() for name in names),
}


def is_recording(names: Collection[str]) -> bool:
    return "iq" in names or "spectrum_power_dbm" in names


def to_arrays(walk: Walk) -> Contents:
    contents: dict[str, Column | NDArray[Any]] = {"sightwalk": np.array(_described(walk))}
    packets, sweeps = walk.packets, walk.sweeps

    def of_packets(pick: Callable[[Packets], NDArray[Any]]) -> Column:
        return Column(len(packets), lambda rows: pick(packets.without_csi(rows)))

    def of_header(name: str) -> Column:
        return of_packets(lambda block: block.header[name])

    if len(packets):
        contents |= {
            "iq": Column(len(packets), lambda rows: packets[rows].iq),
            "subcarriers": packets.subcarriers,
            "rssi_dbm": of_packets(lambda block: block.rssi_dbm),
            "time_s": Column(len(packets), packets.times),
            "los": Column(len(packets), lambda rows: walk.labels.at(packets.times(rows))),
            "distance_m": Column(len(packets), lambda r: walk.marks.distance_at(packets.times(r))),
            "shape": of_packets(lambda block: block.shape),
            **{name: of_header(name) for name in _HEADER_NAMES},
        }
    if len(sweeps):
        contents |= {
            "spectrum_time_s": Column(len(sweeps), sweeps.times),
            "spectrum_frequency_hz": sweeps.frequency_hz,
            "spectrum_power_dbm": Column(len(sweeps), lambda rows: sweeps[rows].power_dbm),
        }
    for part, names in _SMALL.items():
        contents |= {f"{part}_{name}": getattr(getattr(walk, part), name) for name in names}
    return contents


def from_arrays(arrays: Arrays) -> Walk:
    """Times count from the first row, unless the arrays are an export and so count from 0."""
    own = _read_description(arrays["sightwalk"]) if "sightwalk" in arrays else None
    packets = _packets(arrays, from_first=own is None) if "iq" in arrays else Packets.empty()
    sweeps = _sweeps(arrays) if "spectrum_power_dbm" in arrays else Sweeps.empty()
    if not own and not len(packets) + len(sweeps):
        raise FormatError("it holds no packets. Record some, and save it again.")
    ends_s = duration_of(packets.time_s), duration_of(sweeps.time_s)
    walk = replace(own or Walk(max(ends_s)), packets=packets, sweeps=sweeps)
    labels = Labels(*_small(arrays, "labels"))
    if not (np.diff(np.c_[labels.start_s, labels.end_s].ravel()) >= 0).all():
        raise FormatError("its labels overlap or are out of order. Correct them.")
    if "los" in arrays:
        los = checked_array(arrays, "los", np.int8, (len(packets),))
        if (los != labels.at(packets.time_s)).any():  # it is all there is, or it was edited
            labels = labels_of_rows(packets.time_s, los, walk.duration_s)
    presses, marks = Presses(*_small(arrays, "presses")), Marks(*_small(arrays, "marks"))
    check_times(presses.time_s)
    return replace(walk, labels=labels, presses=presses, marks=Marks.from_rows(marks))


def _packets(arrays: Arrays, *, from_first: bool) -> Packets:
    iq = checked_array(arrays, "iq", np.int16, ("packet", "tone", "rx", "stream", 2))
    count, tones, rx, _, _ = iq.shape
    time_s = checked_array(arrays, "time_s", np.float64, (count,))
    if from_first and count and np.isfinite(time_s[0]):
        time_s = time_s - time_s[0]
    packets = Packets.of(
        time_s,
        iq,
        checked_array(arrays, "rssi_dbm", np.float32, (count, rx)),
        checked_array(arrays, "subcarriers", np.int16, (tones,)),
    )
    # Other people's archives may use these plain names for something else.
    if not from_first:
        packets.shape[:] = checked_array(arrays, "shape", np.uint16, (count, 3))
        for name in _HEADER_NAMES:
            field = HEADER[name]
            packets.header[name] = checked_array(arrays, name, field.base, (count, *field.shape))
    return checked_packets(packets)


def _sweeps(arrays: Arrays) -> Sweeps:
    power_dbm = checked_array(arrays, "spectrum_power_dbm", np.float32, ("sweep", "bin"))
    return checked_sweeps(
        checked_array(arrays, "spectrum_time_s", np.float64, power_dbm.shape[:1]),
        checked_array(arrays, "spectrum_frequency_hz", np.float64, power_dbm.shape[1:]),
        power_dbm,
    )


def _small(arrays: Arrays, part: str) -> list[NDArray[Any]]:
    names = [f"{part}_{name}" for name in _SMALL[part]]
    if names[0] not in arrays:
        return []
    rows = (arrays[names[0]].size,)
    columns = [
        checked_array(arrays, name, np.int8 if name.endswith("los") else np.float64, rows)
        for name in names
    ]
    if not np.isfinite(columns[0]).all() or (columns[-1] < -1).any():
        raise FormatError(f"its {part} make no sense. Correct them.")
    return columns


def _described(walk: Walk) -> str:
    info = walk.info
    return json.dumps(
        {
            "version": VERSION,
            "duration_s": walk.duration_s,
            "site": info.site,
            "operator": info.operator,
            "started_utc": info.started_utc and info.started_utc.isoformat(),
            "simulated": info.simulated,
            "replayed": info.replayed,
            "instruments": {name: dict(told) for name, told in info.instruments.items()},
            "overridden_checks": info.overridden_checks,
            "warnings": info.warnings,
            "gaps": [(gap.start_s, gap.end_s, gap.stream, gap.cause) for gap in walk.gaps],
        }
    )


def _read_description(text: NDArray[Any]) -> Walk:
    """Give a walk that lacks only its arrays."""
    try:
        told = json.loads(text.item())
        if told["version"] > VERSION:
            raise FormatError("it is from a newer Sightwalk. Upgrade to open it.")
        info = WalkInfo(
            site=str(told["site"]),
            operator=str(told["operator"]),
            started_utc=datetime.fromisoformat(start) if (start := told["started_utc"]) else None,
            simulated=bool(told["simulated"]),
            replayed=bool(told["replayed"]),
            instruments={name: dict(settings) for name, settings in told["instruments"].items()},
            overridden_checks=tuple(map(str, told["overridden_checks"])),
            warnings=tuple(map(str, told["warnings"])),
        )
        gaps = tuple(
            Gap(float(a), float(b), Stream(kind), str(why)) for a, b, kind, why in told["gaps"]
        )
        check_times(np.array([duration_s := float(told["duration_s"])]))
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise FormatError("its description is damaged. Export it again.") from None
    return Walk(duration_s, gaps=gaps, info=info)
