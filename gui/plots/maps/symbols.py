"""What is drawn over a map's ground, at one size on screen: routes, the region and markers."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen, QTransform

from sightwalk.core.charts import Line, Marker, Region
from sightwalk.gui.plots.canvas import small_font
from sightwalk.gui.plots.maps.ground import round_length
from sightwalk.gui.services.theme import Theme

# These lie on any plan and any colour of the scale, so they are the same in both themes.
_FOUND, _WALKED, _BLACK, _WHITE = "#e0115f", "#0a469c", "#000000", "#ffffff"
_WIDEST_TEXT_PX = 170
_LEAST_BAR_PX = 60
_SHRINKING = (150, 350), (0.65, 1)  # a small view in pixels, and the size of its markers


class Look(NamedTuple):
    name: str  # in the legend
    symbol: str  # one of pyqtgraph's
    size_px: int
    fill: str
    edge: str = _WHITE
    named: bool = False  # whether one with no text of its own has its name beside it


# In order of importance: the first are drawn on top, and their words are placed first.
LOOKS = {
    "here": Look("Here", "o", 17, "#1565ff"),
    "estimate": Look("Best estimate", "star", 25, _FOUND, named=True),
    "next": Look("Stand here next", "+", 20, "#ff8a00", _BLACK, named=True),
    "transmitter": Look("Transmitter", "t1", 18, _BLACK, named=True),
    "strongest": Look("Strongest reading", "d", 20, _WHITE, _BLACK),
    "chosen": Look("Chosen place", "x", 16, _BLACK),
    "note": Look("Note", "s", 10, "#ffd84d", _BLACK),
    "planned": Look("Planned stop", "o", 11, _WHITE, _BLACK),
    "stop": Look("Stop", "o", 11, _WALKED),
    "turn": Look("Place", "o", 7, _WALKED),
}


def draw_symbol(painter: QPainter, look: Look, at: QPointF, size_px: float) -> None:
    placed = QTransform.fromTranslate(at.x(), at.y()).scale(size_px, size_px)
    painter.setPen(QPen(QColor(look.edge), 1.2))
    painter.setBrush(QColor(look.fill))
    painter.drawPath(placed.map(Symbols[look.symbol]))


def route_pen(route: Line, inks: Theme) -> QPen:
    style = Qt.PenStyle.DashLine if route.dashed else Qt.PenStyle.SolidLine
    colour = QColor(inks.accent) if route.ink == "text" else inks.ink(route.ink)
    return QPen(colour, 1.8, style)  # in the ink of text, it would be taken for a wall


def draw_routes(
    painter: QPainter, routes: Iterable[Line], inks: Theme, to_pixels: QTransform
) -> None:
    for route in routes:
        x, y = np.asarray(route.x, np.float64), np.asarray(route.y, np.float64)
        path = to_pixels.map(pg.arrayToQPath(x, y, connect="finite"))
        _stroke_with_halo(painter, path, route_pen(route, inks), inks.panel)


def outline(region: Region) -> QPainterPath:
    """Trace every edge between a cell that is inside and one that is not, in metres."""
    inside = np.pad(np.asarray(region.inside, bool), 1)
    left, right, bottom, top = region.area
    x = np.linspace(left, right, inside.shape[1] - 1)
    y = np.linspace(bottom, top, inside.shape[0] - 1)
    path = QPainterPath()
    for row, column in np.argwhere(np.diff(inside[1:-1], axis=1)):
        path.moveTo(x[column], y[row])
        path.lineTo(x[column], y[row + 1])
    for row, column in np.argwhere(np.diff(inside[:, 1:-1], axis=0)):
        path.moveTo(x[column], y[row])
        path.lineTo(x[column + 1], y[row])
    return path


def draw_outline(painter: QPainter, path: QPainterPath) -> None:
    _stroke_with_halo(painter, path, QPen(QColor(_FOUND), 2.4), _WHITE)


def draw_markers(
    painter: QPainter, markers: Iterable[Marker], inks: Theme, to_pixels: QTransform, view: QRectF
) -> None:
    """Leave out words for which there is no room. Zooming in makes room."""
    ranks = list(LOOKS)
    size = np.interp(min(view.width(), view.height()), *_SHRINKING)
    looks = {
        kind: look._replace(size_px=round(size * look.size_px)) for kind, look in LOOKS.items()
    }
    placed = [
        (looks[marker.kind], at, marker.text)
        for marker in sorted(markers, key=lambda marker: ranks.index(marker.kind))
        if view.contains(at := to_pixels.map(QPointF(marker.x_m, marker.y_m)))
        and np.isfinite(marker.x_m + marker.y_m)
    ]
    for look, at, _ in reversed(placed):
        draw_symbol(painter, look, at, look.size_px)
    taken = np.zeros((int(view.height()) + 1, int(view.width()) + 1), np.bool_)
    for look, at, _ in placed:
        if look is not looks["turn"]:
            taken[_pixels(_square(at, 0.8 * look.size_px), view)] = True
    metrics = QFontMetricsF(small_font())
    for look, at, text in placed:
        if text := " ".join(text.split()) or look.name * look.named:
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, _WIDEST_TEXT_PX)
            box = QRectF(0, 0, metrics.horizontalAdvance(text) + 6, metrics.height())
            if room := _room_for(box, at, look.size_px / 2, view, taken):
                taken[_pixels(room, view)] = True
                draw_words(painter, room, text, inks)


def draw_scale_bar(painter: QPainter, view: QRectF, px_per_m: float, inks: Theme) -> None:
    length_m = round_length(_LEAST_BAR_PX / px_per_m)
    box = QRectF(view.left() + 6, view.bottom() - 32, length_m * px_per_m + 12, 26)
    draw_words(painter, box, f"{length_m:g} m", inks)
    left, right, y = box.left() + 6, box.right() - 6, box.bottom() - 5
    painter.setPen(QPen(QColor(inks.text), 2))
    painter.drawLines([QLineF(left, y, right, y), *(QLineF(x, y, x, y - 5) for x in (left, right))])


def draw_words(painter: QPainter, box: QRectF, text: str, inks: Theme) -> None:
    (paper := QColor(inks.panel)).setAlpha(215)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(paper)
    painter.drawRoundedRect(box, 3, 3)
    painter.setFont(small_font())
    painter.setPen(QColor(inks.text))
    painter.drawText(box, Qt.AlignmentFlag.AlignHCenter, text)


def _room_for(
    box: QRectF, at: QPointF, reach: float, view: QRectF, taken: NDArray[np.bool_]
) -> QRectF | None:
    across, up = reach + box.width() / 2 + 1, reach + box.height() / 2 + 1
    for x, y in ((across, 0), (-across, 0), (0, -up), (0, up)):
        box.moveCenter(at + QPointF(x, y))
        if view.contains(box) and not taken[_pixels(box, view)].any():
            return box
    return None


def _pixels(box: QRectF, view: QRectF) -> tuple[slice, slice]:
    part = (box & view).translated(-view.topLeft()).toRect()
    return slice(part.top(), part.bottom()), slice(part.left(), part.right())


def _square(centre: QPointF, side: float) -> QRectF:
    return QRectF(centre.x() - side / 2, centre.y() - side / 2, side, side)


def _stroke_with_halo(painter: QPainter, path: QPainterPath, pen: QPen, halo: str) -> None:
    (colour := QColor(halo)).setAlpha(190)
    painter.strokePath(path, QPen(colour, pen.widthF() + 2))
    painter.strokePath(path, pen)
