"""The log-distance law as fitted, and what follows from it."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.wording import metres

MIN_EXPONENT = 0.5  # under this, power says next to nothing about distance
MAX_EXTRAPOLATION = 3.0  # times the farthest reading, or a share of the nearest
DEFAULT_COVERAGE = 0.5


def design(distance_m: ArrayLike) -> NDArray[np.float64]:
    """Give the rows that, times (power at 1 m, exponent), give power."""
    decibels = -10 * np.log10(np.atleast_1d(distance_m))
    return np.column_stack([np.ones(len(decibels)), decibels])


@dataclass(frozen=True)
class Reach:
    """How far a level holds. Where the readings cannot support a figure, `words` say why."""

    words: str
    range_m: float = np.nan
    range_ci: tuple[float, float] | None = None
    beyond_m: float = np.nan  # what it exceeds, where it lies too far out for a figure

    def __str__(self) -> str:
        return self.words


@dataclass(frozen=True, eq=False)
class Fit:
    """P(d) = P(1 m) - 10 n log10(d) + X, with X normal in dB."""

    exponent: float
    power_at_1m_dbm: float
    shadowing_db: float  # the spread of X
    shadowing_ci: tuple[float, float]
    margin: NDArray[np.float64]  # covariance of (P(1 m), n), scaled to give 95% half-widths
    points: int  # censored ones included
    censored: int
    span_m: tuple[float, float]

    @property
    def exponent_ci(self) -> tuple[float, float]:
        half_width = float(np.sqrt(self.margin[1, 1]))
        return self.exponent - half_width, self.exponent + half_width

    @property
    def supported_m(self) -> tuple[float, float]:
        """The distances between which the line is taken to hold."""
        return self.span_m[0] / MAX_EXTRAPOLATION, self.span_m[1] * MAX_EXTRAPOLATION

    def power_dbm(self, distance_m: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(design(distance_m) @ np.array([self.power_at_1m_dbm, self.exponent]))

    def half_band_db(self, distance_m: ArrayLike) -> NDArray[np.float64]:
        rows = design(distance_m)
        return np.asarray(np.sqrt(np.einsum("ia,ab,ib->i", rows, self.margin, rows)))

    def band_dbm(self, distance_m: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give the 95% band of the line itself, not of single readings."""
        power_dbm, half_db = self.power_dbm(distance_m), self.half_band_db(distance_m)
        return power_dbm - half_db, power_dbm + half_db

    def distance_m(self, power_dbm: float, coverage: float = DEFAULT_COVERAGE) -> float:
        """Give the distance at which this share of places has this power or more.

        It is NaN if power hardly falls with distance, and it may be far beyond the readings.
        """
        if self.exponent < MIN_EXPONENT or not np.isfinite(power_dbm):
            return np.nan
        spare_db = self._spare_db(power_dbm, NormalDist().inv_cdf(coverage))
        return _distance_m(spare_db / self.exponent)

    def reach(self, target_dbm: float, coverage: float = DEFAULT_COVERAGE) -> Reach:
        range_m, (near_m, far_m) = self.distance_m(target_dbm, coverage), self.supported_m
        if np.isnan(range_m) or self.exponent_ci[0] <= 0:
            return Reach("not known: no clear slope")
        low_m, high_m = (self._bound_m(target_dbm, coverage, side) for side in (-1, 1))
        if range_m > far_m:
            beyond_m = min(low_m, far_m)
            return Reach(f"beyond {metres(beyond_m)}", beyond_m=beyond_m)
        if range_m < near_m:
            return Reach(f"under {metres(max(high_m, near_m))}")
        high = metres(high_m) if high_m <= far_m else f"beyond {metres(far_m)}"
        words = f"{metres(range_m)} ({metres(low_m).removesuffix(' m')} to {high})"
        return Reach(words, range_m, (low_m, high_m))

    def _spare_db(self, target_dbm: float, deviations: float) -> float:
        return self.power_at_1m_dbm - deviations * self.shadowing_db - target_dbm

    def _bound_m(self, target_dbm: float, coverage: float, side: int) -> float:
        """Find where the band, widened by the doubt on the spread, meets the target (Fieller)."""
        deviations = NormalDist().inv_cdf(coverage)
        spare_db = self._spare_db(target_dbm, deviations)
        doubt_db = deviations * (self.shadowing_ci[int(side * deviations < 0)] - self.shadowing_db)
        # In x = 10 log10(d): (spare - n x)^2 = the band's half-width^2 + doubt^2.
        square = self.exponent**2 - self.margin[1, 1]
        linear = spare_db * self.exponent - self.margin[0, 1]
        constant = spare_db**2 - self.margin[0, 0] - doubt_db**2
        return _distance_m(
            (linear + side * np.sqrt(max(linear**2 - square * constant, 0))) / square
        )


def _distance_m(decibels: float) -> float:
    return float(10 ** np.clip(decibels / 10, -30, 30))
