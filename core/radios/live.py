"""What decoders of a live stream have in common."""

from dataclasses import replace
from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Packets
from sightwalk.core.radios.clock import PacketClock

NO_PACKETS = Packets.empty()


class LiveTimes:
    """Times packets by their own clock, and by their arrival for as long as that stands still."""

    def __init__(self) -> None:
        self._clock = PacketClock()
        self._clock_us = np.zeros(1, np.uint64)
        self._time = -inf

    def set(self, packets: Packets, arrival_s: NDArray[np.float64]) -> Packets:
        clock_us = packets.header["clock_us"]
        packets.header["arrival_s"] = arrival_s
        if (clock_us == self._clock_us).all() or (len(clock_us) > 2 and not np.ptp(clock_us)):
            time_s = arrival_s
        else:
            time_s = self._clock.times(clock_us, arrival_s)
        time_s = np.maximum(time_s, self._time)
        self._clock_us, self._time = clock_us[-1:].copy(), float(time_s[-1])
        return replace(packets, time_s=time_s)
