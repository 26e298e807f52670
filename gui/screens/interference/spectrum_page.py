"""The spectrum with its controls, and what the mouse does on it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QPushButton, QSpinBox, QWidget

from sightwalk.core.interference.markers import Range
from sightwalk.core.interference.spectrum import (
    HIGHEST_DBM,
    LOWEST_DBM,
    SpectrumStatistics,
    Trace,
)
from sightwalk.core.measurements import Unit
from sightwalk.core.measurements.channels import MHZ
from sightwalk.gui.plots.analyzer_plot import AnalyzerPlot
from sightwalk.gui.plots.canvas import Plot
from sightwalk.gui.plots.channel_overlay import OVERLAYS
from sightwalk.gui.widgets.basics import STRETCH, button, column, named, row
from sightwalk.gui.widgets.choices import NarrowChoice

_GRAB_PIXELS, _DRAG_PIXELS = 5, 3
_ZOOM_PER_NOTCH, _ZOOM_PER_PRESS = 1.3, 2.0
_NOTCH = 120  # Qt's units for one click of a wheel
_MEANINGS = {
    Trace.CURRENT: "The last sweep",
    Trace.MEAN: "The mean power at each frequency",
    Trace.PEAK: "The highest level at each frequency",
}


class SpectrumPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot = plot = AnalyzerPlot()
        self.mouse = SpectrumMouse(plot)
        self.mouse.level_dragged.connect(self._set_level)
        self.traces = {trace: self._switch(trace.value, _MEANINGS[trace]) for trace in Trace}
        self.density = self._switch("Density", "How often each level was seen at each frequency")
        self.overlay = NarrowChoice(9)
        self.overlay.setAccessibleName("Channel overlay")
        self.overlay.addItems(list(OVERLAYS))
        self.overlay.currentTextChanged.connect(self._follow_switches)
        self.level = QSpinBox(minimum=LOWEST_DBM, maximum=HIGHEST_DBM, prefix="Over ")
        self.level.setAccessibleName("Level for the share of time")
        self.level.setKeyboardTracking(False)
        self.level.setToolTip("The level for the share of time. You can also drag the dashed line.")
        self.level.valueChanged.connect(self._set_level)
        markers = plot.markers
        self.peak = self._marking(
            "To peak", "Put the marker on the highest peak in view", markers.to_peak
        )
        self.next = self._marking("Next", "Move it to the next lower peak", markers.to_next_peak)
        self.delta = self._marking("Δ", "Add a marker, read against the first", markers.add)
        self.clear = self._marking(
            "Clear", "Remove the markers", lambda _: markers.frequency_hz.clear()
        )
        self.zoom_out = button("−", partial(self._zoom, 1 / _ZOOM_PER_PRESS))  # noqa: RUF001
        self.zoom_in = button("+", partial(self._zoom, _ZOOM_PER_PRESS))
        named(self.delta, "Add a marker")
        named(self.zoom_out, "Zoom out").setToolTip(
            "Zoom out. A double click shows the whole range."
        )
        named(self.zoom_in, "Zoom in").setToolTip(
            "Zoom in on the marker. The wheel zooms too, and a drag pans."
        )
        top = row(*self.traces.values(), self.density, STRETCH, self.overlay, spacing=6)
        marking = self.peak, self.next, self.delta, self.clear
        bottom = row(*marking, STRETCH, self.zoom_out, self.zoom_in, self.level, spacing=3)
        self.setLayout(column(top, (plot, 1), bottom, spacing=4))

    def show_statistics(self, statistics: SpectrumStatistics, unit: Unit) -> None:
        self.plot.show_statistics(statistics, unit)
        for control in (*self.traces.values(), self.density, self.level):
            control.setEnabled(not self.plot.trace_alone)
        if not self.level.hasFocus():
            self._show_level()

    def _switch(self, text: str, meaning: str) -> QCheckBox:
        switch = QCheckBox(text)
        switch.setChecked(True)
        switch.setToolTip(meaning)
        switch.toggled.connect(self._follow_switches)
        return switch

    def _marking(self, text: str, meaning: str, move: Callable[[Range], object]) -> QPushButton:
        def mark() -> None:
            move(self.plot.view_hz)
            self.plot.redraw()

        made = button(text, mark)
        made.setToolTip(meaning)
        return made

    def _follow_switches(self) -> None:
        self.plot.traces = {trace for trace, switch in self.traces.items() if switch.isChecked()}
        self.plot.density_shown = self.density.isChecked()
        self.plot.overlay_name = self.overlay.currentText()
        self.plot.redraw()

    def _set_level(self, level_dbm: int) -> None:
        self.plot.chosen_level_dbm = level_dbm
        self.plot.redraw()
        self._show_level()

    def _show_level(self) -> None:
        with QSignalBlocker(self.level):
            self.level.setSuffix(f" {self.plot.unit}")
            self.level.setValue(self.plot.level_dbm)

    def _zoom(self, factor: float) -> None:
        low_hz, high_hz = self.plot.view_hz
        in_view = [hz for hz in self.plot.markers.frequency_hz if low_hz <= hz <= high_hz]
        self.plot.zoom(factor, in_view[-1] if in_view else (low_hz + high_hz) / 2)


class SpectrumMouse(QObject):
    """A click places the marker and a drag pans. On a recording's waterfall, both choose time."""

    level_dragged = Signal(int)
    stretch_dragged = Signal(float, float)
    moment_clicked = Signal(float)

    def __init__(self, plot: AnalyzerPlot) -> None:
        super().__init__(plot)
        self.chooses_time = False
        self._plot = plot
        self._pressed: QPointF | None = None
        self._last = QPointF()
        self._drag: Callable[[QPointF], None] | None = None
        plot.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent):
            factor = _ZOOM_PER_NOTCH ** (event.angleDelta().y() / _NOTCH)
            self._plot.zoom(factor, self._hz(event.position().x()))
        elif not isinstance(event, QMouseEvent):
            return False
        elif event.type() == QEvent.Type.MouseMove:
            self._move(event.position())
        elif event.button() != Qt.MouseButton.LeftButton:
            return False
        elif event.type() == QEvent.Type.MouseButtonDblClick:
            self._plot.view_hz = self._plot.whole_hz
            self._plot.redraw()
        elif event.type() == QEvent.Type.MouseButtonPress:
            self._pressed = self._last = event.position()
        elif self._pressed is not None:
            self._release(self._pressed, event.position())
        return True

    def _move(self, at: QPointF) -> None:
        if self._pressed is None:
            upright = self._on_level(at) or self._on_time(at)
            shapes = Qt.CursorShape
            self._plot.viewport().setCursor(shapes.SizeVerCursor if upright else shapes.CrossCursor)
            return
        if not self._drag and (at - self._pressed).manhattanLength() > _DRAG_PIXELS:
            if self._on_time(self._pressed):
                self._drag = partial(self._drag_stretch, self._pressed)
            else:
                self._drag = self._drag_level if self._on_level(self._pressed) else self._pan
        if self._drag:
            self._drag(at)
            self._last = at

    def _release(self, pressed: QPointF, at: QPointF) -> None:
        dragged, self._pressed, self._drag = self._drag is not None, None, None
        if self._on_time(pressed) and dragged:
            self.stretch_dragged.emit(*sorted([self._time_s(pressed), self._time_s(at)]))
        elif self._on_time(pressed):
            self.moment_clicked.emit(self._time_s(at))
        elif not dragged:
            near = self._hz(at.x() - _GRAB_PIXELS), self._hz(at.x() + _GRAB_PIXELS)
            self._plot.markers.place(near)
            self._plot.redraw()

    def _pan(self, at: QPointF) -> None:
        self._plot.pan(self._hz(self._last.x()) - self._hz(at.x()))

    def _drag_level(self, at: QPointF) -> None:
        statistics = self._plot.statistics  # beyond its readings, the axis would run away
        level_dbm = round(_in_view(self._plot.levels, at).y())
        self.level_dragged.emit(
            min(max(level_dbm, statistics.level_under(0)), statistics.level_under(1))
        )

    def _drag_stretch(self, pressed: QPointF, at: QPointF) -> None:
        self._plot.show_stretch((self._time_s(pressed), self._time_s(at)))

    def _on_level(self, at: QPointF) -> bool:
        line = self._plot.levels.getViewBox().mapViewToScene(QPointF(0, self._plot.level_dbm))
        return bool(abs(line.y() - at.y()) <= _GRAB_PIXELS)

    def _on_time(self, at: QPointF) -> bool:
        return self.chooses_time and self._plot.falls.getViewBox().sceneBoundingRect().contains(at)

    def _hz(self, x: float) -> float:
        return _in_view(self._plot.levels, QPointF(x, 0)).x() * MHZ

    def _time_s(self, at: QPointF) -> float:
        start_s, end_s = self._plot.falls.viewRange()[1]
        return float(min(max(_in_view(self._plot.falls, at).y(), start_s), end_s))


def _in_view(plot: Plot, at: QPointF) -> QPointF:
    return QPointF(plot.getViewBox().mapSceneToView(at))
