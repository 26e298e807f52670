"""What every reader of sweeps ends with: checks, holes, and a walk."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.spool import Spool, SpooledSweeps
from sightwalk.core.measurements import Gap, Stream, SweepSeries, Unit, Walk, WalkInfo
from sightwalk.core.measurements.limits import (
    MAX_BINS,
    MAX_LEVELS,
    check_limit,
    check_times,
    duration_of,
    usual_step_s,
)

# Far beyond any receiver. A number outside is something else that was read as a level.
_LEVEL_RANGE_DBM = (-300, 100)
_CELLS_AT_ONCE = 2**16


def spooled_levels(blocks: Iterable[ArrayLike], bins: int) -> Spool:
    """Gather blocks of [sweep, bin] at four bytes a level."""
    levels = Spool(np.float32, (bins,))
    for block in blocks:
        with np.errstate(over="ignore"):
            levels.add(np.asarray(block, np.float32))
        check_limit(len(levels) * bins, MAX_LEVELS, "levels")
    return levels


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
    return np.arange(sweeps, dtype=np.float64) * step_s, [warning] * (sweeps > 1)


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
        raise FormatError("it holds no sweeps. Record some, and save it again.")
    time_s, gaps = _steadied(time_s)
    sweeps = checked_sweeps(time_s, frequency_hz, blocks)
    info = WalkInfo(
        started_utc=started_utc,
        instruments={Stream.SPECTRUM.value: instrument},
        warnings=tuple(warnings),
        spectrum_unit=unit,
    )
    return Walk(duration_of(time_s), sweeps=sweeps, gaps=gaps, info=info)


def checked_sweeps(
    time_s: NDArray[np.float64], frequency_hz: ArrayLike, blocks: Iterable[NDArray[Any]]
) -> SweepSeries:
    """Refuse what cannot be sweeps, and turn infinite levels into holes."""
    frequency_hz = np.asarray(frequency_hz, np.float64)
    check_times(time_s)
    check_limit(len(frequency_hz), MAX_BINS, "bins")
    in_range = ((frequency_hz >= 0) & (frequency_hz < 1e12)).all()
    if not (in_range and (np.diff(frequency_hz) > 0).all()):
        raise FormatError(
            "its frequencies do not rise from bin to bin. "
            "If a spreadsheet rounded or sorted them, use the original file."
        )
    levels = spooled_levels(map(_checked_levels, blocks), len(frequency_hz))
    sweeps = SpooledSweeps(time_s, frequency_hz, levels)
    return sweeps[:] if levels.is_small else sweeps


def _checked_levels(power_dbm: NDArray[Any]) -> NDArray[Any]:
    known = np.isfinite(power_dbm)
    low, high = _LEVEL_RANGE_DBM
    if (wild := known & ((power_dbm < low) | (power_dbm > high))).any():
        raise FormatError(
            f"{power_dbm[wild][0]:g} cannot be a level in dBm. "
            "Check the file's unit, and that no decimal mark was lost."
        )
    return power_dbm if known.all() else np.where(known, power_dbm, np.nan)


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
