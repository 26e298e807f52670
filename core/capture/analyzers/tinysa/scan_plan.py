"""From a sweep's settings to a tinySA's scans, and how long they will take.

Each point is the peak of readings half a filter apart, so a sweep's time follows its span and its
resolution far more than its points.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.capture.analyzers.tinysa import wire
from sightwalk.core.capture.setup import SweepSettings
from sightwalk.core.errors import InstrumentError

DEFAULT_POINTS = 290
LONGEST_BLOCK_S = 1.0  # for which the unit is given work that it cannot be called away from

# The firmware's settling time for each filter, by its width in kHz.
_SETTLING_S = {
    0.2: 18.7e-3,
    1.0: 4e-3,
    3.0: 1.6e-3,
    10.0: 0.9e-3,
    30.0: 0.4e-3,
    100.0: 0.3e-3,
    300.0: 0.15e-3,
    600.0: 0.15e-3,
    850.0: 0.15e-3,
}
_READING_S = 0.21e-3  # more; recordings show 0.43 s for 1,200 readings at 300 kHz


@dataclass(frozen=True)
class ScanRequest:
    start_hz: int
    stop_hz: int
    points: int
    point_s: float


class ScanPlan:
    def __init__(self, settings: SweepSettings) -> None:
        self._range_hz = round(settings.start_hz), round(settings.stop_hz)
        points = settings.points or DEFAULT_POINTS
        self.frequency_hz = wire.scan_frequency_hz(*self._range_hz, points)
        self._step_hz = int(self.frequency_hz[1] - self.frequency_hz[0])
        if not self._step_hz:
            raise InstrumentError("The sweep is too narrow for its points. Widen it.")
        covering = (khz for khz in _SETTLING_S if khz * 1e3 >= 2 * self._step_hz)
        self.resolution_khz = settings.resolution_khz or next(covering, max(_SETTLING_S))
        readings = ceil(2 * self._step_hz / (self.resolution_khz * 1e3))
        self._point_s = readings * (_SETTLING_S[self.resolution_khz] + _READING_S)
        self.sweep_s = points * self._point_s
        widest = self.resolution_khz == max(_SETTLING_S)
        self.cure = "a narrower band" if widest else "a wider resolution"
        if readings == 1:
            self.cure = "fewer points"

    def scans(self, *, can_abort: bool) -> list[ScanRequest]:
        """Split the sweep where need be, so that the unit can always be stopped within a second.

        Firmware before May 2024 finishes every scan, and all firmware finishes the point in hand.
        """
        points, step_hz = len(self.frequency_hz), self._step_hz
        if self._point_s > LONGEST_BLOCK_S:
            slices = ceil(self._point_s / LONGEST_BLOCK_S)
            offsets_hz = (np.arange(slices) - (slices - 1) / 2) * step_hz / slices
            centres_hz = (self.frequency_hz[:, None] + offsets_hz).clip(0).astype(np.int64).ravel()
            slice_hz, slice_s = step_hz // slices, self._point_s / slices
            return [ScanRequest(hz, hz + slice_hz, 1, slice_s) for hz in centres_hz.tolist()]
        if can_abort or self.sweep_s <= LONGEST_BLOCK_S:
            return [ScanRequest(*self._range_hz, points, self._point_s)]
        most = int(LONGEST_BLOCK_S / self._point_s)
        runs = [self.frequency_hz[first : first + most] for first in range(0, points, most)]
        return [
            ScanRequest(int(run[0]), int(run[-1]) + step_hz, len(run), self._point_s)
            for run in runs
        ]

    def joined(self, parts_dbm: list[NDArray[np.float32]]) -> NDArray[np.float32]:
        """Make one sweep of the scans. A point that was sliced is the peak of its slices."""
        slices_dbm = np.concatenate(parts_dbm).reshape(len(self.frequency_hz), -1)
        return np.asarray(slices_dbm.max(axis=1), np.float32)
