"""The record that every transport carries: a 25-byte status block, the CSI, then the frame.

The layout is that of ar9003_csi.c in the Atheros CSI Tool. The status block is in the byte order
of the capturing processor; the CSI and the frame are never swapped.
"""

import re
from enum import Enum
from struct import Struct
from typing import Literal, NamedTuple

import numpy as np

ByteOrder = Literal["little", "big"]
ORDERS: tuple[ByteOrder, ...] = ("little", "big")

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
QOS_DATA = 0x88  # the low byte of frame control
SEQUENCE_NUMBERS = 4096

CLOCK_WRAP_US = 2**32
NO_RSSI = -128
NOISE_FLOOR_DBM = -95  # the driver's default; the record does not carry the calibrated value
MAX_CSI_BYTES = 2800  # the driver's slot
MAX_PAYLOAD_BYTES = 8192  # the longest 802.11n frame is 7,935 bytes and its header

_CHECKED = {"little": Struct("<QHH3xBBB5xH"), "big": Struct(">QHH3xBBB5xH")}
_WIDTHS = {(0, 56), (1, 114)}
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


class Found(NamedTuple):
    start: int
    length: int
    order: ByteOrder


def record_length(data: bytes, start: int, order: ByteOrder) -> int:
    """Give the length of the record whose status block starts here, or 0 if none plausibly does.

    Random bytes pass about once in 10^14 tries.
    """
    if start + STATUS_BYTES > len(data):
        return 0
    clock_us, csi, channel, bandwidth, tones, rx, payload = _CHECKED[order].unpack_from(data, start)
    plausible = (
        (bandwidth, tones) in _WIDTHS
        and 1 <= rx <= 3
        and 2300 <= channel <= 6200
        and csi <= MAX_CSI_BYTES
        and payload <= MAX_PAYLOAD_BYTES
        and clock_us < 2**53  # 32 bits from a card, but csiread's replay sends Unix time
    )
    return int(STATUS_BYTES + csi + payload) if plausible else 0


def record_at(data: bytes, start: int = 0) -> Found | None:
    for order in ORDERS:
        if length := record_length(data, start, order):
            return Found(start, length, order)
    return None


def find_record(data: bytes, start: int, stop: int) -> Found | None:
    """Find the first status block that lies wholly between `start` and `stop`."""
    last = stop - (STATUS_BYTES - _LANDMARK_AT - 3)
    at = start + _LANDMARK_AT
    while landmark := _LANDMARK.search(data, at, last):
        if found := record_at(data, landmark.start() - _LANDMARK_AT):
            return found
        at = landmark.start() + 1
    return None


def zero_payload(body: bytes) -> bytes:
    """Blank a record's frame, addresses included. What is not a record is blanked whole."""
    found = record_at(body)
    kept = STATUS_BYTES + int.from_bytes(body[8:10], found.order) if found else 0
    return body[:kept].ljust(len(body), b"\0")
