"""Packets back to records. The frame was never kept, so each gets an empty one of its length."""

import zlib
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.measurements import HT_SUBCARRIERS, Packets, to_dbm, to_mw
from sightwalk.core.radios.atheros.decoding import SHARED_FIELDS, packed_bytes, rows_by_shape
from sightwalk.core.radios.atheros.record import FRAME, NO_RSSI, NOISE_FLOOR_DBM, STATUS
from sightwalk.core.radios.clock import CLOCK_WRAP_US
from sightwalk.core.radios.losses import QOS_DATA
from sightwalk.core.radios.radio import ByteOrder

_FCS_BYTES = 4
_PAD_BYTES = 2  # the card aligns the body that follows a 26-byte header
_EMPTY_FRAME_BYTES = FRAME.itemsize + _PAD_BYTES + _FCS_BYTES
_UP_TO_TRANSMITTER_BYTES = 16
_FIRST_HT_RATE = 0x80
_VALUE_RANGE = (-512, 511)
# Five bytes, as a little-endian number, hold im, re, im, re from the low end.
_PLACE_OF_VALUE = (1, 0, 3, 2)


def encode(packets: Packets, order: ByteOrder = "little") -> list[bytes]:
    """Give each packet's record, with no framing."""
    header = with_atheros_header(packets).header
    status = np.zeros(len(packets), STATUS.newbyteorder("<" if order == "little" else ">"))
    for name in SHARED_FIELDS:
        status[name] = header[name]
    status["csi_bytes"] = packed_bytes(packets.shape)
    packed = [b""] * len(packets)
    for (tones, rx, streams), rows in rows_by_shape(packets.shape).items():
        for row, data in zip(rows, _pack(packets.iq[rows, :tones, :rx, :streams]), strict=True):
            packed[row] = data.tobytes()
    blocks = status.view(f"V{STATUS.itemsize}").tolist()
    return list(map(b"".join, zip(blocks, packed, _frames(header), strict=True)))


def _pack(iq: NDArray[np.int16]) -> NDArray[np.uint8]:
    """Turn [packet, tone, rx, stream, (re, im)] into [packet, byte]."""
    values = (iq.swapaxes(2, 3).reshape(-1, 4) & 0x3FF).astype("<u8")
    words = np.zeros(len(values), "<u8")
    for k, place in enumerate(_PLACE_OF_VALUE):
        words |= values[:, place] << np.uint8(10 * k)
    return words.view(np.uint8).reshape(-1, 8)[:, :5].reshape(len(iq), -1)


def _check_fits(packets: Packets) -> None:
    tones, rx, streams = packets.largest_shape
    if (tones and tones not in HT_SUBCARRIERS) or max(rx, streams) > 3:
        raise MismatchError(
            f"An Atheros record holds 56 or 114 tones and up to 3x3 antennas, but this CSI has "
            f"{tones} tones and {rx}x{streams}. Use .npz, .mat or CSV for it."
        )
    low, high = _VALUE_RANGE
    if packets.iq.min(initial=0) < low or packets.iq.max(initial=0) > high:
        raise MismatchError(
            f"An Atheros record holds values from {low} to {high}, and this CSI has larger ones. "
            "Use .npz, .mat or CSV for it."
        )


def with_atheros_header(packets: Packets) -> Packets:
    """Fill in what a packet from another radio lacks."""
    _check_fits(packets)
    header = packets.header.copy()
    numbered = header["sequence"] >= 0
    header["frame_control"][numbered] = header["frame_control"][numbered] & 0xFF00 | QOS_DATA
    too_short = numbered & (header["payload_bytes"] < FRAME.itemsize)
    header["payload_bytes"][too_short] = _EMPTY_FRAME_BYTES
    header["reported_shape"][packets.has_csi] = packets.shape[packets.has_csi]
    foreign = header["channel_mhz"] == 0
    if not foreign.any():
        return replace(packets, header=header)
    made = header[foreign]
    tones, rx, _ = packets.largest_shape
    made["reported_shape"][~packets.has_csi[foreign]] = (tones or 56, max(rx, 1), 0)
    made["bandwidth"] = made["reported_shape"][:, 0] == 114
    made["channel_mhz"] = 2437
    made["rate"] = _FIRST_HT_RATE + 8 * (np.maximum(made["reported_shape"][:, 2], 1) - 1)
    made["clock_us"] = np.round(packets.time_s[foreign] * 1e6) % CLOCK_WRAP_US
    made["payload_bytes"] = np.maximum(made["payload_bytes"], _EMPTY_FRAME_BYTES)
    made["raw_rssi"] = raw_rssi(packets.rssi_dbm[foreign])
    header[foreign] = made
    return replace(packets, header=header)


def raw_rssi(rssi_dbm: NDArray[np.float32]) -> NDArray[np.float64]:
    """Give [packet, 4] as a record holds it: combined, then each chain, in dB over the floor."""
    levels = np.full((len(rssi_dbm), 4), np.nan)
    levels[:, 0] = to_dbm(np.nansum(to_mw(rssi_dbm), axis=1))
    levels[:, 1 : 1 + rssi_dbm.shape[1]] = rssi_dbm
    raw = np.clip(np.round(levels - NOISE_FLOOR_DBM), -127, 127)
    return np.where(np.isfinite(levels), raw, NO_RSSI)


def _frames(header: NDArray[np.void]) -> list[bytes]:
    starts = np.zeros(len(header), FRAME)
    starts["frame_control"] = header["frame_control"]
    starts["transmitter"] = header["transmitter"].astype(">u8").view(np.uint8).reshape(-1, 8)[:, 2:]
    starts["sequence_control"] = np.maximum(header["sequence"], 0).astype(np.uint16) << 4
    starts["qos_control"] = header["tid"]
    blocks = starts.view(f"V{FRAME.itemsize}").tolist()
    return list(map(_frame, blocks, header["payload_bytes"].tolist()))


def _frame(start: bytes, length: int) -> bytes:
    frame = start[:length].ljust(length, b"\0")
    is_qos = start[0] == QOS_DATA
    if length < (_EMPTY_FRAME_BYTES if is_qos else _UP_TO_TRANSMITTER_BYTES + _FCS_BYTES):
        return frame
    frame = frame[:-_FCS_BYTES]
    on_air = start + frame[len(start) + _PAD_BYTES :] if is_qos else frame
    return frame + zlib.crc32(on_air).to_bytes(_FCS_BYTES, "little")
