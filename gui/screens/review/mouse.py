"""What the mouse does on the timeline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent

from sightwalk.core.measurements import Walk
from sightwalk.core.measurements.traces import nearest
from sightwalk.core.walks.editor import boundaries, stretch_at, with_boundary_moved, with_mark_moved
from sightwalk.gui.plots.timeline import LABEL_LANE, MODEL_LANE
from sightwalk.gui.screens.review.document import StartEdit
from sightwalk.gui.screens.review.timeline import ReviewTimeline

GRAB_PIXELS = 6
DRAG_PIXELS = 3
ZOOM_PER_NOTCH = 1.3
NOTCH = 120  # Qt's units for one click of a wheel


@dataclass(frozen=True)
class Gesture:
    """What a press would begin. `drag` and `drop` take the time under the pointer."""

    shape: Qt.CursorShape
    click: Callable[[], None]
    drag: Callable[[float], None]
    drop: Callable[[float], None] = lambda _: None


class TimelineMouse(QObject):
    """Boundaries and marks drag, the rows that hold them select, and the plots above pan."""

    def __init__(self, timeline: ReviewTimeline, edit: StartEdit | None) -> None:
        super().__init__(timeline)
        self._timeline, self._navigator, self._edit = timeline, timeline.navigator, edit
        self._gesture: Gesture | None = None
        self._pressed_x = 0.0
        self._dragging = False
        timeline.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent):
            self._wheel(event)
        elif not isinstance(event, QMouseEvent):
            return False
        elif event.type() == QEvent.Type.MouseMove:
            self._move(event)
        elif event.button() != Qt.MouseButton.LeftButton:
            return False
        elif event.type() == QEvent.Type.MouseButtonRelease:
            self._release(event.position().x())
        else:
            self._timeline.setFocus()
            self._gesture, self._dragging = self._gesture_at(event), False
            self._pressed_x = event.position().x()
        return True

    def _wheel(self, event: QWheelEvent) -> None:
        sideways, upward = event.angleDelta().x() / NOTCH, event.angleDelta().y() / NOTCH
        if abs(sideways) > abs(upward) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._navigator.pan(-(sideways + upward) * self._navigator.width_s / 10)
        else:
            self._navigator.zoom(
                ZOOM_PER_NOTCH**upward, self._timeline.time_at(event.position().x())
            )

    def _move(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self._gesture is None:
            self._timeline.viewport().setCursor(self._gesture_at(event).shape)
        elif self._dragging or abs(x - self._pressed_x) >= DRAG_PIXELS:
            self._dragging = True
            self._gesture.drag(self._timeline.time_at(x))

    def _release(self, x: float) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture and self._dragging:
            gesture.drop(self._timeline.time_at(x))
        elif gesture:
            gesture.click()

    def _gesture_at(self, event: QMouseEvent) -> Gesture:
        timeline, point, edit = self._timeline, event.position(), self._edit
        walk, time_s = timeline.walk, timeline.time_at(point.x())
        if timeline.lane(LABEL_LANE).contains(point):
            edge_s = self._grabbed(boundaries(walk.labels), point)
            if edge_s is not None and edit:
                moved = partial(with_boundary_moved, walk.labels, edge_s)
                return self._moving(
                    edge_s,
                    lambda to_s: replace(walk, labels=moved(to_s)),
                    lambda to_s: edit(lambda editor: editor.move_boundary(edge_s, to_s)),
                )
            return self._selecting(time_s, stretch_at(walk.labels, time_s, np.inf))
        if timeline.lane(MODEL_LANE).contains(point):
            return self._selecting(time_s, stretch_at(timeline.verdicts, time_s, np.inf))
        if (
            timeline.note_lane().contains(point)
            and (note_s := self._grabbed(np.array([note.time_s for note in walk.notes]), point))
            is not None
        ):
            return self._selecting(time_s, (note_s, note_s))
        on_marks = timeline.box_of(timeline.distance_plot).contains(point)
        marks, known = walk.marks, np.isfinite(walk.marks.distance_m)
        mark_s = self._grabbed(marks.time_s[known], point) if on_marks else None
        if mark_s is not None and edit and not walk.info.marks_follow_route:
            return self._moving(
                mark_s,
                lambda to_s: replace(walk, marks=with_mark_moved(marks, mark_s, to_s)),
                lambda to_s: edit(lambda editor: editor.move_mark(mark_s, to_s)),
            )
        if on_marks or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            return self._selecting(time_s, (time_s, time_s))
        return Gesture(
            Qt.CursorShape.OpenHandCursor,
            lambda: self._navigator.select(time_s, time_s),
            lambda to_s: self._navigator.pan(time_s - to_s),
        )

    def _grabbed(self, time_s: NDArray[np.float64], point: QPointF) -> float | None:
        nearest_s = nearest(time_s, self._timeline.time_at(point.x()))
        return nearest_s if abs(self._timeline.x_at(nearest_s) - point.x()) <= GRAB_PIXELS else None

    def _selecting(self, from_s: float, on_click: tuple[float, float]) -> Gesture:
        return Gesture(
            Qt.CursorShape.IBeamCursor,
            lambda: self._navigator.select(*on_click),
            lambda to_s: self._navigator.select(from_s, to_s),
        )

    def _moving(
        self, from_s: float, preview: Callable[[float], Walk], drop: Callable[[float], None]
    ) -> Gesture:
        def drag(to_s: float) -> None:
            self._timeline.show_walk(preview(to_s))
            self._navigator.select(to_s, to_s)

        click = partial(self._navigator.select, from_s, from_s)
        return Gesture(Qt.CursorShape.SplitHCursor, click, drag, drop)
