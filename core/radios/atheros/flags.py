"""Stale records, repeats and losses, found the same way as packets arrive and in a log."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Flag
from sightwalk.core.radios.atheros.record import QUEUE_RECORDS
from sightwalk.core.radios.clock import clock_steps_us
from sightwalk.core.radios.losses import LossCounter

OPENING_RECORDS = 4 * QUEUE_RECORDS  # enough to show a steady stream after a stale queue

_MEASUREMENT = ("clock_us", "transmitter", "raw_rssi")

_LONG_PAUSE_US = 30_000_000  # between an earlier capture and this one; a judgement


def count_stale(header: NDArray[np.void]) -> int:
    """Count the first records that an earlier capture left: a break, then a steady stream."""
    first = header[:OPENING_RECORDS]
    steps = clock_steps_us(first["clock_us"])
    if not len(steps):
        return 0
    long_pause = steps > max(_LONG_PAUSE_US, 100 * np.median(np.abs(steps)))
    breaks = 1 + np.flatnonzero((steps < 0) | long_pause | (np.diff(first["channel_mhz"]) != 0))
    stale = int(breaks[breaks <= QUEUE_RECORDS].max(initial=0))
    steady = int(breaks[breaks > QUEUE_RECORDS].min(initial=len(first))) - stale
    return stale if steady > min(stale, QUEUE_RECORDS) else 0


class Flagger:
    """Follows one stream of packets from block to block."""

    def __init__(self) -> None:
        self._last: list[object] = []
        self._losses = LossCounter()

    def mark(self, header: NDArray[np.void], shape: NDArray[np.uint16]) -> None:
        """Set REPEAT and `lost` in the next headers. Stale packets count for nothing."""
        if not len(header):
            return
        header["flags"][self._repeats(header, shape)] |= Flag.REPEAT.value
        self._losses.mark(header)

    def _repeats(self, header: NDArray[np.void], shape: NDArray[np.uint16]) -> NDArray[np.intp]:
        """Recorders write some records twice, and aggregated frames share one measurement."""
        clock_us, *others = columns = [*(header[name] for name in _MEASUREMENT), shape]
        rows = 1 + np.flatnonzero(clock_us[1:] == clock_us[:-1])
        for values in others if len(rows) else ():
            rows = rows[(values[rows] == values[rows - 1]).all(axis=tuple(range(1, values.ndim)))]
        if [values[0].tolist() for values in columns] == self._last:
            rows = np.append(rows, 0)
        self._last = [values[-1].tolist() for values in columns]
        return rows
