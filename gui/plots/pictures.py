"""Figures as pictures for paper. None of this needs a display."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication

from sightwalk.core.charts import Figure, Heatmap, Map
from sightwalk.gui.plots.canvas import Canvas, as_png, as_svg
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.plots.maps.view import MapView
from sightwalk.gui.services.theme import SUNLIGHT

_MAP_MARGIN = 110  # for the title, the axes and the key, across as well as down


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
        QApplication.sendPostedEvents(canvas, QEvent.Type.DeferredDelete)  # there may be no loop


def paper_view(figure: Figure) -> Canvas:
    if isinstance(figure, Map):
        (floor := MapView(SUNLIGHT)).show_figure(figure)
        return floor
    (view := FigureView(SUNLIGHT)).show_figure(figure)
    return view


def map_height(figure: Map, width: int) -> int:
    """Give the height at which a map of this width has little empty room round its floor."""
    left, right, bottom, top = figure.area
    shape = (top - bottom) / (right - left) if right > left else 1
    return round(_MAP_MARGIN + (width - _MAP_MARGIN) * min(max(shape, 0.3), 1.2))


def figures_picture(figures: Sequence[Figure], svg: bool = False) -> bytes:
    """Draw figures one above another, black on white, as PNG or SVG."""
    start_qt_without_display()
    wide = any(isinstance(figure, Heatmap) and len(figure.columns) > 6 for figure in figures)
    with ExitStack() as stack:
        width, views = 1000 if wide else 760, []
        for figure in figures:
            height = map_height(figure, width) if isinstance(figure, Map) else 420
            views.append(stack.enter_context(off_screen(paper_view(figure), width, height)))
        return as_svg(views) if svg else as_png(views)
