"""What every plot shares: the theme, the look of its axes, and saving as a picture."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QEvent, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QFont,
    QFontMetrics,
    QImage,
    QImageWriter,
    QPaintDevice,
    QPainter,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QMenu

from sightwalk.core.storage import written_whole
from sightwalk.gui.plots.data_items import QuickView
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.theme import Theme, current_theme
from sightwalk.gui.widgets.dialogs import ask_save

AXIS_WIDTH, AXIS_HEIGHT = 50, 36
_KINDS = {".png": "PNG picture", ".svg": "SVG drawing"}
_PIXELS_PER_POINT = 2
_TICKS_HEIGHT = 32  # under which a plot's numbers would overprint


class Canvas(QuickView):
    """A grid of plots that follows the application's theme, unless it is given its own."""

    def __init__(self, theme: Theme | None = None) -> None:
        super().__init__()
        self._own_theme = theme
        self.theme = theme or current_theme()
        self.setBackground(self.theme.panel)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(2, 4, 4, 2)
        self.ci.setSpacing(4)

    def add_plot(self, row: int, *, x_name: str = "", y_name: str = "") -> "Plot":
        plot = Plot(self.theme, x_name, y_name)
        self.ci.addItem(plot, row, 0)
        return plot

    def restyle(self) -> None:
        """Take the colours of `self.theme`. Subclasses extend this for what they draw."""
        self.setBackground(self.theme.panel)
        for item in self.scene().items():
            if hasattr(item, "set_theme"):
                item.set_theme(self.theme)

    def draw_on(self, painter: QPainter, target: QRectF) -> None:
        """Paint the plots into a picture, with points as shapes rather than bitmaps."""
        items = [item for item in self.scene().items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True})
        painter.fillRect(target, self.theme.panel)
        self.scene().prepareForPaint()
        self.scene().render(painter, target, self.ci.sceneBoundingRect())
        for item in items:
            item.setExportMode(False)

    async def save_as(self) -> None:
        if path := await ask_save(self.window(), "Save plot", Path.home() / "plot", _KINDS):
            with written_whole(path, force=True) as draft:
                draft.write_bytes((as_svg if path.suffix.lower() == ".svg" else as_png)([self]))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        restyled = event.type() == QEvent.Type.StyleChange and hasattr(self, "theme")
        if restyled and not self._own_theme and self.theme is not current_theme():
            self.theme = current_theme()
            self.restyle()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Save as PNG or SVG…", Tasks.of(self).starter(self.save_as))
        menu.popup(event.globalPos())


class Plot(pg.PlotItem):
    """A pair of axes that the mouse does not move. Its names and title are plain text."""

    def __init__(self, theme: Theme, x_name: str = "", y_name: str = "") -> None:
        super().__init__(enableMenu=False)
        self._theme, self._names, self._title = theme, (x_name, y_name), ""
        self._cramped = False
        self.hideButtons()
        self.setMouseEnabled(False, False)
        self.getAxis("left").setWidth(AXIS_WIDTH)
        for side in ("left", "bottom"):
            style_axis(self.getAxis(side))
        # Ticks reach a pixel past their axis, and a plot half a pixel past its foot.
        self.layout.setColumnSpacing(0, 1)
        self.layout.setRowSpacing(2, 2)
        self.set_theme(theme)
        self.geometryChanged.connect(self._fit_name)

    def set_names(self, x_name: str, y_name: str, title: str = "") -> None:
        if (self._names, self._title) != ((x_name, y_name), title):
            self._names, self._title = (x_name, y_name), title
            self.set_theme(self._theme)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        x_name, y_name = self._names
        if self._cramped and " " in y_name:
            y_name = y_name.rpartition(" ")[0]
        colour_axis(self.getAxis("bottom"), theme, x_name)
        colour_axis(self.getAxis("left"), theme, y_name)
        self.getAxis("bottom").setHeight(AXIS_HEIGHT if x_name else None)
        self.setTitle(escape(self._title) or None, color=theme.text, size="13px", bold=True)

    def _fit_name(self) -> None:
        """Drop the last word of the y axis's name, and then its numbers, rather than overprint."""
        axis, has_room = self.getAxis("left"), self.height() >= _TICKS_HEIGHT
        if axis.style["showValues"] != has_room:
            axis.setStyle(showValues=has_room)
        cramped = QFontMetrics(small_font()).horizontalAdvance(self._names[1]) + 6 > self.height()
        if cramped != self._cramped:
            self._cramped = cramped
            self.set_theme(self._theme)


def small_font() -> QFont:
    font = QFont()
    font.setPixelSize(11)
    return font


def style_axis(axis: pg.AxisItem) -> None:
    axis.enableAutoSIPrefix(False)
    axis.setStyle(tickFont=small_font(), tickLength=3, maxTickLevel=1, maxTextLevel=1)
    axis.setTickDensity(0.7)


def colour_axis(axis: pg.AxisItem, theme: Theme, name: str) -> None:
    axis.setPen(theme.faint)
    axis.setTextPen(theme.muted)
    if name:
        axis.setLabel(escape(name), **{"color": theme.muted, "font-size": "11px"})
        axis.resizeEvent()  # nothing else centres a new name


def as_png(canvases: Sequence[Canvas]) -> bytes:
    image = QImage(_size(canvases) * _PIXELS_PER_POINT, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PIXELS_PER_POINT)
    _paint(canvases, image)
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


def as_svg(canvases: Sequence[Canvas]) -> bytes:
    buffer, size = QBuffer(), _size(canvases)
    drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default version cannot clip
    drawing.setOutputDevice(buffer)
    drawing.setResolution(96)
    drawing.setSize(size)
    drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
    drawing.setTitle("Sightwalk")
    _paint(canvases, drawing)
    return bytes(buffer.data().data())


def _size(canvases: Sequence[Canvas]) -> QSize:
    return QSize(max(each.width() for each in canvases), sum(each.height() for each in canvases))


def _paint(canvases: Sequence[Canvas], device: QPaintDevice) -> None:
    top = 0
    for canvas in canvases:
        # Axes learn their size from a first painting, and ask for a new layout.
        canvas.grab()
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for canvas in canvases:
            canvas.draw_on(painter, QRectF(0, top, canvas.width(), canvas.height()))
            top += canvas.height()
