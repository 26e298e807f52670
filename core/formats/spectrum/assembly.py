"""What every reader of sweeps ends with: checks, holes, and a walk."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.checked import NO_SWEEPS, checked_sweeps
from sightwalk.core.measurements import Gap, Stream, Unit, Walk, WalkInfo
from sightwalk.core.measurements.limits import duration_of, usual_step_s

_CELLS_AT_ONCE = 2**16


def padded_blocks(rows: Iterable[list[float]], width: int) -> Iterator[NDArray[np.float64]]:
    """Stack rows of numbers, a few at a time. A short row ends in holes."""
    padded = (row + [np.nan] * (width - len(row)) for row in rows)
    while block := list(islice(padded, _CELLS_AT_ONCE // max(width, 1) + 1)):
        yield np.array(block)


def merged_repeats(
    frequency_hz: NDArray[np.float64], power_dbm: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[Any]]:
    """Give a frequency that is listed more than once the highest of its levels, as a bin has."""
    order = np.argsort(frequency_hz, kind="stable")
    distinct_hz, firsts = np.unique(frequency_hz[order], return_index=True)
    if np.array_equal(distinct_hz, frequency_hz):
        return frequency_hz, power_dbm
    return distinct_hz, np.fmax.reduceat(power_dbm[:, order], firsts, axis=1)


def assumed_times(sweeps: int, step_s: float) -> tuple[NDArray[np.float64], list[str]]:
    """Space the sweeps of a file that has no times, and give the warning that says so."""
    warning = f"The file has no times, so its sweeps are taken as {step_s:.3g} s apart."
    return np.arange(sweeps, dtype=np.float64) * step_s, [warning] if sweeps > 1 else []


def walk_of_sweeps(
    time_s: NDArray[np.float64],
    frequency_hz: ArrayLike,
    blocks: Iterable[NDArray[Any]],
    instrument: dict[str, Any],
    warnings: Sequence[str] = (),
    *,
    started_utc: datetime | None = None,
    unit: Unit = Unit.DBM,
) -> Walk:
    """`blocks` are the levels, as runs of [sweep, bin]."""
    if not len(time_s) or not np.size(frequency_hz):
        raise FormatError(NO_SWEEPS)
    time_s, gaps = _steadied(time_s)
    sweeps = checked_sweeps(time_s, frequency_hz, blocks)
    info = WalkInfo(
        started_utc=started_utc,
        instruments={Stream.SPECTRUM.value: instrument},
        warnings=tuple(warnings),
        spectrum_unit=unit,
    )
    return Walk(duration_of(time_s), sweeps=sweeps, gaps=gaps, info=info)


def _steadied(time_s: NDArray[np.float64]) -> tuple[NDArray[np.float64], tuple[Gap, ...]]:
    """A computer's clock is set back now and then. Many steps back mean shuffled rows."""
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(time_s)
    back = np.flatnonzero(steps < 0)
    if not 0 < len(back) <= max(1, len(steps) // 100) or not np.isfinite(steps).all():
        return time_s, ()
    steps[back] = usual_step_s(time_s)
    time_s = np.r_[0, np.cumsum(steps)]
    return time_s, tuple(
        Gap(float(time_s[row]), float(time_s[row + 1]), Stream.SPECTRUM, "clock stepped back")
        for row in back
    )
