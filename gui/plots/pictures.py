"""Plots as PNG and SVG. None of this needs a display."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from PySide6.QtCore import QBuffer, QEvent, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QImageWriter, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from sightwalk.core.charts import Figure, Heatmap
from sightwalk.core.errors import SightwalkError
from sightwalk.core.storage import written_whole
from sightwalk.gui.plots.canvas import Canvas
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.services.theme import SUNLIGHT

KINDS = {".png": "PNG picture", ".svg": "SVG drawing"}
_PIXELS_PER_POINT = 2


def start_qt_without_display() -> None:
    if QApplication.instance() is None:
        QApplication(["sightwalk", "-platform", "offscreen"])


@contextmanager
def off_screen(canvas: Canvas, width: int, height: int) -> Iterator[Canvas]:
    """Lay a canvas out without showing it, and delete it afterwards."""
    canvas.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    canvas.resize(width, height)
    canvas.show()
    try:
        yield canvas
    finally:
        canvas.hide()
        canvas.deleteLater()


def paper_view(figure: Figure) -> FigureView:
    view = FigureView(SUNLIGHT)
    view.show_figure(figure)
    return view


def save_figures(figures: Sequence[Figure], path: Path, *, force: bool = False) -> None:
    """Draw figures one above another, black on white."""
    if not figures:
        raise SightwalkError("This result has nothing to draw. Leave out --plot.")
    start_qt_without_display()
    wide = any(isinstance(figure, Heatmap) and len(figure.columns) > 6 for figure in figures)
    with ExitStack() as stack:
        size = (1000 if wide else 760), 420
        views = [stack.enter_context(off_screen(paper_view(figure), *size)) for figure in figures]
        save_canvases(views, path, force=force)


def save_canvases(canvases: Sequence[Canvas], path: Path, *, force: bool = False) -> None:
    picture = as_svg(canvases) if path.suffix.lower() == ".svg" else as_png(canvases)
    with written_whole(path, force=force) as draft:
        draft.write_bytes(picture)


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
