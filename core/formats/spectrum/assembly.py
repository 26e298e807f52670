"""What every reader of sweeps ends with: checks, holes, and a walk."""

from array import array
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.limits import MAX_BINS, MAX_LEVELS, check_limit
from sightwalk.core.formats.timeline import check_times, duration_of, usual_step_s
from sightwalk.core.measurements import Gap, Stream, Sweeps, Walk, WalkInfo

# Far beyond any receiver. A number outside is something else that was read as a level.
_LEVEL_RANGE_DBM = (-300, 100)


class LevelRows:
    """Gathers rows of levels at four bytes each. A short row ends in holes."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._levels = array("f")

    def add(self, levels: list[float]) -> None:
        self._levels.fromlist(levels + [np.nan] * (self._width - len(levels)))
        check_limit(len(self._levels), MAX_LEVELS, "levels")

    def matrix(self) -> NDArray[np.float32]:
        return np.frombuffer(self._levels, np.float32).reshape(-1, self._width)


def assumed_times(sweeps: int, step_s: float) -> tuple[NDArray[np.float64], list[str]]:
    """Space the sweeps of a file that has no times, and give the warning that says so."""
    warning = f"The file has no times, so its sweeps are taken as {step_s:.3g} s apart."
    return np.arange(sweeps, dtype=np.float64) * step_s, [warning] * (sweeps > 1)


def walk_of_sweeps(
    time_s: NDArray[np.float64],
    frequency_hz: ArrayLike,
    power_dbm: NDArray[Any],
    instrument: dict[str, Any],
    warnings: Sequence[str] = (),
    started_utc: datetime | None = None,
) -> Walk:
    if not power_dbm.size:
        raise FormatError("it holds no sweeps. Record some, and save it again.")
    time_s, gaps = _steadied(time_s)
    sweeps = checked_sweeps(time_s, frequency_hz, power_dbm)
    info = WalkInfo(
        started_utc=started_utc,
        instruments={Stream.SPECTRUM.value: instrument},
        warnings=tuple(warnings),
    )
    return Walk(duration_of(time_s), sweeps=sweeps, gaps=gaps, info=info)


def checked_sweeps(
    time_s: NDArray[np.float64], frequency_hz: ArrayLike, power_dbm: NDArray[Any]
) -> Sweeps:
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
    known = np.isfinite(power_dbm)
    low, high = _LEVEL_RANGE_DBM
    if (wild := known & ((power_dbm < low) | (power_dbm > high))).any():
        raise FormatError(
            f"{power_dbm[wild][0]:g} cannot be a level in dBm. "
            "Check the file's unit, and that no decimal mark was lost."
        )
    levels = power_dbm if known.all() else np.where(known, power_dbm, np.nan)
    return Sweeps(time_s, frequency_hz, levels.astype(np.float32, copy=False))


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
