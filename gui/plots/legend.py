"""A key that has its own space, so that it never covers the data."""

from collections.abc import Iterator, Sequence

import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from sightwalk.gui.plots.canvas import small_font
from sightwalk.gui.theme import Theme

# A name, the pen that it is drawn with, and its pyqtgraph symbol (None for a line).
Sample = tuple[str, QPen, str | None]

_LINE_HEIGHT, _SAMPLE_WIDTH = 16, 22


class Legend(pg.GraphicsWidget):
    """Entries flow from left to right, and wrap."""

    def __init__(self, theme: Theme, indent: float = 0) -> None:
        super().__init__()
        self._theme, self._indent = theme, indent
        self.entries: Sequence[Sample] = ()
        self.setPreferredSize(0, 0)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme

    def show_entries(self, entries: Sequence[Sample]) -> None:
        self.entries = entries
        self.update()

    def height_for(self, width: float) -> float:
        return max((box.bottom() for box in self._boxes(width)), default=0)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setFont(small_font())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for (name, pen, symbol), box in zip(self.entries, self._boxes(self.width()), strict=True):
            painter.save()
            painter.translate(box.left() + 9, box.center().y())
            if symbol:
                drawSymbol(painter, symbol, 8, pg.mkPen(None), pg.mkBrush(pen.color()))
            else:
                painter.setPen(pg.mkPen(pen.color(), width=2, style=pen.style()))
                painter.drawLine(QPointF(-8, 0), QPointF(8, 0))
            painter.restore()
            painter.setPen(QColor(self._theme.muted))
            painter.drawText(
                box.adjusted(_SAMPLE_WIDTH, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, name
            )

    def _boxes(self, width: float) -> Iterator[QRectF]:
        metrics = QFontMetricsF(small_font())
        x, y = self._indent, 0.0
        for name, _, _ in self.entries:
            needed = _SAMPLE_WIDTH + metrics.horizontalAdvance(name) + 12
            if x > self._indent and x + needed > width:
                x, y = self._indent, y + _LINE_HEIGHT
            yield QRectF(x, y, needed, _LINE_HEIGHT)
            x += needed
