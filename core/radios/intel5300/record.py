"""The records of a log and of the forwarder: a big-endian length, a code, and a body.

The layout is that of read_bfee.c in dhalperi/linux-80211n-csitool-supplementary.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.radios.records import (
    RecordFinder,
    RecordFormat,
    Records,
    fields_at,
    rows_of,
)

CSI_CODE = 0xBB
FRAME_CODE = 0xC1  # where it is logged, the frame comes just before its CSI
LENGTH_BYTES = 2
MAX_LENGTH = 4096  # the logger's buffer
TONES = 30
ANTENNAS = 3

HEAD = fields_at(
    length=(0, ">u2"),
    code=(2, "u1"),
    clock_us=(3, "<u4"),
    count=(7, "<u2"),  # of measurements, logged or not
    rx=(11, "u1"),
    streams=(12, "u1"),
    rssi=(13, ("u1", ANTENNAS)),  # of A, B and C; 0 if absent
    noise=(16, "u1"),
    agc=(17, "u1"),
    antennas=(18, "u1"),  # two bits for each row of the CSI
    csi_bytes=(19, "<u2"),
    rate=(21, "<u2"),
)
HEAD_BYTES = HEAD.itemsize
FRAME_AT = LENGTH_BYTES + 1
FRAME = fields_at(
    frame_control=(0, "<u2"),
    transmitter=(10, ("u1", 6)),
    sequence_control=(22, "<u2"),
    qos_control=(24, "<u2"),
)

FORKED = (
    "Intel 5300 records whose length does not fit their CSI are a fork's format. "
    "Use the CSI Tool's own driver and logger."
)
_ENOUGH_RECORDS = 3


class Intel5300Format(RecordFormat):
    head, uncounted_bytes = HEAD, LENGTH_BYTES

    def possible(self, heads: NDArray[np.void]) -> NDArray[np.bool_]:
        return np.asarray(heads["length"] - np.uint16(1) < MAX_LENGTH)

    def certain(self, heads: NDArray[np.void]) -> NDArray[np.bool_]:
        if not (found := heads["code"] == CSI_CODE).any():
            return np.asarray(found)
        rx, streams, size = heads["rx"], heads["streams"], heads["csi_bytes"]
        found &= (rx - np.uint8(1) < ANTENNAS) & (streams - np.uint8(1) < ANTENNAS)
        found &= size == np.uint16(2 * TONES) * rx * streams + 12
        return np.asarray(found & (heads["length"] == size + (HEAD_BYTES - LENGTH_BYTES)))


FORMAT = Intel5300Format()


def is_forked(data: bytes) -> bool:
    """Tell whether these begin with records that have the right codes, though none can be read."""
    at = records = with_csi = 0
    while at + FRAME_AT <= len(data):
        length, code = int.from_bytes(data[at : at + LENGTH_BYTES]), data[at + LENGTH_BYTES]
        if not 0 < length <= MAX_LENGTH or code not in (CSI_CODE, FRAME_CODE):
            break
        at, records = at + LENGTH_BYTES + length, records + 1
        with_csi += code == CSI_CODE and length > 2 * TONES
    is_enough = records >= _ENOUGH_RECORDS or at == len(data)
    return is_enough and with_csi > 0 and FORMAT.search(data) is None


def is_log(head: bytes) -> bool:
    return FORMAT.search(head) is not None or is_forked(head)


class Measurements(NamedTuple):
    """The CSI records among some records."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    heads: NDArray[np.void]
    frames: NDArray[np.intp]  # where the record of each one's frame starts, or else its own start
    unread: int  # others that have the code for CSI


def measurements_in(records: Records) -> Measurements:
    heads = records.heads
    rows = np.flatnonzero(FORMAT.certain(heads))
    starts, before = records.starts[rows], rows - 1
    has_frame = (heads["code"][before] == FRAME_CODE) & (records.ends[before] == starts)
    unread = int(np.count_nonzero(heads["code"] == CSI_CODE)) - len(rows)
    frames = np.where(has_frame, records.starts[before], starts)
    return Measurements(starts, records.ends[rows], rows_of(heads, rows), frames, unread)


def without_payloads(data: bytes) -> bytes:
    """Zero all but CSI records, and the length and code of the frame before each."""
    kept, finder = bytearray(len(data)), RecordFinder(FORMAT, from_file=True)
    for records in (finder.locate(data), finder.locate(b"")):
        starts, ends, _, frames, _ = measurements_in(records)
        for start, end in zip([*frames, *starts], [*(frames + FRAME_AT), *ends], strict=True):
            kept[records.offset + start : records.offset + end] = records.data[start:end]
    return bytes(kept)
