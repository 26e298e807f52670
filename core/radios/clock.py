"""Packet times from a radio's 32-bit count of microseconds, in a log and as packets arrive."""

from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Gap, Stream
from sightwalk.core.measurements.limits import (
    MAX_SECONDS,
    MAX_TABLE_ROWS,
    check_limit,
    usual_step_s,
)

CLOCK_WRAP_US = 2**32
DRIFT = 200e-6  # more than two crystals differ by

# These are judgements.
_NEAR_WRAP_US = 120_000_000  # a step back is a wrap if, so taken, it is a pause shorter than this
MAX_DELAY_S = 30.0  # of a packet on its way to the computer
STEADY_DELAY_S = 0.1  # a delay of more than this, for all of WATCH_S, is not a backlog
WATCH_S = 1.0


def clock_steps_us(clock_us: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Give the step to each packet from the one before. One that is negative is a reset."""
    steps = np.diff(clock_us.astype(np.int64))
    wrapped = (steps < _NEAR_WRAP_US - CLOCK_WRAP_US) & (steps > -CLOCK_WRAP_US)
    return np.asarray(steps + wrapped * CLOCK_WRAP_US)


def log_times(
    clock_us: NDArray[np.uint64], stale: int
) -> tuple[NDArray[np.float64], tuple[Gap, ...]]:
    """Start at the first fresh packet. A reset is a gap, given the length of a usual step."""
    steps = np.r_[0, clock_steps_us(clock_us)]
    steps[: stale + 1] = 0
    resets = np.flatnonzero(steps < 0)
    check_limit(len(resets), MAX_TABLE_ROWS, "clock resets")
    check_limit(steps.sum(where=steps > 0, dtype=float) / 1e6, MAX_SECONDS, "seconds")
    if len(resets):
        steps[resets] = max(1, round(usual_step_s(clock_us / 1e6) * 1e6))
    time_s = np.cumsum(steps) / 1e6
    spans = zip(time_s[resets - 1].tolist(), time_s[resets].tolist(), strict=True)
    return time_s, tuple(Gap(*span, Stream.CSI, "card clock reset") for span in spans)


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
