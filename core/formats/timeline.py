"""Putting a file's rows on a walk's clock."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.limits import MAX_SECONDS, check_limit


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
