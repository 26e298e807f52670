"""Readings of the Wi-Fi link, from the card's RSSI."""

from collections.abc import Iterable

import numpy as np

from sightwalk.core.measurements import (
    Gap,
    Labels,
    Marks,
    Packets,
    Stream,
    Walk,
    blocks_without_csi,
    to_dbm,
    to_mw,
)
from sightwalk.core.pathloss.readings import Readings, Spans

SPAN_S = 0.5  # at a walking pace, a few wavelengths: enough to average fast fading
# Near the card's limit only the packets that fading lifts get through, so their mean reads high.
FRINGE_DB = 3.0
LINK_LOST_DBM = -82.0  # the sensitivity that IEEE 802.11 asks for at the slowest OFDM rate


class LinkMeter:
    """Gathers RSSI block by block. Marks and labels may come, or change, at any time after."""

    def __init__(self) -> None:
        self._totals: dict[int, tuple[float, float]] = {}  # milliwatts and values, by span

    def add(self, packets: Packets) -> None:
        rssi_dbm = packets.rssi_dbm[packets.usable]
        reported = np.isfinite(rssi_dbm)
        spans, span = np.unique(packets.time_s[packets.usable] // SPAN_S, return_inverse=True)
        power_mw = np.bincount(span, to_mw(rssi_dbm).sum(axis=1, where=reported))
        values = np.bincount(span, reported.sum(axis=1))
        for key, more_mw, more in zip(spans.astype(int).tolist(), power_mw, values, strict=True):
            if more:
                total_mw, total = self._totals.get(key, (0.0, 0.0))
                self._totals[key] = (total_mw + more_mw, total + more)

    @property
    def latest_dbm(self) -> float:
        """The power in the newest span; NaN before the first packet."""
        total_mw, total = next(reversed(self._totals.values()), (np.nan, 1))
        return float(to_dbm(total_mw / total))

    def readings(self, marks: Marks, labels: Labels, gaps: Iterable[Gap] = ()) -> Readings:
        """Silence while the receiver worked counts as "weaker than anything that it heard"."""
        if not self._totals:
            return Readings.join([])
        total_mw, total = np.array(list(self._totals.values())).T
        heard_dbm = to_dbm(total_mw / total)
        silent = sorted(
            {
                span
                for gap in gaps
                if gap.stream == Stream.CSI and gap.cause == Gap.NOT_HEARD
                for span in range(int(np.ceil(gap.start_s / SPAN_S)), int(gap.end_s // SPAN_S))
            }.difference(self._totals)
        )
        start_s = SPAN_S * np.array([*self._totals, *silent], np.float64)
        power_dbm = np.r_[heard_dbm, np.full(len(silent), -np.inf)]
        lowest_dbm = heard_dbm.min()
        weakest_dbm = lowest_dbm + FRINGE_DB if silent else min(lowest_dbm, LINK_LOST_DBM)
        spans = Spans(start_s, start_s + SPAN_S, power_dbm, np.full(len(start_s), weakest_dbm))
        return spans.placed(marks, labels)


def link_readings(walk: Walk) -> Readings:
    meter = LinkMeter()
    for block in blocks_without_csi(walk.packets):
        meter.add(block)
    return meter.readings(walk.marks, walk.labels, walk.gaps)
