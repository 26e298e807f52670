"""Records to packets, many at a time. Of the frame, only a few header fields are kept."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.formats.atheros import csi
from sightwalk.core.formats.atheros.record import (
    FRAME,
    NO_RSSI,
    NOISE_FLOOR_DBM,
    QOS_DATA,
    STATUS,
    STATUS_BYTES,
    record_length,
)
from sightwalk.core.measurements import ATHEROS_SUBCARRIERS, HEADER, Flag, Packets

Shape = tuple[int, int, int]
SHARED_FIELDS = [name for name in STATUS.names or () if name in (HEADER.names or ())]

_PACKETS_IN_CACHE = 256


def decode(bodies: Sequence[bytes]) -> Packets:
    """Decode records that a Deframer gave. Their times are the caller's to set."""
    data = b"".join(bodies)
    starts = np.cumsum([0, *map(len, bodies)])[:-1]
    big_endian = np.array([record_length(body, 0, "little") != len(body) for body in bodies], bool)
    header, shape = read_headers(data, starts, big_endian)
    largest = largest_shape(header, shape)
    iq = np.zeros((len(bodies), *largest, 2), np.int16)
    read_csi(data, starts, shape, iq)
    return as_packets(np.zeros(len(bodies)), iq, shape, header, largest)


def read_headers(
    data: bytes, starts: NDArray[np.intp], big_endian: NDArray[np.bool_]
) -> tuple[NDArray[np.void], NDArray[np.uint16]]:
    """Give each record's HEADER, and the shape of its CSI."""
    raw = _gather(data, starts, STATUS_BYTES)
    status = raw.view(STATUS)[:, 0]
    if big_endian.any():
        status[big_endian] = raw[big_endian].view(STATUS.newbyteorder())[:, 0]
    header = np.zeros(len(starts), HEADER)
    for name in SHARED_FIELDS:
        header[name] = status[name]
    header["arrival_s"] = np.nan
    header["flags"] = np.where(status["phy_error"], Flag.PHY_ERROR.value, 0)
    _read_frames(data, starts + STATUS_BYTES + status["csi_bytes"], header)

    # With no CSI the count of streams is junk, and a 3x3x114 upload arrives in pieces.
    reported = status["reported_shape"]
    whole = (csi.packed_bytes(reported) == status["csi_bytes"]) & np.isin(reported[:, 2], (1, 2, 3))
    return header, (reported * whole[:, None]).astype(np.uint16)


def read_csi(
    data: bytes, starts: NDArray[np.intp], shape: NDArray[np.uint16], iq: NDArray[np.int16]
) -> None:
    """Fill `iq`, which is zeros at least as large as every shape."""
    for (tones, rx, streams), rows in csi.rows_by_shape(shape).items():
        size = int(csi.packed_bytes(shape[rows[0]]))
        for first in range(0, len(rows), _PACKETS_IN_CACHE):
            some = rows[first : first + _PACKETS_IN_CACHE]
            packed = _gather(data, starts[some] + STATUS_BYTES, size)
            iq[some, :tones, :rx, :streams] = csi.unpack(packed, tones, rx, streams)


def largest_shape(header: NDArray[np.void], shape: NDArray[np.uint16]) -> Shape:
    """A packet with no CSI still has the RSSI of each receive chain."""
    tones, _, streams = shape.max(axis=0, initial=0).tolist()
    return tones, int(header["reported_shape"][:, 1].max(initial=0)), streams


def as_packets(
    time_s: NDArray[np.float64],
    iq: NDArray[np.int16],
    shape: NDArray[np.uint16],
    header: NDArray[np.void],
    largest: Shape,
) -> Packets:
    tones, rx, _ = largest
    raw = header["raw_rssi"][:, 1 : 1 + rx]
    reported = (raw != NO_RSSI) & (np.arange(rx) < header["reported_shape"][:, 1:2])
    rssi_dbm = np.where(reported, raw.astype(np.float32) + NOISE_FLOOR_DBM, np.float32(np.nan))
    subcarriers = ATHEROS_SUBCARRIERS.get(tones, np.empty(0, np.int16))
    return Packets(time_s, iq, shape, rssi_dbm, subcarriers, header)


def _read_frames(data: bytes, starts: NDArray[Any], header: NDArray[np.void]) -> None:
    if len(starts) and starts[-1] + FRAME.itemsize > len(data):
        data += bytes(FRAME.itemsize)
    frame = _gather(data, starts, FRAME.itemsize).view(FRAME)[:, 0]
    length = header["payload_bytes"]
    address = frame["transmitter"] @ (256 ** np.arange(5, -1, -1, dtype=np.uint64))
    header["transmitter"] = np.where(length >= 16, address, 0)
    header["frame_control"] = np.where(length >= 2, frame["frame_control"], 0)
    numbered = (length >= FRAME.itemsize) & (frame["frame_control"] & 0xFF == QOS_DATA)
    header["sequence"] = np.where(numbered, (frame["sequence_control"] >> 4).astype(np.int16), -1)
    # Between two bridges a fourth address comes first, and the TID is not among these bytes.
    has_tid = numbered & (frame["frame_control"] & 0x300 != 0x300)
    header["tid"] = np.where(has_tid, frame["qos_control"] & 0xF, 0)


def _gather(data: bytes, starts: NDArray[Any], size: int) -> NDArray[np.uint8]:
    windows = np.ndarray((max(0, len(data) - size + 1), size), np.uint8, data, strides=(1, 1))
    return np.asarray(windows[starts])
