"""Repeats and losses, found the same way as lines arrive and in a file."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, Flag
from sightwalk.core.radios.clock import CLOCK_WRAP_US
from sightwalk.core.radios.esp32.lines import IDS

CSI_SEND = 0x1A_00_00_00_00_00  # the address of Espressif's sender, which counts in ones

# These are judgements.
_REPEAT_WITHIN = 8  # lines; a serial driver that repeats a run of bytes repeats up to 4 KiB
_REMEMBERED = 256  # lines
_MOST_PER_US = 1e-3  # packets that a sender may have sent meanwhile, with _MOST_AT_ONCE more
_MOST_AT_ONCE = 16


class LineFlagger:
    """Follows one stream from block to block.

    A line's number is the sender's count of packets in a recent csi_recv, and else the receiver's
    count of lines, which some versions of csi_recv_router keep in twos. A gap in either is
    packets that never came, but only the sender's shows those lost on the air.
    """

    def __init__(self) -> None:
        self._earlier = np.zeros(0, HEADER)
        self._twos_less_odd = 0

    def mark(self, header: NDArray[np.void]) -> None:
        """Set REPEAT and `lost` in the next headers."""
        known = len(self._earlier)
        both = np.concatenate([self._earlier, header], dtype=HEADER)
        repeats = _repeats(both)
        header["flags"][repeats[known:]] |= Flag.REPEAT.value
        rows = np.flatnonzero(~repeats & (both["sequence"] >= 0))
        steps, new = _steps(both[rows]), rows >= known
        steps, rows = steps[new], rows[new] - known
        # One odd step outweighs several of two, which losses make as well.
        evidence = self._twos_less_odd + np.cumsum((steps == 2) - 8 * (steps % 2))
        in_twos = (evidence > 0) & (header["transmitter"][rows] != CSI_SEND)
        header["lost"][rows] = np.maximum((steps >> in_twos) - 1, 0)
        self._twos_less_odd = int(evidence[-1]) if len(evidence) else self._twos_less_odd
        self._earlier = both[-_REMEMBERED:].copy()


def _repeats(header: NDArray[np.void]) -> NDArray[np.bool_]:
    """The frames of an aggregate share one measurement, and a serial line may repeat itself."""
    repeats = np.zeros(len(header), bool)
    clock_us, transmitter = header["clock_us"].copy(), header["transmitter"].copy()
    for back in range(1, _REPEAT_WITHIN + 1):
        same = (clock_us[back:] == clock_us[:-back]) & (transmitter[back:] == transmitter[:-back])
        repeats[back:] |= same
    return repeats


def _steps(header: NDArray[np.void]) -> NDArray[np.int64]:
    """Give how far each line's number has moved on, or 0 where that cannot be told.

    Transmitters may have a count each, or share the receiver's, so take the shorter step.
    """
    numbers, clock_us = header["sequence"].astype(np.int64), header["clock_us"].astype(np.int64)
    steps = np.full(len(header), IDS)
    by_transmitter = np.argsort(header["transmitter"], kind="stable")
    ours = np.diff(header["transmitter"][by_transmitter]) == 0
    earlier, later = by_transmitter[:-1][ours], by_transmitter[1:][ours]
    for before, after in ((earlier, later), (later - 1, later)):
        step = (numbers[after] - numbers[before]) % IDS
        elapsed_us = (clock_us[after] - clock_us[before]) % CLOCK_WRAP_US
        # A loss takes its time. A restart at either end, or a damaged number, does not.
        possible = (step > 0) & (step <= _MOST_AT_ONCE + elapsed_us * _MOST_PER_US)
        possible &= (elapsed_us < CLOCK_WRAP_US // 2) & (step < IDS // 2)
        steps[after] = np.where(possible, np.minimum(steps[after], step), steps[after])
    return np.asarray(steps % IDS)
