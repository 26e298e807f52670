"""What the technician enters while walking: labels, distances, places and notes, with undo."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import partial

from sightwalk.core.live import HISTORY_S
from sightwalk.core.live.notifier import Notifier
from sightwalk.core.live.whereabouts import Whereabouts
from sightwalk.core.measurements import Label, Labels, Marks, Note, Point, Presses, Route
from sightwalk.core.walks.floor_plans import FloorPlan, scale_change
from sightwalk.core.walks.journal.events import (
    JournalEvent,
    Mark,
    OnFloor,
    Press,
    UndoNote,
    UndoPress,
)


class Action(Enum):
    """What a key does, and the keys that do it until they are rebound."""

    TOGGLE = ("Toggle the label", ("Space",))
    LOS = ("Set LOS", ("PgUp",))
    NLOS = ("Set NLOS", ("PgDown",))
    UNLABELLED = ("Set Unlabelled", ("U",))
    UNDO = ("Undo the last press", ("Backspace",))
    NEXT_POINT = ("Next point", (".", "B"))
    PAUSE = ("Pause the route", ("P",))
    NOTE = ("Add a note", ("A",))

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
    NOTE = auto()
    REFUSED = auto()


class Annotations:
    """It reads no clock: each `at` is a time on the shared one.

    Presses between walks are practice. They sound and show, and each walk starts Unlabelled.
    """

    def __init__(self) -> None:
        self.label_changed, self.points_changed = Notifier[()](), Notifier[()]()
        self.route_changed, self.notes_changed = Notifier[()](), Notifier[()]()
        self.feedback = Notifier[Feedback, str]()  # also in words, for a terminal
        self.ever_pressed = False
        self.planned_m: Sequence[float] = ()
        self.dwell_s = 10.0
        self.steady = False  # walking past the points at an even pace, with no dwell
        self.points_taken = 0
        self.next_m: float | None = None
        self.floor: FloorPlan | None = None
        self.follows_stops = True  # Next point takes the floor's planned stops, if it has any
        self.stops_taken = 0
        self._record: Callable[[JournalEvent], None] | None = None  # None between walks
        self._presses: list[Press] = []
        self._notes: list[Note] = []
        self._where = Whereabouts(self._send)
        self._undo_steps: list[Callable[[], None]] = []

    @property
    def label(self) -> Label:
        return self._presses[-1].label if self._presses else Label.UNLABELLED

    @property
    def next_stop(self) -> Point | None:
        """The planned stop that Next point would take."""
        ahead = self._planned_stops[self.stops_taken :]
        return ahead[0] if ahead else None

    @property
    def on_route(self) -> bool:
        """Whether the technician is at the last place, or walking from it to the next click."""
        return self._where.on_route

    @property
    def dwell_m(self) -> float | None:
        """The distance of the point that is being stood at."""
        dwell = self._where.dwell
        return dwell.distance_m if isinstance(dwell, Mark) else None

    @property
    def _planned_stops(self) -> Sequence[Point]:
        return self.floor.stops if self.floor and self.follows_stops else ()

    def labels(self, at: float, origin: float = 0.0) -> Labels:
        """Give the labels until `at`, in seconds from `origin`."""
        rows = ((press.at - origin, press.label) for press in self._presses)
        return Presses.from_rows(rows).labels(at - origin)

    def marks(self, at: float, origin: float = 0.0) -> Marks:
        """Give the typed marks in seconds from `origin`. A dwell in progress runs up to `at`."""
        return self._where.marks_until(at, origin)

    def route(self, at: float, origin: float = 0.0) -> Route:
        """Give this walk's route, as `marks` gives its marks."""
        return self._where.route_until(at, origin)

    def notes(self, origin: float = 0.0) -> tuple[Note, ...]:
        return tuple(sorted(Note(max(0.0, at - origin), text) for at, text in self._notes))

    def dwell_left_s(self, at: float) -> float | None:
        return self._where.dwell_left_s(at)

    def act(self, action: Action, at: float) -> None:
        match action:
            case Action.TOGGLE:
                self.press(self.label.toggled(), at)
            case Action.UNDO:
                self.undo()
            case Action.NEXT_POINT if self._planned_stops:
                self.take_stop(at)
            case Action.NEXT_POINT:
                self.take_point(at)
            case Action.PAUSE:
                self.pause(at)
            case Action.NOTE:
                self.note("", at)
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
        if not self._record or self._where.dwell or self.next_m is None:
            self._refuse("Hold still." if self._where.dwell else "There is no next point.")
            return
        self._undo_steps.append(partial(self._undo_point, at, self.points_taken, self.next_m))
        self._where.arrive(Mark(at, self.next_m), None if self.steady else self.dwell_s)
        self.route_changed.emit()
        self.feedback.emit(Feedback.POINT, f"Point at {self.next_m:g} m.")
        self._go_to_point(self.points_taken + 1)

    def place(self, x_m: float, y_m: float, at: float) -> None:
        """Say where the technician is: at a stop, or if `steady` at a turn of the route."""
        if self._may_place():
            halted = self._take_place((x_m, y_m), at, self.stops_taken)
            self.feedback.emit(Feedback.POINT, f"At {x_m:.1f}, {y_m:.1f} m.{halted}")

    def take_stop(self, at: float) -> None:
        """Arrive at the next planned stop."""
        if not (stop := self.next_stop):
            self._refuse("There is no next stop.")
        elif self._may_place():
            halted = self._take_place(stop, at, self.stops_taken + 1)
            self.feedback.emit(
                Feedback.POINT, f"Stop {self.stops_taken} of {len(self._planned_stops)}.{halted}"
            )

    def go_to_stop(self, index: int) -> None:
        """Make another planned stop the next, as when one is behind a locked door."""
        self.stops_taken = min(max(0, index), len(self._planned_stops))
        self.route_changed.emit()

    def pause(self, at: float) -> None:
        """Leave the route, or cut a dwell short. The place is unknown until the next click."""
        if not (self.on_route or self._where.dwell):
            self._refuse("There is no route to pause.")
            return
        self.end_stretch(at)
        self.feedback.emit(Feedback.DWELL_DONE, "Paused until the next point.")

    def note(self, text: str, at: float) -> None:
        """Add a note, at the time when its typing began. One with no words gets a number."""
        if not self._record:
            self._refuse("Start recording, and then add the note.")
            return
        self._notes.append(note := Note.typed(at, text or f"Note {len(self._notes) + 1}"))
        self._send(note)
        self._undo_steps.append(self._undo_note)
        self.notes_changed.emit()
        self.feedback.emit(Feedback.NOTE, f"Noted: {note.text}")

    def undo(self) -> None:
        """Take back the last thing entered, as far back as the walk's start or a suspend."""
        if self._undo_steps:
            self._undo_steps.pop()()
        else:
            self._refuse("There is nothing to undo.")

    def tick(self, at: float) -> None:
        """End a dwell whose time is up."""
        if self.dwell_left_s(at) == 0:
            by_distance = self.dwell_m and self.next_m
            self.end_stretch(at)
            ahead = f" The next point is at {self.next_m:g} m." if by_distance else ""
            self.feedback.emit(Feedback.DWELL_DONE, f"The dwell is over.{ahead}")

    def end_stretch(self, at: float) -> None:
        """Make distance and place unknown from `at`, so that neither follows the technician off."""
        self._where.end_stretch(at)
        self.route_changed.emit()
        self.points_changed.emit()

    def use_floor(self, floor: FloorPlan | None) -> bool:
        """Choose the plan, or take in a change to it. A walk stays on the floor of its places."""
        old = self.floor
        if old and floor and old.name == floor.name and (floor.m_per_px or not self._where.places):
            self._where.rescale(scale_change(old.picture_width_m, floor.picture_width_m))
            if self._where.places and old.picture_width_m != floor.picture_width_m:
                self._send(OnFloor(floor.name, floor.picture_width_m))
        elif old and self._where.places:
            self._refuse(f"This walk is on {old.name}. Stop it, and start one on the other floor.")
            return False
        else:
            self.stops_taken = 0
        self.floor = floor
        self.route_changed.emit()
        return True

    def plan(self, points_m: Sequence[float], dwell_s: float) -> None:
        if (points_m, dwell_s) != (self.planned_m, self.dwell_s):
            self.planned_m, self.dwell_s = points_m, dwell_s
            self._go_to_point(self.points_taken)

    def set_steady(self, steady: bool, at: float) -> None:
        self.steady = steady
        self.end_stretch(at)

    def suggest(self, distance_m: float | None) -> None:
        self.next_m = distance_m
        self.points_changed.emit()

    def begin_walk(self, at: float, record: Callable[[JournalEvent], None]) -> None:
        """From now on, give `record` every press, mark, place, note and undo."""
        self._reset(at, record)

    def end_walk(self, at: float) -> None:
        """Call this before the walk is stopped, since it closes the last stretch of marks."""
        self.end_stretch(at)
        self.stops_taken = 0
        self._reset(at, None)
        self._go_to_point(0)

    def lose_walk(self, at: float) -> None:
        """Capture has died or failed. The next walk goes on from the point that was reached."""
        if isinstance(dwell := self._where.dwell, Mark):
            self.points_taken -= 1
            self.suggest(dwell.distance_m)
        elif dwell and (dwell.x_m, dwell.y_m) in self._planned_stops:
            self.stops_taken = max(0, self.stops_taken - 1)
        self._reset(at, None)

    def slept(self, at: float) -> None:
        """Follow a suspend that began at this time. The recorder has already pressed Unlabelled."""
        self._undo_steps.clear()
        self._presses = sorted([*self._presses, Press(at, Label.UNLABELLED)], key=lambda p: p.at)
        if self.steady:
            self._where.break_route(at)
        self.end_stretch(at)
        self.label_changed.emit()
        self.feedback.emit(
            Feedback.SLEPT, f"The computer slept. The label is now {self.label.word}."
        )

    def _reset(self, at: float, record: Callable[[JournalEvent], None] | None) -> None:
        self._record, self._where = record, Whereabouts(self._send)
        self._notes, self._undo_steps = [], []
        in_view = sum(press.at > at - HISTORY_S for press in self._presses)
        self._presses = [*self._presses[-in_view - 1 :], Press(at, Label.UNLABELLED)]
        self.points_changed.emit()
        for notifier in (self.label_changed, self.route_changed, self.notes_changed):
            notifier.emit()

    def _may_place(self) -> bool:
        if not self._record:
            self._refuse("Start recording, and then click where you are.")
        elif not self.floor or self.floor.m_per_px is None:
            self._refuse(self.floor.problem if self.floor else "Choose a floor plan first.")
        elif self._where.dwell:
            self._refuse("Hold still.")
        else:
            return True
        return False

    def _take_place(self, place: Point, at: float, stops_taken: int) -> str:
        """Give what the technician should know of the leg that led here, if anything."""
        assert self.floor
        if not self._where.places:
            self._send(OnFloor(self.floor.name, self.floor.picture_width_m))
        halted = self._where.end_leg_if_halted(place, at)
        arrival = self._where.next_place(place, at, 0.0 if self.steady else self.dwell_s)
        self._undo_steps.append(partial(self._undo_place, arrival.at, self.stops_taken))
        self.stops_taken = stops_taken
        self._where.arrive(arrival, None if self.steady else self.dwell_s)
        self.route_changed.emit()
        return " The way here took too long for a steady walk, and is left out." if halted else ""

    def _undo_place(self, at: float, stops_taken: int) -> None:
        self._where.unplace(at)
        self.stops_taken = stops_taken
        self.route_changed.emit()
        self.feedback.emit(Feedback.POINT_UNDONE, "The last place is undone.")

    def _undo_note(self) -> None:
        note = self._notes.pop()
        self._send(UndoNote())
        self.notes_changed.emit()
        self.feedback.emit(Feedback.POINT_UNDONE, f"Undone: {note.text}")

    def _undo_press(self) -> None:
        self._presses.pop()
        self._send(UndoPress())
        self._announce_label()

    def _undo_point(self, at: float, points_taken: int, distance_m: float) -> None:
        self._where.unmark(at)
        self.points_taken = points_taken
        self.suggest(distance_m)
        self.feedback.emit(Feedback.POINT_UNDONE, f"The point at {distance_m:g} m is undone.")

    def _refuse(self, reason: str) -> None:
        self.feedback.emit(Feedback.REFUSED, reason)

    def _go_to_point(self, index: int) -> None:
        self.points_taken = index
        self.suggest(self.planned_m[index] if index < len(self.planned_m) else None)

    def _announce_label(self) -> None:
        self.label_changed.emit()
        self.feedback.emit(Feedback[self.label.name], self.label.word)

    def _send(self, event: JournalEvent) -> None:
        if self._record:
            self._record(event)
