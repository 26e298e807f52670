"""The datagram that the firmware makes for each core and stream of a frame.

The layout is that of csi_extractor.c in seemoo-lab/nexmon_csi: 18 bytes, then four for each bin
of the FFT.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.radios.records import swapped

PORT = 5500
MAGIC = b"\x11\x11"
HEAD = np.dtype(
    [
        ("magic", "<u2"),
        ("rssi_dbm", "i1"),  # this and the next repeat the magic in firmware before December 2021
        ("frame_control", "u1"),
        ("transmitter", "u1", 6),
        ("sequence_control", "<u2"),
        ("core_and_stream", "u1", 2),  # in either byte, by chip
        ("chanspec", "<u2"),
        ("chip", "<u2"),
    ]
)
HEAD_BYTES = HEAD.itemsize
BIN_BYTES = 4
SUB_BAND_BINS = 64  # in 20 MHz
SIZES = tuple(HEAD_BYTES + BIN_BYTES * bins for bins in (64, 128, 256))


class Packing(NamedTuple):
    """From bit 0 of a bin: the exponent, the imaginary part, then the real part."""

    part_bits: int  # a sign on top of a magnitude
    exponent_bits: int


# By the chip field. None is a pair of int16.
CHIPS = {
    0x65: None,  # 43455c0, in a Raspberry Pi
    0x01: None,  # 4339, in a Nexus 5
    0x03: Packing(9, 5),  # 4358, in a Nexus 6P
    0xDEAD: Packing(9, 5),
    0x6A: Packing(12, 6),  # 4366c0, in an ASUS RT-AC86U
}
_EXPONENT_BIAS = 11  # the largest with which every recording's values fit int16

_WHOLE_HEAD = re.compile(
    b"%b.{14}(?:%b)" % (MAGIC, b"|".join(re.escape(chip.to_bytes(2, "little")) for chip in CHIPS)),
    re.DOTALL,
)


def why_declined(size: int, chip: int) -> str:
    """Give the cause and the cure, for a datagram that has the magic and cannot be read."""
    cure = "Use the firmware of seemoo-lab/nexmon_csi."
    if size not in SIZES:
        usual = "{:,}, {:,} or {:,}".format(*SIZES)
        return f"Nexmon datagrams of {size:,} bytes are a fork's format, not {usual}. {cure}"
    if chip not in CHIPS:
        return f"Nexmon datagrams name an unknown chip, {chip:#06x}, as a fork's may. {cure}"
    return ""


def is_old(heads: NDArray[np.void]) -> NDArray[np.bool_]:
    """Say which have the header with no RSSI."""
    return np.asarray((heads["rssi_dbm"] == MAGIC[0]) & (heads["frame_control"] == MAGIC[1]))


def slots(heads: NDArray[np.void]) -> NDArray[np.uint8]:
    """Give the core, plus eight times the stream."""
    return np.asarray((heads["core_and_stream"][:, 0] | heads["core_and_stream"][:, 1]) & 0x3F)


def codings(heads: NDArray[np.void]) -> NDArray[np.int32]:
    """Give a number that is the same for datagrams whose bins are written alike."""
    return np.asarray(heads["chip"].astype(np.int32) << 1 | is_old(heads))


def values_of(bins: NDArray[np.uint32], coding: int) -> NDArray[np.uint32]:
    """Make each bin a pair of int16, real first."""
    if packing := CHIPS[coding >> 1]:
        part_bits, exponent_bits = packing
        exponent_mask, mask = (1 << exponent_bits) - 1, (1 << part_bits + exponent_bits) - 1
        real = bins >> part_bits & (mask ^ exponent_mask) | bins & exponent_mask
        table = _unpacked(packing)
        pairs = np.empty((*bins.shape, 2), "<i2")
        pairs[..., 0] = table.take(real, mode="wrap")
        pairs[..., 1] = table.take(bins & mask, mode="wrap")
        return pairs.view("<u4")[..., 0]
    return swapped(bins) if coding & 1 else bins  # the old firmware has imaginary first


@cache
def _unpacked(packing: Packing) -> NDArray[np.int16]:
    """Give the value of every part with every exponent below it. Too large a one saturates."""
    exponents = np.fft.fftfreq(count := 1 << packing.exponent_bits, 1 / count)  # two's complement
    magnitudes = np.arange(1 << packing.part_bits - 1)
    values = np.outer(magnitudes, 2 ** (exponents + _EXPONENT_BIAS)).clip(max=32767).ravel()
    return np.concatenate([values, -values]).astype(np.int16)


def without_payloads(data: bytes) -> bytes:
    """Zero all but the datagrams, and their addresses. A capture may hold any other traffic."""
    kept = bytearray(len(data))
    end = 0
    while found := _WHOLE_HEAD.search(data, end):
        start, end = found.span()
        if 0 <= (width := (data[start + 15] >> 3 & 7) - 2) < len(SIZES):
            cut_by = _WHOLE_HEAD.search(data, end, start + SIZES[width] + HEAD_BYTES)
            end = min(start + SIZES[width], cut_by.start() if cut_by else len(data))
            kept[start:end] = data[start : start + 4] + bytes(6) + data[start + 10 : end]
    return bytes(kept)
