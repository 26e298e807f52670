"""Readings of the Wi-Fi link, from the radio's RSSI."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.measurements import (
    Gap,
    Labels,
    Marks,
    Packets,
    Stream,
    Unit,
    Walk,
    blocks_without_csi,
    to_dbm,
    to_mw,
)
from sightwalk.core.pathloss.readings import Conditions, Origin, Readings, Spans, link_conditions
from sightwalk.core.pathloss.silence import LIKELY, fades, heard_or_faded

SPAN_S = 0.5  # at a walking pace, a few wavelengths: enough to average fast fading
# Near the radio's limit only the packets that fading lifts get through, so their mean reads high.
FRINGE_DB = 3.0
LINK_LOST_DBM = -82.0  # the sensitivity that IEEE 802.11 asks for at the slowest OFDM rate
HIGHEST_FLOOR_DBM = -78.0  # a link that stops once at a stronger level was not lost in the noise
MIN_DROPOUTS = 3  # so many at one level show a floor, however strong that level is
MIN_MISSED_PACKETS = 5  # fewer are a slow transmitter's usual pause
MAX_SILENCE_S = 600.0  # longer is no walk out of range

NO_RSSI = (
    "The radio reports no RSSI, and its CSI follows its gain control, so it gives no link power "
    "or path loss. Use a radio or firmware that reports RSSI."
)

# By span: the sum of the packets' mean powers over their antennas, and the number of packets.
_Totals = dict[int, tuple[float, int]]


class LinkMeter:
    """Gathers RSSI block by block. Marks and labels may come, or change, at any time after."""

    def __init__(self) -> None:
        self._totals: dict[Conditions, _Totals] = {}
        self.latest = Conditions()  # those of the newest packet
        self._any_packet = False

    def add(self, packets: Packets) -> None:
        reported = np.isfinite(packets.rssi_dbm)
        read = packets.usable & reported.any(axis=1)
        self._any_packet |= bool(packets.usable.any())
        if not read.any():
            return
        power_mw = to_mw(packets.rssi_dbm[read]).mean(axis=1, where=reported[read])
        # An address has 48 bits, which leaves 16 for the channel.
        link = (packets.header["transmitter"] << 16 | packets.header["channel_mhz"])[read]
        span = (packets.time_s[read] // SPAN_S).astype(np.int64)
        for each in np.unique(link).tolist():
            totals = self._totals.setdefault(link_conditions(*divmod(each, 2**16)), {})
            own = link == each
            spans, place, packets_in = np.unique(span[own], return_inverse=True, return_counts=True)
            sums_mw = np.bincount(place, power_mw[own])
            for key, more_mw, more in zip(spans.tolist(), sums_mw, packets_in, strict=True):
                total_mw, total = totals.get(key, (0.0, 0))
                totals[key] = (total_mw + more_mw, total + more)
        self.latest = link_conditions(*divmod(int(link[-1]), 2**16))

    @property
    def lacks_rssi(self) -> bool:
        """Whether packets have come, and none had an RSSI. That is no silence of the link's."""
        return self._any_packet and not self._totals

    @property
    def latest_dbm(self) -> float:
        """The power in the newest span; NaN before the first packet."""
        totals = self._totals.get(self.latest)
        return float(to_dbm(np.divide(*totals[max(totals)]))) if totals else np.nan

    def readings(
        self,
        marks: Marks,
        labels: Labels,
        gaps: Iterable[Gap] = (),
        end_s: float = inf,
        unit: Unit = Unit.DBM,
    ) -> Readings:
        """Give each transmitter and band its own origin. The receiver listened until `end_s`."""
        if self.lacks_rssi:
            raise NotEnoughDataError(NO_RSSI)
        if not len(marks):
            return Readings.join([])
        marked_s = max(marks.time_s[0], 0), min(marks.time_s[-1], end_s)
        parts = []
        for conditions, spans in self.spans(marked_s, gaps).items():
            readings = _with_limit(spans, marks, labels, unit).placed(marks, labels)
            parts.append(replace(readings, origins=(Origin(replace(conditions, unit=unit)),)))
        return Readings.join(parts)

    def spans(self, within_s: tuple[float, float], gaps: Iterable[Gap]) -> dict[Conditions, Spans]:
        """Give each link's heard spans, and those `within_s` in which it was listened for in vain.

        They are in time order, and `weakest_dbm` is the weakest that was heard.
        """
        deaf = [gap for gap in gaps if gap.stream == Stream.CSI and gap.cause != Gap.NOT_HEARD]
        any_heard = np.unique([span for totals in self._totals.values() for span in totals])
        found = {}
        for conditions, totals in self._totals.items():
            heard = np.array(sorted(totals))
            total_mw, packets = np.array([totals[span] for span in heard.tolist()]).T
            rate = np.median(packets) / np.median(np.diff(heard) if len(heard) > 1 else 1)
            silent = _silent_spans(heard, any_heard, MIN_MISSED_PACKETS / rate, within_s, deaf)
            heard_dbm = to_dbm(total_mw / packets)
            start_s = SPAN_S * np.r_[heard, silent]
            power_dbm = np.r_[heard_dbm, np.full(len(silent), -inf)]
            floor_dbm = np.full(len(start_s), heard_dbm.min())
            spans = Spans(start_s, start_s + SPAN_S, power_dbm, floor_dbm)
            found[conditions] = spans[np.argsort(start_s)]
        return found


def link_readings(walk: Walk) -> Readings:
    meter = LinkMeter()
    for block in blocks_without_csi(walk.packets):
        meter.add(block)
    return meter.readings(walk.marks, walk.labels, walk.gaps, walk.duration_s, walk.info.rssi_unit)


def _silent_spans(
    heard: NDArray[np.int64],
    any_heard: NDArray[np.int64],
    fewest: float,
    marked_s: tuple[float, float],
    deaf: Sequence[Gap],
) -> NDArray[np.float64]:
    """Number the marked spans in which the receiver listened for one link and heard none."""
    first, stop = np.r_[-inf, heard + 1], np.r_[heard, inf]
    # A silence in which another link turns up is a change of band or of transmitter.
    alone = np.searchsorted(any_heard, first) == np.searchsorted(any_heard, stop)
    first, stop = (
        np.fmax(first, np.ceil(marked_s[0] / SPAN_S)),
        np.fmin(stop, marked_s[1] // SPAN_S),
    )
    taken = alone & (stop - first >= fewest) & (stop - first <= MAX_SILENCE_S / SPAN_S)
    silent = np.concatenate([[], *map(np.arange, first[taken], stop[taken])])
    listened = np.ones(len(silent), np.bool_)
    for gap in deaf:
        ends = np.searchsorted(silent, [gap.start_s // SPAN_S, gap.end_s / SPAN_S])
        listened[slice(*ends)] = False
    return silent[listened]


def _with_limit(spans: Spans, marks: Marks, labels: Labels, unit: Unit) -> Spans:
    """Take the weakest reading as the receiver's floor, but only if the link faded out there."""
    lowest_dbm, calibrated = float(spans.weakest_dbm[0]), unit is Unit.DBM
    faded = fades(spans, marks, labels)
    in_the_noise = calibrated and lowest_dbm <= HIGHEST_FLOOR_DBM
    if sum(fade.log_chance > LIKELY for fade in faded) >= (1 if in_the_noise else MIN_DROPOUTS):
        limit_dbm = lowest_dbm + FRINGE_DB
    else:
        faded, limit_dbm = [], min(lowest_dbm, LINK_LOST_DBM) if calibrated else np.nan
    spans = spans[heard_or_faded(spans, (fade.rows for fade in faded))]
    return replace(spans, weakest_dbm=np.full(len(spans.start_s), limit_dbm))
