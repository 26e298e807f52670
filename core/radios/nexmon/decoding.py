"""Datagrams to packets, many at a time, the same way as they arrive and in a file."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, Flag, Layout, Layouts, Packets
from sightwalk.core.measurements.channels import WifiBand, wifi_mhz
from sightwalk.core.measurements.limits import MAX_LAYOUTS, check_limit
from sightwalk.core.radios.logs import Bodies
from sightwalk.core.radios.losses import LossCounter
from sightwalk.core.radios.nexmon import datagram
from sightwalk.core.radios.nexmon.datagram import BIN_BYTES, HEAD_BYTES, SUB_BAND_BINS
from sightwalk.core.radios.nexmon.occupancy import (
    TONES,
    Occupancy,
    find_occupancy,
    layout_of,
    sub_bands,
)
from sightwalk.core.radios.records import (
    addresses,
    as_slice,
    at_every_byte,
    distinct,
    gather,
    read_heads,
    rows_by_key,
    rows_of,
)

_UNNUMBERED = 0xFFFF
_CONTROL_MASK, _CONTROL = 0x0C, 0x04  # the type, in the first byte of a frame
_QOS_NULL = 0xC8
# A sender has several counts, and the header does not say whose a number is. So a longer skip is
# taken for a change of count. A loss that long shows as a gap.
_MOST_LOST = 256
_SUB_BANDS = {len(tones): count for count, tones in TONES.items()}
_TONE_COUNTS = np.array([len(TONES.get(count, ())) for count in range(5)], np.uint16)
_BYTES_IN_CACHE = 200_000


class DatagramSummary(NamedTuple):
    """All that is kept of each datagram until its CSI is asked for."""

    heads: NDArray[np.void]
    sizes: NDArray[np.uint16]
    clock_us: NDArray[np.uint64]
    occupancy: NDArray[np.uint8]
    sample: NDArray[np.uint64]  # two bins, which tell one measurement from another


def summarise(
    data: bytes,
    starts: NDArray[np.intp],
    sizes: NDArray[np.uint16],
    heads: NDArray[np.void],
    clock_us: NDArray[np.uint64],
) -> DatagramSummary:
    sample = at_every_byte(data, "<u8")[starts + HEAD_BYTES + 10 * BIN_BYTES]
    return DatagramSummary(
        heads, sizes, clock_us, find_occupancy(data, starts, sizes, heads), sample
    )


def packet_edges(heads: NDArray[np.void], sizes: NDArray[np.uint16]) -> NDArray[np.intp]:
    """Give the first datagram of each packet, and then the end.

    Neighbours with one transmitter and sequence make a packet, until a core and stream repeats.
    """
    frames = heads.view(np.uint8).reshape(-1, HEAD_BYTES)[:, 4:12].view("<u8")[:, 0]
    slots = datagram.slots(heads)
    is_first = np.ones(len(heads), np.bool_)
    is_first[1:] = (
        (frames[1:] != frames[:-1]) | (sizes[1:] != sizes[:-1]) | (slots[1:] == slots[:-1])
    )
    edges = np.append(np.flatnonzero(is_first), len(heads))
    if len(edges) > len(heads):
        return edges
    present = np.bitwise_or.reduceat(np.uint64(1) << slots, edges[:-1])
    for run in np.flatnonzero(np.bitwise_count(present) != np.diff(edges)).tolist():
        seen = 0
        for row, slot in enumerate(slots[edges[run] : edges[run + 1]].tolist(), edges[run]):
            if seen >> slot & 1:
                is_first[row], seen = True, 0
            seen |= 1 << slot
    return np.append(np.flatnonzero(is_first), len(heads))


class DatagramDescriber:
    """Follows one stream of datagrams, and gives all of each packet but its time and CSI."""

    def __init__(self) -> None:
        self._losses = LossCounter()
        self._last: tuple[int, ...] = ()

    def describe(self, summary: DatagramSummary, edges: NDArray[np.intp]) -> Packets:
        firsts, slots = edges[:-1], datagram.slots(summary.heads)
        cores, streams = slots & 7, slots >> 3
        if len(firsts) < len(slots):
            cores, streams = (np.maximum.reduceat(each, firsts) for each in (cores, streams))
            summary = DatagramSummary._make(rows_of(column, firsts) for column in summary)
        heads, counts = summary.heads, sub_bands(summary.sizes)
        is_old = datagram.is_old(heads)
        shape = np.column_stack([_TONE_COUNTS[counts], cores + 1, streams + 1])
        rx = int(cores.max()) + 1

        header = np.zeros(len(heads), HEADER)
        header["arrival_s"] = np.nan
        header["clock_us"] = summary.clock_us
        header["transmitter"] = addresses(heads["transmitter"])
        header["frame_control"] = frame_control = heads["frame_control"] * ~is_old
        header["bandwidth"] = counts >> 1
        layouts, header["channel_mhz"] = _layouts(summary, streams)
        self._count_losses(header, heads["sequence_control"], frame_control)
        self._flag_repeats(header, heads["sequence_control"], summary.sample)

        # There is one RSSI, whatever the number of cores.
        level = heads["rssi_dbm"]
        is_reported = (level < 0)[:, None] & (np.arange(rx) <= cores[:, None])
        rssi_dbm = np.where(is_reported, level[:, None], np.float32(np.nan))
        no_csi = np.empty((len(heads), 0, rx, int(streams.max()) + 1, 2), np.int16)
        tones = TONES[int(counts.max())]
        return Packets(np.zeros(len(heads)), no_csi, shape, rssi_dbm, tones, header, layouts)

    def _count_losses(
        self,
        header: NDArray[np.void],
        control: NDArray[np.uint16],
        frame_control: NDArray[np.uint8],
    ) -> None:
        """A block ack has no number and shows as 0, and the old header cannot tell it from one."""
        unnumbered = (control == _UNNUMBERED) | (frame_control & _CONTROL_MASK == _CONTROL)
        unnumbered |= (frame_control == _QOS_NULL) | ((control == 0) & (frame_control == 0))
        header["sequence"] = number = np.where(unnumbered, -1, (control >> 4).view(np.int16))
        self._losses.mark(header)
        header["lost"] *= header["lost"] <= _MOST_LOST
        header["lost"] -= (frame_control == 0) & (number > 0) & (header["lost"] >= number)

    def _flag_repeats(
        self, header: NDArray[np.void], control: NDArray[np.uint16], sample: NDArray[np.uint64]
    ) -> None:
        """A capture on every interface holds each datagram again as it is relayed."""
        columns = header["transmitter"], control, sample
        same = np.logical_and.reduce([values[1:] == values[:-1] for values in columns])
        is_repeat = np.append(tuple(int(values[0]) for values in columns) == self._last, same)
        self._last = tuple(int(values[-1]) for values in columns)
        header["flags"][is_repeat & (sample != 0)] |= Flag.REPEAT.value


def _layouts(summary: DatagramSummary, streams: NDArray[Any]) -> tuple[Layouts, NDArray[np.uint16]]:
    """Also give each packet's primary channel. `streams` is the highest that each has."""
    keys = summary.heads["chanspec"].astype(np.int32) << 12 | sub_bands(summary.sizes) << 9
    keys |= summary.occupancy << 2 | (streams > 0) * np.uint8(2) | datagram.is_old(summary.heads)
    values, index = distinct(keys)
    check_limit(len(values), MAX_LAYOUTS, "different channels and widths")
    table: list[Layout] = []
    primaries_mhz = []
    for key in values:
        chanspec, count = key >> 12, key >> 9 & 7
        band = WifiBand.GHZ_5 if chanspec >> 14 == 3 else WifiBand.GHZ_2_4
        centre_mhz = wifi_mhz(chanspec & 0xFF, band) or 0
        primary = min(chanspec >> 8 & 7, count - 1)
        primaries_mhz.append(centre_mhz and centre_mhz + 20 * primary - 10 * (count - 1))
        occupancy = Occupancy.of(key >> 2 & 0x3F)
        layout = layout_of(count, occupancy, has_status=not key & 1, has_streams=bool(key & 2))
        table.append(layout._replace(centre_hz=centre_mhz * 1e6))
    layouts = Layouts.join([Layouts(tuple(table), index.astype(np.int16))])  # each only once
    return layouts, np.array(primaries_mhz, np.uint16)[index]


def unpack(bodies: Bodies, iq: NDArray[np.int16]) -> None:
    """Bins are in the order of an FFT: tone 0 and up, then the negative ones."""
    heads = read_heads(bodies.data, bodies.starts, datagram.HEAD)
    slots, pairs = datagram.slots(heads), iq.view("<u4")[..., 0]
    keys = (
        datagram.codings(heads).astype(np.int64) << 14 | bodies.shape[bodies.packet, 0] << 6 | slots
    )
    for key, rows in rows_by_key(keys).items():
        coding, count, stream, core = key >> 14, _SUB_BANDS[key >> 6 & 0xFF], key >> 3 & 7, key & 7
        tones = TONES[count]
        half, at_once = len(tones) // 2, _BYTES_IN_CACHE // (len(tones) * BIN_BYTES // 2)
        for first in range(0, len(rows), at_once):
            some = rows[first : first + at_once]
            packet = as_slice(bodies.packet[some])
            for place in (0, half):
                offset = HEAD_BYTES + int(tones[place]) % (count * SUB_BAND_BINS) * BIN_BYTES
                bins = gather(bodies.data, bodies.starts[some] + offset, half * BIN_BYTES)
                values = datagram.values_of(bins.view("<u4"), coding)
                pairs[packet, place : place + half, core, stream] = values
