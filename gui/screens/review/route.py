"""The route on its plan and the walk's notes, beside the timeline and tied to its cursor."""

import asyncio
import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from sightwalk.core.charts import Map, Marker
from sightwalk.core.measurements import Note, Walk
from sightwalk.core.measurements.annotations import MAX_NOTE_LENGTH
from sightwalk.core.walks.floor_plans import FloorPlan, floor_plan_of, plans_around
from sightwalk.core.walks.route_edits import leg_around
from sightwalk.core.wording import clock
from sightwalk.gui.plots.maps.ground import load_picture
from sightwalk.gui.plots.maps.view import MapView
from sightwalk.gui.screens.review.document import StartEdit, WalkDocument
from sightwalk.gui.screens.review.navigator import Navigator
from sightwalk.gui.widgets.basics import ElidedLabel, button, column, row, set_role
from sightwalk.gui.widgets.lists import PlainList

MAX_HANDLES = 400  # an imported track has more places than can be told apart, or dragged
_PLACES = "stop", "turn"
_HINT = "Click the route to go there, or drag a place."


class RoutePanel(QWidget):
    def __init__(self, document: WalkDocument, navigator: Navigator, edit: StartEdit) -> None:
        super().__init__()
        self._document, self._navigator, self._edit = document, navigator, edit
        self._plan: FloorPlan | None = None
        self._spans: dict[Marker, list[tuple[float, float]]] = {}  # a place may be visited again
        editable = not document.read_only
        self.floor = QComboBox()
        self.floor.setAccessibleName("Floor")
        self.floor.setToolTip("The plan that the route is on")
        self.floor.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.floor.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.floor.setMinimumContentsLength(7)
        self.floor.setEnabled(editable)
        self.view = MapView(titled=False)
        self.view.setMinimumHeight(100)
        self.view.draggable = _PLACES if editable else ()
        self.add = button("Add", self._refresh)
        self.add.setToolTip("Then click where you were at the cursor, or stood for the selection")
        self.add.setCheckable(True)
        self.add.setEnabled(editable)
        self.join = button("Join", self._join)
        self.join.setToolTip("Say whether you walked straight between the places around the cursor")
        self.remove = button("Remove", self._remove)
        self.remove.setToolTip("Remove the stops and turns at the cursor, or in the selection")
        self.status = ElidedLabel("muted")
        tools = row((self.floor, 1), self.add, self.join, self.remove, spacing=2)
        self.setLayout(column(tools, (self.view, 1), self.status, spacing=2))
        self.floor.activated.connect(self._choose_floor)
        self.view.clicked.connect(self._click)
        self.view.dragged.connect(self._drop)
        navigator.cursor_changed.connect(self._refresh)

    async def show_walk(self) -> None:
        """Read the campaign's plans again too, since the Map screen may have changed them."""
        walk = self._document.walk
        self._plan, names, figure = await asyncio.to_thread(_floor_of, walk)
        self.floor.clear()
        for name in dict.fromkeys(["", *names, walk.info.floor]):
            self.floor.addItem(name or "No plan", name)
        self.floor.setCurrentIndex(self.floor.findData(walk.info.floor))
        self._spans = _places(walk)
        others = (marker for marker in figure.markers if marker.kind not in _PLACES)
        self.view.show_figure(replace(figure, markers=[*self._spans, *others]))
        self._refresh()

    def _choose_floor(self) -> None:
        name = self.floor.currentData()
        self._edit(lambda editor: editor.set_floor(name))

    def _click(self, x_m: float, y_m: float) -> None:
        if self.add.isChecked():
            start_s, end_s = self._navigator.selection
            self.add.setChecked(False)
            self._edit(lambda editor: editor.set_place(start_s, end_s, (x_m, y_m)))
        elif marker := self.view.marker_near(x_m, y_m, _PLACES):
            self._navigator.go_to(*self._span_of(marker))
        elif not math.isnan(time_s := self._document.walk.route.time_nearest((x_m, y_m))):
            self._navigator.go_to(time_s, time_s)

    def _drop(self, marker: Marker, x_m: float, y_m: float) -> None:
        start_s, end_s = self._span_of(marker)
        self._navigator.go_to(start_s, end_s)
        self._edit(lambda editor: editor.move_place(start_s, (x_m, y_m)))

    def _span_of(self, marker: Marker) -> tuple[float, float]:
        return min(self._spans[marker], key=lambda span: abs(span[0] - self._navigator.cursor_s))

    def _join(self) -> None:
        time_s = self._navigator.cursor_s
        joined = bool(np.isnan(self._document.walk.route.position_at(time_s)).any())
        self._edit(lambda editor: editor.join_places(time_s, joined))

    def _remove(self) -> None:
        start_s, end_s = self._navigator.selection
        self._edit(lambda editor: editor.remove_places(start_s, end_s))

    def _refresh(self) -> None:
        route, (start_s, end_s) = self._document.walk.route, self._navigator.selection
        x_m, y_m = map(float, route.position_at(start_s))
        known, editable = not math.isnan(x_m), not self._document.read_only
        self.view.show_overlay([Marker("here", x_m, y_m)])
        self.join.setText("Cut" if known else "Join")
        self.join.setEnabled(editable and bool(leg_around(route, start_s)))
        self.remove.setEnabled(editable and bool(route.visits(start_s, end_s)))
        problem = self._problem()
        if self.add.isChecked():
            words = "Click where you stood." if start_s < end_s else "Click where you were."
        elif not len(route):
            words = "There is no route. Press Add, and click where you were."
        else:
            words = f"At {x_m:.1f}, {y_m:.1f} m. {_HINT}" if known else f"No place here. {_HINT}"
        self.status.say(problem or words)
        set_role(self.status, "warning" if problem else "muted")
        set_role(self.add, "primary" if self.add.isChecked() else "")

    def _problem(self) -> str:
        if self._plan:
            return self._plan.problem
        floor = self._document.walk.info.floor
        return floor and f"The campaign has no plan of {floor}. Choose its floor."


class NotesPanel(QWidget):
    """Choosing a note goes to its moment. The field rewords the note at the cursor, or adds one."""

    def __init__(self, document: WalkDocument, navigator: Navigator, edit: StartEdit) -> None:
        super().__init__()
        self._document, self._navigator, self._edit = document, navigator, edit
        self._notes: tuple[Note, ...] = ()
        self._chosen: Note | None = None
        self.listing = PlainList("Notes")
        self.listing.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.listing.setUniformItemSizes(True)
        self.text = QLineEdit(placeholderText="Add a note at the cursor", maxLength=MAX_NOTE_LENGTH)
        self.text.setAccessibleName("Note")
        self.text.setEnabled(not document.read_only)
        self.remove = button("Remove", lambda: self._save(""))
        self.remove.setToolTip("Remove the chosen note")
        self.setLayout(column(self.listing, row((self.text, 1), self.remove, spacing=2), spacing=2))
        self.listing.currentRowChanged.connect(self._go_to)
        self.text.returnPressed.connect(lambda: self._save(self.text.text()))
        navigator.cursor_changed.connect(self._follow_cursor)
        document.changed.connect(self._list)
        self._list()

    def _list(self) -> None:
        self._notes = self._document.walk.notes
        with QSignalBlocker(self.listing):
            self.listing.clear()
            self.listing.addItems([f"{clock(time_s)}  {text}" for time_s, text in self._notes])
        self.listing.setVisible(bool(self._notes))
        rows_px = min(len(self._notes), 3) * self.listing.sizeHintForRow(0)
        self.listing.setFixedHeight(rows_px + 2 * self.listing.frameWidth())
        self._follow_cursor()

    def _go_to(self, index: int) -> None:
        if index >= 0:
            self._navigator.go_to(self._notes[index].time_s, self._notes[index].time_s)

    def _follow_cursor(self) -> None:
        navigator, index = self._navigator, self.listing.currentRow()
        here = [
            each
            for each, note in enumerate(self._notes)
            if min(max(note.time_s, 0), navigator.duration_s) == navigator.cursor_s
        ]
        index = index if index in here else next(iter(here), -1)
        with QSignalBlocker(self.listing):
            self.listing.setCurrentRow(index)
        chosen = self._notes[index] if here else None
        if chosen != self._chosen:
            self._chosen = chosen
            self.text.setText(chosen.text if chosen else "")
        self.remove.setEnabled(bool(chosen) and not self._document.read_only)

    def _save(self, text: str) -> None:
        chosen, time_s = self._chosen, self._navigator.cursor_s
        self.text.clearFocus()
        if chosen:
            self._edit(lambda editor: editor.reword_note(chosen, text))
        elif text.strip():
            self.text.clear()
            self._edit(lambda editor: editor.add_note(time_s, text))


def _floor_of(walk: Walk) -> tuple[FloorPlan | None, list[str], Map]:
    """Give a walk's plan, the names of the floors that it may be on, and the figure of its own."""
    from sightwalk.core.maps.drawing import floor_figure  # brings scipy with it

    if (plan := floor_plan_of(walk)) and plan.picture:
        load_picture(plan.picture)
    names = list(plans_around(walk.path)) if walk.path else []
    return plan, names, floor_figure("", plan, [walk])


def _places(walk: Walk) -> dict[Marker, list[tuple[float, float]]]:
    route, spans = walk.route, dict[Marker, list[tuple[float, float]]]()
    for rows in visits if len(visits := route.visits()) <= MAX_HANDLES else ():
        start_s, end_s = route.time_s[[rows[0], rows[-1]]].tolist()
        place = float(route.x_m[rows[0]]), float(route.y_m[rows[0]])
        marker = Marker("stop" if start_s < end_s else "turn", *place)
        spans.setdefault(marker, []).append((start_s, end_s))
    return spans
