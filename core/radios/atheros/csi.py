"""The CSI of a record: 10-bit values, imaginary first, with the receive chain changing fastest."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

VALUE_RANGE = (-512, 511)

# Five bytes, as a little-endian number, hold im, re, im, re from the low end.
_PLACE_OF_VALUE = (1, 0, 3, 2)


def packed_bytes(shape: NDArray[Any]) -> NDArray[np.int64]:
    """Give the size of the CSI for each [tones, rx, streams]."""
    return np.asarray(shape[..., 0].astype(np.int64) * shape[..., 1] * shape[..., 2] * 5 >> 1)


def unpack(packed: NDArray[np.uint8], iq: NDArray[np.int16]) -> None:
    """Turn [packet, byte] into `iq`, which is a contiguous [packet, tone, rx, stream, (re, im)].

    Every step but the first and last is one that numpy runs on whole vector registers.
    """
    count, tones, rx, streams, _ = iq.shape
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
    rows = iq.reshape(count, -1).view("<u4")
    if rx > 1 and streams > 1:
        samples.reshape(count, -1).take(_stream_fastest(tones, rx, streams), 1, rows, "wrap")
    else:
        rows[:] = samples.reshape(count, -1)


def pack(iq: NDArray[np.int16]) -> NDArray[np.uint8]:
    """Turn [packet, tone, rx, stream, (re, im)] into [packet, byte]."""
    values = (iq.swapaxes(2, 3).reshape(-1, 4) & 0x3FF).astype("<u8")
    words = np.zeros(len(values), "<u8")
    for k, place in enumerate(_PLACE_OF_VALUE):
        words |= values[:, place] << np.uint8(10 * k)
    return words.view(np.uint8).reshape(-1, 8)[:, :5].reshape(len(iq), -1)


def rows_by_shape(shape: NDArray[np.uint16]) -> dict[tuple[int, int, int], NDArray[np.intp]]:
    """Group the packets that have CSI by their tones, rx and streams."""
    keys = shape[:, 0].astype(np.int64) << 32 | shape[:, 1].astype(np.int64) << 16 | shape[:, 2]
    changes = keys[1:][keys[1:] != keys[:-1]]
    groups = (np.flatnonzero(keys == key) for key in {*keys[:1].tolist(), *changes.tolist()} - {0})
    return {tuple(shape[rows[0]].tolist()): rows for rows in groups}


@cache
def _aligning(size_bits: int) -> NDArray[np.uint32]:
    return np.tile(np.array([1, 1 << 12], np.uint32), 1 << size_bits - 1)


@cache
def _stream_fastest(tones: int, rx: int, streams: int) -> NDArray[np.intp]:
    return np.arange(tones * rx * streams).reshape(tones, streams, rx).swapaxes(1, 2).ravel()
