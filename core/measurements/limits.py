"""The limits on what is read, each well above ten times a 4,300 s campaign, and checks of times."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError

MAX_UNPACKED_BYTES = 64 * 2**30  # of one file, in temporary files
MAX_ARRAY_BYTES = 4 * 2**30  # of an array that must fit in memory
MAX_LEVELS = 2**28  # sweeps times bins
MAX_BINS = 2**21
MAX_PACKETS = 50_000_000
MAX_TONES = 4096
MAX_LAYOUTS = 4096
MAX_ANTENNAS = 16
MAX_LINE_CHARACTERS = 2**24
MAX_TABLE_ROWS = 5_000_000  # of labels, marks, gaps or distances
MAX_SECONDS = 366 * 86_400


def check_limit(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise FormatError(
            f"it is over the limit of {limit:,} {what}. "
            "Check that it is the right file, or split it."
        )


def usual_step_s(time_s: NDArray[np.float64]) -> float:
    steps = np.diff(time_s[:2000])
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0


def duration_of(time_s: NDArray[np.float64]) -> float:
    """The last row lasts as long as the others, so that a label can cover it."""
    return float(time_s[-1]) + (usual_step_s(time_s) or 1e-3) if len(time_s) else 0.0


def check_times(time_s: NDArray[np.float64]) -> None:
    if not np.isfinite(time_s).all():
        raise FormatError("a time is missing. Give every row one.")
    check_limit(np.abs(time_s).max(initial=0), MAX_SECONDS, "seconds")
    if len(back := np.flatnonzero(np.diff(time_s, prepend=0) < 0)):
        raise FormatError(f"time runs backwards at row {back[0] + 1}. Sort the rows by time.")
