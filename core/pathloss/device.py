"""Readings of one device, from its NNLS power."""

import numpy as np

from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.windows import window_end, windows
from sightwalk.core.measurements import Labels, Marks, Sweeps, Walk
from sightwalk.core.pathloss.readings import Readings, Spans


class DeviceMeter:
    """Gathers sweeps block by block, and gives the readings that `device_readings` would."""

    def __init__(self, detector: Detector, name: str) -> None:
        self._detector, self.name = detector, detector.names[detector.index(name)]
        self._done: list[Spans] = []
        self._waiting = Sweeps.empty()

    def add(self, sweeps: Sweeps) -> None:
        """Take newer sweeps. Every ten seconds or so this measures a window."""
        waiting = Sweeps.join([self._waiting, sweeps])
        while len(waiting) and 2 * len(waiting) >= 3 * (stop := window_end(waiting, 0)):
            self._done.append(_measure(self._detector, self.name, next(windows(waiting))))
            waiting = waiting[stop:]
        self._waiting = waiting

    def readings(self, marks: Marks, labels: Labels) -> Readings:
        newest = [_measure(self._detector, self.name, part) for part in windows(self._waiting)]
        return Spans.join([*self._done, *newest]).placed(marks, labels)


def device_readings(walk: Walk, detector: Detector, name: str) -> Readings:
    detector.index(name)
    marked = (w for w in windows(walk.sweeps) if (walk.marks.distance_at(w.time_s) > 0).any())
    spans = Spans.join([_measure(detector, name, window) for window in marked])
    return spans.placed(walk.marks, walk.labels)


def _measure(detector: Detector, name: str, window: Sweeps) -> Spans:
    if not detector.measurable(window):
        return Spans.join([])
    track = detector.track(name, window)
    weakest_dbm = np.full(len(track.power_dbm), track.weakest_dbm)
    return Spans(track.start_s, track.end_s, track.power_dbm, weakest_dbm)
