"""CSI as the rows of a picture: its amplitude, its phase, or its delay profile."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HT_SUBCARRIERS, SUBCARRIER_SPACING_HZ, Layout, Packets
from sightwalk.core.measurements.cleaning import ToneLayout, cleaner_for, slices

_MOST_ROWS = 128
_BRIDGED_HZ = 2.1 * SUBCARRIER_SPACING_HZ  # DC, a pilot, and the tones that an Intel 5300 skips
_DELAYS_NS = np.arange(-300.0, 457.0, 12.0)
_NO_CSI = Layout(tuple(HT_SUBCARRIERS[56].tolist()))


class CsiView(Enum):
    AMPLITUDE = "Amplitude"
    PHASE = "Phase"
    DELAY = "Delay profile"


@dataclass(frozen=True, eq=False)
class Waterfall:
    """One view of some packets. Whatever was not measured is NaN.

    Amplitude is in the RSSI's unit or, unless `absolute`, in dB from the packet's mean tone.
    Phase is in degrees, and the delay profile in dB under its peak. Both are of the first stream,
    cleaned as the default network cleans it.
    """

    view: CsiView
    values: NDArray[np.float32]  # [packet, rx, row]
    widest: Layout  # whose band the rows span
    absolute: bool

    @classmethod
    def of(cls, packets: Packets, view: CsiView, earlier: "Waterfall | None" = None) -> Self:
        """Give it the rows and the scale of an `earlier` one, if those can hold these packets."""
        groups = list(packets.layouts.groups())
        layouts = ([earlier.widest] if earlier else []) + [layout for layout, _ in groups]
        widest = max(layouts, key=lambda each: np.ptp(_offsets_hz(each)), default=_NO_CSI)
        absolute = bool(np.isfinite(packets.rssi_dbm).any() or (earlier and earlier.absolute))
        size = len(_DELAYS_NS if view is CsiView.DELAY else _rows_hz(widest))
        values = np.full((len(packets), packets.largest_shape[1], size), np.nan, np.float32)
        for layout, rows in groups:
            iq = packets.iq[rows, : len(layout.subcarriers)]
            if view is CsiView.AMPLITUDE:
                rssi_dbm = packets.rssi_dbm[rows] if absolute else None
                values[rows] = _amplitude(iq, rssi_dbm, layout, widest)
            else:
                links = np.ascontiguousarray(iq[:, :, :, 0].swapaxes(1, 2))
                draw = _phase if view is CsiView.PHASE else _delay_profile
                drawn = draw(links.reshape(-1, *links.shape[2:]), layout, widest)
                values[rows] = drawn.reshape(*links.shape[:2], size)
        return cls(view, values, widest, absolute)

    @property
    def extent(self) -> tuple[float, float]:
        """The outer edges of the rows: in ns after the peak, or in MHz from the band's centre."""
        rows = _DELAYS_NS if self.view is CsiView.DELAY else _rows_hz(self.widest) / 1e6
        half_step = (rows[1] - rows[0]) / 2
        return float(rows[0] - half_step), float(rows[-1] + half_step)

    def followed_by(self, newer: Packets, kept: slice) -> "Waterfall | None":
        """Add to the packets that are `kept`. Give None if the rows or the scale must change."""
        added = Waterfall.of(newer, self.view, self)
        fits = added.widest is self.widest and added.absolute == self.absolute
        return replace(self, values=stacked(self.values[kept], added.values)) if fits else None


def stacked(older: NDArray[np.float32], newer: NDArray[np.float32]) -> NDArray[np.float32]:
    """Join arrays [packet, rx, ...], with NaN for the antennas that either lacks."""
    shape = len(older) + len(newer), max(older.shape[1], newer.shape[1]), *newer.shape[2:]
    if older.shape[1] == newer.shape[1]:
        return np.concatenate([older, newer])
    joined = np.full(shape, np.nan, np.float32)
    joined[: len(older), : older.shape[1]], joined[len(older) :, : newer.shape[1]] = older, newer
    return joined


def _amplitude(
    iq: NDArray[np.int16], rssi_dbm: NDArray[np.float32] | None, layout: Layout, widest: Layout
) -> NDArray[np.float32]:
    """Scale each antenna's CSI to its RSSI: the radio's gain control hides the true level."""
    measured, nearest = _nearest_tones(layout, widest)
    values = (iq[:, measured] if layout.unmeasured else iq).astype(np.float32)
    power = np.einsum("ptrsc,ptrsc->prt", values, values)
    total = np.where(power.any(axis=2), power.sum(axis=2), np.nan)
    total_db = 10 * np.log10(max(len(measured), 1)) if rssi_dbm is None else rssi_dbm
    level = 10 * np.log10(_at(power, nearest) + 0.25)
    return np.asarray(level + (total_db - 10 * np.log10(total))[..., None], np.float32)


def _phase(iq: NDArray[np.int16], layout: Layout, widest: Layout) -> NDArray[np.float32]:
    """Give each slice's phase against its strongest path's, so a lone path is flat at zero."""
    phases = [np.empty((len(iq), 0), np.float32)]
    for part in slices(layout):
        aligned = cleaner_for(part.tones).aligned(_smooth(part.of(iq), part.tones))
        phases.append(np.angle(aligned * aligned.mean(axis=1, keepdims=True).conj(), deg=True))
    return _at(np.concatenate(phases, axis=1), _nearest_points(layout, widest))


def _delay_profile(iq: NDArray[np.int16], layout: Layout, _: Layout) -> NDArray[np.float32]:
    profiles = [
        cleaner_for(part.tones).delay_profile(_smooth(part.of(iq), part.tones), _to(part.tones))
        for part in slices(layout)
    ]
    if not profiles:
        return np.full((len(iq), len(_DELAYS_NS)), np.nan, np.float32)
    return np.asarray(10 * np.log10(np.mean(profiles, axis=0) + 1e-6))


def _smooth(iq: NDArray[np.int16], tones: ToneLayout) -> NDArray[np.complex64]:
    """A link that a packet lacks is stored as zeros, and comes out as NaN."""
    smooth = cleaner_for(tones).smooth(iq.astype(np.float32).view(np.complex64)[..., 0])
    smooth[~iq.any(axis=(1, 2))] = np.nan
    return np.asarray(smooth)


@lru_cache(maxsize=64)
def _to(tones: ToneLayout) -> NDArray[np.complex64]:
    return np.asarray(cleaner_for(tones).to_delays(_DELAYS_NS * 1e-9))


def _at(values: NDArray[np.float32], nearest: NDArray[np.intp]) -> NDArray[np.float32]:
    """Take these places on the last axis, with NaN for -1."""
    blank = np.full((*values.shape[:-1], 1), np.nan, np.float32)
    return np.concatenate([values, blank], axis=-1).take(nearest, axis=-1)


@lru_cache(maxsize=256)
def _offsets_hz(layout: Layout) -> NDArray[np.float64]:
    return np.array(layout.subcarriers, np.float64) * layout.spacing_hz


@lru_cache(maxsize=64)
def _rows_hz(widest: Layout) -> NDArray[np.float64]:
    low, high = _offsets_hz(widest).min(), _offsets_hz(widest).max()
    rows = ceil((high - low) / SUBCARRIER_SPACING_HZ) + 1
    return np.linspace(low, max(high, low + SUBCARRIER_SPACING_HZ), np.clip(rows, 2, _MOST_ROWS))


@lru_cache(maxsize=256)
def _nearest_tones(layout: Layout, widest: Layout) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Give the measured tones, and which of them each row shows."""
    measured = np.flatnonzero(layout.measured)
    steps_hz = np.diff(_offsets_hz(layout))
    reach_hz = max(_BRIDGED_HZ, float(np.median(steps_hz)) / 2 if len(steps_hz) else 0)
    return measured, _nearest(_offsets_hz(layout)[measured], layout, widest, reach_hz)


@lru_cache(maxsize=256)
def _nearest_points(layout: Layout, widest: Layout) -> NDArray[np.intp]:
    """Say which of the slices' points each row shows. Far from any measured tone, it is none."""
    cleaners = [cleaner_for(part.tones) for part in slices(layout)]
    points = np.concatenate([[], *(each.centre + each.grid for each in cleaners)])
    nearest = _nearest(points * SUBCARRIER_SPACING_HZ, layout, widest, _BRIDGED_HZ)
    return np.where(_nearest_tones(layout, widest)[1] < 0, -1, nearest)


def _nearest(
    offsets_hz: NDArray[np.float64], layout: Layout, widest: Layout, reach_hz: float
) -> NDArray[np.intp]:
    """A narrow packet lies where its centre says, or amid the wide ones if that is not known."""
    rows_hz, shift_hz = _rows_hz(widest), layout.centre_hz - widest.centre_hz
    if not len(offsets_hz):
        return np.full(len(rows_hz), -1)
    is_within = layout.centre_hz and widest.centre_hz and rows_hz[0] < shift_hz < rows_hz[-1]
    distance_hz = np.abs(rows_hz[:, None] - offsets_hz - (shift_hz if is_within else 0))
    return np.where(distance_hz.min(axis=1) <= reach_hz, distance_hz.argmin(axis=1), -1)
