"""What plots are made of: the scale of a waterfall, strips of labels, and the legend."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import cache
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QPainter, QPen, QStaticText, QTransform

from sightwalk.core.los.looks import verdict_word
from sightwalk.core.measurements import Label, Labels
from sightwalk.gui.plots.canvas import colour_axis, small_font, style_axis
from sightwalk.gui.plots.data_items import DataItem, LevelImage
from sightwalk.gui.services.theme import Theme

SCALE_WIDTH = 62
# A name, the pen that it is drawn with, and its pyqtgraph symbol (None for a line).
LegendEntry = tuple[str, QPen, str | None]

_LINE_HEIGHT, _SAMPLE_WIDTH = 16, 22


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


class Strip(DataItem):
    """One lane of bars, from `lane` to `lane + 1` on the y axis. Gaps are hatched."""

    def __init__(self, theme: Theme, lane: int) -> None:
        super().__init__()
        self._theme, self._lane, self._font = theme, lane, small_font()
        self.bars: list[Bar] = []
        self.is_guess = False  # which draws LOS and NLOS in outline

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.refresh()

    def show_bars(self, bars: Iterable[Bar]) -> None:
        self.bars = list(bars)
        self.refresh()

    def draw(self, painter: QPainter, to_pixels: QTransform) -> None:
        first_s, last_s = (edge + self.origin_x for edge in self.getViewBox().viewRange()[0])
        lane = to_pixels.mapRect(QRectF(first_s, self._lane, last_s - first_s, 1))
        left, top, width, height = lane.x(), lane.y() + 1, lane.width(), lane.height() - 2
        per_s = width / (last_s - first_s)
        painter.resetTransform()
        painter.setFont(self._font)
        painter.fillRect(QRectF(left, top, width, height), QColor(self._theme.window))
        looks = _looks(self._theme, self.is_guess)
        for start_s, end_s, fill in self.bars:
            start_s, end_s = max(start_s, first_s), min(end_s, last_s)
            if end_s <= start_s:
                continue
            look = looks[fill]
            x, wide, tall = (start_s - first_s) * per_s, (end_s - start_s) * per_s, look.height
            box = QRectF(left + x, top + (1 - tall) * height, wide, tall * height)
            if look.outline:
                painter.setPen(look.outline)
                painter.drawRect(box.adjusted(0, 0, -1, -1))
            painter.fillRect(box, look.brush)
            if wide > 46:
                painter.setPen(look.word_pen)
                painter.drawStaticText(box.center() - look.word_centre, look.word)


class _Look(NamedTuple):
    word: QStaticText
    word_centre: QPointF
    word_pen: QPen
    brush: QBrush
    outline: QPen | None
    height: float


@cache
def _looks(theme: Theme, is_guess: bool) -> dict[Fill, _Look]:
    return {fill: _look(theme, fill, is_guess) for fill in Fill}


def _look(theme: Theme, fill: Fill, is_guess: bool) -> _Look:
    word, colour, word_colour, height = fill.value
    pattern = Qt.BrushStyle.BDiagPattern if fill is Fill.GAP else Qt.BrushStyle.SolidPattern
    ink, outline = QColor(getattr(theme, colour)), None
    if is_guess and fill in (Fill.LOS, Fill.NLOS):
        word, word_colour = verdict_word(Label[fill.name], is_guess=True), "text"
        outline = QPen(ink)
        ink.setAlpha(70)
    word_pen = QPen(QColor(getattr(theme, word_colour)))
    (text := QStaticText(word)).prepare(font=small_font())
    centre = QRectF(QPointF(), text.size()).center()
    return _Look(text, centre, word_pen, QBrush(ink, pattern), outline, height)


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
