"""Dialogs that make a floor: from a plan's file, or as a plain grid; and that scale a plan."""

import asyncio
from collections.abc import Collection
from math import dist
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox, QWidget

from sightwalk.core.charts import Area, Line, Map, Marker
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.measurements import Point
from sightwalk.core.walks.floor_plans import FloorPlan
from sightwalk.gui.plots.maps.ground import load_picture
from sightwalk.gui.plots.maps.view import MapView
from sightwalk.gui.screens.map.lengths import FOOT_M, length_m, size_words
from sightwalk.gui.screens.map.plan_files import ReadPlan, read_plan_in_child, turned
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.widgets.basics import (
    OrAdvice,
    Part,
    button,
    form,
    holding,
    label,
    named,
    row,
    say,
    say_or_hide,
)
from sightwalk.gui.widgets.dialogs import Dialog

SMALLEST_FLOOR_M, LARGEST_FLOOR_M = 1, 2000  # along the longer side
_LONGEST_NAME = 60
_SHORT_LINE = 0.2  # of the picture's longer side; a judgement
_SHORTEST_LINE_PX = 10
_FIRST, _SECOND = (
    "Click one end of a long wall whose length you know. The wheel zooms, and a drag pans.",
    "Click the other end.",
)
_READING = "reading a plan"


class _UnitChoice(QComboBox):
    """The unit of a length that is typed without one. It is remembered."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.addItems(["metres", "feet"])
        self.setAccessibleName("Unit")
        self.setCurrentIndex(settings.get("feet", False))
        self.currentIndexChanged.connect(lambda index: settings.put("feet", bool(index)))

    def length_in(self, field: QLineEdit) -> float:
        return length_m(field.text(), FOOT_M if self.currentIndex() else 1.0)


class ScaleDialog(Dialog):
    """Two clicks and a length. Its map is in the picture's own pixels."""

    fills = True

    def __init__(
        self, parent: QWidget, settings: Settings, title: str, verb: str, *above: Part
    ) -> None:
        self.view = MapView(titled=False, measured=False)
        self.view.draggable = {"chosen"}
        self.pane = OrAdvice(self.view, "")
        self.pane.setMinimumHeight(160)
        self.length, self.unit = (
            named(QLineEdit(placeholderText="12.5"), "Its length"),
            _UnitChoice(settings),
        )
        self.length.setMaximumWidth(120)
        self.result_words = label("", "", wrap=True)
        # Room for two lines, so that the plan does not move between the clicks.
        self.result_words.setMinimumHeight(2 * self.result_words.fontMetrics().lineSpacing() + 4)
        below = row(label("Its length"), self.length, self.unit, (self.result_words, 1))
        super().__init__(parent, title, verb, *above, (self.pane, 1), below)
        self.resize(self.room)
        self._size_px: tuple[int, int] | None = None
        self._ends: list[Point] = []
        self.view.clicked.connect(self._click)
        self.view.dragged.connect(self._drag)
        self.length.textChanged.connect(self._show_scale)
        self.unit.currentIndexChanged.connect(self._show_scale)

    def show_picture(self, picture: Path, size_px: tuple[int, int]) -> None:
        self._size_px, self._ends = size_px, []
        whole = Area(0, size_px[0], 0, size_px[1])
        self.view.show_figure(Map("", whole, (picture, whole)))
        self.pane.show_content()
        self._show_scale()

    def m_per_px(self) -> float:
        if len(self._ends) < 2 or not self._size_px:
            raise SightwalkError(_SECOND if self._ends else _FIRST)
        if (line_px := dist(*self._ends)) < _SHORTEST_LINE_PX:
            raise SightwalkError("The two ends are too close together. Drag one along the wall.")
        if not self.length.text().strip():
            raise SightwalkError("Type its length. Drag an end to correct it.")
        m_per_px = self.unit.length_in(self.length) / line_px
        _check_size(*(m_per_px * side for side in self._size_px))
        return m_per_px

    def check(self) -> None:
        self.m_per_px()

    def _click(self, x: float, y: float) -> None:
        if len(self._ends) == 2:
            self._ends.remove(min(self._ends, key=lambda end: dist(end, (x, y))))
        self._ends.append((x, y))
        self.length.setFocus()
        self._show_scale()

    def _drag(self, end: Marker, x: float, y: float) -> None:
        self._ends[self._ends.index((end.x_m, end.y_m))] = x, y
        self._show_scale()

    def _show_scale(self) -> None:
        line = Line([x for x, _ in self._ends], [y for _, y in self._ends], ink="text")
        self.view.show_overlay([Marker("chosen", *end) for end in self._ends], [line])
        self.problem.hide()
        try:
            m_per_px = self.m_per_px()
        except SightwalkError as lack:
            say(self.result_words, explain(lack))
            return
        assert self._size_px
        size = size_words(*(m_per_px * side for side in self._size_px))
        words = f"The whole plan is then {size}."
        if dist(*self._ends) < _SHORT_LINE * max(self._size_px):
            short = "A short line magnifies any slip: use a long wall if you can."
            say(self.result_words, f"⚠ {words} {short}", "warning")
        else:
            say(self.result_words, f"✓ {words} Does that fit the building?", "good")


class LoadDialog(ScaleDialog):
    """It also chooses the page and turns it. What it draws goes in the `scratch` folder."""

    def __init__(
        self,
        parent: QWidget,
        settings: Settings,
        source: Path,
        scratch: Path,
        taken: Collection[str],
        replaces: FloorPlan | None = None,
    ) -> None:
        self.name = _name_field(replaces.name if replaces else source.stem)
        self.name.setEnabled(not replaces)
        self.page = named(QSpinBox(minimum=1), "Page")
        self.page.setKeyboardTracking(False)
        self.rotate = button("Rotate ↻", lambda: self._read(self._quarters + 1))
        turn_page = button("Previous", self.page.stepDown), button("Next", self.page.stepUp)
        self._pages = holding(row(label("Page"), self.page, *turn_page))
        self.warning = label("", "warning", wrap=True)
        top = row(label("Floor"), (self.name, 1), self._pages, self.rotate)
        verb = "Replace the picture" if replaces else "Add the floor"
        super().__init__(parent, settings, "Load a floor plan", verb, top, self.warning)
        self._source, self._scratch, self._taken, self._replaces = source, scratch, taken, replaces
        self._tasks = Tasks.of(parent)
        self._read_pages: dict[int, ReadPlan] = {}
        self._quarters = 0
        self.plan: ReadPlan | None = None
        self._pages.hide()
        self.page.valueChanged.connect(lambda: self._read(self._quarters))
        self._read(0)

    def stop_reading(self) -> None:
        self._tasks.cancel(_READING)

    def check(self) -> None:
        if not self.plan:
            raise SightwalkError(self.pane.advice)
        if not (old := self._replaces):
            _check_name(self.name, self._taken)
        elif abs(_shape(old.size_px) / _shape(self.plan.size_px) - 1) > 0.01:
            raise SightwalkError(
                "This picture has another shape, so the routes would not line up with it. "
                "Rotate it, or load it as a new floor."
            )
        super().check()

    def _read(self, quarters: int) -> None:
        self._quarters, self.plan = quarters, None
        self.pane.advise(f"Reading {self._source.name}…")
        self.warning.hide()
        self._tasks.start(self._show_page(self.page.value(), quarters), replaces=_READING)

    async def _show_page(self, page: int, quarters: int) -> None:
        try:
            if page not in self._read_pages:
                self._read_pages[page] = await read_plan_in_child(self._source, page, self._scratch)
            plan = await asyncio.to_thread(turned, self._read_pages[page], quarters)
            await asyncio.to_thread(load_picture, plan.picture)
        except (SightwalkError, OSError) as error:
            self.pane.advise(f"⚠ {explain(error)}")
            return
        self.plan = plan
        with QSignalBlocker(self.page):
            self.page.setMaximum(plan.pages)
        self.page.setSuffix(f" of {plan.pages}")
        self._pages.setVisible(plan.pages > 1)
        say_or_hide(self.warning, plan.warning and f"⚠ {plan.warning}")
        self.show_picture(plan.picture, plan.size_px)


class GridDialog(Dialog):
    def __init__(self, parent: QWidget, settings: Settings, taken: Collection[str]) -> None:
        self._taken = taken
        self.name = _name_field(f"Floor {len(taken) + 1}")
        self.across = named(QLineEdit("40 m"), "Size across")
        self.up = named(QLineEdit("25 m"), "Size up")
        self.unit = _UnitChoice(settings)
        size = row(self.across, label("by"), self.up, self.unit)
        about = "Choose a corner of the building as 0, 0, and pace or tape your places from there."
        fields = form({"Floor": self.name, "Size": size})
        super().__init__(
            parent, "Use a plain grid", "Add the floor", label(about, wrap=True), fields
        )

    def plan(self) -> FloorPlan:
        size_m = self.unit.length_in(self.across), self.unit.length_in(self.up)
        _check_size(*size_m)
        _check_size(min(size_m), min(size_m))
        return FloorPlan.grid(name_in(self.name), *size_m)

    def check(self) -> None:
        _check_name(self.name, self._taken)
        self.plan()


def name_in(field: QLineEdit) -> str:
    return " ".join(field.text().split())


def _name_field(name: str) -> QLineEdit:
    return named(QLineEdit(name[:_LONGEST_NAME], maxLength=_LONGEST_NAME), "Floor")


def _check_name(field: QLineEdit, taken: Collection[str]) -> None:
    if not (name := name_in(field)):
        raise SightwalkError("Give the floor a name.")
    if name.casefold() in map(str.casefold, taken):
        raise SightwalkError(f"There is a floor called {name} already. Give this one another name.")


def _check_size(width_m: float, height_m: float) -> None:
    if not SMALLEST_FLOOR_M <= max(width_m, height_m) <= LARGEST_FLOOR_M:
        raise SightwalkError(
            f"The floor would be {size_words(width_m, height_m)}, and it may be from "
            f"{SMALLEST_FLOOR_M} to {LARGEST_FLOOR_M:,} m long. Check the length and its unit."
        )


def _shape(size_px: tuple[int, int]) -> float:
    return size_px[0] / size_px[1]
