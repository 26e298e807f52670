"""The walk's timeline, what is painted over it, and the strip under it that scrolls it."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QBrush,
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from sightwalk.core.measurements import Gap, Label, Labels, Marks, Note, Presses, Stream, Walk
from sightwalk.core.measurements.traces import COLUMNS, Excerpt, TimeSpan, spans_in
from sightwalk.core.wording import clock
from sightwalk.gui.plots.canvas import Plot, small_font
from sightwalk.gui.plots.items import Fill, label_bars
from sightwalk.gui.plots.maps.symbols import LOOKS
from sightwalk.gui.plots.timeline import LABEL_LANE, MODEL_LANE, SPARE_ROW, Timeline
from sightwalk.gui.screens.review.navigator import Navigator, fine_clock
from sightwalk.gui.services.theme import Theme, current_theme
from sightwalk.gui.widgets.basics import draw_elided

MAX_HANDLES = 120  # more things than this in one view are too close to tell apart
NOTE_HEIGHT = 17
DISTANCE_HEIGHT = 56
STRIP_HEIGHT = 18
FLAG_HEIGHT = 4
MAX_BARS = 50  # of labels in view; more leave no room for their words
TICK_PIXELS = 80
TICK_STEPS_S = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)
ALL_ROWS_HEIGHT = 380  # under which the CSI takes the spectrum's room


class Overlay:
    """One painting, of a view that fills `area`."""

    def __init__(self, painter: QPainter, theme: Theme, area: QRectF, view: TimeSpan) -> None:
        self._painter, self._theme, self._area, self._view = painter, theme, area, view
        painter.setClipRect(area.adjusted(-1, 0, 1, 0))
        painter.setFont(small_font())

    def gaps(self, gaps: Sequence[Gap], band: QRectF) -> None:
        """Hatch each gap, in grey if the receiver was working, and name its cause if that fits."""
        painter, theme = self._painter, self._theme
        seen = [gap for gap in gaps if self._sees(gap.start_s, gap.end_s)]
        for gap in seen[:: 1 + len(seen) // MAX_HANDLES]:
            colour = QColor(theme.muted if gap.cause == Gap.NOT_HEARD else theme.alarm)
            box = self._box(gap.start_s, gap.end_s, band)
            painter.fillRect(box, QBrush(colour, Qt.BrushStyle.BDiagPattern))
            painter.fillRect(box.adjusted(0, 0, 0, 2 - box.height()), colour)
            for words in (f"Gap: {gap.cause}", "Gap"):
                plate = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(words) + 8, 18)
                if plate.width() <= box.width() and box.height():
                    plate.moveCenter(box.center())
                    painter.fillRect(plate, QColor(theme.panel))
                    painter.setPen(colour)
                    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, words)
                    break

    def marks(self, marks: Marks, band: QRectF, metres: Sequence[float]) -> None:
        """Give each mark a handle, and its distance unless that is said or would be crowded."""
        rows = self._rows_in_view(marks.time_s)
        if np.isfinite(marks.distance_m[rows]).sum() > MAX_HANDLES:
            return
        painter, clear_from_x, said_m = self._painter, self._area.left(), None
        painter.setBrush(QColor(self._theme.text))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for time_s, distance_m in Marks(marks.time_s[rows], marks.distance_m[rows]):
            if math.isnan(distance_m):
                said_m = None
                continue
            share = (distance_m - metres[0]) / (metres[1] - metres[0])
            point = QPointF(self._x(time_s), band.bottom() - share * band.height())
            painter.setPen(Qt.PenStyle.NoPen)
            painter.drawEllipse(point, 3.5, 3.5)
            if distance_m != said_m and point.x() >= clear_from_x:
                words, said_m = f"{distance_m:.4g} m", distance_m
                painter.setPen(QColor(self._theme.muted))
                painter.drawText(point + QPointF(5, -5), words)
                clear_from_x = point.x() + painter.fontMetrics().horizontalAdvance(words) + 8
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def notes(self, notes: Sequence[Note], lane: QRectF) -> None:
        """Flag each note's moment, with as many of its words as fit before the next."""
        painter, theme = self._painter, self._theme
        seen = [note for note in notes if self._sees(note.time_s, note.time_s)]
        seen = seen[:: 1 + len(seen) // MAX_HANDLES]
        edges = [*(self._x(note.time_s) for note in seen), lane.right()]
        for note, left, right in zip(seen, edges, edges[1:], strict=False):
            width = min(painter.fontMetrics().horizontalAdvance(note.text) + 10, right - left - 2)
            plate = QRectF(left, lane.top(), max(width, 4), lane.height())
            painter.fillRect(plate, QColor(LOOKS["note"].fill))
            painter.setPen(QColor(theme.muted))
            painter.drawLine(QLineF(plate.topLeft(), QPointF(left, lane.bottom() + 8)))
            painter.setPen(QColor(LOOKS["note"].edge))
            draw_elided(painter, plate.adjusted(4, 0, -2, 0), note.text)

    def presses(self, presses: Presses, lane: QRectF) -> None:
        """Put a notch over each original press, which shows how far the labels were edited."""
        seen = presses.time_s[self._rows_in_view(presses.time_s)]
        if len(seen) > MAX_HANDLES:
            return
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(QColor(self._theme.muted))
        for tip in (QPointF(self._x(at), lane.top()) for at in seen.tolist()):
            self._painter.drawPolygon([tip, tip + QPointF(-4, -5), tip + QPointF(4, -5)])

    def crowded_labels(self, labels: Labels, lane: QRectF) -> None:
        """Paint spans that are too many to draw one by one, as one picture for each kind."""
        los = labels.at(np.linspace(*self._view, max(int(lane.width()), 1)))
        for label in (Label.LOS, Label.NLOS):
            _, colour, _, height = Fill.of(label).value
            ink = np.uint32(QColor(getattr(self._theme, colour)).rgba())
            pixels = np.where(los == label, ink, np.uint32(0))
            picture = QImage(pixels.data, len(pixels), 1, QImage.Format.Format_ARGB32_Premultiplied)
            self._painter.drawImage(lane.adjusted(0, (1 - height) * lane.height(), 0, 0), picture)

    def outlines(self, spans: Sequence[TimeSpan], lane: QRectF) -> None:
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        self._painter.setPen(QPen(QColor(self._theme.alarm), 2))
        seen = [span for span in spans if self._sees(*span)]
        for span in seen[:: 1 + len(seen) // MAX_HANDLES]:
            self._painter.drawRect(self._box(*span, lane.adjusted(0, 1, 0, -1)))

    def selection(self, selection: TimeSpan) -> None:
        """Shade it. Its edges, which are the cursor when it is empty, show on any colour."""
        if selection[0] < selection[1] and self._sees(*selection):
            shade = QColor(self._theme.accent)
            shade.setAlpha(50)
            self._painter.fillRect(self._box(*selection, self._area), shade)
        edges = [self._x(at) for at in selection if self._sees(at, at)]
        for colour, width in [(self._theme.panel, 3), (self._theme.text, 1)]:
            self._painter.setPen(QPen(QColor(colour), width))
            for x in edges:
                self._painter.drawLine(QLineF(x, 0, x, self._area.bottom()))

    def _sees(self, start_s: float, end_s: float) -> bool:
        return end_s >= self._view[0] and start_s <= self._view[1]

    def _rows_in_view(self, time_s: np.ndarray) -> slice:
        start_s, end_s = self._view
        return slice(time_s.searchsorted(start_s), time_s.searchsorted(end_s, side="right"))

    def _x(self, time_s: float) -> float:
        share = (time_s - self._view[0]) / (self._view[1] - self._view[0])
        return self._area.left() + share * self._area.width()

    def _box(self, start_s: float, end_s: float, band: QRectF) -> QRectF:
        """Give the part of a span that is in view, never too thin to see."""
        left, right = self._x(max(start_s, self._view[0])), self._x(min(end_s, self._view[1]))
        return QRectF(left, band.top(), max(right - left, 2), band.height())


class ReviewTimeline(Timeline):
    """Setting something only notes it. All that changed is drawn once, before the next paint."""

    def __init__(self, walk: Walk, navigator: Navigator) -> None:
        self._stale = False
        super().__init__("Time (min:s)")
        self.walk, self.navigator = walk, navigator
        self.excerpt: Excerpt | None = None
        self.verdicts = Labels()
        self._disagreements: Sequence[TimeSpan] = ()
        self._crowded: dict[int, Labels] = {}
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.distance_plot = self.add_row(SPARE_ROW, "Metres", stretch=0)
        self.distance_plot.setFixedHeight(DISTANCE_HEIGHT)
        self._distance = pg.PlotCurveItem()
        self.distance_plot.addItem(self._distance, ignoreBounds=True)
        navigator.view_changed.connect(self._outdate)
        navigator.cursor_changed.connect(self.viewport().update)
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

    def show_predictions(self, verdicts: Labels, disagreements: Sequence[TimeSpan]) -> None:
        self.verdicts, self._disagreements = verdicts, disagreements
        self._outdate()

    def x_at(self, time_s: float) -> float:
        box = self.box_of(self.strip_plot)
        return box.left() + (time_s - self.navigator.view[0]) / self.navigator.width_s * box.width()

    def time_at(self, x: float) -> float:
        box = self.box_of(self.strip_plot)
        return self.navigator.view[0] + (x - box.left()) / box.width() * self.navigator.width_s

    def box_of(self, plot: Plot) -> QRectF:
        """Give a plot's data area, in the widget's pixels."""
        box: QRectF = plot.vb.mapRectToScene(plot.vb.rect())
        return box

    def lane(self, lane: int) -> QRectF:
        box = self.box_of(self.strip_plot)
        height = box.height() / 2
        return QRectF(box.left(), box.bottom() - (lane + 1) * height, box.width(), height)

    def note_lane(self) -> QRectF:
        """Notes lie along the top of the highest plot."""
        top = min(self.box_of(plot).top() for plot in self.plots if plot.isVisible())
        box = self.box_of(self.strip_plot)
        return QRectF(box.left(), top, box.width(), NOTE_HEIGHT)

    def restyle(self) -> None:
        super().restyle()
        self._distance.setPen(pg.mkPen(self.theme.text))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._outdate()

    def drawForeground(self, painter: QPainter, _: QRectF | QRect) -> None:
        strips = self.box_of(self.strip_plot)
        area = QRectF(strips.left(), 0, strips.width(), strips.bottom())
        overlay = Overlay(painter, self.theme, area, self.navigator.view)
        for stream, band in self._bands().items():
            overlay.gaps([gap for gap in self.walk.gaps if gap.stream == stream], band)
        metres = self.distance_plot.vb.viewRange()[1]
        if not self.walk.info.marks_follow_route:
            overlay.marks(self.walk.marks, self.box_of(self.distance_plot), metres)
        overlay.notes(self.walk.notes, self.note_lane())
        for lane, labels in self._crowded.items():
            overlay.crowded_labels(labels, self.lane(lane).adjusted(0, 1, 0, -1))
        overlay.presses(self.walk.presses, self.lane(LABEL_LANE))
        overlay.selection(self.navigator.selection)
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
        view = self.navigator.view
        self.set_view(*view)
        tall = self.height() >= ALL_ROWS_HEIGHT
        self.distance_plot.setFixedHeight(DISTANCE_HEIGHT if tall else DISTANCE_HEIGHT * 2 // 3)
        if self.excerpt:
            self.show_csi(self.excerpt.csi, self.walk.info.rssi_unit)
            self.show_sweeps(self.excerpt.sweeps, self.walk.info.spectrum_unit)
            self.set_spectrum_shown(tall or not len(self.walk.packets))
            if len(self.excerpt.sweeps) and not len(self.walk.packets):
                self.hide_rssi()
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

    def _draw_distance(self) -> None:
        marks = self.walk.marks
        first, last = np.searchsorted(marks.time_s, self.navigator.view)
        rows = slice(max(first - 1, 0), last + 1)
        time_s, distance_m = marks.time_s[rows], marks.distance_m[rows]
        if len(time_s) > 2 * COLUMNS:
            time_s = np.linspace(*self.navigator.view, COLUMNS)
            distance_m = marks.distance_at(time_s)
        self._distance.setData(time_s, distance_m, connect="finite")

    def _draw_ticks(self) -> None:
        start_s, end_s = self.navigator.view
        least_s = self.navigator.width_s * TICK_PIXELS / max(self.width(), TICK_PIXELS)
        hours_s = 3600 * math.ceil(least_s / 3600)
        step_s = next((step_s for step_s in TICK_STEPS_S if step_s >= least_s), hours_s)
        words = fine_clock if step_s < 1 else clock
        times_s = step_s * np.arange(math.ceil(start_s / step_s), end_s // step_s + 1)
        self.strip_plot.getAxis("bottom").setTicks([[(at, words(at)) for at in times_s.tolist()]])


class OverviewStrip(QWidget):
    def __init__(self, navigator: Navigator) -> None:
        super().__init__()
        self._navigator = navigator
        self._labels = Labels()
        self._flagged: Sequence[TimeSpan] = ()
        self._grip_s = 0.0
        self.setFixedHeight(STRIP_HEIGHT)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("The whole walk. Drag to scroll.")
        navigator.view_changed.connect(self.update)
        navigator.cursor_changed.connect(self.update)

    def show_spans(self, labels: Labels, flagged: Sequence[TimeSpan]) -> None:
        self._labels, self._flagged = labels, flagged
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        held_s = self._time_at(event) - self._navigator.view[0]
        width_s = self._navigator.width_s
        self._grip_s = held_s if 0 <= held_s <= width_s else width_s / 2
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._navigator.show(self._time_at(event) - self._grip_s, self._navigator.width_s)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, whole, navigator = current_theme(), QRectF(self.rect()), self._navigator
        veil = QColor(theme.panel)
        veil.setAlpha(150)
        with QPainter(self) as painter:
            painter.fillRect(whole, QColor(theme.window))
            overlay = Overlay(painter, theme, whole, (0, navigator.duration_s))
            overlay.crowded_labels(self._labels, whole.adjusted(0, FLAG_HEIGHT + 2, 0, -2))
            view = self._box(*navigator.view, least_pixels=6)
            painter.fillRect(QRectF(0, 0, view.left(), STRIP_HEIGHT), veil)
            painter.fillRect(whole.adjusted(view.right(), 0, 0, 0), veil)
            for span in self._flagged[:: 1 + len(self._flagged) // MAX_HANDLES]:
                flag = self._box(*span, least_pixels=3)
                painter.fillRect(
                    flag.adjusted(0, 1, 0, FLAG_HEIGHT + 1 - STRIP_HEIGHT), QColor(theme.alarm)
                )
            painter.setPen(QColor(theme.text))
            painter.drawRect(view.adjusted(0, 0, -1, -1))
            cursor = self._box(navigator.cursor_s, navigator.cursor_s, least_pixels=1)
            painter.fillRect(cursor, QColor(theme.text))

    def _box(self, start_s: float, end_s: float, least_pixels: int) -> QRectF:
        scale = self.width() / self._navigator.duration_s
        width = max((end_s - start_s) * scale, least_pixels)
        return QRectF(min(start_s * scale, self.width() - width), 0, width, STRIP_HEIGHT)

    def _time_at(self, event: QMouseEvent) -> float:
        return event.position().x() / self.width() * self._navigator.duration_s
