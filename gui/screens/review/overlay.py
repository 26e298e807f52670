"""What is painted over the timeline's plots: gaps, marks, presses and the selection."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen

from sightwalk.core.measurements import Gap, Label, Labels, Marks, Presses
from sightwalk.core.measurements.traces import TimeSpan
from sightwalk.gui.plots.canvas import small_font
from sightwalk.gui.plots.items import Fill
from sightwalk.gui.services.theme import Theme

MAX_HANDLES = 120  # more things than this in one view are too close to tell apart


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
        rows = slice(np.searchsorted(marks.time_s, self._view[0]), self._past_view(marks.time_s))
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

    def presses(self, presses: Presses, lane: QRectF) -> None:
        """Put a notch over each original press, which shows how far the labels were edited."""
        time_s = presses.time_s
        seen = time_s[np.searchsorted(time_s, self._view[0]) : self._past_view(time_s)]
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

    def _past_view(self, time_s: np.ndarray) -> int:
        return int(np.searchsorted(time_s, self._view[1], side="right"))

    def _x(self, time_s: float) -> float:
        share = (time_s - self._view[0]) / (self._view[1] - self._view[0])
        return self._area.left() + share * self._area.width()

    def _box(self, start_s: float, end_s: float, band: QRectF) -> QRectF:
        """Give the part of a span that is in view, never too thin to see."""
        left, right = self._x(max(start_s, self._view[0])), self._x(min(end_s, self._view[1]))
        return QRectF(left, band.top(), max(right - left, 2), band.height())
