"""The sweeps of a recording between two times."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import SightwalkError
from sightwalk.core.measurements import Sweeps, SweepSeries, Walk, rows_between
from sightwalk.core.measurements.series import Series
from sightwalk.core.measurements.traces import TimeSpan


class Stretch(Series[Sweeps]):
    """A series that is read on demand. Another thread may `abandon` it, to end the work on it."""

    def __init__(self, series: SweepSeries, start_s: float, end_s: float) -> None:
        self._series, self._abandoned = series, False
        rows = rows_between(series, start_s, end_s)
        self._rows = range(rows.start, rows.stop)

    @property
    def frequency_hz(self) -> NDArray[np.float64]:
        return self._series.frequency_hz

    def __len__(self) -> int:
        return len(self._rows)

    def read(self, rows: slice) -> Sweeps:
        if self._abandoned:
            raise SightwalkError("This stretch is no longer wanted.")
        return self._series[self._in_series(rows)]

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self._series.times(self._in_series(rows))

    def abandon(self) -> None:
        self._abandoned = True

    def _in_series(self, rows: slice) -> slice:
        taken = self._rows[rows]
        return slice(taken.start, taken.stop, taken.step)


def with_a_sweep(walk: Walk, span_s: TimeSpan) -> TimeSpan:
    """Cut a span to the walk. For one that holds no sweep, give that of the sweep before it."""
    start_s, end_s = max(span_s[0], 0.0), min(span_s[1], walk.duration_s)
    rows = rows_between(walk.sweeps, start_s, end_s)
    if rows.stop > rows.start:
        return start_s, end_s
    row = max(rows.start - 1, 0)
    start_s = float(walk.sweeps.times(slice(row, row + 1))[0])
    later_s = [each for each in walk.sweeps.times(slice(row, row + 2)).tolist() if each > start_s]
    return start_s, later_s[0] if later_s else max(walk.duration_s, start_s + 1e-3)
