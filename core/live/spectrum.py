"""What the analyzer has heard since the last reset: its traces, sources and channels."""

from math import inf

import numpy as np

from sightwalk.core.interference.channel_use import MeanUse
from sightwalk.core.interference.results import Detection
from sightwalk.core.interference.sources import Sources
from sightwalk.core.interference.spectrum import SpectrumStatistics
from sightwalk.core.measurements import Sweeps


class LiveSpectrum:
    """It catches up from the sweeps that the controller keeps, so it can be left alone a while."""

    def __init__(self) -> None:
        self.statistics: SpectrumStatistics | None = None
        self.sources, self.channels = Sources(), MeanUse()
        self._taken_s = self._range_since_s = self._followed_s = -inf

    def catch_up(self, recent: Sweeps) -> None:
        """Add what is new. A change of range starts afresh."""
        new = recent[int(np.searchsorted(recent.time_s, self._taken_s, side="right")) :]
        if not len(new):
            return
        if not self.statistics or not np.array_equal(
            self.statistics.frequency_hz, new.frequency_hz
        ):
            self.statistics = SpectrumStatistics(new.frequency_hz)
            self.sources, self.channels = Sources(), MeanUse()
            self._range_since_s = float(new.time_s[0])
        self.statistics.add(new)
        self._taken_s = float(new.time_s[-1])

    def follow(self, detection: Detection | None, at: float) -> None:
        """Detections overlap, so each counts for the time that it adds to the one before."""
        if detection and detection.end_s < self._range_since_s:
            detection = None
        self.sources.follow(detection, at)
        if detection:
            added_s = detection.end_s - max(detection.start_s, self._followed_s)
            self.channels.add(detection.channels, max(round(1000 * added_s), 1))
            self._followed_s = detection.end_s

    def reset(self, recent: Sweeps) -> None:
        """Start again from the newest sweep."""
        if len(recent):
            self.catch_up(recent)
            self.statistics, self.channels = SpectrumStatistics.of(recent[-1:]), MeanUse()
            self.sources.forget_silent()
