"""Records to packets, many at a time, the same way as they arrive and in a log."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, Flag, Layout, Layouts, Packets
from sightwalk.core.radios.clock import clock_steps_us
from sightwalk.core.radios.intel5300.record import (
    ANTENNAS,
    FRAME,
    FRAME_AT,
    HEAD,
    HEAD_BYTES,
    TONES,
)
from sightwalk.core.radios.logs import Bodies
from sightwalk.core.radios.losses import QOS_DATA, LossCounter
from sightwalk.core.radios.records import addresses, as_slice, gather, read_heads, rows_by_key

# The card reports every second tone of 20 MHz, with both edges, and every fourth of 40 MHz.
LAYOUTS = (
    Layout((*range(-28, -1, 2), -1, *range(1, 28, 2), 28)),
    Layout(tuple(range(-58, 59, 4))),
)
RSSI_OFFSET_DB = 44  # dBm is the RSSI less this and the AGC, as in the tool's get_total_rss.m
WIDE_BIT = 11  # of the rate
_HT_BIT = 8
_COUNTS = 2**16
_SKIPPED_BITS = 3  # before each tone
_BYTES_IN_CACHE = 120_000


def read_frames(
    data: bytes, frames: NDArray[np.intp], starts: NDArray[np.intp]
) -> NDArray[np.void]:
    """Give the start of each packet's frame, with zeros for whatever was not logged."""
    sizes = starts - frames - FRAME_AT
    if not (sizes > 0).any():
        return np.zeros(len(starts), FRAME)
    octets = gather(data, frames + FRAME_AT, FRAME.itemsize)
    if (short := np.flatnonzero(sizes < FRAME.itemsize)).size:
        octets[short] *= np.arange(FRAME.itemsize) < sizes[short, None]
        octets[short[sizes[short] < 16], 2:] = 0  # an acknowledgement names no transmitter
    return octets.view(FRAME)[:, 0]


class RecordDescriber:
    """Follows one stream of records, and gives all of each packet but its time and CSI."""

    def __init__(self) -> None:
        self._losses = LossCounter()
        self._last: NDArray[np.void] | None = None

    def describe(self, heads: NDArray[np.void], frames: NDArray[np.void]) -> Packets:
        header = np.zeros(len(heads), HEADER)
        header["arrival_s"], header["sequence"] = np.nan, -1
        header["clock_us"], header["noise"] = heads["clock_us"], heads["noise"]
        rate = heads["rate"]
        header["rate"] = rate & 0x7F | (rate >> _HT_BIT & 1) << 7  # 128 plus the MCS
        header["bandwidth"] = is_wide = (rate >> WIDE_BIT & 1).astype(np.int16)
        if frames.view(np.uint8).any():
            self._note_frames(header, frames)
        self._count_losses(header, heads)

        rx, streams = heads["rx"], heads["streams"]
        shape = np.column_stack([np.full(len(heads), TONES, np.uint16), rx, streams])
        no_csi = np.empty((len(heads), 0, rx.max(), streams.max(), 2), np.int16)
        tones = np.array(LAYOUTS[is_wide.max()].subcarriers, np.int16)
        layouts = Layouts(LAYOUTS, is_wide)
        return Packets(
            np.zeros(len(heads)), no_csi, shape, _rssi_dbm(heads), tones, header, layouts
        )

    def _note_frames(self, header: NDArray[np.void], frames: NDArray[np.void]) -> None:
        header["transmitter"] = addresses(frames["transmitter"])
        header["frame_control"] = control = frames["frame_control"]
        numbered = control & 0xFF == QOS_DATA
        header["sequence"] = np.where(numbered, (frames["sequence_control"] >> 4).view("i2"), -1)
        header["tid"] = frames["qos_control"] & 0xF * (numbered & (control & 0x300 != 0x300))
        self._losses.mark(header)

    def _count_losses(self, header: NDArray[np.void], heads: NDArray[np.void]) -> None:
        """The card counts what it measures, so a skip is a record that the logger missed.

        Sequence numbers show those too, along with what the air lost.
        """
        last = heads[:1] if self._last is None else self._last
        steps = np.diff(heads["count"], prepend=last["count"])
        steps_us = clock_steps_us(np.append(last["clock_us"], heads["clock_us"]))
        restarted = (steps_us < 0) | (steps >= _COUNTS // 2) | (steps == 0)
        header["lost"] = np.maximum(header["lost"], (steps - 1) * ~restarted)
        is_repeat = (steps == 0) & (steps_us == 0)
        is_repeat[0] &= self._last is not None
        header["flags"][is_repeat] |= Flag.REPEAT.value
        self._last = heads[-1:].copy()


def _rssi_dbm(heads: NDArray[np.void]) -> NDArray[np.float32]:
    rssi_dbm = np.full((len(heads), heads["rx"].max()), np.nan, np.float32)
    offset_db = heads["agc"] + np.float32(RSSI_OFFSET_DB)
    for key, rows in rows_by_key(heads["rx"].astype(np.uint16) << 8 | heads["antennas"]).items():
        some = slice(None) if len(rows) == len(heads) else rows
        for place, antenna in enumerate(sorted(_antennas(*divmod(key, 256)))):
            if antenna < ANTENNAS:
                level = heads["rssi"][some, antenna]
                rssi_dbm[some, place] = np.where(level, level - offset_db[some], np.nan)
    return rssi_dbm


def _antennas(rx: int, field: int) -> list[int]:
    """Give the antenna of each row. The card reorders them from packet to packet."""
    return [field >> 2 * row & 3 for row in range(rx)]


def unpack(bodies: Bodies, iq: NDArray[np.int16]) -> None:
    """The values are int8, real first, and the bits before each tone put them across bytes."""
    heads, filled = read_heads(bodies.data, bodies.starts, HEAD), iq.view("<u4")[..., 0]
    keys = (heads["rx"] << 2 | heads["streams"]).astype(np.uint16) << 8 | heads["antennas"]
    for key, rows in rows_by_key(keys).items():
        rx, streams = key >> 10, key >> 8 & 3
        places, shifts = _bit_places(rx, streams, key & 0xFF)
        size = int(heads["csi_bytes"][rows[0]])
        for first in range(0, len(rows), at_once := _BYTES_IN_CACHE // size):
            some = rows[first : first + at_once]
            # A pair lies within three bytes. Read with the byte before, none passes the end.
            packed = gather(bodies.data, bodies.starts[some] + HEAD_BYTES - 1, size + 1)
            words = np.ndarray((len(some), size - 2), "<u4", packed, strides=(size + 1, 1))
            pairs = np.ascontiguousarray(words[:, places])
            pairs >>= shifts
            values = pairs.astype("<u2").view(np.int8).astype("<i2").view("<u4")
            filled[as_slice(some), :, :rx, :streams] = values.reshape(-1, TONES, rx, streams)


@cache
def _bit_places(rx: int, streams: int, field: int) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """Give the byte and the shift of each pair, in the order of tone, antenna and stream."""
    rows = np.argsort(_antennas(rx, field), kind="stable")
    tone, row, stream = np.ix_(np.arange(TONES), rows, np.arange(streams))
    bits = (_SKIPPED_BITS * (tone + 1) + 16 * ((tone * rx + row) * streams + stream)).ravel()
    return bits // 8, (bits % 8 + 8).astype(np.uint32)
