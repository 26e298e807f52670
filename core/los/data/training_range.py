"""Noticing input that is unlike what a model was trained on."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.los.data import links
from sightwalk.core.los.data.windows import WindowRule, window_sums
from sightwalk.core.measurements import Packets, to_dbm, to_mw

# How far past the training data a window may lie before it is doubted. These are judgements.
_RSSI_MARGIN_DB = 6.0
_ROUGHNESS_MARGIN = 0.2
_ALWAYS_NOISE = 0.75  # a roughness, whatever the model was trained on
_SLOW_BEYOND = 2.5  # times the window's length


class Doubt(IntEnum):
    """Why a window's verdict may deserve less trust than its confidence says."""

    NONE = 0
    NOISY = 1
    SLOW = 2
    WEAK = 3
    STRONG = 4
    TONES = 5
    MIRRORED = 6
    RADIO = 7

    @property
    def note(self) -> str:
        unlike = "unlike what the model was trained on"
        return [
            "",
            f"{unlike}: mostly noise",
            "stream too slow for the model",
            f"{unlike}: a weaker signal",
            f"{unlike}: a stronger signal",
            f"{unlike}: another bandwidth or radio",
            f"{unlike}: a mirrored delay profile, so re and im were swapped back",
            f"{unlike}: another radio",
        ][self]


def doubt_notes(windows: NDArray[np.intp]) -> list[str]:
    """Put into words how many windows [Doubt] have each doubt."""
    doubted = (doubt for doubt in Doubt if doubt and windows[doubt])
    return [f"{windows[doubt]:,} of {windows.sum():,} windows: {doubt.note}." for doubt in doubted]


class WindowStats(NamedTuple):
    """Two plain measures of each window."""

    rssi_dbm: NDArray[np.float64]  # NaN where the card gave none
    roughness: NDArray[np.float64]  # from one tone to the next: near 0 for a channel, 1 for noise

    @classmethod
    def of(cls, packets: Packets, window: int, *, summed_rssi: bool = False) -> Self:
        strongest = np.fmax(packets.rssi_dbm, -np.inf).argmax(axis=1)
        iq = links.with_blanks_filled(packets).iq[np.arange(len(packets)), :, strongest, 0]
        csi = np.ascontiguousarray(iq, np.float32).view(np.complex64)[..., 0]
        if packets.stated_layouts:
            csi *= packets.measured
        alike, power = np.abs(np.vecdot(csi[:, 1:], csi[:, :-1])), np.vecdot(csi, csi).real
        smoothness = window_sums(alike / np.maximum(power, 1), window) / window
        return cls(window_rssi_dbm(packets, window, summed=summed_rssi), 1 - smoothness)


@dataclass(frozen=True)
class TrainingRange:
    """The RSSI and roughness of the training data, less the most extreme thousandth."""

    weakest_dbm: float
    strongest_dbm: float
    roughest: float

    @classmethod
    def of(cls, stats: WindowStats) -> Self:
        rssi_dbm = stats.rssi_dbm[np.isfinite(stats.rssi_dbm)]
        weakest, strongest = np.quantile(rssi_dbm, [0.001, 0.999]) if len(rssi_dbm) else (-200, 50)
        return cls(float(weakest), float(strongest), float(np.quantile(stats.roughness, 0.999)))

    def doubts(
        self,
        stats: WindowStats,
        time_s: NDArray[np.float64],
        rule: WindowRule,
        known_tones: NDArray[np.bool_],  # [packet]
        known_radio: bool,
    ) -> NDArray[np.uint8]:
        """Give the gravest doubt about each window of packets that came at these times."""
        length_s = time_s[rule.packets - 1 :] - time_s[: len(time_s) - rule.packets + 1]
        found = {
            Doubt.NOISY: stats.roughness > min(self.roughest + _ROUGHNESS_MARGIN, _ALWAYS_NOISE),
            Doubt.SLOW: length_s > _SLOW_BEYOND * rule.seconds,
            Doubt.RADIO: np.full(len(length_s), not known_radio),
            Doubt.WEAK: stats.rssi_dbm < self.weakest_dbm - _RSSI_MARGIN_DB,
            Doubt.STRONG: stats.rssi_dbm > self.strongest_dbm + _RSSI_MARGIN_DB,
            Doubt.TONES: window_sums(known_tones, rule.packets) < rule.packets / 2,
        }
        return np.select(list(found.values()), list(found), Doubt.NONE).astype(np.uint8)


def window_rssi_dbm(packets: Packets, window: int, *, summed: bool = False) -> NDArray[np.float64]:
    """Average over each window, and over the antennas that hear the signal. NaN if none reported.

    The mean does not depend on how many antennas there are, as the power `summed` over them does.
    """
    rssi_dbm = packets.rssi_dbm
    with np.errstate(invalid="ignore"):
        if summed:
            heard = np.isfinite(rssi_dbm)
            level_dbm = to_dbm(np.where(heard, to_mw(rssi_dbm), 0).sum(axis=1))
        else:
            heard = np.isfinite(rssi_dbm) & links.hearing(packets)
            level_dbm = np.where(heard, rssi_dbm, 0).sum(axis=1) / heard.sum(axis=1)
        any_heard = np.asarray(heard.any(axis=1))
        sums = window_sums(np.where(any_heard, level_dbm, 0), window)
        return sums / window_sums(any_heard, window)
