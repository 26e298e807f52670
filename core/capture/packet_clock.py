"""Packet times: the card's spacing, on the computer's clock."""

from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.formats.atheros.record import CLOCK_WRAP_US

DRIFT = 200e-6  # more than two crystals differ by
MAX_DELAY_S = 30.0
STEADY_DELAY_S = 0.1
WATCH_S = 1.0


class PacketClock:
    """A packet came one step of the card's clock after the last, and never later than it arrived.

    That takes out the delays of the network and of the reader. Steps are taken modulo the wrap,
    so a reset looks like a long step, and falls back to the time of arrival.
    """

    def __init__(self) -> None:
        self._clock_us = np.zeros(1, np.uint64)
        self._time = inf
        self._watched_from = -inf
        self._least_delay_s = 0.0

    def times(
        self, clock_us: NDArray[np.uint64], arrival: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Give the times of the next packets. They never decrease."""
        self._catch_up(float(arrival[0]))
        steps_us = np.diff(clock_us, prepend=self._clock_us) % CLOCK_WRAP_US
        card = np.cumsum(steps_us) * (1e-6 * (1 + DRIFT))
        times = card + np.minimum.accumulate(np.minimum(arrival - card, self._time))
        earliest = np.maximum(arrival - MAX_DELAY_S, self._time if self._time < inf else -inf)
        times = np.minimum(np.maximum.accumulate(np.maximum(times, earliest)), arrival)
        self._clock_us, self._time = clock_us[-1:].copy(), float(times[-1])
        self._least_delay_s = min(self._least_delay_s, float((arrival - times).min()))
        return np.asarray(times)

    def _catch_up(self, arrival: float) -> None:
        """A backlog clears. A delay that stays means that the card's clock stood still."""
        if arrival - self._watched_from > WATCH_S:
            if STEADY_DELAY_S < self._least_delay_s < inf:
                self._time += self._least_delay_s
            self._watched_from, self._least_delay_s = arrival, inf
