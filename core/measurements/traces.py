"""Measurements reduced to what a screen can show, reading no more of a long walk than that."""

import math
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Labels, Packets, Sweeps, Walk, rows_between
from sightwalk.core.measurements.series import Series

COLUMNS = 900  # the most that the timeline draws
MARGIN = 0.75  # views' widths read on each side, so that a pan finds its picture ready
MAX_READ_BYTES = 16 * 2**20
MAX_FREQUENCY_ROWS = 256

TimeSpan = tuple[float, float]  # start and end, in seconds


@dataclass(frozen=True, eq=False)
class CsiTrace:
    """Subcarrier levels and RSSI of the packets that analysis would take."""

    time_s: NDArray[np.float64]  # [packet]
    level_dbm: NDArray[np.float32]  # [packet, rx, tone]; NaN with no CSI
    rssi_dbm: NDArray[np.float32]  # [packet, rx]
    subcarriers: NDArray[np.int16]  # [tone]

    @classmethod
    def of(cls, packets: Packets) -> Self:
        """Scale each antenna's CSI to its RSSI: the card's gain control hides the true level."""
        packets = packets[packets.usable]
        iq = packets.iq.astype(np.float32)
        power = np.einsum("ptrsc,ptrsc->prt", iq, iq)
        with np.errstate(divide="ignore", invalid="ignore"):
            share_db = 10 * np.log10((power + 0.25) / power.sum(axis=2, keepdims=True))
        level_dbm = np.where(np.isfinite(share_db), share_db + packets.rssi_dbm[..., None], np.nan)
        for tones in set(packets.shape[:, 0].tolist()) - {0, len(packets.subcarriers)}:
            rows = packets.shape[:, 0] == tones
            level_dbm[rows] = _centred(level_dbm[rows, :, :tones], len(packets.subcarriers))
        return cls(packets.time_s, level_dbm, packets.rssi_dbm, packets.subcarriers)

    def followed_by(self, newer: "CsiTrace", keep_s: float) -> "CsiTrace":
        """Add newer packets, and forget what is older than `keep_s`."""
        if not len(newer.time_s):
            return self
        rx, tones = np.maximum(self.level_dbm.shape[1:], newer.level_dbm.shape[1:])
        kept = slice(int(np.searchsorted(self.time_s, newer.time_s[-1] - keep_s)), None)
        old, new = self._grown(rx, tones), newer._grown(rx, tones)
        return CsiTrace(
            np.concatenate([old.time_s[kept], new.time_s]),
            np.concatenate([old.level_dbm[kept], new.level_dbm]),
            np.concatenate([old.rssi_dbm[kept], new.rssi_dbm]),
            max(self.subcarriers, newer.subcarriers, key=len),
        )

    def _grown(self, rx: int, tones: int) -> "CsiTrace":
        if self.level_dbm.shape[1:] == (rx, tones):
            return self
        more = (0, rx - self.rssi_dbm.shape[1])
        level_dbm = np.pad(self.level_dbm, ((0, 0), more, (0, 0)), constant_values=np.nan)
        rssi_dbm = np.pad(self.rssi_dbm, ((0, 0), more), constant_values=np.nan)
        return replace(self, level_dbm=_centred(level_dbm, tones), rssi_dbm=rssi_dbm)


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
    time_s: NDArray[np.float64], start_s: float, end_s: float, count: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Give the row to draw in each of about `count` cells (-1 in a gap), and the cells' edges.

    The grid is anchored at zero, so that a picture does not shimmer as it scrolls.
    """
    step_s = (end_s - start_s) / count
    edges_s = (np.floor(start_s / step_s) + np.arange(count + 2)) * step_s
    if not len(time_s):
        return np.full(count + 1, -1), edges_s
    rows = np.searchsorted(time_s, edges_s[1:]) - 1
    usual_s = float(np.percentile(np.diff(time_s), 75)) if len(time_s) > 1 else step_s
    rows[edges_s[:-1] - time_s[rows] > max(3 * usual_s, 0.15)] = -1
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
    low, high = np.percentile(sample, tails)
    if before[0] <= low < before[0] + 12 and before[1] - 12 < high <= before[1]:
        return before
    bottom = 5 * float(np.floor(low / 5 - 0.1))
    return bottom, max(5 * float(np.ceil(high / 5 + 0.1)), bottom + 15)


def _centred(levels: NDArray[np.float32], tones: int) -> NDArray[np.float32]:
    """Pad the last axis on both sides, which puts a 20 MHz packet amid 40 MHz ones."""
    spare = tones - levels.shape[2]
    return np.pad(
        levels, ((0, 0), (0, 0), (spare // 2, spare - spare // 2)), constant_values=np.nan
    )


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The packets and sweeps around one view, thinned to about one for each column."""

    view: TimeSpan
    csi: CsiTrace
    sweeps: Sweeps

    @classmethod
    def read(cls, walk: Walk, view: TimeSpan, usable_share: float) -> Self:
        margin_s = MARGIN * (view[1] - view[0])
        around = view[0] - margin_s, view[1] + margin_s
        tones, rx, streams = walk.packets.largest_shape
        wanted = COLUMNS / max(usable_share, 1 / 8)
        packets = walk.packets[_rows(walk.packets, view, around, wanted, 4 * tones * rx * streams)]
        sweep_bytes = 4 * len(walk.sweeps.frequency_hz)
        sweeps = walk.sweeps[_rows(walk.sweeps, view, around, COLUMNS, sweep_bytes)]
        return cls(view, CsiTrace.of(packets), _narrowed(sweeps))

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
