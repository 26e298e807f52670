"""Distance marks made with one key: a timed dwell at each point, or a steady walk past them."""

from collections.abc import Sequence
from functools import partial
from math import isnan, nan

from PySide6.QtCore import QObject, Signal

from sightwalk.core.measurements import Marks
from sightwalk.core.system.clock import now
from sightwalk.gui.live.station import Phase, Station
from sightwalk.gui.live.undo import Undo
from sightwalk.gui.sounds import Sound, Sounds

_STEP_S = 1e-3  # between a stretch's last row and the NaN that ends it


class Points(QObject):
    changed = Signal()

    def __init__(self, station: Station, sounds: Sounds, undo: Undo) -> None:
        super().__init__(station)
        self._station, self._sounds, self._undo = station, sounds, undo
        self._rows: list[tuple[float, float]] = []  # on the shared clock
        self._dwell_ends: float | None = None
        self.planned_m: Sequence[float] = ()
        self.dwell_s = 10.0
        self.steady = False
        self.taken = 0
        self.next_m: float | None = None
        station.ticked.connect(self._end_due_dwell)
        station.phase_changed.connect(self._follow_phase)
        station.woke.connect(self.end_stretch)

    @property
    def dwell_left_s(self) -> float | None:
        return None if self._dwell_ends is None else max(0.0, self._dwell_ends - now())

    def marks(self) -> Marks:
        """Give the marks so far, in the station's time. A dwell in progress runs up to now."""
        rows = self._rows + ([(now(), self._rows[-1][1])] if self._dwell_ends else [])
        return Marks.from_rows((at - self._station.origin, metres) for at, metres in rows)

    def plan(self, points_m: Sequence[float], dwell_s: float) -> None:
        if (points_m, dwell_s) != (self.planned_m, self.dwell_s):
            self.planned_m, self.dwell_s = points_m, dwell_s
            self._advance(self.taken)

    def set_steady(self, steady: bool) -> None:
        self.end_stretch(now())
        self.steady = steady
        self.changed.emit()

    def suggest(self, distance_m: float | None) -> None:
        self.next_m = distance_m
        self.changed.emit()

    def resume(self, taken: int, next_m: float | None) -> None:
        self.taken = taken
        self.suggest(next_m)

    def take(self, at: float) -> None:
        """Mark the next point. A second press in a dwell is a slip, and is refused."""
        if not self._station.walking or self._dwell_ends or self.next_m is None:
            self._sounds.play(Sound.REFUSED)
            return
        self._undo.allow(partial(self._take_back, at, self.taken, self.next_m))
        if not self.steady:
            self.end_stretch(at - 2 * _STEP_S)
            self._dwell_ends = at + self.dwell_s
        self._mark(self.next_m, at)
        self._sounds.play(Sound.POINT)
        self._advance(self.taken + 1)

    def end_stretch(self, at: float) -> None:
        """Make the distance unknown from `at`, so that it does not follow the technician off."""
        if self._dwell_ends:
            at = max(min(at, self._dwell_ends), self._rows[-1][0])
            self._mark(self._rows[-1][1], at)
            self._dwell_ends = None
        if self._rows and not isnan(self._rows[-1][1]):
            self._mark(nan, max(at, self._rows[-1][0]) + _STEP_S)

    def _take_back(self, at: float, taken: int, distance_m: float) -> None:
        self._station.unmark(at)
        self._rows = [row for row in self._rows if row[0] < at]
        self._dwell_ends = None
        self.resume(taken, distance_m)
        self._sounds.play(Sound.POINT_UNDONE)

    def _mark(self, distance_m: float, at: float) -> None:
        self._station.mark(distance_m, at)
        self._rows.append((at, distance_m))

    def _advance(self, taken: int) -> None:
        self.resume(taken, self.planned_m[taken] if taken < len(self.planned_m) else None)

    def _end_due_dwell(self) -> None:
        if self.dwell_left_s == 0:
            self.end_stretch(now())
            self._sounds.play(Sound.DWELL_DONE)

    def _follow_phase(self) -> None:
        if self._station.phase is Phase.STARTING:
            self._rows = []
        elif self._station.phase is Phase.STOPPING:
            self._advance(0)
        elif self._station.phase is Phase.IDLE and self._dwell_ends:
            # Capture died. The technician is still at this point, and goes on from it.
            self._dwell_ends = None
            self.resume(self.taken - 1, self._rows[-1][1])
