"""The log-distance law as fitted, and what follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.charts import Table
from sightwalk.core.measurements import Label
from sightwalk.core.pathloss.readings import Readings

MIN_EXPONENT = 0.5  # under this, power says next to nothing about distance


def design(distance_m: ArrayLike) -> NDArray[np.float64]:
    """Give the rows that, times (power at 1 m, exponent), give power."""
    decibels = -10 * np.log10(np.atleast_1d(distance_m))
    return np.column_stack([np.ones(len(decibels)), decibels])


@dataclass(frozen=True, eq=False)
class Fit:
    """P(d) = P(1 m) - 10 n log10(d) + X, with X normal in dB."""

    exponent: float
    power_at_1m_dbm: float
    shadowing_db: float  # the spread of X
    margin: NDArray[np.float64]  # covariance of (P(1 m), n), scaled to give 95% half-widths
    points: int  # censored ones included
    censored: int
    span_m: tuple[float, float]
    lost_dbm: float  # the power under which it cannot be read; NaN if that is not known

    @property
    def exponent_ci(self) -> tuple[float, float]:
        half_width = float(np.sqrt(self.margin[1, 1]))
        return self.exponent - half_width, self.exponent + half_width

    @property
    def range_m(self) -> float:
        """The distance at which half of the readings are lost; NaN if that is not known."""
        return self.distance_m(self.lost_dbm)

    def power_dbm(self, distance_m: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(design(distance_m) @ np.array([self.power_at_1m_dbm, self.exponent]))

    def band_dbm(self, distance_m: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give the 95% band of the line itself, not of single readings."""
        rows = design(distance_m)
        half_width = np.sqrt(np.einsum("ia,ab,ib->i", rows, self.margin, rows))
        return self.power_dbm(distance_m) - half_width, self.power_dbm(distance_m) + half_width

    def distance_m(self, power_dbm: float) -> float:
        """Give the likeliest distance for a power; NaN if power hardly falls with distance."""
        if self.exponent < MIN_EXPONENT or not np.isfinite(power_dbm):
            return np.nan
        return float(10 ** ((self.power_at_1m_dbm - power_dbm) / (10 * self.exponent)))

    def distances_m(self, power_dbm: float) -> tuple[float, float]:
        """Give the distances between which shadowing leaves two readings in three."""
        near, far = (self.distance_m(power_dbm + side * self.shadowing_db) for side in (1, -1))
        return near, far


@dataclass(frozen=True, eq=False)
class PathLoss:
    """All the readings fitted together, and those of each label apart."""

    readings: Readings
    together: Fit
    apart: Mapping[Label, Fit]
    advice: Mapping[Label, str]  # for a label that has readings, but too few for a fit

    def table(self) -> Table:
        fits = {"All": self.together} | {label.word: fit for label, fit in self.apart.items()}
        columns = ["Fit", "Exponent", "95% interval", "At 1 m", "Shadowing", "Points", "Lost at"]
        return Table(columns, [_row(name, fit) for name, fit in fits.items()])


def _row(name: str, fit: Fit) -> list[str]:
    beyond = ", extrapolated" if fit.range_m > fit.span_m[1] else ""
    lost = f"{fit.range_m:,.0f} m ({fit.lost_dbm:.0f} dBm{beyond})"
    return [
        name,
        f"{fit.exponent:.2f}",
        "{:.2f} to {:.2f}".format(*fit.exponent_ci),
        f"{fit.power_at_1m_dbm:.1f} dBm",
        f"{fit.shadowing_db:.1f} dB",
        f"{fit.points:,}" + (f" ({fit.censored:,} censored)" if fit.censored else ""),
        lost if np.isfinite(fit.range_m) else "not known",
    ]
