"""What the technician enters while walking: labels, distance points, and undoing either."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import partial
from math import isnan, nan

from sightwalk.core.live import HISTORY_S
from sightwalk.core.live.notifier import Notifier
from sightwalk.core.measurements import Label, Labels, Marks, Presses
from sightwalk.core.walks.journal.events import JournalEvent, Mark, Press, UndoPress, Unmark

_STEP_S = 1e-3  # between a stretch's last mark and the NaN that ends it


class Action(Enum):
    """What a key does, and the keys that do it until they are rebound."""

    TOGGLE = ("Toggle the label", ("Space",))
    LOS = ("Set LOS", ("PgUp",))
    NLOS = ("Set NLOS", ("PgDown",))
    UNLABELLED = ("Set Unlabelled", ("U",))
    UNDO = ("Undo the last press", ("Backspace",))
    NEXT_POINT = ("Next point", (".", "B"))

    def __init__(self, meaning: str, usual_keys: tuple[str, ...]) -> None:
        self.meaning, self.usual_keys = meaning, usual_keys


class Feedback(Enum):
    """What has just happened. The window plays the sound of the same name."""

    LOS = auto()
    NLOS = auto()
    UNLABELLED = auto()
    SLEPT = auto()
    POINT = auto()
    POINT_UNDONE = auto()
    DWELL_DONE = auto()
    REFUSED = auto()


class Annotations:
    """It reads no clock: each `at` is a time on the shared one.

    Presses between walks are practice. They sound and show, and each walk starts Unlabelled.
    """

    def __init__(self) -> None:
        self.label_changed, self.points_changed = Notifier[()](), Notifier[()]()
        self.feedback = Notifier[Feedback, str]()  # also in words, for a terminal
        self.ever_pressed = False
        self.planned_m: Sequence[float] = ()
        self.dwell_s = 10.0
        self.steady = False  # walking past the points at an even pace, with no dwell
        self.points_taken = 0
        self.next_m: float | None = None
        self._record: Callable[[JournalEvent], None] | None = None  # None between walks
        self._presses: list[Press] = []
        self._marks: list[Mark] = []
        self._dwell_ends: float | None = None
        self._undo_steps: list[Callable[[], None]] = []

    @property
    def label(self) -> Label:
        return self._presses[-1].label if self._presses else Label.UNLABELLED

    def labels(self, at: float, origin: float = 0.0) -> Labels:
        """Give the labels until `at`, in seconds from `origin`."""
        rows = ((press.at - origin, press.label) for press in self._presses)
        return Presses.from_rows(rows).labels(at - origin)

    def marks(self, at: float, origin: float = 0.0) -> Marks:
        """Give this walk's marks in seconds from `origin`. A dwell in progress runs up to `at`."""
        so_far = [Mark(at, self._marks[-1].distance_m)] if self._dwell_ends else []
        return Marks.from_rows((mark.at - origin, mark.distance_m) for mark in self._marks + so_far)

    def dwell_left_s(self, at: float) -> float | None:
        return None if self._dwell_ends is None else max(0.0, self._dwell_ends - at)

    def act(self, action: Action, at: float) -> None:
        match action:
            case Action.TOGGLE:
                self.press(self.label.toggled(), at)
            case Action.UNDO:
                self.undo()
            case Action.NEXT_POINT:
                self.take_point(at)
            case _:
                self.press(Label[action.name], at)

    def press(self, label: Label, at: float) -> None:
        if self._presses:
            at = max(at, self._presses[-1].at)  # a key's time is only good to a millisecond
        self._presses.append(press := Press(at, label))
        self._send(press)
        self._undo_steps.append(self._undo_press)
        self.ever_pressed = True
        self._announce_label()

    def take_point(self, at: float) -> None:
        """Mark the next point. A second press in a dwell is a slip, and is refused."""
        if not self._record or self._dwell_ends or self.next_m is None:
            reason = "Hold still." if self._dwell_ends else "There is no next point."
            self.feedback.emit(Feedback.REFUSED, reason)
            return
        self._undo_steps.append(partial(self._undo_point, at, self.points_taken, self.next_m))
        if not self.steady:
            self.end_stretch(at - 2 * _STEP_S)
            self._dwell_ends = at + self.dwell_s
        self._mark(at, self.next_m)
        self.feedback.emit(Feedback.POINT, f"Point at {self.next_m:g} m.")
        self._go_to_point(self.points_taken + 1)

    def undo(self) -> None:
        """Take back the last press or point, as far back as the walk's start or a suspend."""
        if self._undo_steps:
            self._undo_steps.pop()()
        else:
            self.feedback.emit(Feedback.REFUSED, "There is nothing to undo.")

    def tick(self, at: float) -> None:
        """End a dwell whose time is up."""
        if self.dwell_left_s(at) == 0:
            self.end_stretch(at)
            ahead = f" The next point is at {self.next_m:g} m." if self.next_m else ""
            self.feedback.emit(Feedback.DWELL_DONE, f"The dwell is over.{ahead}")

    def end_stretch(self, at: float) -> None:
        """Make the distance unknown from `at`, so that it does not follow the technician off."""
        if self._dwell_ends:
            last = self._marks[-1]
            at = max(min(at, self._dwell_ends), last.at)
            self._mark(at, last.distance_m)
            self._dwell_ends = None
        if self._marks and not isnan(self._marks[-1].distance_m):
            self._mark(max(at, self._marks[-1].at) + _STEP_S, nan)

    def plan(self, points_m: Sequence[float], dwell_s: float) -> None:
        if (points_m, dwell_s) != (self.planned_m, self.dwell_s):
            self.planned_m, self.dwell_s = points_m, dwell_s
            self._go_to_point(self.points_taken)

    def set_steady(self, steady: bool, at: float) -> None:
        self.end_stretch(at)
        self.steady = steady
        self.points_changed.emit()

    def suggest(self, distance_m: float | None) -> None:
        self.next_m = distance_m
        self.points_changed.emit()

    def begin_walk(self, at: float, record: Callable[[JournalEvent], None]) -> None:
        """From now on, give `record` every press, mark and undo."""
        self._reset(at, record)

    def end_walk(self, at: float) -> None:
        """Call this before the walk is stopped, since it closes the last stretch of marks."""
        self.end_stretch(at)
        self._reset(at, None)
        self._go_to_point(0)

    def lose_walk(self, at: float) -> None:
        """Capture has died or failed. The next walk goes on from the point that was reached."""
        if self._dwell_ends:
            self.points_taken -= 1
            self.suggest(self._marks[-1].distance_m)
        self._reset(at, None)

    def slept(self, at: float) -> None:
        """Follow a suspend that began at this time. The recorder has already pressed Unlabelled."""
        self._undo_steps.clear()
        self._presses = sorted([*self._presses, Press(at, Label.UNLABELLED)], key=lambda p: p.at)
        self.end_stretch(at)
        self.label_changed.emit()
        self.feedback.emit(
            Feedback.SLEPT, f"The computer slept. The label is now {self.label.word}."
        )

    def _reset(self, at: float, record: Callable[[JournalEvent], None] | None) -> None:
        self._record, self._marks, self._dwell_ends, self._undo_steps = record, [], None, []
        in_view = sum(press.at > at - HISTORY_S for press in self._presses)
        self._presses = [*self._presses[-in_view - 1 :], Press(at, Label.UNLABELLED)]
        self.label_changed.emit()

    def _undo_press(self) -> None:
        self._presses.pop()
        self._send(UndoPress())
        self._announce_label()

    def _undo_point(self, at: float, points_taken: int, distance_m: float) -> None:
        self._marks = [mark for mark in self._marks if mark.at < at]
        self._send(Unmark(at))
        self._dwell_ends, self.points_taken = None, points_taken
        self.suggest(distance_m)
        self.feedback.emit(Feedback.POINT_UNDONE, f"The point at {distance_m:g} m is undone.")

    def _mark(self, at: float, distance_m: float) -> None:
        self._marks.append(mark := Mark(at, distance_m))
        self._send(mark)

    def _go_to_point(self, index: int) -> None:
        self.points_taken = index
        self.suggest(self.planned_m[index] if index < len(self.planned_m) else None)

    def _announce_label(self) -> None:
        self.label_changed.emit()
        self.feedback.emit(Feedback[self.label.name], self.label.word)

    def _send(self, event: JournalEvent) -> None:
        if self._record:
            self._record(event)
