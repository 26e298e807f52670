"""Which tones a frame filled. The header gives only the receiver's width.

A narrower frame leaves noise in the other 20 MHz sub-bands. A legacy frame has two tones fewer at
each edge of a sub-band, and a wide one is a copy in each.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HT_SUBCARRIERS, Layout
from sightwalk.core.measurements.layouts import LEGACY_SUBCARRIERS
from sightwalk.core.radios.nexmon import datagram
from sightwalk.core.radios.nexmon.datagram import BIN_BYTES, HEAD_BYTES, SUB_BAND_BINS
from sightwalk.core.radios.records import gather, rows_by_key

# By the number of sub-bands.
TONES = {
    1: HT_SUBCARRIERS[56],
    2: HT_SUBCARRIERS[114],
    4: np.r_[-122:-1, 2:123].astype(np.int16),
}
# In 802.11ac the pilots carry one stream's training for all, so with several they estimate none.
_PILOTS = {1: (7, 21), 2: (11, 25, 53), 4: (11, 39, 75, 103)}
_STATUS_TONE = {1: 28, 2: 2, 4: 2}  # which the newer firmware writes over

# Tones of a sub-band. Every kind of frame fills these, and none has a pilot there.
_COMMON = np.r_[-26:-22, -20:-12, -10:-7, -6:-2, 3:7, 8:11, 13:21, 23:27]
# A few are enough for most frames. Then the edges: legacy's last tones, and the next ones out.
_SAMPLED = np.array([-17, -5, 5, 17, -26, 26, -27, 27])

# These shares of power are judgements. In the recordings an empty sub-band lies 20 to 50 dB under
# the strongest, and a filled one up to 16 dB.
_FILLED = 10 ** (-5 / 10)
_EMPTY = 10 ** (-18 / 10)
_NULL_EDGE = 10 ** (-10 / 10)
_SMOOTH = 0.55  # between those, a channel's neighbouring tones agree, and noise's do not


class Occupancy(NamedTuple):
    first: int  # sub-band, from the lowest
    width: int  # in sub-bands
    legacy: bool

    @classmethod
    def of(cls, code: int) -> "Occupancy":
        return cls(code & 3, code >> 2 & 7, bool(code >> 5))


def sub_bands(sizes: NDArray[np.uint16]) -> NDArray[np.uint16]:
    return sizes // (BIN_BYTES * SUB_BAND_BINS)


def find_occupancy(
    data: bytes, starts: NDArray[np.intp], sizes: NDArray[np.uint16], heads: NDArray[np.void]
) -> NDArray[np.uint8]:
    """Give the code of each datagram's Occupancy."""
    codes = np.empty(len(starts), np.uint8)
    for key, rows in rows_by_key(datagram.codings(heads) << 3 | sub_bands(sizes)).items():
        coding, count = divmod(key, 8)
        bins = gather(data, starts[rows] + HEAD_BYTES, count * SUB_BAND_BINS * BIN_BYTES)
        codes[rows] = _codes(bins.view("<u4"), coding, count)
    return codes


def _codes(bins: NDArray[np.uint32], coding: int, count: int) -> NDArray[np.uint8]:
    sampled = _SAMPLED if count > 1 else _SAMPLED[-4:]
    power = _power(_csi(bins, coding, sampled))  # [sub-band, tone, datagram]
    level = power[:, :-2].sum(axis=1)
    below, above, lower_edge, upper_edge = power[:, -4:].swapaxes(0, 1)
    if count > 1:  # the outermost lie among the receiver's own nulls, which may hold junk
        power[0, [-4, -2]] = power[-1, [-3, -1]] = 0
    narrow = lower_edge + upper_edge < _NULL_EDGE * (below + above)
    if count == 1:
        return np.asarray(np.uint8(1 << 2) | narrow[0].view(np.uint8) << 5)

    strongest = level.max(axis=0)
    first, width = _channel(level >= _FILLED * strongest)
    unsure = np.flatnonzero(_channel(level >= _EMPTY * strongest)[1] != width)
    if len(unsure):
        first[unsure], width[unsure] = _channel(_filled(_csi(bins[unsure], coding, _COMMON)))

    # Only copies of a legacy frame leave a gap between two sub-bands of a pair.
    copies = upper_edge[::2] + lower_edge[1::2] < _NULL_EDGE * (above[::2] + below[1::2])
    legacy = (width == 4) & copies[0] & copies[-1]
    for number in range(count):
        legacy |= (first == number) & (
            (width == 1) & narrow[number] | (width == 2) & copies[number // 2]
        )
    return np.asarray(first | width << 2 | legacy.view(np.uint8) << 5)


def _filled(csi: NDArray[np.complex64]) -> NDArray[np.bool_]:
    """Tell a faded sub-band from the noise beside a weak frame, by all of its tones."""
    level = _power(csi).sum(axis=1)
    pairs = np.flatnonzero(np.diff(_COMMON) == 1)
    lower, upper = csi[:, pairs], csi[:, pairs + 1]
    agreement = np.abs((lower * upper.conj()).sum(axis=1))
    smooth = 2 * agreement > _SMOOTH * (_power(lower) + _power(upper)).sum(axis=1)
    strongest = level.max(axis=0)
    return np.asarray((level >= _FILLED * strongest) | smooth & (level >= _EMPTY * strongest))


def _channel(filled: NDArray[np.bool_]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Give the first sub-band and the width of the narrowest channel that holds those filled."""
    bits = sum(row.view(np.uint8) << number for number, row in enumerate(filled))
    firsts, widths = _channels()
    return firsts[bits], widths[bits]


@cache
def _channels() -> NDArray[np.uint8]:
    table = np.empty((2, 16), np.uint8)
    for width in (4, 2, 1):
        for first in range(0, 4, width):
            table[:, np.arange(1 << width) << first] = [[first], [width]]
    return table


def _csi(bins: NDArray[np.uint32], coding: int, tones: NDArray[np.int64]) -> NDArray[np.complex64]:
    """Give these tones of every sub-band, as [sub-band, tone, datagram]."""
    size = bins.shape[1]
    centres = np.arange(SUB_BAND_BINS // 2, size, SUB_BAND_BINS) - size // 2
    picked = np.ascontiguousarray(bins.T[np.add.outer(centres, tones)])
    return datagram.values_of(picked, coding).view("<i2").astype(np.float32).view(np.complex64)


def _power(csi: NDArray[np.complex64]) -> NDArray[np.float32]:
    squares = np.square(np.ascontiguousarray(csi).view(np.float32))
    return np.asarray(squares[..., ::2] + squares[..., 1::2])


@cache
def layout_of(count: int, occupancy: Occupancy, *, has_status: bool, has_streams: bool) -> Layout:
    """Give the tones of a receiver with this many sub-bands, and which of them a frame measured."""
    edge = (2 * occupancy.first - count) * SUB_BAND_BINS // 2
    if occupancy.legacy:
        centres = edge + SUB_BAND_BINS // 2 + SUB_BAND_BINS * np.arange(occupancy.width)
        filled = np.add.outer(centres, LEGACY_SUBCARRIERS)
    else:
        own = TONES[occupancy.width]
        own = own[~(has_streams & np.isin(np.abs(own), _PILOTS[occupancy.width]))]
        filled = edge + occupancy.width * SUB_BAND_BINS // 2 + own
    tones = TONES[count]
    spoiled = has_status & (tones == _STATUS_TONE[count])
    return Layout(tuple(tones.tolist())).measuring(np.isin(tones, filled) & ~spoiled)
