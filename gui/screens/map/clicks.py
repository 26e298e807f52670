"""What a click on the plan does, and the markers that show it at once."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from enum import Enum
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from sightwalk.core.charts import Line, Marker
from sightwalk.core.live.annotations import Action
from sightwalk.core.live.session import LiveSession
from sightwalk.core.maps.drawing import route_markers
from sightwalk.core.measurements import Point
from sightwalk.core.system.clock import now
from sightwalk.core.walks.floor_plans import FloorPlan
from sightwalk.gui.plots.maps.view import MapView
from sightwalk.gui.screens.map.floors import Floors
from sightwalk.gui.services.keys import Keys
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.widgets.basics import button, row

_START_SLACK_S = 2  # a walk's start is stamped by another process, a moment before its clock runs


class Mode(Enum):
    HERE = "I am here"
    READ = "Readings"
    PLAN = "Plan stops"
    TRANSMITTER = "Transmitter"


class Clicks(QWidget):
    """A row of buttons, one for each mode. A walk begins in HERE, and ends in READ."""

    changed = Signal()  # the mode, or what `overlay` or `hint` would give
    asked_about = Signal(float, float)  # a place, in READ

    def __init__(
        self, view: MapView, session: LiveSession, floors: Floors, keys: Keys, tasks: Tasks
    ) -> None:
        super().__init__()
        self._view, self._floors, self._keys, self._tasks = view, floors, keys, tasks
        self._capture, self._annotations = session.capture, session.annotations
        self.mode, self._walking, self._carried = Mode.READ, self._capture.walking, False
        self.buttons = {mode: button(mode.value, partial(self._choose, mode)) for mode in Mode}
        for each in self.buttons.values():
            each.setCheckable(True)
            each.setProperty("role", "mode")
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row(*self.buttons.values(), spacing=2))
        self.why_move = QMenu(self)
        self.why_move.addAction("Correct its place", lambda: self._move_transmitter(carried=False))
        self.why_move.addAction(
            "It has been carried elsewhere", lambda: self._move_transmitter(carried=True)
        )
        self.why_move.addAction("Take it off the plan", lambda: self._put_transmitter(None))
        view.clicked.connect(self._click)
        view.dragged.connect(self._drag)
        self._capture.phase_changed.connect(self._follow_phase)
        self._annotations.route_changed.connect(self.changed.emit)
        self._annotations.notes_changed.connect(self.changed.emit)
        keys.rebound.connect(self.changed)
        self._rest()

    def hint(self) -> str:
        annotations, key, plan = self._annotations, self._keys.name_of, self._floors.plan
        if self.mode is Mode.PLAN:
            return "Click to add a stop. Drag one to move it, or click it to take it away."
        if self.mode is Mode.TRANSMITTER:
            earlier = "Earlier walks keep its old place." if self._carried else ""
            return f"Click where the link's transmitter stands. {earlier}".strip()
        if self.mode is Mode.READ:
            return "Click a place for its readings."
        if annotations.dwell_left_s(now()) is not None:
            return f"Hold still until the sound. {key(Action.UNDO)} takes the click back."
        if annotations.next_stop and plan:
            stop = f"stop {annotations.stops_taken + 1} of {len(plan.stops)}"
            return f"At {stop}, press {key(Action.NEXT_POINT)}. Or click where you are."
        if annotations.steady:
            return f"Click as you start, turn and halt. {key(Action.PAUSE)} pauses the route."
        return "Click where you are, then hold still."

    def overlay(self, first_stop: int) -> tuple[list[Marker], list[Line]]:
        """Give the plan's own markers, and the walk in progress, which must not wait for a fit."""
        if not (plan := self._floors.plan):
            return [], []
        annotations = self._annotations
        taken = annotations.stops_taken if self._walking and self.mode is not Mode.PLAN else 0
        planned = [Marker("planned", *xy, str(n)) for n, xy in enumerate(plan.stops, 1)]
        reading_up = self.mode is Mode.READ and self._floors.walks and not self._walking
        markers = [] if reading_up else planned[taken:]
        if self._walking and annotations.next_stop and self.mode is not Mode.PLAN:
            markers[0] = markers[0]._replace(text=f"Next: {markers[0].text}")
        if plan.transmitter:
            markers.append(Marker("transmitter", *plan.transmitter))
        route = annotations.route(now(), origin := self._capture.origin)
        markers += route_markers(route, annotations.notes(origin), first_stop)
        if annotations.on_route:
            markers.append(Marker("here", route.x_m[-1], route.y_m[-1]))
        return markers, [Line(route.x_m, route.y_m, ink="text")] if len(route) else []

    def _choose(self, mode: Mode) -> None:
        if mode is Mode.TRANSMITTER and self._floors.plan and self._floors.plan.transmitter:
            self._enter(self.mode)  # until the menu is answered
            pressed = self.buttons[mode]
            self.why_move.popup(pressed.mapToGlobal(pressed.rect().bottomLeft()))
        else:
            self._carried = False
            self._enter(mode)

    def _move_transmitter(self, *, carried: bool) -> None:
        self._carried = carried
        self._enter(Mode.TRANSMITTER)

    def _enter(self, mode: Mode) -> None:
        self.mode = mode
        for each, pressed in self.buttons.items():
            pressed.setChecked(each is mode)
        self.buttons[Mode.HERE].setEnabled(self._walking)
        self._view.draggable = {"planned"} if mode is Mode.PLAN else ()
        shapes = Qt.CursorShape
        self._view.setCursor(shapes.ArrowCursor if mode is Mode.READ else shapes.CrossCursor)
        self.changed.emit()

    def _rest(self) -> None:
        self._enter(Mode.HERE if self._walking else Mode.READ)

    def _follow_phase(self) -> None:
        if self._walking != self._capture.walking:
            self._walking = self._capture.walking
            self._rest()

    def _click(self, x_m: float, y_m: float, at: float) -> None:
        planned = self._view.marker_near(x_m, y_m, {"planned"})
        match self.mode:
            case Mode.HERE:
                self._arrive((x_m, y_m), planned, at)
            case Mode.READ:
                self.asked_about.emit(x_m, y_m)
            case Mode.PLAN if planned:
                self._change_stop(planned, None)
            case Mode.PLAN:
                self._change_stop(None, (x_m, y_m))
            case Mode.TRANSMITTER:
                self._put_transmitter((x_m, y_m))

    def _drag(self, planned: Marker, x_m: float, y_m: float) -> None:
        self._change_stop(planned, (x_m, y_m))

    def _arrive(self, place: Point, planned: Marker | None, at: float) -> None:
        """A click on a planned stop takes that one, so those before it are passed over."""
        annotations, plan = self._annotations, self._floors.plan
        if planned and plan and annotations.next_stop and annotations.dwell_left_s(at) is None:
            stop = planned.x_m, planned.y_m
            annotations.go_to_stop(plan.stops.index(stop, annotations.stops_taken))
            annotations.take_stop(at)
        else:
            annotations.place(*place, at)

    def _change_stop(self, old: Marker | None, new: Point | None) -> None:
        def change(plan: FloorPlan) -> FloorPlan:
            stops = list(plan.stops)
            if old is None or (old.x_m, old.y_m) in stops:
                index = stops.index((old.x_m, old.y_m)) if old else len(stops)
                stops[index : index + 1] = [new] if new else []
            return replace(plan, stops=tuple(stops))

        self._annotations.follows_stops = True
        self._tasks.start(self._floors.change(change))

    def _put_transmitter(self, place: Point | None) -> None:
        """If it was carried, a walk in progress counts as made from its new place."""
        walked_s = self._capture.elapsed_s + _START_SLACK_S if self._walking else 0
        since, carried = datetime.now(UTC) - timedelta(seconds=walked_s), self._carried and place

        def change(plan: FloorPlan) -> FloorPlan:
            if carried:
                return plan.with_transmitter_carried(place, since)
            return replace(plan, transmitter=place)

        self._tasks.start(self._floors.change(change))
        self._rest()
