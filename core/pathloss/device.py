"""Readings of one device, from its NNLS power."""

from dataclasses import replace

import numpy as np

from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.results import WINDOW_S
from sightwalk.core.interference.windows import window_end, windows
from sightwalk.core.measurements import Labels, Marks, Sweeps, SweepSeries, Unit, Walk, rows_between
from sightwalk.core.pathloss.law import design
from sightwalk.core.pathloss.readings import Conditions, Origin, Readings, Spans
from sightwalk.core.pathloss.silence import fades, heard_or_faded, spread_of
from sightwalk.core.stored.store import stored

# These are judgements.
LISTEN_S = 30.0  # to each side of a device's strongest reading, to make sure that it is there
OUTLYING = 3.0  # deviations under the line
MIN_SPREAD_DB = 1.5


class DeviceMeter:
    """Gathers sweeps block by block, and gives the readings that `device_readings` would."""

    def __init__(self, detector: Detector, name: str) -> None:
        self._detector, self.name = detector, detector.names[detector.index(name)]
        self._done: list[Spans] = []
        self._waiting = Sweeps.empty()

    def add(self, sweeps: Sweeps) -> None:
        """Take newer sweeps. Every ten seconds or so this measures a window."""
        waiting = Sweeps.join([self._waiting, sweeps])
        while len(waiting) and 2 * len(waiting) >= 3 * (stop := window_end(waiting.time_s, 0)):
            self._done.append(device_spans(self._detector, self.name, next(windows(waiting))))
            waiting = waiting[stop:]
        self._waiting = waiting

    def readings(self, marks: Marks, labels: Labels, unit: Unit = Unit.DBM) -> Readings:
        newest = [device_spans(self._detector, self.name, part) for part in windows(self._waiting)]
        return _placed(Spans.join([*self._done, *newest]), marks, labels, unit)


def device_readings(walk: Walk, detector: Detector, name: str) -> Readings:
    detector.index(name)
    spans = _marked_spans(detector, name, walk.sweeps, walk.marks)
    return _placed(spans, walk.marks, walk.labels, walk.info.spectrum_unit)


@stored
def _marked_spans(detector: Detector, name: str, sweeps: SweepSeries, marks: Marks) -> Spans:
    every = windows(sweeps, stage=f"Measuring {name}")
    marked = (window for window in every if (marks.distance_at(window.time_s) > 0).any())
    return Spans.join([device_spans(detector, name, window) for window in marked])


def is_heard(walk: Walk, detector: Detector, name: str, readings: Readings) -> bool:
    """Ask the detector, since readings take the device to be on and may be of something else."""
    heard = readings[~readings.censored]
    if not len(heard):
        return False
    best_s = float(heard.time_s[np.argmax(heard.power_dbm - heard.weakest_dbm)])
    sweeps = walk.sweeps[rows_between(walk.sweeps, best_s - LISTEN_S, best_s + LISTEN_S)]
    return any(device.name == name for device in detector.survey(sweeps).present)


def _placed(spans: Spans, marks: Marks, labels: Labels, unit: Unit) -> Readings:
    spans = _without_false_powers(spans, marks)
    faded = [fade.rows for fade in fades(spans, marks, labels)]
    readings = spans[heard_or_faded(spans, faded)].placed(marks, labels)
    return replace(readings, origins=(Origin(Conditions(unit=unit)),))


def _without_false_powers(spans: Spans, marks: Marks) -> Spans:
    """Take for silence the powers far under the line that lie within a window of a silence.

    Once a bursty device is switched off, faint Wi-Fi on its channels may be taken for it until the
    window ends. It then reads 10 to 20 dB down.
    """
    distance_m, silent_s = spans.distance_m(marks), spans.start_s[spans.silent]
    heard = ~spans.silent & np.isfinite(distance_m) & np.isfinite(spans.power_dbm)
    first, stop = np.searchsorted(silent_s, [spans.start_s - WINDOW_S, spans.start_s + WINDOW_S])
    suspect, false = heard & (first < stop), np.zeros_like(heard)
    if not suspect.any():
        return spans
    rows = design(distance_m)
    for _ in range(4):
        true = heard & ~false
        off_db = spans.power_dbm - rows @ np.linalg.lstsq(rows[true], spans.power_dbm[true])[0]
        off_db -= np.median(off_db[true])
        false = suspect & (off_db < -OUTLYING * max(spread_of(off_db[true]), MIN_SPREAD_DB))
    return replace(spans, power_dbm=np.where(false, -np.inf, spans.power_dbm))


def device_spans(detector: Detector, name: str, window: Sweeps) -> Spans:
    if not detector.measurable(window):
        return Spans.join([])
    track = detector.track(name, window)
    weakest_dbm = np.full(len(track.power_dbm), track.weakest_dbm)
    return Spans(track.start_s, track.end_s, track.power_dbm, weakest_dbm)
