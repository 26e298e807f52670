"""What plots are made of: waterfall images and their scale, strips of labels, and the legend."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import cache

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QPainter, QPen

from sightwalk.core.los.looks import verdict_word
from sightwalk.core.measurements import Label, Labels
from sightwalk.gui.plots.canvas import colour_axis, small_font, style_axis
from sightwalk.gui.services.theme import Theme

SCALE_WIDTH = 62
# A name, the pen that it is drawn with, and its pyqtgraph symbol (None for a line).
LegendEntry = tuple[str, QPen, str | None]

_LINE_HEIGHT, _SAMPLE_WIDTH = 16, 22
_CYCLIC_MAP = "CET-C2s"  # for angles: its two ends meet, and it has no black or white


@cache
def palette(theme: Theme, cyclic: bool = False) -> NDArray[np.uint8]:
    """Give 256 colours. The first is the background, which stands for no data."""
    colour_map = pg.colormap.get(_CYCLIC_MAP if cyclic else theme.colour_map)
    colours = colour_map.getLookupTable(nPts=255, alpha=False)
    return np.vstack([pg.mkColor(theme.panel).getRgb()[:3], colours]).astype(np.uint8)


class LevelImage(pg.ImageItem):
    """An image of values [y, x], in which NaN is left blank."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(axisOrder="row-major")
        self._cyclic = False
        self.set_theme(theme)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.setLookupTable(palette(theme, self._cyclic))

    def set_cyclic(self, cyclic: bool) -> None:
        if cyclic != self._cyclic:
            self._cyclic = cyclic
            self.set_theme(self._theme)

    def show_values(
        self, values: NDArray[np.floating], levels: tuple[float, float], box: QRectF
    ) -> None:
        if not values.size:
            self.clear()
            return
        shade = (values - levels[0]) * (254 / (levels[1] - levels[0])) + 1
        # Bytes with no levels take pyqtgraph's fastest path. fmax turns NaN into 0.
        indexed = np.fmax(np.clip(shade, 1, 255), 0).astype(np.uint8, order="C")
        self.setImage(indexed, autoLevels=False, levels=None, rect=box)


class ColourScale(pg.PlotItem):
    def __init__(self, theme: Theme, name: str = "") -> None:
        super().__init__(enableMenu=False)
        self._name = name
        self._bar = LevelImage(theme)
        self.levels = (0.0, 0.0)
        self.addItem(self._bar)
        self.hideButtons()
        self.setMouseEnabled(False, False)
        self.showAxes((False, False, True, False), showValues=(False, False, True, False))
        self.getAxis("right").setWidth(SCALE_WIDTH - 12)
        self.setFixedWidth(SCALE_WIDTH)
        style_axis(self.getAxis("right"))
        self.set_theme(theme)
        self.set_levels((-100.0, -60.0))

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        colour_axis(self.getAxis("right"), theme, self._name)

    def set_name(self, name: str) -> None:
        if name != self._name:
            self._name = name
            self.set_theme(self._theme)

    def set_cyclic(self, cyclic: bool) -> None:
        """Take the colours and the ticks of angles in degrees, or else those of levels."""
        self._bar.set_cyclic(cyclic)
        self.getAxis("right").setTicks([[(at, str(at)) for at in (-90, 0, 90)]] if cyclic else None)

    def set_levels(self, levels: tuple[float, float]) -> None:
        if levels != self.levels:
            self.levels = low, high = levels
            box = QRectF(0, low, 1, high - low)
            self._bar.show_values(np.linspace(low, high, 255)[:, None], levels, box)
            self.setRange(box, padding=0)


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
        self.is_guess = False  # which draws LOS and NLOS in outline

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
        ink = QColor(getattr(self._theme, colour))
        if self.is_guess and fill in (Fill.LOS, Fill.NLOS):
            word, word_colour = verdict_word(Label[fill.name], is_guess=True), "text"
            painter.setPen(ink)
            painter.drawRect(box.adjusted(0, 0, -1, -1))
            ink.setAlpha(70)
        painter.fillRect(box, QBrush(ink, pattern))
        if box.width() > 46:
            painter.setPen(QColor(getattr(self._theme, word_colour)))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, word)


class Legend(pg.GraphicsWidget):
    """It has its own space, so that it never covers the data. Entries flow and wrap."""

    def __init__(self, theme: Theme, indent: float = 0) -> None:
        super().__init__()
        self._theme, self._indent = theme, indent
        self.entries: Sequence[LegendEntry] = ()
        self.setPreferredSize(0, 0)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme

    def show_entries(self, entries: Sequence[LegendEntry]) -> None:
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
