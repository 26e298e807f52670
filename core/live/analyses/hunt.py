"""Hot and cold: one target's power as the technician walks, measured in the worker thread."""

from dataclasses import dataclass, replace
from math import inf, isfinite
from typing import TYPE_CHECKING

import numpy as np

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.hot_cold import HotCold, Trend
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import WINDOW_S
from sightwalk.core.interference.windows import MIN_SWEEPS, newest
from sightwalk.core.measurements import Packets, Sweeps
from sightwalk.core.measurements.traces import recent

if TYPE_CHECKING:
    from sightwalk.core.interference.detector import Detector

CHARTED_S = 60.0
_STALE_S, _STALE_READINGS = 5.0, 2.5  # whichever is the longer


@dataclass(frozen=True, eq=False)
class Target:
    """It has its own library, so nothing that is learned or heard later can take its place."""

    name: str
    library: Library


@dataclass(frozen=True)
class Reading:
    start_s: float
    end_s: float
    power_dbm: float  # minus infinity if it was not heard
    weakest_dbm: float  # that could have been heard

    @property
    def heard(self) -> bool:
        return isfinite(self.power_dbm)


@dataclass(frozen=True)
class HuntSoFar:
    target: Target | None = None
    readings: tuple[Reading, ...] = ()  # of the last `CHARTED_S`
    trend: Trend = Trend.STEADY
    best_dbm: float = -inf
    problem: str = ""

    def reading_at(self, time_s: float) -> Reading | None:
        """Give the newest reading, unless it is stale."""
        if not self.readings or self.problem:
            return None
        last = self.readings[-1]
        fresh_s = max(_STALE_S, _STALE_READINGS * (last.end_s - last.start_s))
        return last if time_s - last.end_s <= fresh_s else None


class Hunt:
    interval_s = 0.2

    def __init__(self) -> None:
        self.target: Target | None = None  # set by the screen
        self.so_far = HuntSoFar()
        self._sweeps = Sweeps.empty()
        self._begin(None)

    def add(self, block: Packets | Sweeps) -> None:
        if isinstance(block, Sweeps):
            if not block.same_range(self._sweeps):
                self._begin(self.so_far.target)
            self._sweeps = recent(self._sweeps, block, WINDOW_S, MIN_SWEEPS)

    def update(self, at: float) -> None:
        if (target := self.target) is not self.so_far.target:
            self._begin(target)
        if target and self._is_due():
            try:
                for reading in self._measure(target):
                    self._take(reading)
            except SightwalkError as error:
                self.so_far = replace(self.so_far, problem=explain(error))

    def _begin(self, target: Target | None) -> None:
        self.so_far, self._hot_cold = HuntSoFar(target), HotCold()
        self._detector: Detector | None = None
        self._measured_s, self._reading_s = -inf, 0.0

    def _is_due(self) -> bool:
        """Wait for enough new sweeps for a reading of their own."""
        new_s = self._sweeps.time_s[self._sweeps.time_s > self._measured_s]
        return len(new_s) > 0 and new_s[-1] - new_s[0] >= 0.9 * self._reading_s

    def _measure(self, target: Target) -> list[Reading]:
        """Give the readings since the last: several at the start, or if the worker fell behind."""
        from sightwalk.core.interference.detector import Detector  # brings scipy with it

        taken_s, self._measured_s = self._measured_s, float(self._sweeps.time_s[-1])
        self._reading_s = _STALE_S  # if this fails, the next try is that much later
        self._detector = self._detector or Detector(target.library, self._sweeps.frequency_hz)
        track = self._detector.track(target.name, newest(self._sweeps))
        self._reading_s = float(track.end_s[-1] - track.start_s[-1])
        power_dbm = np.where(track.power_dbm >= track.weakest_dbm, track.power_dbm, -inf)
        return [
            Reading(start_s, end_s, dbm, track.weakest_dbm)
            for start_s, end_s, dbm in np.c_[track.start_s, track.end_s, power_dbm].tolist()
            if (start_s + end_s) / 2 > taken_s
        ]

    def _take(self, reading: Reading) -> None:
        self._hot_cold.add(reading.end_s, reading.power_dbm)
        before = self.so_far
        kept = [each for each in before.readings if each.end_s > reading.end_s - CHARTED_S]
        best_dbm = max(before.best_dbm, reading.power_dbm)
        self.so_far = HuntSoFar(before.target, (*kept, reading), self._hot_cold.trend, best_dbm)
