"""The one clock that stamps packets, sweeps and presses."""

import sys
import time


def now() -> float:
    """Read seconds on a clock that all processes share.

    It runs on through a suspend, and setting the date does not move it.
    """
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    elif sys.platform == "darwin":  # noqa: RET505
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    else:
        return time.perf_counter()
