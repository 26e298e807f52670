"""Sweeps as an analyzer with other bins would have shown them."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements.sweeps import Sweeps


def sweeps_at(sweeps: Sweeps, frequency_hz: NDArray[np.float64]) -> Sweeps:
    """Give each frequency the level of the nearest bin, and NaN beyond the sweeps' range."""
    own_hz = sweeps.frequency_hz
    nearest = np.rint(np.interp(frequency_hz, own_hz, np.arange(len(own_hz)))).astype(np.intp)
    step_hz = (own_hz[-1] - own_hz[0]) / max(len(own_hz) - 1, 1)
    inside = np.abs(own_hz[nearest] - frequency_hz) <= step_hz
    power_dbm = np.where(inside, sweeps.power_dbm[:, nearest], np.float32(np.nan))
    return Sweeps(sweeps.time_s, frequency_hz, power_dbm)
