"""Measurements reduced to what a screen can show, reading no more of a long walk than that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, dropwhile
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Labels, Packets, Sweeps, Walk, rows_between
from sightwalk.core.measurements.series import Series
from sightwalk.core.measurements.waterfalls import CsiView, Waterfall, stacked

COLUMNS = 900  # the most that the timeline draws
MARGIN = 0.75  # views' widths read on each side, so that a pan finds its picture ready
MAX_READ_BYTES = 16 * 2**20
MAX_FREQUENCY_ROWS = 256

TimeSpan = tuple[float, float]  # start and end, in seconds


@dataclass(frozen=True, eq=False)
class CsiTrace:
    """The packets that analysis would take. A view of them is worked out when it is asked for."""

    time_s: NDArray[np.float64]  # [packet]
    rssi_dbm: NDArray[np.float32]  # [packet, rx]
    _blocks: tuple[Packets, ...]  # as they came; the first may begin with packets that are gone
    _shown: dict[CsiView, Waterfall] = field(default_factory=dict)  # the last one asked for

    @classmethod
    def of(cls, packets: Packets) -> Self:
        packets = packets[packets.usable]
        return cls(packets.time_s, packets.rssi_dbm, (packets,))

    @property
    def lacks_rssi(self) -> bool:
        return len(self.time_s) > 0 and not np.isfinite(self.rssi_dbm).any()

    def waterfall(self, view: CsiView) -> Waterfall:
        if view not in self._shown:
            packets = Packets.join(self._blocks)
            self._shown.clear()
            self._shown[view] = Waterfall.of(packets[len(packets) - len(self.time_s) :], view)
        return self._shown[view]

    def forget_views(self) -> None:
        """Stop extending the last view with each block, as while nobody sees it."""
        self._shown.clear()

    def followed_by(self, packets: Packets, keep_s: float) -> "CsiTrace":
        """Add newer packets, and forget what is older than `keep_s`."""
        if not len(packets := packets[packets.usable]):
            return self
        oldest_s = packets.time_s[-1] - keep_s
        if not len(self.time_s) or self.time_s[-1] < oldest_s:
            return CsiTrace.of(packets)
        kept = slice(int(np.searchsorted(self.time_s, oldest_s)), None)
        time_s = np.concatenate([self.time_s[kept], packets.time_s])
        blocks = dropwhile(lambda block: block.time_s[-1] < oldest_s, self._blocks)
        extended = (each.followed_by(packets, kept) for each in self._shown.values())
        rssi_dbm = stacked(self.rssi_dbm[kept], packets.rssi_dbm)
        return CsiTrace(time_s, rssi_dbm, (*blocks, packets), {w.view: w for w in extended if w})


def thinned(packets: Packets, step_s: float) -> Packets:
    """Keep one usable packet in each `step_s`, one with CSI where there is a choice."""
    rows = np.flatnonzero(packets.usable)
    rows = rows[np.argsort(~packets.has_csi[rows], kind="stable")]
    _, first = np.unique(packets.time_s[rows] // step_s, return_index=True)
    return packets[rows[first]]


def recent(earlier: Sweeps, newer: Sweeps, keep_s: float, at_least: int = 1) -> Sweeps:
    """Add newer sweeps, and forget those of another range, or older than `keep_s` and spare."""
    joined = Sweeps.join([earlier, newer]) if earlier.same_range(newer) else newer
    if len(joined) <= at_least:
        return joined
    first = int(np.searchsorted(joined.time_s, joined.time_s[-1] - keep_s))
    return joined[min(first, len(joined) - at_least) :]


def rows_on_grid(
    time_s: NDArray[np.float64], start_s: float, end_s: float, count: int, ahead_s: float = 0
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Give the row to draw in each of about `count` cells (-1 in a gap), and the cells' edges.

    The grid is anchored at zero, so that a picture does not shimmer as it scrolls. It runs on
    for `ahead_s`, and the last row is held that much longer, since the next may be on its way.
    """
    step_s = (end_s - start_s) / count
    count += math.ceil(ahead_s / step_s)
    edges_s = (math.floor(start_s / step_s) + np.arange(count + 2, dtype=np.float64)) * step_s
    if not len(time_s):
        return np.full(count + 1, -1), edges_s
    rows = time_s.searchsorted(edges_s[1:]) - 1
    (usual_s,) = _percentiles(time_s[1:] - time_s[:-1], [75]) if len(time_s) > 1 else [step_s]
    held_s = max(3 * usual_s, 0.15) + ahead_s * (rows == len(time_s) - 1)
    rows[edges_s[:-1] - time_s[rows] > held_s] = -1
    return rows, edges_s


def gathered(values: NDArray[np.float32], rows: NDArray[np.intp]) -> NDArray[np.float32]:
    """Take these rows, with NaN for row -1."""
    taken = values[rows]
    taken[rows < 0] = np.nan
    return taken


def steady_range(
    values: NDArray[np.float32], before: tuple[float, float], tails: tuple[float, float] = (1, 100)
) -> tuple[float, float]:
    """Fit a range in steps of 5 dB, keeping the one before while it still does."""
    sample = values[:: 1 + len(values) // 64] if values.size > 20_000 else values
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        return before
    low, high = _percentiles(sample, tails)
    if before[0] <= low < before[0] + 12 and before[1] - 12 < high <= before[1]:
        return before
    bottom = 5 * float(np.floor(low / 5 - 0.1))
    return bottom, max(5 * float(np.ceil(high / 5 + 0.1)), bottom + 15)


def _percentiles(values: NDArray[np.floating], percents: Sequence[float]) -> list[float]:
    """On a few thousand values, a sort takes a fraction of the time of `np.percentile`."""
    ordered, found = np.sort(values), []
    for percent in percents:
        row, beyond = divmod(percent / 100 * (len(values) - 1), 1)
        near = ordered[int(row) : int(row) + 2].tolist()
        found.append(near[0] + beyond * (near[-1] - near[0]))
    return found


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The packets and sweeps around one view, thinned to about one for each column."""

    view: TimeSpan
    csi: CsiTrace
    sweeps: Sweeps

    @classmethod
    def read(
        cls, walk: Walk, view: TimeSpan, usable_share: float, shown: CsiView = CsiView.AMPLITUDE
    ) -> Self:
        margin_s = MARGIN * (view[1] - view[0])
        around = view[0] - margin_s, view[1] + margin_s
        tones, rx, streams = walk.packets.largest_shape
        wanted = COLUMNS / max(usable_share, 1 / 8)
        packets = walk.packets[_rows(walk.packets, view, around, wanted, 4 * tones * rx * streams)]
        sweep_bytes = 4 * len(walk.sweeps.frequency_hz)
        sweeps = walk.sweeps[_rows(walk.sweeps, view, around, COLUMNS, sweep_bytes)]
        csi = CsiTrace.of(packets)
        csi.waterfall(shown)  # here, rather than in the thread that draws it
        return cls(view, csi, _narrowed(sweeps))

    def suits(self, view: TimeSpan) -> bool:
        """Say whether it is fine enough for this view, and reaches well past both its ends."""
        width_s = self.view[1] - self.view[0]
        slack_s = MARGIN / 2 * width_s
        inside = self.view[0] - slack_s <= view[0] and view[1] <= self.view[1] + slack_s
        return inside and view[1] - view[0] > 0.7 * width_s


def spans_in(labels: Labels, view: TimeSpan) -> Labels:
    rows = slice(np.searchsorted(labels.end_s, view[0]), np.searchsorted(labels.start_s, view[1]))
    return Labels(labels.start_s[rows], labels.end_s[rows], labels.los[rows])


def nearest(times_s: NDArray[np.float64], time_s: float) -> float:
    return float(times_s[np.abs(times_s - time_s).argmin()]) if len(times_s) else math.inf


def _rows(series: Series[Any], view: TimeSpan, around: TimeSpan, wanted: float, size: int) -> slice:
    """Pick rows at a step from row zero, so that the picture holds still from read to read."""
    shown, rows = rows_between(series, *view), rows_between(series, *around)
    to_fit_memory = (rows.stop - rows.start) * (size + 100) // MAX_READ_BYTES + 1
    step = _prime_step(max(int((shown.stop - shown.start) / wanted), to_fit_memory))
    return slice(max(0, rows.start // step - 1) * step, rows.stop + step, step)


def _prime_step(step: int) -> int:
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
