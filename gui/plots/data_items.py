"""Pictures and curves that are cheap to change, and a view that repaints them and nothing else.

Painting through the scene asks every axis and label for its bounds, in Python. That costs several
times more than the data do, and a live plot would pay it at every frame.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPaintEvent, QRegion, QTransform

from sightwalk.gui.services.theme import Theme

_CYCLIC_MAP = "CET-C2s"  # for angles: its two ends meet, and it has no black or white


class DataItem(pg.GraphicsObject):
    """It spans its plot, so new data leave the scene as it is. They are drawn less `origin_x`."""

    def __init__(self) -> None:
        super().__init__()
        self.origin_x = 0.0

    def draw(self, painter: QPainter, to_pixels: QTransform) -> None:
        raise NotImplementedError

    def paint_through(self, painter: QPainter, plot_to_pixels: QTransform) -> None:
        self.draw(painter, QTransform.fromTranslate(-self.origin_x, 0) * plot_to_pixels)

    def paint(self, painter: QPainter, *_: object) -> None:
        self.paint_through(painter, painter.transform())

    def refresh(self) -> None:
        if not (isinstance(view := self.getViewWidget(), QuickView) and view.refresh(self)):
            self.update()

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def dataBounds(self, *_: object, **__: object) -> None:
        """It has no say in its plot's range."""

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()


class _Area(NamedTuple):
    box: QRectF
    to_pixels: QTransform
    items: list[DataItem]


class QuickView(pg.GraphicsLayoutWidget):
    """While only the insides of its `quick_plots` change, it paints those without the scene."""

    def __init__(self) -> None:
        self._areas: list[_Area] = []  # as the scene last painted them
        self._inside, self._quick_items = QRegion(), set[DataItem]()
        super().__init__()
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def quick_plots(self) -> Sequence[pg.PlotItem]:
        """Give the plots that have nothing in or over them but `DataItem`s."""
        return ()

    def refresh(self, item: DataItem | None = None) -> bool:
        """Repaint the quick plots, and say whether the item is in one of them."""
        if quick := item is None or item in self._quick_items:
            self.viewport().update(self._inside)
        return quick

    def paintEvent(self, event: QPaintEvent) -> None:
        if event.region().subtracted(self._inside).isEmpty():
            self._paint_areas()
            return
        super().paintEvent(event)
        self._areas = [self._area_of(plot.vb) for plot in self.quick_plots()]
        self._quick_items = {item for area in self._areas for item in area.items}
        self._inside = QRegion()
        for area in self._areas:
            self._inside += area.box.toAlignedRect()

    def _area_of(self, plot: pg.ViewBox) -> _Area:
        to_view = self.viewportTransform()
        box = plot.deviceTransform(to_view).mapRect(plot.boundingRect())
        return _Area(box, plot.childGroup.deviceTransform(to_view), plot.childGroup.childItems())

    def _paint_areas(self) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self._inside.boundingRect(), self.backgroundBrush())  # Qt clips it
            for box, to_pixels, items in self._areas:
                painter.resetTransform()
                painter.setClipRect(box)  # on a dense display, its edges are within Qt's pixels
                for item in items:
                    item.paint_through(painter, to_pixels)


@cache
def palette(theme: Theme, cyclic: bool = False) -> NDArray[np.uint8]:
    """Give 256 colours. The first is the background, which stands for no data."""
    colour_map = pg.colormap.get(_CYCLIC_MAP if cyclic else theme.colour_map)
    colours = colour_map.getLookupTable(nPts=255, alpha=False)
    return np.vstack([pg.mkColor(theme.panel).getRgb()[:3], colours]).astype(np.uint8)


def _as_pixels(colours: NDArray[np.uint8]) -> NDArray[np.uint32]:
    return np.asarray(colours @ np.array([2**16, 2**8, 1]) + (0xFF << 24), np.uint32)


class LevelImage(DataItem):
    """An image of values [y, x], in which NaN is left blank."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.image = np.empty((0, 0), np.uint8)  # of places in the palette
        self._theme, self._cyclic = theme, False
        self._pixels = _as_pixels(palette(theme))
        self._coloured, self._to_plot = QImage(), QTransform()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.set_palette(palette(theme, self._cyclic))

    def set_cyclic(self, cyclic: bool) -> None:
        if cyclic != self._cyclic:
            self._cyclic = cyclic
            self.set_theme(self._theme)

    def set_palette(self, colours: NDArray[np.uint8]) -> None:
        """Take 256 colours in place of the theme's, until that changes."""
        self._pixels = _as_pixels(colours)
        self._colour()

    def show_values(
        self, values: NDArray[np.floating], levels: tuple[float, float], box: QRectF
    ) -> None:
        if not values.size:
            self.clear()
            return
        shade = values - levels[0]
        shade *= 254 / (levels[1] - levels[0])
        shade += 1
        np.fmax(shade.clip(1, 255, out=shade), 0, out=shade)  # which turns NaN into 0
        self.image = np.ascontiguousarray(shade.astype(np.uint8))
        across, down = box.width() / values.shape[1], box.height() / values.shape[0]
        self._to_plot = QTransform(across, 0, 0, down, box.x(), box.y())
        self._colour()

    def clear(self) -> None:
        self.image = np.empty((0, 0), np.uint8)
        self._colour()

    def draw(self, painter: QPainter, to_pixels: QTransform) -> None:
        if self.image.size:
            painter.setTransform(self._to_plot * to_pixels)
            painter.drawImage(0, 0, self._coloured)

    def _colour(self) -> None:
        if self.image.size:
            pixels = self._pixels.take(self.image)
            self._coloured = pg.functions.ndarray_to_qimage(pixels, QImage.Format.Format_RGB32)
        self.refresh()


class Curve(DataItem):
    """A line one pixel wide, which breaks at NaN."""

    def __init__(self) -> None:
        super().__init__()
        self.pen, self._path = pg.mkPen(None), QPainterPath()

    def set_ink(self, colour: object) -> None:
        self.pen = pg.mkPen(colour)
        self.refresh()

    def show_line(self, x: ArrayLike, y: ArrayLike) -> None:
        self._path = pg.arrayToQPath(x, y, connect="finite")
        self.refresh()

    def clear(self) -> None:
        self._path = QPainterPath()
        self.refresh()

    def draw(self, painter: QPainter, to_pixels: QTransform) -> None:
        painter.setTransform(to_pixels)
        painter.strokePath(self._path, self.pen)
