"""Figures as pictures for paper. None of this needs a display."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication

from sightwalk.core.charts import Figure, Heatmap
from sightwalk.gui.plots.canvas import Canvas, as_png, as_svg
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.services.theme import SUNLIGHT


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


def paper_view(figure: Figure) -> FigureView:
    view = FigureView(SUNLIGHT)
    view.show_figure(figure)
    return view


def figures_picture(figures: Sequence[Figure], svg: bool = False) -> bytes:
    """Draw figures one above another, black on white, as PNG or SVG."""
    start_qt_without_display()
    wide = any(isinstance(figure, Heatmap) and len(figure.columns) > 6 for figure in figures)
    with ExitStack() as stack:
        size = (1000 if wide else 760), 420
        views = [stack.enter_context(off_screen(paper_view(figure), *size)) for figure in figures]
        return as_svg(views) if svg else as_png(views)
