"""FeitCSI's record: 272 bytes of header, then pairs of int16 by antenna, stream and tone.

The layout is that of Csi.h in KuskoSoft/FeitCSI. A file has no header or magic of its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import SUBCARRIER_SPACING_HZ, Layout
from sightwalk.core.measurements.limits import MAX_TONES
from sightwalk.core.radios.records import RecordFormat, fields_at

HEADER_BYTES = 272
PAIR_BYTES = 4
ANTENNAS = 2
HEAD = fields_at(
    length=(0, "<u4"),  # of the CSI
    rx=(46, "u1"),
    streams=(47, "u1"),
    tones=(52, "<u4"),
    rssi=(60, ("<u4", ANTENNAS)),  # dB below a milliwatt
    transmitter=(68, ("u1", 6)),
    clock_us=(88, "<u4"),
    rate=(92, "<u4"),
)
_HE = 4  # in bits 8 to 10 of the rate


class Tones(NamedTuple):
    """Those of one format and width, above the centre. The others mirror them."""

    subcarriers: range | list[int]
    pilots: tuple[int, ...] | list[int]

    def twice_about(self, centre: int) -> "Tones":
        """160 MHz is two channels of 80."""
        both = (sorted(centre + sign * n for n in half for sign in (-1, 1)) for half in self)
        return Tones(*both)

    def layout(self, spacing_hz: float, *, has_pilots: bool) -> Layout:
        tones, pilots = ((*(-n for n in reversed(half)), *half) for half in self)
        return Layout(tones, spacing_hz, unmeasured=() if has_pilots else pilots)


_VHT80 = Tones(range(2, 123), (11, 39, 75, 103))
_HE80 = Tones(range(3, 501), (24, 92, 158, 226, 266, 334, 400, 468))
_BY_SPACING_HZ = {
    SUBCARRIER_SPACING_HZ: [
        Tones(range(1, 27), (7, 21)),
        Tones(range(1, 29), (7, 21)),
        Tones(range(2, 59), (11, 25, 53)),
        _VHT80,
        _VHT80.twice_about(128),
    ],
    SUBCARRIER_SPACING_HZ / 4: [
        Tones(range(2, 123), (22, 48, 90, 116)),
        Tones(range(3, 245), (10, 36, 78, 104, 144, 170, 212, 238)),
        _HE80,
        _HE80.twice_about(512),
    ],
}
# By `kinds`.
KINDS = {
    4 * len(tones.subcarriers) + is_he: (tones, spacing_hz)
    for is_he, (spacing_hz, widths) in enumerate(_BY_SPACING_HZ.items())
    for tones in widths
}


def kinds(heads: NDArray[np.void]) -> NDArray[np.uint32]:
    """Give twice the number of tones, plus 1 for 802.11ax: 242 and 484 each have two meanings."""
    return np.asarray(2 * heads["tones"] + (heads["rate"] >> 8 & 7 == _HE))


class FeitCsiFormat(RecordFormat):
    head, uncounted_bytes = HEAD, HEADER_BYTES

    def possible(self, heads: NDArray[np.void]) -> NDArray[np.bool_]:
        rx, streams, tones = heads["rx"], heads["streams"], heads["tones"]
        found = (rx - np.uint8(1) < ANTENNAS) & (streams - np.uint8(1) < ANTENNAS)
        if found.any():
            found &= (tones >= 26) & (tones <= MAX_TONES)
            found &= heads["length"] == PAIR_BYTES * tones * rx * streams
        return np.asarray(found)

    certain = possible


FORMAT = FeitCsiFormat()


def is_log(head: bytes) -> bool:
    return FORMAT.search(head) is not None
