"""Times for a log, which has only the card's clock."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.formats.atheros.record import CLOCK_WRAP_US
from sightwalk.core.formats.limits import MAX_SECONDS, MAX_TABLE_ROWS, check_limit
from sightwalk.core.formats.timeline import usual_step_s
from sightwalk.core.measurements import Gap, Stream

QUEUE_RECORDS = 15  # opening the device does not clear its queue
_NEAR_WRAP_US = 120_000_000
_LONG_PAUSE_US = 30_000_000


def clock_steps_us(clock_us: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Give the step to each packet from the one before. One that is negative is a reset."""
    steps = np.diff(clock_us.astype(np.int64))
    wrapped = (steps < _NEAR_WRAP_US - CLOCK_WRAP_US) & (steps > -CLOCK_WRAP_US)
    return np.asarray(steps + wrapped * CLOCK_WRAP_US)


def count_stale(header: NDArray[np.void]) -> int:
    """Count the first records that an earlier capture left: a break, then a steady stream."""
    first = header[: 4 * QUEUE_RECORDS]
    steps = clock_steps_us(first["clock_us"])
    if not len(steps):
        return 0
    long_pause = steps > max(_LONG_PAUSE_US, 100 * np.median(np.abs(steps)))
    breaks = 1 + np.flatnonzero((steps < 0) | long_pause | (np.diff(first["channel_mhz"]) != 0))
    stale = int(breaks[breaks <= QUEUE_RECORDS].max(initial=0))
    steady = int(breaks[breaks > QUEUE_RECORDS].min(initial=len(first))) - stale
    return stale if steady > min(stale, QUEUE_RECORDS) else 0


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
