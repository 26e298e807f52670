"""The record that every transport carries: a 25-byte status block, the CSI, then the frame.

The layout is that of ar9003_csi.c in the Atheros CSI Tool. The status block is in the byte order
of the capturing processor; the CSI and the frame are never swapped.
"""

import re
from enum import Enum
from struct import Struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.radios.radio import BYTE_ORDERS, ByteOrder
from sightwalk.core.radios.records import gather

STATUS = np.dtype(
    [
        ("clock_us", "<u8"),
        ("csi_bytes", "<u2"),
        ("channel_mhz", "<u2"),
        ("phy_error", "u1"),
        ("noise", "u1"),
        ("rate", "u1"),
        ("bandwidth", "u1"),
        ("reported_shape", "u1", 3),
        ("raw_rssi", "i1", 4),
        ("payload_bytes", "<u2"),
    ]
)
STATUS_BYTES = STATUS.itemsize
STATUS_NAMES = STATUS.names or ()

# The start of an 802.11 data frame, which is little-endian from any card.
FRAME = np.dtype(
    [
        ("frame_control", "<u2"),
        ("duration", "<u2"),
        ("receiver", "u1", 6),
        ("transmitter", "u1", 6),
        ("address_3", "u1", 6),
        ("sequence_control", "<u2"),
        ("qos_control", "<u2"),
    ]
)

QUEUE_RECORDS = 15  # of the driver. Opening the device does not clear them
NO_RSSI = -128
NOISE_FLOOR_DBM = -95  # the driver's default; the record does not carry the calibrated value
MAX_CSI_BYTES = 2800  # the driver's slot
MAX_PAYLOAD_BYTES = 8192  # the longest 802.11n frame is 7,935 bytes and its header

_CHECKED = {"little": Struct("<QHH3xBBB5xH"), "big": Struct(">QHH3xBBB5xH")}
_LENGTHS = {"little": Struct("<8xH13xH"), "big": Struct(">8xH13xH")}
# Bandwidth, tones and receive chains: the same three bytes in either order, 15 bytes in.
_LANDMARK = re.compile(rb"\x00\x38[\x01-\x03]|\x01\x72[\x01-\x03]")
_LANDMARK_AT = 15


class Framing(Enum):
    """What a transport puts around each record."""

    BARE = "the record alone"
    LENGTH = "its length, then the record"  # logs, and most UDP senders
    BIG_LENGTH = "its length big-endian, then the record"
    TRAILER = "the record, then its length"  # the device
    OPENWRT = "a 32-bit length, the record, then its length"  # the official client, over TCP

    def ends(self, length: int, order: ByteOrder) -> tuple[bytes, bytes]:
        """Give the bytes before and after a record of this length."""
        own = length.to_bytes(2, order)
        return {
            Framing.BARE: (b"", b""),
            Framing.LENGTH: (own, b""),
            Framing.BIG_LENGTH: (length.to_bytes(2, "big"), b""),
            Framing.TRAILER: (b"", own),
            Framing.OPENWRT: ((length + 2).to_bytes(4, "little"), own),
        }[self]

    def wrap(self, body: bytes, order: ByteOrder = "little") -> bytes:
        before, after = self.ends(len(body), order)
        return before + body + after


class RecordSpan(NamedTuple):
    start: int
    length: int
    order: ByteOrder


def record_length(data: bytes, start: int, order: ByteOrder) -> int:
    """Give the length of the record whose status block starts here, or 0 if none plausibly does.

    Random bytes pass about once in 10^14 tries.
    """
    if start + STATUS_BYTES > len(data):
        return 0
    fields = _CHECKED[order].unpack_from(data, start)
    return int(STATUS_BYTES + fields[1] + fields[-1]) if _plausible(*fields) else 0


def read_status(data: bytes, starts: NDArray[np.intp], order: ByteOrder) -> NDArray[np.void]:
    layout = STATUS if order == "little" else STATUS.newbyteorder()
    return gather(data, starts, STATUS_BYTES).view(layout)[:, 0]


def follow_records(data: bytes, first: RecordSpan, between: int, most: int) -> NDArray[np.intp]:
    """Give the starts of plausible records, each `between` bytes after the one before."""
    lengths_at = _LENGTHS[first.order].unpack_from
    start, last, fixed = first.start, len(data) - STATUS_BYTES, STATUS_BYTES + between
    guess = np.arange(start, last + 1, first.length + between)[:most]
    status = read_status(data, guess, first.order)
    if (status["csi_bytes"] + status["payload_bytes"] != first.length - STATUS_BYTES).any():
        chain, last = [], int(guess[-1]) if len(guess) == most else last
        while start <= last:
            chain.append(start)
            csi, payload = lengths_at(data, start)
            start += fixed + csi + payload
        guess = np.fromiter(chain, np.intp, len(chain))
        status = read_status(data, guess, first.order)
    clock_us, csi, channel, _, _, _, bandwidth, shape, _, payload = (
        status[n] for n in STATUS_NAMES
    )
    plausible = _plausible(clock_us, csi, channel, bandwidth, shape[:, 0], shape[:, 1], payload)
    return guess if plausible.all() else guess[: plausible.argmin()]


def _plausible(
    clock_us: Any, csi: Any, channel: Any, bandwidth: Any, tones: Any, rx: Any, payload: Any
) -> Any:
    """Test numbers, or arrays of them."""
    return (
        ((bandwidth == 0) & (tones == 56) | (bandwidth == 1) & (tones == 114))
        & (rx >= 1)
        & (rx <= 3)
        & (channel >= 2300)
        & (channel <= 6200)
        & (csi <= MAX_CSI_BYTES)
        & (payload <= MAX_PAYLOAD_BYTES)
        & (clock_us < 2**53)  # 32 bits from a card, but csiread's replay sends Unix time
    )


def record_at(data: bytes, start: int = 0) -> RecordSpan | None:
    for order in BYTE_ORDERS:
        if length := record_length(data, start, order):
            return RecordSpan(start, length, order)
    return None


def find_record(data: bytes, start: int, stop: int) -> RecordSpan | None:
    """Find the first status block that lies wholly between `start` and `stop`."""
    last = stop - (STATUS_BYTES - _LANDMARK_AT - 3)
    at = start + _LANDMARK_AT
    while landmark := _LANDMARK.search(data, at, last):
        if found := record_at(data, landmark.start() - _LANDMARK_AT):
            return found
        at = landmark.start() + 1
    return None
