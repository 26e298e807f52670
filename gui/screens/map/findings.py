"""Beside the map: what to do next, where the source is, and what was read at a place."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from sightwalk.core.charts import Table
from sightwalk.core.live.analyses.floor_map import MapShown
from sightwalk.core.maps.drawing import REACH_M
from sightwalk.core.maps.results import Location
from sightwalk.core.maps.stops import Visit
from sightwalk.gui.widgets.basics import (
    STRETCH,
    button,
    column,
    label,
    say_or_hide,
)
from sightwalk.gui.widgets.lists import TextTable
from sightwalk.gui.widgets.scroller import Scroller


class Findings(Scroller):
    review_wanted = Signal(Path, float)  # a walk, and a time in it

    def __init__(self) -> None:
        super().__init__(QWidget())
        self.hint, self.feedback = label("", "hint", wrap=True), label("", "warning", wrap=True)
        self.location, self.readings = TextTable("Location"), TextTable("Readings")
        self.summary, self.advice = label("", "", wrap=True), label("", "muted", wrap=True)
        self.review = button("Open this moment in Review", self._review)
        for table in (self.location, self.readings):
            table.setProperty("role", "compact")
        self._visit: Visit | None = None
        parts = self.hint, self.feedback, self.location, self.review, self.readings
        self.content.setLayout(column(*parts, self.summary, self.advice, STRETCH, spacing=4))
        self.feedback.hide()

    def show_map(self, shown: MapShown, *, walking: bool) -> None:
        self._visit = visit = shown.visit
        _fill(self.location, _location_table(shown.location) if shown.location else None)
        _fill(self.readings, visit and visit.table())
        self.review.setVisible(visit is not None)
        self.review.setEnabled(not walking)
        summary = shown.layer_map.parts()[0] if shown.layer_map and shown.layer_map.places else ""
        if shown.request and shown.request.place and not visit:
            summary = f"Nobody has walked within {REACH_M:g} m of there.\n\n{summary}".strip()
        say_or_hide(self.summary, summary)
        say_or_hide(self.advice, "\n\n".join(shown.advice))

    def _review(self) -> None:
        if (visit := self._visit) and visit.walk.path:
            self.review_wanted.emit(visit.walk.path, (visit.stop.start_s + visit.stop.end_s) / 2)


def _location_table(location: Location) -> Table:
    """Join x and y, since the panel is narrow."""
    rows = [[what, f"{x_m}, {y_m} m", more] for what, x_m, y_m, more in location.table().rows]
    return Table(["Where it is", "x, y", ""], rows)


def _fill(shown: TextTable, table: Table | None) -> None:
    shown.setVisible(table is not None)
    if table:
        shown.show_table(table)
        shown.fit_height()
