"""Records to packets, many at a time. Of the frame, only a few header fields are kept.

The CSI is 10-bit values, imaginary first, with the receive chain changing fastest.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, HEADER_FIELDS, HT_SUBCARRIERS, Flag, Packets
from sightwalk.core.radios.atheros.record import (
    FRAME,
    NO_RSSI,
    NOISE_FLOOR_DBM,
    STATUS,
    STATUS_BYTES,
    STATUS_NAMES,
    read_status,
    record_length,
)
from sightwalk.core.radios.losses import QOS_DATA
from sightwalk.core.radios.records import gather, rows_by_key

Shape = tuple[int, int, int]
Raw = tuple[NDArray[np.uint8], NDArray[np.uint8]]
SHARED_FIELDS = [name for name in STATUS_NAMES if name in HEADER_FIELDS]

_BYTES_IN_CACHE = 300_000  # of CSI unpacked at once, so that each step stays in the L2 cache
_TRANSMITTER_AT = 10  # in an 802.11 frame


def decode(bodies: Sequence[bytes]) -> Packets:
    """Decode records that a deframer gave. Their times are the caller's to set."""
    data = b"".join(bodies)
    starts = np.cumsum([0, *map(len, bodies)])[:-1]
    big_endian = np.array([record_length(body, 0, "little") != len(body) for body in bodies], bool)
    header, shape = read_headers(*read_raw(data, starts, big_endian))
    largest = largest_shape(header, shape)
    iq = np.zeros((len(bodies), *largest, 2), np.int16)
    read_csi(data, starts, shape, iq)
    return as_packets(np.zeros(len(bodies)), iq, shape, header, largest)


def read_raw(data: bytes, starts: NDArray[np.intp], big_endian: NDArray[np.bool_]) -> Raw:
    """Copy out each record's status block, made little-endian, and the start of its frame."""
    status = read_status(data, starts, "little")
    if big_endian.any():
        status[big_endian] = read_status(data, starts[big_endian], "big")
    frames = starts + STATUS_BYTES + status["csi_bytes"]
    if len(frames) and frames[-1] + FRAME.itemsize > len(data):
        data += bytes(FRAME.itemsize)
    return status.view(np.uint8), gather(data, frames, FRAME.itemsize)


def read_headers(
    blocks: NDArray[np.uint8], frames: NDArray[np.uint8]
) -> tuple[NDArray[np.void], NDArray[np.uint16]]:
    """Give each record's HEADER, and the shape of its CSI."""
    status = blocks.view(STATUS)
    header = np.zeros(len(status), HEADER)
    for name in SHARED_FIELDS:
        _opaque(header[name])[:] = _opaque(status[name])
    header["arrival_s"] = np.nan
    header["flags"] = np.where(status["phy_error"], Flag.PHY_ERROR.value, 0)
    _read_frames(frames, header)

    # With no CSI the count of streams is junk, and a 3x3x114 upload arrives in pieces.
    reported = status["reported_shape"]
    whole = (packed_bytes(reported) == status["csi_bytes"]) & (reported[:, 2] - 1 < 3)
    shape = np.empty((len(header), 3), np.uint16)
    for axis in range(3):
        shape[:, axis] = reported[:, axis] * whole
    return header, shape


def read_csi(
    data: bytes, starts: NDArray[np.intp], shape: NDArray[np.uint16], iq: NDArray[np.int16]
) -> None:
    """Fill `iq`, which is zeros at least as large as every shape."""
    pairs = iq.view("<u4")[..., 0]
    for (tones, rx, streams), rows in rows_by_shape(shape).items():
        size = tones * rx * streams * 5 // 2
        at_once, is_unpadded = _BYTES_IN_CACHE // size, (tones, rx, streams) == pairs.shape[1:]
        for first in range(0, len(rows), at_once):
            some = rows[first : first + at_once]
            samples = _unpacked(gather(data, starts[some] + STATUS_BYTES, size))
            if not is_unpadded:  # a link at a time, since numpy is slow over a short last axis
                by_link = samples.reshape(-1, tones, streams, rx)
                for stream, chain in np.ndindex(streams, rx):
                    pairs[some, :tones, chain, stream] = by_link[:, :, stream, chain]
            elif len(rows) == len(iq):
                _order_links(samples, pairs[first : first + at_once])
            else:
                _order_links(samples, ordered := np.empty((len(some), tones, rx, streams), "<u4"))
                pairs[some] = ordered


def largest_shape(header: NDArray[np.void], shape: NDArray[np.uint16]) -> Shape:
    """A packet with no CSI still has the RSSI of each receive chain."""
    columns = shape[:, 0], header["reported_shape"][:, 1], shape[:, 2]
    tones, rx, streams = (int(column.max(initial=0)) for column in columns)
    return tones, rx, streams


def as_packets(
    time_s: NDArray[np.float64],
    iq: NDArray[np.int16],
    shape: NDArray[np.uint16],
    header: NDArray[np.void],
    largest: Shape,
) -> Packets:
    tones, rx, _ = largest
    rssi_dbm = np.empty((len(header), rx), np.float32)
    for chain in range(rx):
        raw = header["raw_rssi"][:, 1 + chain]
        rssi_dbm[:, chain] = raw + np.float32(NOISE_FLOOR_DBM)
        rssi_dbm[(raw == NO_RSSI) | (header["reported_shape"][:, 1] <= chain), chain] = np.nan
    subcarriers = HT_SUBCARRIERS.get(tones, np.empty(0, np.int16))
    return Packets(time_s, iq, shape, rssi_dbm, subcarriers, header)


def _opaque(values: NDArray[Any]) -> NDArray[Any]:
    """View each row as one item, since numpy is slow over a short last axis."""
    return values.view(f"V{values.shape[1]}")[:, 0] if values.ndim > 1 else values


def _read_frames(frames: NDArray[np.uint8], header: NDArray[np.void]) -> None:
    frame = frames.view(FRAME)[:, 0]
    length = header["payload_bytes"]
    address = frames[:, _TRANSMITTER_AT : _TRANSMITTER_AT + 8].view(">u8")[:, 0] >> 16
    header["transmitter"] = np.where(length >= 16, address, 0)
    header["frame_control"] = np.where(length >= 2, frame["frame_control"], 0)
    numbered = (length >= FRAME.itemsize) & (frame["frame_control"] & 0xFF == QOS_DATA)
    header["sequence"] = np.where(numbered, (frame["sequence_control"] >> 4).astype(np.int16), -1)
    # Between two bridges a fourth address comes first, and the TID is not among these bytes.
    has_tid = numbered & (frame["frame_control"] & 0x300 != 0x300)
    header["tid"] = np.where(has_tid, frame["qos_control"] & 0xF, 0)


def packed_bytes(shape: NDArray[Any]) -> NDArray[np.int64]:
    """Give the size of the CSI for each [tones, rx, streams]."""
    return np.asarray(shape[..., 0].astype(np.int64) * shape[..., 1] * shape[..., 2] * 5 >> 1)


def _unpacked(packed: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """Turn [packet, byte] into [packet, sample], each sample a pair of int16, real first.

    Every step but the first is one that numpy runs on whole vector registers.
    """
    words = np.empty(packed.size // 5, "<u8")
    words[:-1] = np.ndarray(len(words) - 1, "<u8", packed, strides=(5,))
    words[-1] = int.from_bytes(packed[-1, -5:].tobytes(), "little")
    words <<= 12  # one sample ends the low half, and the other begins the high half
    samples = words.view("<u4")
    samples *= _aligning(len(samples).bit_length())[: len(samples)]  # im in bits 12-21, re above
    real = samples >> 16
    samples <<= 10
    samples |= real
    values = samples.view("<i2")
    values >>= 6  # from the top of each half, with its sign
    return samples.reshape(len(packed), -1)


def _order_links(samples: NDArray[np.uint32], pairs: NDArray[np.uint32]) -> None:
    """Fill a contiguous [packet, tone, rx, stream]."""
    count, tones, rx, streams = pairs.shape
    if rx > 1 and streams > 1:
        samples.take(_stream_fastest(tones, rx, streams), 1, pairs.reshape(count, -1), "wrap")
    else:
        pairs.reshape(count, -1)[:] = samples


def rows_by_shape(shape: NDArray[np.uint16]) -> dict[tuple[int, int, int], NDArray[np.intp]]:
    """Group the packets that have CSI by their tones, rx and streams."""
    keys = shape[:, 0].astype(np.int64) << 32 | shape[:, 1].astype(np.int64) << 16 | shape[:, 2]
    return {tuple(shape[rows[0]].tolist()): rows for key, rows in rows_by_key(keys).items() if key}


@cache
def _aligning(size_bits: int) -> NDArray[np.uint32]:
    return np.tile(np.array([1, 1 << 12], np.uint32), 1 << size_bits - 1)


@cache
def _stream_fastest(tones: int, rx: int, streams: int) -> NDArray[np.intp]:
    return np.arange(tones * rx * streams).reshape(tones, streams, rx).swapaxes(1, 2).ravel()
