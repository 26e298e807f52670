"""What a spectrum analyzer's display shows of many sweeps. It needs no library."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from math import nan
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Ink, Line
from sightwalk.core.measurements import Sweeps, SweepSeries, Unit, to_dbm, to_mw
from sightwalk.core.measurements.channels import MHZ
from sightwalk.core.measurements.series import blocks
from sightwalk.core.measurements.traces import TimeSpan, rows_on_grid

MAX_COLUMNS = 2048  # more than a screen has pixels
LOWEST_DBM, HIGHEST_DBM = -200, 100  # of the histogram, wide enough for uncalibrated receivers
OVER_FLOOR_DB = 10  # where the level for the share of time starts out; more if the floor is rough
_GAP_STEPS = 1.9  # bins that are this many usual steps apart have at least one missing between
_LEVELS_PER_READ = 2**19

Levels = NDArray[np.floating]


class Trace(Enum):
    CURRENT = "Current"
    MEAN = "Mean"
    PEAK = "Peak"


class FrequencyGrid:
    """An even grid over a sweep's range, for pictures. Each column takes the peak of its bins."""

    def __init__(self, frequency_hz: NDArray[np.float64]) -> None:
        usual_hz, span_hz = _usual_step_hz(frequency_hz), float(np.ptp(frequency_hz))
        count = min(round(span_hz / usual_hz) + 1, MAX_COLUMNS)
        self.centre_hz, step_hz = np.linspace(frequency_hz[0], frequency_hz[-1], count), usual_hz
        if count > 1:
            step_hz = span_hz / (count - 1)
        self.low_hz, self.high_hz = self.centre_hz[[0, -1]] + [-step_hz / 2, step_hz / 2]
        self._first_bin = np.searchsorted(frequency_hz, self.centre_hz - step_hz / 2)
        nearest_hz = frequency_hz[nearest_bin(frequency_hz, self.centre_hz)]
        reach_hz = max(step_hz, _GAP_STEPS * usual_hz) / 2
        self._in_gap = np.abs(nearest_hz - self.centre_hz) > reach_hz
        self._one_for_one = np.array_equal(nearest_hz, frequency_hz) and not self._in_gap.any()

    def reduced(self, power_dbm: Levels) -> Levels:
        """Turn [..., bin] into [..., column]. A column that no bin is near is NaN."""
        if self._one_for_one:
            return power_dbm
        return np.where(self._in_gap, nan, np.fmax.reduceat(power_dbm, self._first_bin, axis=-1))


class SpectrumStatistics:
    """The traces and the histogram of levels of all the sweeps added, in memory of a fixed size."""

    def __init__(self, frequency_hz: NDArray[np.float64]) -> None:
        self.frequency_hz, self.columns = frequency_hz, FrequencyGrid(frequency_hz)
        self.sweep_count = 0
        self.start_s = self.end_s = nan  # of the first sweep and the last
        self._current_dbm: Levels = np.full(len(frequency_hz), nan)
        self._peak_dbm: Levels = self._current_dbm
        self._total_mw = np.zeros(len(frequency_hz))
        self._readings = np.zeros(len(frequency_hz), np.int64)
        # Row n counts the levels over LOWEST_DBM + n - 1, up to and including LOWEST_DBM + n.
        shape = HIGHEST_DBM - LOWEST_DBM + 1, len(self.columns.centre_hz)
        self._histogram = np.zeros(shape, np.int64)

    @classmethod
    def of(cls, series: SweepSeries) -> Self:
        statistics = cls(series.frequency_hz)
        for block in sweep_blocks(series):
            statistics.add(block)
        return statistics

    def add(self, sweeps: Sweeps) -> None:
        """Take newer sweeps of the same range."""
        if not len(sweeps):
            return
        measured = np.isfinite(sweeps.power_dbm)
        power_dbm = np.where(measured, sweeps.power_dbm, nan)
        self.start_s = self.start_s if self.sweep_count else float(sweeps.time_s[0])
        self.end_s = float(sweeps.time_s[-1])
        self.sweep_count += len(sweeps)
        self._current_dbm = power_dbm[-1].copy()
        self._peak_dbm = np.fmax(self._peak_dbm, np.fmax.reduce(power_dbm))
        self._total_mw += to_mw(power_dbm).sum(axis=0, where=measured)
        self._readings += measured.sum(axis=0)
        levels = np.ceil(self.columns.reduced(power_dbm)).clip(LOWEST_DBM, HIGHEST_DBM)
        columns = levels.shape[1]
        cells = (levels - LOWEST_DBM) * columns + np.arange(columns)
        np.add.at(self._histogram.ravel(), cells[np.isfinite(cells)].astype(np.intp), 1)

    def trace_dbm(self, trace: Trace) -> Levels:
        """Give a level for each bin, NaN where none was measured. The mean is of linear power."""
        if trace is Trace.MEAN:
            return to_dbm(_share(self._total_mw, self._readings))
        return self._peak_dbm if trace is Trace.PEAK else self._current_dbm

    def density(self, low_dbm: int, high_dbm: int) -> NDArray[np.float64]:
        """Give the share of sweeps [decibel, column] in each whole decibel between two levels."""
        return _share(self._histogram[_row(low_dbm) + 1 : _row(high_dbm) + 1], self._counted())

    def share_over(self, level_dbm: int) -> NDArray[np.float64]:
        """Give the share of sweeps in which each column was over a level."""
        return _share(self._histogram[_row(level_dbm) + 1 :].sum(axis=0), self._counted())

    def level_under(self, share: float) -> int:
        """Give the whole level that this share of all readings did not pass."""
        so_far = self._histogram.sum(axis=1).cumsum()
        return LOWEST_DBM + int(np.searchsorted(so_far, max(share * so_far[-1], 1)))

    @property
    def level_range(self) -> tuple[int, int]:
        """Round limits for an axis that holds all the readings but the lowest few."""
        return 5 * ((self.level_under(0.002) - 2) // 5), 5 * (self.level_under(1) // 5 + 1)

    @property
    def busy_level_dbm(self) -> int:
        """A level that noise does not reach. A quarter of all readings are taken to be noise."""
        floor_dbm = self.level_under(0.25)
        return floor_dbm + max(OVER_FLOOR_DB, 2 * (floor_dbm - self.level_under(0.05)))

    def chart(self, unit: Unit = Unit.DBM) -> Chart:
        traces: dict[Trace, Ink] = {Trace.PEAK: "muted", Trace.MEAN: 0}
        layers = [
            trace_line(self.frequency_hz, self.trace_dbm(trace), trace.value, ink)
            for trace, ink in (traces.items() if self.sweep_count > 1 else [(Trace.CURRENT, 0)])
        ]
        return Chart("Spectrum", "Frequency (MHz)", f"Power ({unit})", layers)

    def _counted(self) -> NDArray[np.int64]:
        return np.asarray(self._histogram.sum(axis=0))


@dataclass(frozen=True, eq=False)
class SweepWaterfall:
    """Each cell holds the peak of its sweeps and bins, so that no burst falls between pixels."""

    columns: FrequencyGrid
    span_s: TimeSpan
    power_dbm: Levels  # [row, column], the oldest row first; NaN in a gap

    @property
    def ends_in_gap(self) -> bool:
        return not np.isfinite(self.power_dbm[-2:]).any()

    @classmethod
    def of(cls, series: SweepSeries, span_s: TimeSpan, rows: int) -> Self:
        columns, time_s = FrequencyGrid(series.frequency_hz), series.times()
        last_sweep, edges_s = rows_on_grid(time_s, *span_s, rows)
        power_dbm = np.full((len(last_sweep), len(columns.centre_hz)), nan, np.float32)
        first = 0
        for block in sweep_blocks(series):
            # A sweep fills the rows until the next sweep, or until a gap.
            held = (first <= last_sweep) & (last_sweep < first + len(block))
            sweeps, of_row = np.unique(last_sweep[held] - first, return_inverse=True)
            levels = columns.reduced(block.power_dbm[sweeps])
            power_dbm[held] = np.fmax(power_dbm[held], levels[of_row])
            starts = np.searchsorted(block.time_s, edges_s)
            for row in np.flatnonzero(np.diff(starts) > held):  # those that hold other sweeps too
                peak_dbm = np.fmax.reduce(block.power_dbm[starts[row] : starts[row + 1]])
                power_dbm[row] = np.fmax(power_dbm[row], columns.reduced(peak_dbm))
            first += len(block)
        return cls(columns, (float(edges_s[0]), float(edges_s[-1])), power_dbm)


def sweep_blocks(series: SweepSeries) -> Iterator[Sweeps]:
    return blocks(series, max(_LEVELS_PER_READ // len(series.frequency_hz), 1))


def trace_line(
    frequency_hz: NDArray[np.float64], values: Levels, name: str = "", ink: Ink = 0
) -> Line:
    """Make a line over MHz that breaks where bins are missing. A bin on its own is a dash."""
    step_hz = _usual_step_hz(frequency_hz)
    after_gap = np.flatnonzero(np.diff(frequency_hz) > _GAP_STEPS * step_hz) + 1
    x = np.insert(frequency_hz, after_gap, frequency_hz[after_gap])
    y = np.insert(np.where(np.isfinite(values), values, nan), after_gap, nan)
    known = np.pad(np.isfinite(y), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    x, y = np.repeat(x, 1 + alone), np.repeat(y, 1 + alone)
    x[np.repeat(alone, 1 + alone)] += np.tile([-step_hz / 2, step_hz / 2], alone.sum())
    return Line(x / MHZ, y, name, ink)


def nearest_bin(
    frequency_hz: NDArray[np.float64], wanted_hz: NDArray[np.float64] | float
) -> NDArray[np.intp]:
    return np.asarray(np.searchsorted((frequency_hz[1:] + frequency_hz[:-1]) / 2, wanted_hz))


def _usual_step_hz(frequency_hz: NDArray[np.float64]) -> float:
    """A sweep of one bin has no step, and is drawn 1 MHz wide."""
    steps_hz = np.sort(np.diff(frequency_hz))
    return float(steps_hz[(len(steps_hz) - 1) // 2]) if len(steps_hz) else MHZ


def _row(level_dbm: int) -> int:
    return min(max(level_dbm, LOWEST_DBM), HIGHEST_DBM) - LOWEST_DBM


def _share(part: NDArray[np.number], whole: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.asarray(part / np.where(whole > 0, whole, nan))
