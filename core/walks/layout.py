"""What a walk file holds, under which names, and up to what size."""

import json
import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.limits import MAX_ANTENNAS, MAX_BINS, MAX_TABLE_ROWS, MAX_TONES
from sightwalk.core.measurements import HEADER, WalkInfo, format_address, parse_address

FORMAT = "sightwalk walk"
VERSION = 1
SUFFIX = ".h5"
JOURNAL_SUFFIX = ".journal"

# The largest size on each axis of a dataset.
LIMITS = {
    "packets": 1_000_000_000,
    "tones": MAX_TONES,
    "antennas": MAX_ANTENNAS,
    "streams": MAX_ANTENNAS,
    "sweeps": 100_000_000,
    "bins": MAX_BINS,
    "labels": MAX_TABLE_ROWS,
    "presses": MAX_TABLE_ROWS,
    "marks": MAX_TABLE_ROWS,
    "gaps": MAX_TABLE_ROWS,
}
MAX_SECONDS = 1e9

TEXT = np.dtype(object)
Axes = tuple[str | int, ...]

# Each dataset's type, and its axes: a name from LIMITS, or a fixed size.
DATASETS: dict[str, tuple[np.dtype[Any], Axes]] = {
    "csi/iq": (np.dtype("<i2"), ("packets", "tones", "antennas", "streams", 2)),
    "csi/shape": (np.dtype("<u2"), ("packets", 3)),
    "csi/time_s": (np.dtype("<f8"), ("packets",)),
    "csi/rssi_dbm": (np.dtype("<f4"), ("packets", "antennas")),
    "csi/subcarriers": (np.dtype("<i2"), ("tones",)),
    **{
        f"csi/{name}": (HEADER[name].base, ("packets", *HEADER[name].shape))
        for name in HEADER.names or ()
    },
    "spectrum/time_s": (np.dtype("<f8"), ("sweeps",)),
    "spectrum/frequency_hz": (np.dtype("<f8"), ("bins",)),
    "spectrum/power_dbm": (np.dtype("<f4"), ("sweeps", "bins")),
    "labels/start_s": (np.dtype("<f8"), ("labels",)),
    "labels/end_s": (np.dtype("<f8"), ("labels",)),
    "labels/los": (np.dtype("i1"), ("labels",)),
    "presses/time_s": (np.dtype("<f8"), ("presses",)),
    "presses/los": (np.dtype("i1"), ("presses",)),
    "marks/time_s": (np.dtype("<f8"), ("marks",)),
    "marks/distance_m": (np.dtype("<f8"), ("marks",)),
    "gaps/start_s": (np.dtype("<f8"), ("gaps",)),
    "gaps/end_s": (np.dtype("<f8"), ("gaps",)),
    "gaps/stream": (TEXT, ("gaps",)),
    "gaps/cause": (TEXT, ("gaps",)),
}

# These have a row for each packet or sweep, and are never read or written whole.
STREAMED = [name for name, (_, axes) in DATASETS.items() if axes[0] in {"packets", "sweeps"}]


def journal_path(walk_path: Path) -> Path:
    return walk_path.with_name(walk_path.name + JOURNAL_SUFFIX)


def edits_path(walk_path: Path) -> Path:
    real = walk_path.resolve()
    return real.with_name(real.name + ".edits")


def new_identity() -> str:
    return os.urandom(8).hex()


def shape_of(name: str, sizes: Mapping[str, int]) -> tuple[int, ...]:
    return tuple(sizes[axis] if isinstance(axis, str) else axis for axis in DATASETS[name][1])


def check_limits(subject: object, sizes: Mapping[str, int]) -> None:
    for axis, size in sizes.items():
        if size > LIMITS[axis]:
            raise FormatError(
                f"{subject} has {size:,} {axis}, over the limit of {LIMITS[axis]:,} for a walk. "
                "Check that it is the right file."
            )


def info_to_attributes(info: WalkInfo) -> dict[str, str | int]:
    """Reduce to text and whole numbers, which HDF5, MATLAB and JSON all hold alike."""
    return {
        "site": info.site,
        "operator": info.operator,
        "started_utc": info.started_utc.isoformat() if info.started_utc else "",
        "simulated": int(info.simulated),
        "replayed": int(info.replayed),
        "instruments": json.dumps({name: dict(told) for name, told in info.instruments.items()}),
        "transmitter": "" if info.transmitter is None else format_address(info.transmitter),
        "overridden_checks": json.dumps(info.overridden_checks),
        "warnings": json.dumps(info.warnings),
    }


def info_from_attributes(stored: Mapping[str, Any]) -> WalkInfo:
    started, transmitter = stored["started_utc"], stored["transmitter"]
    return WalkInfo(
        site=str(stored["site"]),
        operator=str(stored["operator"]),
        started_utc=datetime.fromisoformat(started) if started else None,
        simulated=bool(stored["simulated"]),
        replayed=bool(stored["replayed"]),
        instruments={name: dict(told) for name, told in json.loads(stored["instruments"]).items()},
        transmitter=parse_address(transmitter) if transmitter else None,
        overridden_checks=tuple(map(str, json.loads(stored["overridden_checks"]))),
        warnings=tuple(map(str, json.loads(stored["warnings"]))),
    )
