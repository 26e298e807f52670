"""Spans of time as coloured bars: labels, the model's verdicts and gaps."""

from collections.abc import Iterable
from enum import Enum

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter

from sightwalk.core.measurements import Label, Labels
from sightwalk.gui.plots.canvas import small_font
from sightwalk.gui.theme import Theme


class Fill(Enum):
    """A bar's word, the theme's names for its colour and its word's, and its height."""

    LOS = ("LOS", "los", "on_los", 1.0)
    NLOS = ("NLOS", "nlos", "on_nlos", 0.72)
    UNSURE = ("Unsure", "faint", "text", 0.72)
    GAP = ("Gap", "alarm", "text", 1.0)

    @classmethod
    def of(cls, label: Label) -> "Fill":
        return cls.LOS if label == Label.LOS else cls.NLOS


Bar = tuple[float, float, Fill]


def label_bars(labels: Labels) -> list[Bar]:
    return [(start_s, end_s, Fill.of(label)) for start_s, end_s, label in labels]


class Strip(pg.GraphicsObject):
    """One lane of bars, from `lane` to `lane + 1` on the y axis. Gaps are hatched."""

    def __init__(self, theme: Theme, lane: int) -> None:
        super().__init__()
        self._theme, self._lane = theme, lane
        self.bars: list[Bar] = []

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_bars(self, bars: Iterable[Bar]) -> None:
        self.bars = list(bars)
        self.update()

    def boundingRect(self) -> QRectF:
        view = self.viewRect() or QRectF()
        return QRectF(view.left(), self._lane, view.width(), 1)

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        view, to_pixels = self.boundingRect(), painter.transform()
        painter.resetTransform()
        painter.setFont(small_font())
        lane = to_pixels.mapRect(view).adjusted(0, 1, 0, -1)
        painter.fillRect(lane, QColor(self._theme.window))
        for start_s, end_s, fill in self.bars:
            start_s, end_s = max(start_s, view.left()), min(end_s, view.right())
            if end_s > start_s:
                span = to_pixels.mapRect(QRectF(start_s, 0, end_s - start_s, 1))
                self._paint_bar(
                    painter, QRectF(span.x(), lane.y(), span.width(), lane.height()), fill
                )

    def _paint_bar(self, painter: QPainter, box: QRectF, fill: Fill) -> None:
        word, colour, word_colour, height = fill.value
        box.setTop(box.bottom() - height * box.height())
        pattern = Qt.BrushStyle.BDiagPattern if fill is Fill.GAP else Qt.BrushStyle.SolidPattern
        painter.fillRect(box, QBrush(QColor(getattr(self._theme, colour)), pattern))
        if box.width() > 46:
            painter.setPen(QColor(getattr(self._theme, word_colour)))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, word)
