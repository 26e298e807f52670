"""What the arrays beside some CSI say of its link: its channel, transmitter and distance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Marks, parse_address

_WIFI_MHZ = {
    **{number: 2407 + 5 * number for number in range(1, 14)},
    14: 2484,
    **{number: 5000 + 5 * number for number in range(32, 178)},
}
_RADIO_MHZ = 300, 65_535  # the most is what a walk can store
_MARK_STEP_S = 0.1


def channels_mhz(given: NDArray[Any], *, numbered: bool) -> NDArray[np.uint16]:
    """Take frequencies in Hz, MHz or GHz, or Wi-Fi's channel numbers. Others are unknown: 0."""

    def mhz(value: float) -> int:
        if numbered and value < _RADIO_MHZ[0]:
            return _WIFI_MHZ.get(int(value), 0) if value > 0 else 0
        options = value, value / 1e6, value * 1e3
        return next((round(each) for each in options if _RADIO_MHZ[0] <= each <= _RADIO_MHZ[1]), 0)

    values, places = np.unique(given, return_inverse=True)
    return np.array(list(map(mhz, values.tolist())), np.uint16)[places]


def addresses(given: NDArray[Any]) -> NDArray[np.uint64]:
    """Take MAC addresses as numbers or as text. Others are unknown: 0."""

    def address(value: str | bytes | float) -> int:
        if not isinstance(value, str | bytes):
            return int(value) if 0 < value < 2**48 else 0
        try:
            return parse_address(value if isinstance(value, str) else value.decode("latin-1"))
        except FormatError:
            return 0

    values, places = np.unique(given, return_inverse=True)
    return np.array(list(map(address, values.tolist())), np.uint64)[places]


def marks_of_rows(time_s: NDArray[np.float64], given: NDArray[Any]) -> Marks:
    """Keep the ends of each dwell, and a sample of the distances in between."""
    given = np.broadcast_to(given, time_s.shape)
    distance_m = np.where((given >= 0) & (given < np.inf), given, np.nan).astype(np.float64)
    if np.isnan(distance_m).all():
        return Marks()
    moves = np.diff(np.nan_to_num(distance_m, nan=-1)) != 0
    sampled = np.diff(time_s // _MARK_STEP_S) != 0
    kept = np.ones(len(time_s), np.bool_)
    kept[1:-1] = (moves[:-1] != moves[1:]) | (moves & sampled)[1:]
    return Marks(time_s[kept], distance_m[kept])
