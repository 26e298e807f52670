"""A device as the library keeps it: its reference recording, taken alone and close by."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Line
from sightwalk.core.measurements import Sweeps, SweepSeries, Unit, to_dbm, to_mw

T = TypeVar("T")
MHZ = 1e6
# More sweeps than these teach nothing new, and would only swell the library.
MAX_REFERENCE_SWEEPS = 640
MAX_REFERENCE_SAMPLES = 400_000


@dataclass(frozen=True, eq=False)
class Signature:
    """Keeping the sweeps lets any method, on any analyzer, derive what it needs from them."""

    name: str
    sweeps: Sweeps
    off: Sweeps = field(default_factory=Sweeps.empty)  # the same spot with the device off
    standard: str = ""  # the one that it is computed from, if it was not measured
    simulated: bool = False
    source: str = ""  # what it was made from

    @property
    def generic(self) -> bool:
        return bool(self.standard)

    @property
    def origin(self) -> str:
        """Say in a word or two how far to trust it."""
        if self.generic:
            return "generic"
        return "learned, simulated" if self.simulated else "learned"

    def same_reference(self, other: "Signature") -> bool:
        if self.generic or other.generic:
            return self.standard == other.standard
        return np.array_equal(self.sweeps.power_dbm, other.sweeps.power_dbm, equal_nan=True)

    def chart(self, unit: Unit = Unit.DBM) -> Chart:
        mhz = self.sweeps.frequency_hz / MHZ
        layers = [
            Line(mhz, np.fmax.reduce(self.sweeps.power_dbm), "Peak", "muted"),
            Line(mhz, to_dbm(mean_mw(self.sweeps)), "Mean"),
        ]
        if len(self.off):
            layers.append(Line(mhz, to_dbm(mean_mw(self.off)), "Device off", "text", dashed=True))
        return Chart(f"{self.name} ({self.origin})", "Frequency (MHz)", f"Power ({unit})", layers)


def mean_mw(sweeps: Sweeps) -> NDArray[np.float64]:
    """Give the mean linear power of each bin, NaN where it was never measured."""
    seen = np.isfinite(sweeps.power_dbm)
    with np.errstate(invalid="ignore"):
        return np.asarray(to_mw(sweeps.power_dbm).sum(axis=0, where=seen) / seen.sum(axis=0))


def thinned(series: SweepSeries, share: float = 1.0) -> Sweeps:
    """Read evenly spaced sweeps, up to this share of what a reference keeps."""
    most = min(MAX_REFERENCE_SWEEPS, MAX_REFERENCE_SAMPLES // max(len(series.frequency_hz), 1))
    return series[:: max(-(-len(series) // max(int(most * share), 1)), 1)]


def describe_range(frequency_hz: NDArray[np.float64]) -> str:
    low, high = frequency_hz[[0, -1]] / MHZ
    return f"{low:.1f} to {high:.1f} MHz in {len(frequency_hz)} bins"


def step_hz(frequency_hz: NDArray[np.float64]) -> float:
    return float(np.median(np.diff(frequency_hz))) if len(frequency_hz) > 1 else 0.0


def once_per_range(make: Callable[[NDArray[np.float64]], T]) -> Callable[[NDArray[np.float64]], T]:
    """Cache a function of a sweep's frequencies."""
    made = lru_cache(maxsize=8)(lambda key: make(np.frombuffer(key)))
    return lambda frequency_hz: made(frequency_hz.tobytes())
