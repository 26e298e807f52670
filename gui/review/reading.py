"""Reading no more of a walk than a screen can show, however long it is. No Qt here."""

import math
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Labels, Sweeps, Walk, rows_between
from sightwalk.core.measurements.series import Series
from sightwalk.gui.plots.traces import CsiTrace

COLUMNS = 900  # the most that the timeline draws
MARGIN = 0.75  # views' widths read on each side, so that a pan finds its picture ready
MAX_READ_BYTES = 16 * 2**20
MAX_FREQUENCY_ROWS = 256

View = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The packets and sweeps around one view, thinned to about one for each column."""

    view: View
    csi: CsiTrace
    sweeps: Sweeps

    @classmethod
    def read(cls, walk: Walk, view: View, usable_share: float) -> Self:
        margin_s = MARGIN * (view[1] - view[0])
        around = view[0] - margin_s, view[1] + margin_s
        tones, rx, streams = walk.packets.largest_shape
        wanted = COLUMNS / max(usable_share, 1 / 8)
        packets = walk.packets[_rows(walk.packets, view, around, wanted, 4 * tones * rx * streams)]
        sweep_bytes = 4 * len(walk.sweeps.frequency_hz)
        sweeps = walk.sweeps[_rows(walk.sweeps, view, around, COLUMNS, sweep_bytes)]
        return cls(view, CsiTrace.of(packets), _narrowed(sweeps))

    def suits(self, view: View) -> bool:
        """Say whether it is fine enough for this view, and reaches well past both its ends."""
        width_s = self.view[1] - self.view[0]
        slack_s = MARGIN / 2 * width_s
        inside = self.view[0] - slack_s <= view[0] and view[1] <= self.view[1] + slack_s
        return inside and view[1] - view[0] > 0.7 * width_s


def spans_in(labels: Labels, view: View) -> Labels:
    rows = slice(np.searchsorted(labels.end_s, view[0]), np.searchsorted(labels.start_s, view[1]))
    return Labels(labels.start_s[rows], labels.end_s[rows], labels.los[rows])


def nearest(times_s: NDArray[np.float64], time_s: float) -> float:
    return float(times_s[np.abs(times_s - time_s).argmin()]) if len(times_s) else math.inf


def _rows(series: Series[object], view: View, around: View, wanted: float, size: int) -> slice:
    """Pick rows at a step from row zero, so that the picture holds still from read to read."""
    shown, rows = rows_between(series, *view), rows_between(series, *around)
    step = _unrhythmic(
        max(
            int((shown.stop - shown.start) / wanted),
            (rows.stop - rows.start) * (size + 100) // MAX_READ_BYTES + 1,
        )
    )
    return slice(max(0, rows.start // step - 1) * step, rows.stop + step, step)


def _unrhythmic(step: int) -> int:
    """Two transmitters that take turns would hide one another at an even step. Use a prime."""
    if step < 3:
        return 1
    return next(n for n in count(step) if all(n % d for d in range(2, math.isqrt(n) + 1)))


def _narrowed(sweeps: Sweeps) -> Sweeps:
    """Keep the peak of neighbouring bins, so that a narrow signal is not lost between pixels."""
    bins = len(sweeps.frequency_hz)
    if bins <= MAX_FREQUENCY_ROWS:
        return sweeps
    starts = np.linspace(0, bins, MAX_FREQUENCY_ROWS, endpoint=False).astype(int)
    frequency_hz = np.linspace(sweeps.frequency_hz[0], sweeps.frequency_hz[-1], len(starts))
    return Sweeps(sweeps.time_s, frequency_hz, np.fmax.reduceat(sweeps.power_dbm, starts, axis=1))
