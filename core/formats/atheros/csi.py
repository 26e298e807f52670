"""The CSI of a record: 10-bit values, imaginary first, with the receive chain changing fastest."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

VALUE_RANGE = (-512, 511)

# Five bytes hold four values. Value k is bits 2k to 2k + 9 of the 16 that start at byte k.
_PLACE_OF_VALUE = (1, 0, 3, 2)  # real before imaginary


def packed_bytes(shape: NDArray[Any]) -> NDArray[np.int64]:
    """Give the size of the CSI for each [tones, rx, streams]."""
    return np.asarray(np.prod(shape, axis=-1, dtype=np.int64) * 5 // 2)


def unpack(packed: NDArray[np.uint8], tones: int, rx: int, streams: int) -> NDArray[np.int16]:
    """Turn [packet, byte] into [packet, tone, rx, stream, (re, im)]."""
    values = np.empty((packed.size // 5, 4), np.int16)
    for k, place in enumerate(_PLACE_OF_VALUE):
        words = np.ndarray(len(values), "<i2", packed, offset=k, strides=(5,))
        np.left_shift(words, 6 - 2 * k, out=values[:, place])
    values >>= 6
    samples = values.view(np.int32).reshape(len(packed), -1)
    if rx > 1 and streams > 1:
        samples = samples.take(_stream_fastest(tones, rx, streams), axis=1, mode="wrap")
    return samples.view(np.int16).reshape(-1, tones, rx, streams, 2)


def pack(iq: NDArray[np.int16]) -> NDArray[np.uint8]:
    """Turn [packet, tone, rx, stream, (re, im)] into [packet, byte]."""
    values = (iq.swapaxes(2, 3).reshape(-1, 4) & 0x3FF).astype("<u8")
    words = np.zeros(len(values), "<u8")
    for k, place in enumerate(_PLACE_OF_VALUE):
        words |= values[:, place] << np.uint8(10 * k)
    return words.view(np.uint8).reshape(-1, 8)[:, :5].reshape(len(iq), -1)


def rows_by_shape(shape: NDArray[np.uint16]) -> dict[tuple[int, int, int], NDArray[np.intp]]:
    """Group the packets that have CSI by their tones, rx and streams."""
    keys = shape @ np.array([1 << 32, 1 << 16, 1])
    groups = (np.flatnonzero(keys == key) for key in set(keys.tolist()) - {0})
    return {tuple(shape[rows[0]].tolist()): rows for rows in groups}


@cache
def _stream_fastest(tones: int, rx: int, streams: int) -> NDArray[np.intp]:
    return np.arange(tones * rx * streams).reshape(tones, streams, rx).swapaxes(1, 2).ravel()
