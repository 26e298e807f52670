"""Tells from a target's power, reading by reading, whether the technician is getting nearer."""

from collections import deque
from enum import Enum
from math import isfinite, sqrt

import numpy as np

# These were tuned on simulated walks; `tests.benchmarks.hot_cold` measures the result.
DEVIATIONS = 3.5  # by which the newest readings must differ from those before
LEAST_CHANGE_DB = 5.0  # a hand that sways among echoes makes slow changes of nearly this much
NEWEST = (2, 3, 5)  # how many readings may make the newer side: a large change shows sooner
TURN = 3  # while the power runs one way, only these are kept, so that a turn shows soon
KEPT_READINGS = 60
USUAL_NOISE_DB, USUAL_WEIGHT = 2.5, 10  # taken for granted, and worth this many readings
NOISE_LAG = 3  # readings: next neighbours fade together, and would show too little noise
HOLD_S = 4.0  # a word stands until the power has gone no further its way for this long


class Trend(Enum):
    HOTTER = 1
    COLDER = -1
    STEADY = 0  # or changing by no more than the noise


class HotCold:
    """Compares the newest readings with all since the last change, so a slow walk shows too."""

    def __init__(self) -> None:
        self.trend = Trend.STEADY
        self._recent_dbm: deque[float] = deque(maxlen=KEPT_READINGS)
        self._since_change = 0  # readings
        self._furthest_s = self._furthest_dbm = 0.0

    @property
    def noise_db(self) -> float:
        """The spread of one reading. Second differences leave out the steady change of a walk."""
        dbm, lag = np.array(self._recent_dbm), NOISE_LAG
        if len(dbm) <= 2 * lag:
            return USUAL_NOISE_DB
        bends_db = (dbm[2 * lag :] - 2 * dbm[lag:-lag] + dbm[: -2 * lag]) / sqrt(6)
        # Some readings may be calm by chance, so a small spread is believed only slowly.
        squares = float(np.sum(bends_db**2))
        blended = (squares + USUAL_WEIGHT * USUAL_NOISE_DB**2) / (len(bends_db) + USUAL_WEIGHT)
        return sqrt(max(squares / len(bends_db), blended))

    def add(self, time_s: float, power_dbm: float) -> None:
        """Take a reading that shares no sweep with the last. One that is not finite is silence."""
        if not isfinite(power_dbm):
            self.trend = Trend.STEADY
            return
        self._recent_dbm.append(power_dbm)
        self._since_change += 1
        level_dbm = float(np.mean(list(self._recent_dbm)[-min(NEWEST) :]))
        if self._has_changed() or self.trend.value * (level_dbm - self._furthest_dbm) > 0:
            self._furthest_s, self._furthest_dbm = time_s, level_dbm
            self._since_change = min(self._since_change, TURN)
        elif time_s - self._furthest_s > HOLD_S:
            self.trend = Trend.STEADY

    def _has_changed(self) -> bool:
        readings_dbm, noise_db = np.array(self._recent_dbm)[-self._since_change :], self.noise_db
        for newest in NEWEST:
            earlier_dbm = readings_dbm[:-newest]
            if len(earlier_dbm) < 2:
                break
            change_db = readings_dbm[-newest:].mean() - earlier_dbm.mean()
            error_db = noise_db * sqrt(1 / newest + 1 / len(earlier_dbm))
            if abs(change_db) > max(DEVIATIONS * error_db, LEAST_CHANGE_DB):
                self.trend = Trend.HOTTER if change_db > 0 else Trend.COLDER
                self._since_change = newest
                return True
        return False
