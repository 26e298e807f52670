"""The shared timeline, drawn for a place in one walk, with a row for its distances."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRect, QRectF, QTimer
from PySide6.QtGui import QPainter, QResizeEvent

from sightwalk.core.measurements import Labels, Stream, Walk
from sightwalk.core.wording import clock
from sightwalk.gui.plots.canvas import Plot
from sightwalk.gui.plots.strips import label_bars
from sightwalk.gui.plots.timeline import LABEL_LANE, MODEL_LANE, SPARE_ROW, Timeline
from sightwalk.gui.review.controls import fine_clock
from sightwalk.gui.review.overlay import Overlay
from sightwalk.gui.review.place import Place
from sightwalk.gui.review.reading import COLUMNS, Excerpt, View, spans_in

DISTANCE_HEIGHT = 56
MAX_BARS = 50  # of labels in view; more leave no room for their words
TICK_PIXELS = 80
TICK_STEPS_S = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)


class ReviewTimeline(Timeline):
    """Setting something only notes it. All that changed is drawn once, before the next paint."""

    def __init__(self, walk: Walk, place: Place) -> None:
        self._stale = False
        super().__init__("Time (min:s)")
        self.walk, self.place = walk, place
        self.excerpt: Excerpt | None = None
        self.verdicts = Labels()
        self._disagreements: Sequence[View] = ()
        self._crowded: dict[int, Labels] = {}
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.distance_plot = self.add_row(SPARE_ROW, "Metres", stretch=0)
        self.distance_plot.setFixedHeight(DISTANCE_HEIGHT)
        self._distance = pg.PlotCurveItem()
        self.distance_plot.addItem(self._distance, ignoreBounds=True)
        place.view_changed.connect(self._outdate)
        place.cursor_changed.connect(self.viewport().update)
        self.show_walk(walk)
        self.restyle()

    def show_walk(self, walk: Walk) -> None:
        """Draw these labels and marks: after an edit, or as the preview of one."""
        self.walk = walk
        farthest_m = float(np.nanmax(walk.marks.distance_m, initial=0)) or 10.0
        self.distance_plot.setYRange(-0.25 * farthest_m, 1.6 * farthest_m, padding=0)
        ticks = [(0, "0"), (farthest_m, f"{farthest_m:.3g}")]
        self.distance_plot.getAxis("left").setTicks([ticks])
        self._outdate()

    def show_excerpt(self, excerpt: Excerpt) -> None:
        self.excerpt = excerpt
        self._outdate()

    def show_opinion(self, verdicts: Labels, disagreements: Sequence[View]) -> None:
        self.verdicts, self._disagreements = verdicts, disagreements
        self._outdate()

    def x_at(self, time_s: float) -> float:
        box = self.box_of(self.strip_plot)
        return box.left() + (time_s - self.place.view[0]) / self.place.width_s * box.width()

    def time_at(self, x: float) -> float:
        box = self.box_of(self.strip_plot)
        return self.place.view[0] + (x - box.left()) / box.width() * self.place.width_s

    def box_of(self, plot: Plot) -> QRectF:
        """Give a plot's data area, in the widget's pixels."""
        box: QRectF = plot.vb.mapRectToScene(plot.vb.rect())
        return box

    def lane(self, lane: int) -> QRectF:
        box = self.box_of(self.strip_plot)
        height = box.height() / 2
        return QRectF(box.left(), box.bottom() - (lane + 1) * height, box.width(), height)

    def mark_times(self) -> NDArray[np.float64]:
        return self.walk.marks.time_s[np.isfinite(self.walk.marks.distance_m)]

    def restyle(self) -> None:
        super().restyle()
        self._distance.setPen(pg.mkPen(self.theme.text))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._outdate()

    def drawForeground(self, painter: QPainter, _: QRectF | QRect) -> None:
        strips = self.box_of(self.strip_plot)
        area = QRectF(strips.left(), 0, strips.width(), strips.bottom())
        overlay = Overlay(painter, self.theme, area, self.place.view)
        for stream, band in self._bands().items():
            overlay.gaps([gap for gap in self.walk.gaps if gap.stream == stream], band)
        metres = self.distance_plot.vb.viewRange()[1]
        overlay.marks(self.walk.marks, self.box_of(self.distance_plot), metres)
        for lane, labels in self._crowded.items():
            overlay.crowded_labels(labels, self.lane(lane).adjusted(0, 1, 0, -1))
        overlay.presses(self.walk.presses, self.lane(LABEL_LANE))
        overlay.selection(self.place.selection)
        overlay.outlines(self._disagreements, self.lane(MODEL_LANE))

    def _bands(self) -> dict[Stream, QRectF]:
        """Give the area that shows each stream: the spectrum's is below the RSSI."""
        bands = {Stream.CSI: QRectF(), Stream.SPECTRUM: QRectF()}
        middle = self.box_of(self.rssi_plot).bottom() if self.rssi_plot.isVisible() else 0
        for plot in self.plots:
            if plot.isVisible() and plot not in (self.strip_plot, self.distance_plot):
                box = self.box_of(plot)
                bands[Stream.CSI if box.top() < middle else Stream.SPECTRUM] |= box
        return bands

    def _outdate(self) -> None:
        if not self._stale:
            self._stale = True
            QTimer.singleShot(0, self, self._draw)

    def _draw(self) -> None:
        self._stale = False
        view = self.place.view
        self.set_view(*view)
        if self.excerpt:
            self.show_csi(self.excerpt.csi, self.walk.info.rssi_unit)
            self.show_sweeps(self.excerpt.sweeps, self.walk.info.spectrum_unit)
            if len(self.excerpt.sweeps) and not len(self.walk.packets):
                self._hide_rssi()
        self._crowded.clear()
        for lane, strip, labels in [
            (LABEL_LANE, self.label_strip, spans_in(self.walk.labels, view)),
            (MODEL_LANE, self.model_strip, spans_in(self.verdicts, view)),
        ]:
            if len(labels) > MAX_BARS:
                self._crowded[lane], labels = labels, Labels()
            strip.show_bars(label_bars(labels))
        self._draw_distance()
        self._draw_ticks()
        self.scene().prepareForPaint()  # left to the paint, this would ask for a second one

    def _hide_rssi(self) -> None:
        """Only once another row can stretch: with none, the layout shrinks and stays so."""
        if self.rssi_plot.isVisible():
            row = self.ci.items[self.rssi_plot][0][0]
            for item in self.ci.rows[row].values():
                item.hide()
                item.setPreferredHeight(0)
            self.ci.layout.setRowStretchFactor(row, 0)

    def _draw_distance(self) -> None:
        marks = self.walk.marks
        first, last = np.searchsorted(marks.time_s, self.place.view)
        rows = slice(max(first - 1, 0), last + 1)
        time_s, distance_m = marks.time_s[rows], marks.distance_m[rows]
        if len(time_s) > 2 * COLUMNS:
            time_s = np.linspace(*self.place.view, COLUMNS)
            distance_m = marks.distance_at(time_s)
        self._distance.setData(time_s, distance_m, connect="finite")

    def _draw_ticks(self) -> None:
        start_s, end_s = self.place.view
        least_s = self.place.width_s * TICK_PIXELS / max(self.width(), TICK_PIXELS)
        hours_s = 3600 * math.ceil(least_s / 3600)
        step_s = next((step_s for step_s in TICK_STEPS_S if step_s >= least_s), hours_s)
        words = fine_clock if step_s < 1 else clock
        times_s = step_s * np.arange(math.ceil(start_s / step_s), end_s // step_s + 1)
        self.strip_plot.getAxis("bottom").setTicks([[(at, words(at)) for at in times_s.tolist()]])
