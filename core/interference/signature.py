"""A device as the library keeps it: a reference recording, or a shape computed from a standard."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from math import ceil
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
    return series[:: max(ceil(len(series) / max(int(most * share), 1)), 1)]


def describe_range(frequency_hz: NDArray[np.float64]) -> str:
    low, high = frequency_hz[[0, -1]] / MHZ
    return f"{low:.1f} to {high:.1f} MHz in {len(frequency_hz)} bins"


def step_hz(frequency_hz: NDArray[np.float64]) -> float:
    """Give the median step. `np.median` takes five times as long, and each window asks often."""
    steps_hz = np.sort(frequency_hz[1:] - frequency_hz[:-1])
    middle = len(steps_hz) // 2
    return float(steps_hz[middle] + steps_hz[~middle]) / 2 if len(steps_hz) else 0.0


def once_per_range(make: Callable[[NDArray[np.float64]], T]) -> Callable[[NDArray[np.float64]], T]:
    """Cache a function of a sweep's frequencies."""
    made = lru_cache(maxsize=8)(lambda key: make(np.frombuffer(key)))
    return lambda frequency_hz: made(frequency_hz.tobytes())


# Corners of a spectrum: MHz from the channel's centre, and dB under its top.
Outline = tuple[tuple[float, float], ...]

# IEEE 802.11 OFDM fills 16.6 MHz. Its mask allows -20 dB at 11 MHz and -28 dB at 20 MHz.
OFDM: Outline = ((0, 0), (8.5, 0), (11, -24), (20, -36), (30, -70))
# IEEE 802.15.4 half-sine O-QPSK at 2 Mchip/s, seen through a filter of about 600 kHz.
OQPSK: Outline = ((0, 0), (0.6, -2), (1.1, -9), (1.5, -19), (2.2, -25), (3.5, -36), (7, -70))
# Bluetooth GFSK, whose 20 dB bandwidth is at most 1 MHz, through a filter of about 600 kHz.
GFSK: Outline = ((0, 0), (0.3, -1), (0.8, -15), (2, -45), (3, -70))

PLOT_HZ = np.arange(2380, 2510.1, 0.25) * MHZ


@dataclass(frozen=True)
class Standard:
    channels_mhz: tuple[int, ...]  # it hops evenly over these
    outline: Outline
    duty: float  # only typical

    def levels_db(self, frequency_hz: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give the level [channel, bin] of a burst."""
        offset_mhz = np.abs(frequency_hz / MHZ - np.array(self.channels_mhz)[:, None])
        corners_mhz, corners_db = np.transpose(self.outline)
        return np.asarray(np.interp(offset_mhz, corners_mhz, corners_db, right=-200))

    @property
    def centre_mhz(self) -> float:
        return float(np.mean(self.channels_mhz))

    def fits(self, frequency_hz: NDArray[np.float64]) -> bool:
        """Tell whether a sweep of this range reaches at least half of its channels."""
        low, high = frequency_hz[[0, -1]] / MHZ
        return bool(np.mean([low <= mhz <= high for mhz in self.channels_mhz]) >= 0.5)


WIFI = {f"Wi-Fi channel {n}": Standard((2407 + 5 * n,), OFDM, 0.05) for n in range(1, 14)}
STANDARDS = {
    **WIFI,
    **{f"Zigbee channel {n}": Standard((2350 + 5 * n,), OQPSK, 0.15) for n in range(11, 27)},
    "Bluetooth": Standard(tuple(range(2402, 2481)), GFSK, 0.7),
}


def generic_signature(key: str, name: str = "") -> Signature:
    """Draw a standard as a reference with one sweep for each of its channels."""
    standard = STANDARDS[key]
    burst_dbm = standard.levels_db(PLOT_HZ) - 45
    power_dbm = to_dbm(to_mw(burst_dbm) + to_mw(-100)).astype(np.float32)
    reference = Sweeps(np.arange(len(power_dbm), dtype=np.float64), PLOT_HZ, power_dbm)
    return Signature(name or key, reference, standard=key, source="computed from its standard")
