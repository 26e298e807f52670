"""A floor's walks on its plan, one layer at a time. It fills in as the technician walks."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QSlider, QSplitter, QStackedWidget, QWidget

from sightwalk.core.charts import Marker
from sightwalk.core.live.analyses.floor_map import MapRequest, MapShown
from sightwalk.core.live.annotations import Feedback
from sightwalk.core.live.session import LiveSession
from sightwalk.core.maps.drawing import floor_figure, next_stop_number
from sightwalk.core.maps.layers import LINK_LAYER
from sightwalk.core.measurements import Point
from sightwalk.core.walks.floor_plans import FloorPlan
from sightwalk.gui.plots.maps.ground import USUAL_OPACITY, load_picture
from sightwalk.gui.plots.maps.view import MapView
from sightwalk.gui.screens.live.walk_bar import WalkBar
from sightwalk.gui.screens.map.clicks import Clicks, Mode
from sightwalk.gui.screens.map.findings import Findings
from sightwalk.gui.screens.map.floors import Floors
from sightwalk.gui.screens.map.plan_menu import PlanMenu
from sightwalk.gui.screens.map.save_menu import SaveMenu
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    holding,
    key_button,
    label,
    menu_button,
    row,
    say_or_hide,
)
from sightwalk.gui.widgets.choices import NarrowChoice
from sightwalk.gui.widgets.lists import TextTable

_NO_FLOOR = (
    "Load this floor's plan, from a PNG, JPEG, SVG or PDF, or drop the file here.\n"
    "Then click where you are as you walk, and the map fills in."
)
_NO_WALKS = (
    "No walk is on this floor yet. Place the transmitter if there is one. Then {}, and click "
    "where you are."
)
_ZOOM = 1.5


class MapScreen(QWidget):
    """It says what it wants in a `MapRequest`, and a worker thread leaves the answer."""

    def __init__(
        self,
        session: LiveSession,
        workspace: Workspace,
        floors: Floors,
        bar: WalkBar,
        settings: Settings,
        tasks: Tasks,
    ) -> None:
        super().__init__()
        self._session, self._workspace, self._tasks = session, workspace, tasks
        self._floors, self._bar = floors, bar
        self.shown = MapShown()
        self._answer: MapShown | None = None  # the worker's, which `shown` was made from
        self._layers, self._layer = [LINK_LAYER], LINK_LAYER
        self._place: Point | None = None
        self._progress = ""
        self._picture: Path | None = None  # the last that a thread has loaded
        self.view, self.findings = MapView(titled=False), Findings()
        self.clicks = Clicks(self.view, session, floors, bar.keys, tasks)
        self.plan_menu = PlanMenu(self, session, floors, settings, tasks)
        self._make_controls(settings)
        self._lay_out()
        self.clicks.changed.connect(self._show_overlay)
        self.clicks.asked_about.connect(lambda *place: self._ask_about(place))
        floors.changed.connect(self._show_floor)
        workspace.opened.connect(self._forget)
        workspace.selection_changed.connect(self._ask)
        session.annotations.points_changed.connect(self._show_hint)
        session.capture.ticked.connect(self._take_answer)
        session.capture.setup_changed.connect(self._show_floor)
        session.capture.phase_changed.connect(self._follow_phase)
        session.annotations.feedback.connect(self._show_feedback)

    @property
    def up_to_date(self) -> bool:
        request = self._session.map.request
        return request is None or (self.shown.request == request and self.shown.complete)

    def showEvent(self, event: QShowEvent) -> None:
        self._column.insertWidget(0, self._bar)
        self._show_floor()

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.map.request = None

    def _make_controls(self, settings: Settings) -> None:
        self.floor, self.layer = NarrowChoice(8, "No floor"), NarrowChoice(12)
        self.floor.textActivated.connect(lambda name: self._tasks.start(self._floors.choose(name)))
        self.layer.activated.connect(self._choose_layer)
        self.layer.setMaxVisibleItems(20)
        self.locate, self.table = QCheckBox("Locate"), QCheckBox("Table of stops")
        self.only_chosen = QCheckBox("Chosen walks")
        self.locate.setToolTip("Find the source of this layer's power")
        self.only_chosen.setToolTip("Map only the walks that are chosen in the campaign's list")
        for tick in (self.locate, self.table, self.only_chosen):
            tick.toggled.connect(self._ask)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setMaximum(100)
        self.opacity.valueChanged.connect(lambda percent: self.view.set_opacity(percent / 100))
        self.opacity.setValue(settings.get("opacity", round(100 * USUAL_OPACITY)))
        self.view.set_opacity(self.opacity.value() / 100)
        self.opacity.valueChanged.connect(partial(settings.put, "opacity"))
        self.floor.setAccessibleName("Floor")
        self.layer.setAccessibleName("Layer")
        self.opacity.setAccessibleName("Opacity")
        self.stops = TextTable("Stops")
        self.stops.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.stops.header().setSectionResizeMode(self.stops.header().ResizeMode.ResizeToContents)
        self.stops.header().setStretchLastSection(True)
        self.stops.clicked.connect(lambda index: self._ask_about_stop(index.row()))
        self.save_menu = SaveMenu(self, lambda: self.shown, self._with_stops, self._tasks)

    def _lay_out(self) -> None:
        start, view = self._tasks.starter, self.view
        self.advice = label("", "muted", wrap=True)
        self.advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._load = button("Load a floor plan…", start(self.plan_menu.load), "primary")
        self._grid = button("Use a plain grid…", start(self.plan_menu.add_grid))
        self._mend = button("", start(self.plan_menu.mend), "primary")
        offers = row(STRETCH, column(self._load, self._grid, self._mend), STRETCH)
        zooms = (
            key_button("+", "Zoom in", lambda: view.zoom(_ZOOM), "+", "="),
            key_button("\N{MINUS SIGN}", "Zoom out", lambda: view.zoom(1 / _ZOOM), "-"),
            key_button("All", "Show the whole floor", view.show_whole, "0"),
        )
        floor = row((self.floor, 1), menu_button("Plan", self.plan_menu), spacing=4)
        looks = row(label("Opacity", "muted"), (self.opacity, 1), row(*zooms, spacing=2))
        save = menu_button("Save", self.save_menu)
        layer = row((self.layer, 1), self.locate)
        lists = row(self.table, self.only_chosen, STRETCH, save, spacing=6)
        tools = column(layer, self.clicks, (self.findings, 1), looks, lists, spacing=5)
        self._of_map = holding(tools)
        side = card("", floor, (self._of_map, 1), margin=8, spacing=5)
        floor.setAlignment(Qt.AlignmentFlag.AlignTop)
        side.setFixedWidth(self._bar.controls.maximumWidth())
        self._pages = QStackedWidget()
        self._pages.addWidget(holding(column(STRETCH, self.advice, offers, STRETCH, margin=12)))
        self._pages.addWidget(view)
        self._stops_card = card("", self.stops, margin=4)
        splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        splitter.addWidget(holding(row((card("", self._pages, margin=4), 1), side)))
        splitter.addWidget(self._stops_card)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([320, 160])
        self._stops_card.hide()
        self.only_chosen.hide()
        self._column = column((splitter, 1))
        self.setLayout(self._column)

    def _show_floor(self) -> None:
        if not self.isVisible():
            return
        plan, capture = self._floors.plan, self._session.capture
        self._bar.setVisible(capture.setup.has_source)  # at a desk, the map gets its room
        self.floor.refill(list(self._floors.plans), plan.name if plan else "")
        self.floor.setEnabled(plan is not None)
        problem = self._workspace.problem or (plan.problem if plan else _NO_FLOOR)
        loading = plan and plan.picture and plan.picture != self._picture and not problem
        self.advice.setText("Opening the plan…" if loading else problem)
        self._load.setVisible(problem == _NO_FLOOR)
        self._grid.setVisible(problem == _NO_FLOOR)
        self._mend.setVisible(bool(plan and plan.problem))
        self._mend.setText("Load it again…" if plan and plan.m_per_px else "Set the scale…")
        self._pages.setCurrentIndex(0 if problem or loading else 1)
        self._of_map.setVisible(not problem)
        if plan and plan.picture and loading:
            self._tasks.start(self._open_picture(plan.picture), replaces="plan picture")
        self._ask()

    async def _open_picture(self, picture: Path) -> None:
        await asyncio.to_thread(load_picture, picture)
        self._picture = picture
        self._show_floor()

    def _forget(self) -> None:
        self.shown, self._layer, self._place = MapShown(), LINK_LAYER, None

    def _choose_layer(self, index: int) -> None:
        self._layer = self._layers[index]
        self._ask()

    def _ask_about(self, place: Point) -> None:
        self._place = place
        self._ask()

    def _ask_about_stop(self, index: int) -> None:
        if self.shown.stops:
            stop = self.shown.stops.visits[index].stop
            self._ask_about((stop.x_m, stop.y_m))

    def _ask(self) -> None:
        plan, before, chosen = self._floors.plan, self.shown.request, self._workspace.selected
        self._stops_card.setVisible(self.table.isChecked() and bool(self._pages.currentIndex()))
        if not (plan and self.isVisible() and self._pages.currentIndex()):
            self._session.map.request = None
            return
        self.locate.setEnabled(self._layer.is_power)
        self.only_chosen.setVisible(bool(chosen))
        only = chosen if self.only_chosen.isChecked() else []
        same_floor = before and before.plan and _sheet(before.plan) == _sheet(plan)
        if before and not same_floor:
            self._place = None
        self._session.map.request = MapRequest(
            plan,
            tuple(path for path in self._floors.walks if not only or path in only),
            self._floors.revision,
            self._layer,
            self.locate.isChecked() and self._layer.is_power,
            self.table.isChecked(),
            self._place,
        )
        # Until the answer comes, no colours may stand under the name of another layer or floor.
        if not (before and same_floor and self.shown.figure):
            self._show(MapShown(figure=floor_figure(plan.name, plan, [])))
        elif before.layer != self._layer:
            bare = self.shown.layer_map.floor if self.shown.layer_map else self.shown.figure
            self._show(MapShown(before, bare, self.shown.layers, stops=self.shown.stops))
        self._show_overlay()

    def _take_answer(self) -> None:
        """It comes in stages. The last tables stay until the new ones come, so as not to blink."""
        request, answer, last = self._session.map.request, self._session.map.shown, self.shown
        if request and self._progress != self._session.map.progress:
            self._progress = self._session.map.progress
            self._show_hint()
        if not request or answer is self._answer or answer.request != request:
            return
        shown = answer if answer.complete else replace(answer, stops=last.stops)
        if not answer.layer_map and answer.figure is last.figure:
            shown = replace(last, request=request, complete=False)
        self._show(shown, answer)
        self._list_layers()

    def _show(self, shown: MapShown, answer: MapShown | None = None) -> None:
        self.shown, self._answer = shown, answer
        if figure := shown.figure:
            # The overlay has the transmitter, and the turns of the one walk where they matter.
            markers = [each for each in figure.markers if each.kind not in {"transmitter", "turn"}]
            # During a walk, the view must hold still under a finger.
            held = self.view.figure if shown.request and self._session.capture.walking else None
            area = (held or figure).area
            self.view.show_figure(replace(figure, markers=markers, area=area))
        self.findings.show_map(shown, walking=self._session.capture.walking)
        if shown.stops:
            self.stops.show_table(shown.stops.table())
        else:
            self.stops.show_rows([])
        self._show_overlay()

    def _list_layers(self) -> None:
        """The chosen layer stays listed through a silence. An open list is left alone."""
        found = list(self.shown.layers)
        sources = [layer for layer in found if layer.is_power]
        if self._layer == LINK_LAYER and sources and LINK_LAYER not in sources:
            self._layer = sources[0]  # there is no radio
            self._ask()
        layers = found if self._layer in found else [self._layer, *found]
        listed = layers == self._layers and self.layer.currentText() == self._layer.title
        if not listed and not self.layer.view().isVisible():
            self._layers = layers
            self.layer.refill([layer.title for layer in layers], self._layer.title)

    def _show_overlay(self) -> None:
        if not self.isVisible():
            return
        if self.clicks.mode is not Mode.READ and self._place:
            self._place = None
            self._ask()
        earlier = self.shown.figure.markers if self.shown.figure else []
        markers, routes = self.clicks.overlay(next_stop_number(earlier))
        if self._place:
            stop = self.shown.visit.stop if self.shown.visit and self.up_to_date else None
            markers.append(Marker("chosen", *((stop.x_m, stop.y_m) if stop else self._place)))
        self.view.show_overlay(markers, routes)
        self._show_hint()

    def _show_hint(self) -> None:
        if self.isVisible():
            say_or_hide(self.findings.hint, self._hint())

    def _hint(self) -> str:
        capture = self._session.capture
        if self.clicks.mode is not Mode.READ or capture.walking:
            return self.clicks.hint()
        if not self.up_to_date:
            return f"Measuring the walks… {self._session.map.progress}".rstrip()
        if self.shown.figure and self.shown.figure.routes:
            return "" if self._place or self.shown.location else self.clicks.hint()
        if self._floors.walks:
            return "None of the chosen walks is on this floor. Untick Chosen walks."
        return _NO_WALKS.format("press Record" if capture.setup.has_source else "Connect, Record")

    def _show_feedback(self, feedback: Feedback, words: str) -> None:
        if self.isVisible():
            refusal = f"⚠ {words}" if feedback is Feedback.REFUSED else ""
            say_or_hide(self.findings.feedback, refusal)
            self._show_overlay()

    async def _with_stops(self) -> MapShown:
        self.table.setChecked(True)
        while not self.up_to_date:
            await asyncio.sleep(0.05)
        return self.shown

    def _follow_phase(self) -> None:
        self.findings.feedback.hide()
        self.findings.review.setEnabled(not self._session.capture.walking)


def _sheet(plan: FloorPlan) -> object:
    """Give what must be equal for a map of one plan to lie rightly on another."""
    return plan.name, plan.picture, plan.m_per_px
