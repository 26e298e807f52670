"""One history for label presses and distance points, so that Undo takes back the last key."""

from collections.abc import Callable, Sequence
from functools import partial
from math import isnan, nan

from PySide6.QtCore import QObject, Signal

from sightwalk.core.live.controller import HISTORY_S, CaptureController, WalkPhase
from sightwalk.core.measurements import Label, Labels, Marks, Presses
from sightwalk.core.system.clock import now
from sightwalk.gui.services.sounds import Sound, Sounds


class Undo(QObject):
    """It reaches back to the start of the walk, or to the last suspend."""

    def __init__(self, capture: CaptureController, sounds: Sounds) -> None:
        super().__init__(capture)
        self._capture, self._sounds = capture, sounds
        self._steps: list[Callable[[], None]] = []
        capture.phase_changed.connect(self._follow_phase)
        capture.woke.connect(lambda: self._steps.clear())

    def allow(self, take_back: Callable[[], None]) -> None:
        self._steps.append(take_back)

    def take_back(self) -> None:
        if self._steps:
            self._steps.pop()()
        else:
            self._sounds.play(Sound.REFUSED)

    def _follow_phase(self) -> None:
        if self._capture.phase is not WalkPhase.RECORDING:
            self._steps.clear()


class Labeller(QObject):
    """Presses between walks are practice: they sound and show, and each walk starts Unlabelled."""

    changed = Signal()

    def __init__(self, capture: CaptureController, sounds: Sounds, undo: Undo) -> None:
        super().__init__(capture)
        self._capture, self._sounds, self._undo = capture, sounds, undo
        self._presses: list[tuple[float, Label]] = []  # on the shared clock
        self.ever_pressed = False
        capture.phase_changed.connect(self._follow_phase)
        capture.woke.connect(self._reset_at)

    @property
    def label(self) -> Label:
        return self._presses[-1][1] if self._presses else Label.UNLABELLED

    def labels(self) -> Labels:
        """Give the labels so far, in the capture's time."""
        rows = ((at - self._capture.origin, label) for at, label in self._presses)
        return Presses.from_rows(rows).labels(self._capture.now_s)

    def press(self, label: Label, at: float) -> None:
        if self._presses:
            at = max(at, self._presses[-1][0])  # stamps are only good to a millisecond
        self._capture.press(label, at)
        self._presses.append((at, label))
        self._undo.allow(self._take_back)
        self.ever_pressed = True
        self._announce()

    def toggle(self, at: float) -> None:
        self.press(self.label.toggled(), at)

    def _take_back(self) -> None:
        self._capture.undo()
        self._presses.pop()
        self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self._sounds.play(Sound.of(self.label))

    def _reset_at(self, at: float) -> None:
        self._presses.append((at, Label.UNLABELLED))
        self._presses.sort()
        self._announce()

    def _follow_phase(self) -> None:
        if self._capture.phase is not WalkPhase.RECORDING:
            in_view = [press for press in self._presses if press[0] > now() - HISTORY_S]
            self._presses = [*self._presses[-len(in_view) - 1 :], (now(), Label.UNLABELLED)]
            self.changed.emit()


_STEP_S = 1e-3  # between a stretch's last row and the NaN that ends it


class Points(QObject):
    changed = Signal()

    def __init__(self, capture: CaptureController, sounds: Sounds, undo: Undo) -> None:
        super().__init__(capture)
        self._capture, self._sounds, self._undo = capture, sounds, undo
        self._rows: list[tuple[float, float]] = []  # on the shared clock
        self._dwell_ends: float | None = None
        self.planned_m: Sequence[float] = ()
        self.dwell_s = 10.0
        self.steady = False
        self.taken = 0
        self.next_m: float | None = None
        capture.ticked.connect(self._end_due_dwell)
        capture.phase_changed.connect(self._follow_phase)
        capture.woke.connect(self.end_stretch)

    @property
    def dwell_left_s(self) -> float | None:
        return None if self._dwell_ends is None else max(0.0, self._dwell_ends - now())

    def marks(self) -> Marks:
        """Give the marks so far, in the capture's time. A dwell in progress runs up to now."""
        rows = self._rows + ([(now(), self._rows[-1][1])] if self._dwell_ends else [])
        return Marks.from_rows((at - self._capture.origin, metres) for at, metres in rows)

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
        if not self._capture.walking or self._dwell_ends or self.next_m is None:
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
        self._capture.unmark(at)
        self._rows = [row for row in self._rows if row[0] < at]
        self._dwell_ends = None
        self.resume(taken, distance_m)
        self._sounds.play(Sound.POINT_UNDONE)

    def _mark(self, distance_m: float, at: float) -> None:
        self._capture.mark(distance_m, at)
        self._rows.append((at, distance_m))

    def _advance(self, taken: int) -> None:
        self.resume(taken, self.planned_m[taken] if taken < len(self.planned_m) else None)

    def _end_due_dwell(self) -> None:
        if self.dwell_left_s == 0:
            self.end_stretch(now())
            self._sounds.play(Sound.DWELL_DONE)

    def _follow_phase(self) -> None:
        if self._capture.phase is WalkPhase.STARTING:
            self._rows = []
        elif self._capture.phase is WalkPhase.STOPPING:
            self._advance(0)
        elif self._capture.phase is WalkPhase.IDLE and self._dwell_ends:
            # Capture died. The technician is still at this point, and goes on from it.
            self._dwell_ends = None
            self.resume(self.taken - 1, self._rows[-1][1])
