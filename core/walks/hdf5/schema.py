"""What a walk file holds, under which names, and up to what size."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import HEADER, HEADER_FIELDS
from sightwalk.core.measurements.limits import (
    MAX_ANTENNAS,
    MAX_BINS,
    MAX_LAYOUTS,
    MAX_TABLE_ROWS,
    MAX_TONES,
)

FORMAT = "sightwalk walk"
VERSION = 2
VERSION_1_RADIO = "atheros"  # the only one that it recorded

# The largest size on each axis: judgements, far above any real walk, that bound a false claim.
LIMITS = {
    "packets": 1_000_000_000,
    "tones": MAX_TONES,
    "antennas": MAX_ANTENNAS,
    "streams": MAX_ANTENNAS,
    "layouts": MAX_LAYOUTS,
    "sweeps": 100_000_000,
    "bins": MAX_BINS,
    **dict.fromkeys(("labels", "presses", "marks", "gaps", "places", "notes"), MAX_TABLE_ROWS),
}
MAX_SECONDS = 1e9

TEXT = np.dtype(object)

# Each dataset's type, and its axes: a name from LIMITS, or a fixed size.
_DATASETS: dict[str, tuple[Any, ...]] = {
    "csi/iq": ("<i2", "packets", "tones", "antennas", "streams", 2),
    "csi/shape": ("<u2", "packets", 3),
    "csi/time_s": ("<f8", "packets"),
    "csi/rssi_dbm": ("<f4", "packets", "antennas"),
    "csi/subcarriers": ("<i2", "tones"),
    "csi/layout": ("<i2", "packets"),
    **{
        f"csi/{name}": (HEADER[name].base, "packets", *HEADER[name].shape) for name in HEADER_FIELDS
    },
    "layouts/subcarriers": ("<i2", "layouts", "tones"),
    "layouts/measured": ("u1", "layouts", "tones"),
    "layouts/tones": ("<u2", "layouts"),
    "layouts/spacing_hz": ("<f8", "layouts"),
    "layouts/centre_hz": ("<f8", "layouts"),
    "spectrum/time_s": ("<f8", "sweeps"),
    "spectrum/frequency_hz": ("<f8", "bins"),
    "spectrum/power_dbm": ("<f4", "sweeps", "bins"),
    "labels/start_s": ("<f8", "labels"),
    "labels/end_s": ("<f8", "labels"),
    "labels/los": ("i1", "labels"),
    "presses/time_s": ("<f8", "presses"),
    "presses/los": ("i1", "presses"),
    "marks/time_s": ("<f8", "marks"),
    "marks/distance_m": ("<f8", "marks"),
    "gaps/start_s": ("<f8", "gaps"),
    "gaps/end_s": ("<f8", "gaps"),
    "gaps/stream": (TEXT, "gaps"),
    "gaps/cause": (TEXT, "gaps"),
    "route/time_s": ("<f8", "places"),
    "route/x_m": ("<f8", "places"),
    "route/y_m": ("<f8", "places"),
    "notes/time_s": ("<f8", "notes"),
    "notes/text": (TEXT, "notes"),
}
DTYPES = {name: np.dtype(row[0]) for name, row in _DATASETS.items()}
_SINCE_VERSION_2: tuple[str, ...] = "csi/layout", "layouts/", "route/", "notes/"

# The groups that are read whole, and what a warning calls them.
TABLES = {
    "labels": "labels",
    "presses": "presses",
    "marks": "marks",
    "gaps": "recorded gaps",
    "route": "places on the route",
    "notes": "notes",
}

# These have a row for each packet or sweep, and are never read or written whole.
STREAMED = [name for name, row in _DATASETS.items() if row[1] in {"packets", "sweeps"}]
# These are nearly all of a file.
BULK = "csi/iq", "spectrum/power_dbm"


def datasets_of(version: int, held: Container[str] = ()) -> list[str]:
    """Name those that a file must have. Version 1 has a route and notes if an edit added them."""
    lacked = () if version >= 2 else _SINCE_VERSION_2
    lacked = tuple(start for start in lacked if f"{start}time_s" not in held)
    return [name for name in DTYPES if not name.startswith(lacked)]


def datasets_in(group: str) -> list[str]:
    return [name for name in DTYPES if name.startswith(f"{group}/")]


def shape_of(name: str, sizes: Mapping[str, int]) -> tuple[int, ...]:
    return tuple(sizes[axis] if isinstance(axis, str) else axis for axis in _DATASETS[name][1:])


def fits(name: str, shape: tuple[int, ...], sizes: dict[str, int]) -> bool:
    """Say whether a dataset's shape agrees with the sizes so far, and add those that are new."""
    axes = _DATASETS[name][1:]
    return len(shape) == len(axes) and all(
        size == (sizes.setdefault(axis, size) if isinstance(axis, str) else axis)
        for axis, size in zip(axes, shape, strict=True)
    )


def check_limits(subject: object, sizes: Mapping[str, int]) -> None:
    for axis, size in sizes.items():
        if size > LIMITS[axis]:
            raise FormatError(
                f"{subject} has {size:,} {axis}, over the limit of {LIMITS[axis]:,} for a walk. "
                "Check that it is the right file."
            )
