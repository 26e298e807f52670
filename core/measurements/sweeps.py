"""Sweeps of a spectrum analyzer."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.measurements.series import Series

_LOG_PER_DB = log(10) / 10


@dataclass(frozen=True, eq=False, repr=False)
class Sweeps(Series["Sweeps"]):
    """A block of sweeps over one frequency range."""

    time_s: NDArray[np.float64]  # [sweep]
    frequency_hz: NDArray[np.float64]  # [bin], rising
    power_dbm: NDArray[np.float32]  # [sweep, bin]; NaN where a bin is missing

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0), np.empty(0), np.empty((0, 0), np.float32))

    @classmethod
    def join(cls, parts: Sequence["Sweeps"]) -> "Sweeps":
        """Put blocks of the same range end to end."""
        parts = [part for part in parts if len(part)]
        if not parts:
            return cls.empty()
        if not all(part.same_range(parts[0]) for part in parts):
            raise ValueError("sweeps of different ranges cannot be joined")
        return cls(
            np.concatenate([part.time_s for part in parts]),
            parts[0].frequency_hz,
            np.concatenate([part.power_dbm for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.time_s)

    def read(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Sweeps":
        return Sweeps(self.time_s[rows], self.frequency_hz, self.power_dbm[rows])

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self.time_s[rows]

    def describe_axes(self) -> str:
        low_mhz, high_mhz = self.frequency_hz[[0, -1]] / 1e6
        return f"{len(self.frequency_hz):,} bins from {low_mhz:.1f} to {high_mhz:.1f} MHz"

    def same_range(self, other: "Sweeps") -> bool:
        return np.array_equal(self.frequency_hz, other.frequency_hz)


class SweepSeries(Series[Sweeps], Protocol):
    """All the sweeps of a walk."""

    @property
    def frequency_hz(self) -> NDArray[np.float64]: ...


def to_mw(power_dbm: ArrayLike) -> NDArray[np.float64]:
    return np.exp(np.asarray(power_dbm, np.float64) * _LOG_PER_DB)  # far quicker than a power


def to_dbm(power_mw: ArrayLike) -> NDArray[np.float64]:
    """Convert to dBm. No power at all is minus infinity."""
    with np.errstate(divide="ignore"):
        return 10 * np.log10(np.asarray(power_mw, np.float64))


def sweeps_at(sweeps: Sweeps, frequency_hz: NDArray[np.float64]) -> Sweeps:
    """Give each frequency the level of the nearest bin, and NaN beyond the sweeps' range."""
    own_hz = sweeps.frequency_hz
    nearest = np.rint(np.interp(frequency_hz, own_hz, np.arange(len(own_hz)))).astype(np.intp)
    step_hz = (own_hz[-1] - own_hz[0]) / max(len(own_hz) - 1, 1)
    inside = np.abs(own_hz[nearest] - frequency_hz) <= step_hz
    power_dbm = np.where(inside, sweeps.power_dbm[:, nearest], np.float32(np.nan))
    return Sweeps(sweeps.time_s, frequency_hz, power_dbm)
