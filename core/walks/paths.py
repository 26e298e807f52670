"""The names of a walk's files, which must be plain file names on every system."""

import os
import re
import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.measurements import HEADER
from sightwalk.core.measurements.limits import MAX_ANTENNAS, MAX_BINS, MAX_TABLE_ROWS, MAX_TONES

FORMAT = "sightwalk walk"
VERSION = 2
SUFFIX = ".h5"
JOURNAL_SUFFIX = ".journal"
MAX_NAME_BYTES = 255

# The largest size on each axis of a dataset.
LIMITS = {
    "packets": 1_000_000_000,
    "tones": MAX_TONES,
    "antennas": MAX_ANTENNAS,
    "streams": MAX_ANTENNAS,
    "layouts": 4096,
    "sweeps": 100_000_000,
    "bins": MAX_BINS,
    "labels": MAX_TABLE_ROWS,
    "presses": MAX_TABLE_ROWS,
    "marks": MAX_TABLE_ROWS,
    "gaps": MAX_TABLE_ROWS,
    "places": MAX_TABLE_ROWS,
    "notes": MAX_TABLE_ROWS,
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
    "csi/layout": (np.dtype("<i2"), ("packets",)),
    **{
        f"csi/{name}": (HEADER[name].base, ("packets", *HEADER[name].shape))
        for name in HEADER.names or ()
    },
    "layouts/subcarriers": (np.dtype("<i2"), ("layouts", "tones")),
    "layouts/tones": (np.dtype("<u2"), ("layouts",)),
    "layouts/spacing_hz": (np.dtype("<f8"), ("layouts",)),
    "layouts/centre_hz": (np.dtype("<f8"), ("layouts",)),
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
    "route/time_s": (np.dtype("<f8"), ("places",)),
    "route/x_m": (np.dtype("<f8"), ("places",)),
    "route/y_m": (np.dtype("<f8"), ("places",)),
    "notes/time_s": (np.dtype("<f8"), ("notes",)),
    "notes/text": (TEXT, ("notes",)),
}
_SINCE_VERSION_2 = "csi/layout", "layouts/", "route/", "notes/"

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
STREAMED = [name for name, (_, axes) in DATASETS.items() if axes[0] in {"packets", "sweeps"}]
# These are nearly all of a file.
BULK = "csi/iq", "spectrum/power_dbm"


def datasets_of(version: int) -> list[str]:
    return [name for name in DATASETS if version >= 2 or not name.startswith(_SINCE_VERSION_2)]


def journal_path(walk_path: Path) -> Path:
    return beside(walk_path, JOURNAL_SUFFIX)


def edits_path(walk_path: Path) -> Path:
    return beside(walk_path.resolve(), ".edits")


def beside(walk_path: Path, ending: str) -> Path:
    """Name a file after a walk. Where there is no room, a digest replaces the end of its stem."""
    return with_fitting_stem(walk_path, walk_path.suffix + ending)


def with_fitting_stem(path: Path, ending: str) -> Path:
    """Put `ending` in place of the suffix, within the file system's limit on a name."""
    stem = path.stem
    if len(os.fsencode(stem + ending)) > MAX_NAME_BYTES:
        ending = f"~{zlib.crc32(os.fsencode(path.name)):08x}{ending[-MAX_NAME_BYTES // 2 :]}"
        while stem and len(os.fsencode(stem + ending)) > MAX_NAME_BYTES:
            stem = stem[:-1]
    return path.with_name(stem + ending)


def new_identity() -> str:
    return os.urandom(8).hex()


def shape_of(name: str, sizes: Mapping[str, int]) -> tuple[int, ...]:
    return tuple(sizes[axis] if isinstance(axis, str) else axis for axis in DATASETS[name][1])


def fits(name: str, shape: tuple[int, ...], sizes: dict[str, int]) -> bool:
    """Say whether a dataset's shape agrees with the sizes so far, and add those that are new."""
    axes = DATASETS[name][1]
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


MAX_TYPED_NAME_BYTES = 120
_BARRED = '<>:"/\\|?*'
_RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$) *(\..*)?", re.I)
_NUMBERED = re.compile(r"walk ([0-9]{1,9})(?![0-9])", re.I)


def numbered(number: int) -> str:
    return f"walk {number:03}"


def highest_number(names: Iterable[str]) -> int:
    return max((int(found[1]) for found in map(_NUMBERED.match, names) if found), default=0)


def checked_name(typed: str) -> str:
    """Give a name without the spaces around it, or say why it cannot be one."""
    name = typed.strip()
    if not name:
        raise StorageError("A name cannot be empty. Type one.")
    if any(c in _BARRED or unicodedata.category(c) in {"Cc", "Cs", "Zl", "Zp"} for c in name):
        raise StorageError(f"A name cannot hold {' '.join(_BARRED)} or a line break. Leave it out.")
    if name.startswith(".") or name.endswith("."):
        raise StorageError("A name cannot start or end with a full stop. Leave it out.")
    if _RESERVED.fullmatch(name):
        raise StorageError(f"Windows cannot open a file named {name}. Choose another name.")
    if len(name.encode()) > MAX_TYPED_NAME_BYTES:
        raise StorageError("That name is too long. Shorten it, and put the rest in the note.")
    return name


def folded(name: str) -> str:
    """Reduce a name to what tells it from others on Windows, macOS and memory sticks."""
    return unicodedata.normalize("NFC", name).casefold()
