"""A packet's channel without what the radio adds: its rotations, timing offset, gain and noise.

The default network and the phase and delay views both see a channel through this code. Its arrays
are indexed [row, tone] and lie in memory row last, where NumPy works across tones far faster.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import log2, pi
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements.layouts import SUBCARRIER_SPACING_HZ, Layout

ToneLayout = tuple[int, ...]  # measured tones, rising, in subcarriers of 312.5 kHz
Csi = NDArray[np.complex64]
_Floats = NDArray[np.float32]

# These are judgements. Stored weights depend on all of them.
DELAY_TAPS = 32
PEAK_TAP = 12
_NARROW, _WIDE = 28, 58  # subcarriers on each side of the centre, at 20 and 40 MHz
_TAP_S = 12e-9  # at 40 MHz; a narrower band has wider taps
_SPARSEST_STEP = 4  # an Intel 5300's, at 40 MHz
_WIDEST_HOLE = 6  # DC and a spoiled tone; the 20 MHz copies of a legacy frame are 12 apart

_PER_20_MHZ = 64  # subcarriers
# The quarter turns by which 802.11n and ac send each 20 MHz of a frame ahead, by the frame's width
# in subcarriers. 802.11ax turns none. Radios leave them in their CSI, and so does a walk.
_QUARTER_TURNS = {64: (0,), 128: (0, 1), 256: (0, 2, 2, 2), 512: (0, 2, 2, 2) * 2}


@dataclass(frozen=True, eq=False)
class Slice:
    """Some of a layout's measured tones, to be taken as one channel."""

    tones: ToneLayout
    columns: NDArray[np.intp]  # [tone], where a packet stores each
    quarter_turns: NDArray[np.intp]  # [tone], to be undone

    def of(self, iq: NDArray[np.int16]) -> NDArray[np.int16]:
        """Take these tones of [row, tone, (re, im)], turned back. Each pair moves as one word."""
        if len(self.columns) == iq.shape[1] and not self.quarter_turns.any():
            return iq
        taken = iq.view(np.int32).take(self.columns, axis=1).view(np.int16)
        edges = np.flatnonzero(np.diff(self.quarter_turns, prepend=-1, append=-1)).tolist()
        for first, end in pairwise(edges):
            re, im = taken[:, first:end, 0], taken[:, first:end, 1]
            for _ in range(self.quarter_turns[first]):
                re[...], im[...] = im.copy(), -re
        return taken


@lru_cache(maxsize=256)
def whole(layout: Layout) -> tuple[Slice, ...]:
    """Give the measured tones as they were received. Of 802.11ax's, that is every fourth."""
    numbers = np.array(layout.subcarriers) * (layout.spacing_hz / SUBCARRIER_SPACING_HZ)
    columns = np.flatnonzero(layout.measured & (numbers % 1 == 0))
    tones = tuple(numbers[columns].astype(int).tolist())
    return (Slice(tones, columns, np.zeros_like(columns)),) if tones else ()


@lru_cache(maxsize=256)
def slices(layout: Layout) -> tuple[Slice, ...]:
    """Cut the frame into channels of 40 MHz, or else of 20, and leave out any with too few tones.

    So each copy of a legacy frame stands alone, as it must: a receiver may time each on its own.
    """
    if not (measured := whole(layout)) or len(measured[0].tones) < 2:
        return ()
    tones, columns = np.array(measured[0].tones), measured[0].columns
    ends = np.array(layout.subcarriers)[[0, -1]] * (layout.spacing_hz / SUBCARRIER_SPACING_HZ)
    width = _width(tones)
    if width not in _QUARTER_TURNS:
        return ()
    # A frame that is narrower than the receiver's band fills an aligned part of it.
    lowest = ends.mean() - max(_width(ends), width) / 2
    lowest += (tones[[0, -1]].mean() - lowest) // width * width
    # A tone on a border belongs to the sub-band above it in 802.11ac, and below it in 802.11n.
    above_lowest = tones - lowest - 0.25 * (width == 2 * _PER_20_MHZ)
    sub_band = np.clip(above_lowest // _PER_20_MHZ, 0, width // _PER_20_MHZ - 1)
    turns = np.take(_QUARTER_TURNS[width], sub_band.astype(np.intp))
    turns *= layout.spacing_hz == SUBCARRIER_SPACING_HZ

    def filling(part: NDArray[np.bool_]) -> list[Slice]:
        found = Slice(tuple(tones[part].tolist()), columns[part], turns[part])
        return [found] if found.tones and half_width(found.tones) else []

    found = []
    for lower in np.unique(sub_band // 2) * 2:
        halves = sub_band == lower, sub_band == lower + 1
        found += filling(halves[0] | halves[1]) or filling(halves[0]) + filling(halves[1])
    return tuple(found)


def _width(tones: NDArray[Any]) -> int:
    """Give the width, in subcarriers, of the channel that these tones about fill."""
    return int(_PER_20_MHZ * 2 ** max(0, round(log2(max(np.ptp(tones), 1) / (2 * _NARROW)))))


@lru_cache(maxsize=256)
def half_width(layout: ToneLayout) -> int | None:
    """Say whether these tones cover 20 or 40 MHz, closely enough to be filled in."""
    span, steps = layout[-1] - layout[0], np.diff(layout)
    fitting = [half for half in (_NARROW, _WIDE) if 0.9 * half <= span / 2 <= 1.13 * half]
    if not fitting or steps.min() <= 0:
        return None
    is_dense = np.median(steps) <= _SPARSEST_STEP and steps.max() <= _WIDEST_HOLE
    return fitting[0] if is_dense else None


def is_wide(layout: ToneLayout) -> bool:
    return half_width(layout) == _WIDE


class ToneCleaner:
    """The fixed transforms of one slice's tones.

    They resample its tones on a grid of points: every other subcarrier, with no gap at DC.
    """

    def __init__(self, layout: ToneLayout) -> None:
        self.wide = is_wide(layout)
        half = _WIDE if self.wide else _NARROW
        self.centre = (layout[0] + layout[-1]) / 2
        offset = np.array(layout) - self.centre
        self.offset = offset.astype(np.float32)  # [tone], in subcarriers from the centre
        self._step = int(np.bincount(np.diff(layout)).argmax())  # the commonest, from tone to tone
        self._neighbours = (np.diff(layout) == self._step).astype(np.complex64)

        self.grid, tap_s = np.arange(-half, half + 1, 2), _TAP_S * _WIDE / half
        self._to_grid = _estimator(offset, self.grid).astype(np.complex64)
        self._tap_turn = (2 * pi * SUBCARRIER_SPACING_HZ * tap_s * self.grid).astype(np.float32)
        self._taps = np.arange(DELAY_TAPS, dtype=np.float32) - PEAK_TAP
        delay_s = (np.arange(DELAY_TAPS) - PEAK_TAP) * tap_s
        self._to_sharp_delay = self.to_delays(delay_s, taper=2)  # with a narrow peak
        self.to_taps = self.to_delays(delay_s)

    def to_delays(self, delay_s: NDArray[Any], taper: float = 5) -> Csi:
        """Give the transform [point, delay]. The usual Kaiser taper leaves low sidelobes."""
        weights = np.kaiser(len(self.grid), taper)[:, None]
        return np.asarray(_waves(self.grid, delay_s) * weights / weights.sum(), np.complex64)

    def slope(self, csi: Csi) -> _Floats:
        """Give each row's turn of phase from one subcarrier to the next."""
        return np.asarray(angle((csi[:, 1:] * csi[:, :-1].conj()) @ self._neighbours) / self._step)

    def smooth(self, csi: Csi) -> Csi:
        """Take out the timing offset and the gain, and most of the noise, giving [row, point]."""
        gridded = _product(_turned(csi, -self.slope(csi), self.offset), self._to_grid)
        gridded *= ((power(gridded).mean(axis=1) + 1e-12) ** -0.5).astype(np.complex64)[:, None]
        return gridded

    def aligned(self, smooth: Csi) -> Csi:
        """Move the strongest path to a delay of zero."""
        # A soft peak moves smoothly with the channel, where the strongest tap would jump.
        weight = ((power(_product(smooth, self._to_sharp_delay)) + 1e-6) ** 2) ** 2
        return _turned(smooth, weight @ self._taps / weight.sum(axis=1), self._tap_turn)

    def delay_profile(self, smooth: Csi, to_delays: Csi) -> _Floats:
        """Give the power at each delay after the strongest path, as a share of the most."""
        profile = power(_product(self.aligned(smooth), to_delays))
        return np.asarray(profile / (profile.max(axis=1, keepdims=True) + 1e-9))


cleaner_for = lru_cache(maxsize=64)(ToneCleaner)


def as_csi(iq: NDArray[np.int16]) -> Csi:
    """Make [..., tone] of [..., tone, (re, im)]. Each pair moves as one word."""
    words = np.ascontiguousarray(iq.view(np.int32)[..., 0].T)
    return words.view(np.int16).astype(np.float32).view(np.complex64).T


def power(values: Csi) -> _Floats:
    return np.square(np.abs(values))


def angle(values: Csi) -> _Floats:
    """NumPy's own takes twice as long, since it reads every other number."""
    return np.asarray(np.arctan2(values.imag.copy("K"), values.real.copy("K")))


def phasor(radians: _Floats) -> Csi:
    turned = np.empty_like(radians, np.complex64)
    turned.real, turned.imag = np.cos(radians), np.sin(radians)
    return turned


def _turned(csi: Csi, by_row: _Floats, by_tone: _Floats) -> Csi:
    return csi * phasor(np.outer(by_tone, by_row).T)


def _product(csi: Csi, transform: Csi) -> Csi:
    return (transform.T @ csi.T).T


def _estimator(tones: NDArray[Any], points: NDArray[Any]) -> NDArray[Any]:
    """Give the Wiener filter [tone, point] for indoor echoes, at 25 dB above the noise."""
    echo_s = np.arange(-300e-9, 700e-9, 10e-9)
    likely = np.exp(np.where(echo_s < 0, echo_s / 80e-9, -echo_s / 150e-9))
    weighted = _waves(tones, echo_s) * likely / likely.sum()
    among_tones = weighted @ _waves(-tones, echo_s).T + 3e-3 * np.eye(len(tones))
    return np.linalg.solve(among_tones, weighted @ _waves(-points, echo_s).T)


def _waves(subcarriers: NDArray[Any], delay_s: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.exp(2j * pi * SUBCARRIER_SPACING_HZ * np.outer(subcarriers, delay_s)))
