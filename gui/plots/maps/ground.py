"""What lies under a map's symbols: the plan or a metre grid, and a layer's colours over it."""

from dataclasses import dataclass
from functools import cache, lru_cache
from math import ceil, floor, log10
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QTransform

from sightwalk.core.charts import Area, Map, Paint
from sightwalk.gui.services.theme import DARK, SUNLIGHT, Theme

USUAL_OPACITY = 0.7
NOT_HEARD = QColor("#b9bec6")  # grey, which is not on the colour scale
HATCHED, DOTTED = Qt.BrushStyle.BDiagPattern, Qt.BrushStyle.Dense7Pattern
_SMALLEST_COPY_PX = 128
_LEAST_GRID_PX = 9
_LINE_WIDTH_PX = 8  # on screen; anything broader in a plan is a fill
_SMOOTH = Qt.TransformationMode.SmoothTransformation
_STRETCHED = Qt.AspectRatioMode.IgnoreAspectRatio
_Bytes = NDArray[np.uint8]


@dataclass(frozen=True)
class PlanPicture:
    """A plan, with copies at a half, a quarter and so on: Qt loses thin lines as it shrinks one."""

    copies: tuple[QImage, ...]
    is_dark: bool  # as a blueprint is, or a capture of a CAD program's screen

    def copy_for(self, width_px: float) -> QImage:
        wide_enough = [copy for copy in self.copies if copy.width() >= width_px]
        return wide_enough[-1] if wide_enough else self.copies[0]


def load_picture(path: Path) -> PlanPicture | None:
    """Give None if it cannot be read. A thread may call this first, to spare the window's."""
    try:
        return _picture(path, path.stat().st_mtime_ns)
    except OSError:
        return None


@lru_cache(maxsize=2)
def _picture(path: Path, _modified_ns: int) -> PlanPicture | None:
    if (image := QImage(str(path))).isNull():
        return None
    copies = [on_paper(image)]
    while min((last := copies[-1]).width(), last.height()) > _SMALLEST_COPY_PX:
        copies.append(last.scaled(last.size() / 2, _STRETCHED, _SMOOTH))
    return PlanPicture(tuple(copies), bool(np.median(_greys(copies[-1])) < 100))


def on_paper(image: QImage) -> QImage:
    """Put paper behind a transparent picture; black paper if its lines are themselves light."""
    if not image.hasAlphaChannel():
        return image.convertToFormat(QImage.Format.Format_RGB32)
    small = image.scaled(256, 256, _STRETCHED, _SMOOTH)
    on_each = [_greys(_backed(small, paper)).std() for paper in ("white", "black")]
    return _backed(image, "white" if on_each[0] >= on_each[1] / 4 else "black")


def _backed(image: QImage, paper: str) -> QImage:
    backed = QImage(image.size(), QImage.Format.Format_RGB32)
    backed.fill(QColor(paper))
    with QPainter(backed) as painter:
        painter.drawImage(backed.rect(), image)
    return backed


def inks_on(picture: PlanPicture | None, theme: Theme) -> Theme:
    """A plan keeps its own paper in either theme, so what is drawn on it follows the paper."""
    return theme if picture is None else DARK if picture.is_dark else SUNLIGHT


@cache
def colour_scale() -> _Bytes:
    """Give 256 colours [shade, (red, green, blue)], which also run from dark to light in grey."""
    return np.asarray(pg.colormap.get("viridis").getLookupTable(nPts=256, alpha=False), np.uint8)


def rgb(colour: QColor) -> NDArray[np.int64]:
    return np.array([colour.red(), colour.green(), colour.blue()])


def box_of(area: Area) -> QRectF:
    left, right, bottom, top = area
    return QRectF(left, bottom, right - left, top - bottom)


def round_length(least: float, steps: tuple[int, ...] = (1, 2, 5, 10)) -> float:
    """Give the first length such as 2, 5 or 10 that is at least this long."""
    decade = 10.0 ** floor(log10(least))
    return next((step * decade for step in steps if step * decade >= least), 10 * decade)


def draw_ground(
    figure: Map,
    picture: PlanPicture | None,
    theme: Theme,
    opacity: float,
    size: QSize,
    to_pixels: QTransform,
    pixels_per_point: float,
) -> QImage:
    """Draw the part that is in view. `to_pixels` takes metres to the image's own pixels."""
    ground = QImage(size, QImage.Format.Format_RGB32)
    ground.fill(QColor(theme.panel))
    inks = inks_on(picture, theme)
    if picture and figure.picture:
        box = to_pixels.mapRect(box_of(figure.picture[1]))
        # Where the route or the region leaves the plan, its paper goes on.
        paper = box.united(to_pixels.mapRect(box_of(figure.area)))
        with _painter(ground) as painter:
            painter.fillRect(paper, QColor(inks.panel))
            painter.drawImage(box, picture.copy_for(box.width()))
    else:
        _draw_grid(ground, theme, to_pixels)
    if not (figure.paint and opacity):
        return ground
    # The plan's own colours would be read as values, so it fades to grey under its own lines.
    greys = ground.convertToFormat(QImage.Format.Format_Grayscale8)
    with _painter(ground) as painter:
        if picture and figure.picture:
            painter.setClipRect(box)
            painter.drawImage(0, 0, greys)
            (veil := QColor(inks.panel)).setAlphaF(opacity / 2)
            painter.fillRect(box, veil)
            painter.setClipRect(paper)
        _draw_paint(painter, figure.paint, inks, opacity, to_pixels, round(pixels_per_point))
        if picture:
            painter.drawImage(0, 0, _lines_of(greys, inks))
    return ground


def _draw_grid(ground: QImage, theme: Theme, to_pixels: QTransform) -> None:
    view = to_pixels.inverted()[0].mapRect(QRectF(ground.rect()))
    step_m = max(1.0, round_length(_LEAST_GRID_PX / to_pixels.m11(), (1, 10)))
    with QPainter(ground) as painter:
        for every_m, alpha in ((step_m, 50), (5 * step_m, 110)):
            (colour := QColor(theme.faint)).setAlpha(alpha)
            painter.setPen(colour)
            for x in _multiples(every_m, view.left(), view.right()):
                painter.drawLine(to_pixels.map(QLineF(x, view.top(), x, view.bottom())))
            for y in _multiples(every_m, view.top(), view.bottom()):
                painter.drawLine(to_pixels.map(QLineF(view.left(), y, view.right(), y)))


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [step * number for number in range(ceil(low / step), floor(high / step) + 1)]


def _draw_paint(
    painter: QPainter, paint: Paint, inks: Theme, opacity: float, to_pixels: QTransform, coarse: int
) -> None:
    values, silent = np.asarray(paint.values, np.float64), np.asarray(paint.not_heard, bool)
    if not values.size:
        return
    known = np.isfinite(values) & ~silent
    values = np.where(known, values, 0)
    patterns = [(silent, HATCHED)]
    if paint.classes:
        table = np.array([rgb(inks.ink(ink)) for _, ink in paint.classes], np.uint8)
        shades = np.clip(values.round().astype(int), 0, len(table) - 1)
        for index in range(1, len(table)):
            patterns.append((known & (shades == index), class_pattern(index)))
    else:
        table, shades = colour_scale(), np.interp(values, paint.scale, (0, 255)).round().astype(int)
    colours = np.where(silent[..., None], rgb(NOT_HEARD), table[shades])
    strength = np.clip(np.nan_to_num(np.asarray(paint.opacity, np.float64)), 0, 1) * opacity
    box = to_pixels.mapRect(box_of(paint.area))
    painter.drawImage(box, _image(colours[::-1], (255 * strength * (known | silent))[::-1]))
    for cells, pattern in patterns:
        if cells.any():
            brush = QBrush(Qt.GlobalColor.black, pattern)
            brush.setTransform(QTransform.fromScale(coarse, coarse))
            _draw_pattern(painter, box, (255 * strength * cells)[::-1], brush)


def class_pattern(index: int) -> Qt.BrushStyle:
    """Classes differ by pattern too, for print and for eyes that confuse their colours."""
    return (Qt.BrushStyle.NoBrush, DOTTED, Qt.BrushStyle.HorPattern)[index % 3]


def _draw_pattern(
    painter: QPainter, box: QRectF, alpha: NDArray[np.float64], brush: QBrush
) -> None:
    device = painter.device()
    sheet = QImage(device.width(), device.height(), QImage.Format.Format_ARGB32_Premultiplied)
    sheet.fill(0)
    with _painter(sheet) as on_sheet:
        on_sheet.drawImage(box, _image(np.full(3, 40), alpha))
        on_sheet.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
        on_sheet.setRenderHint(QPainter.RenderHint.NonCosmeticBrushPatterns)
        on_sheet.fillRect(sheet.rect(), brush)
    painter.drawImage(0, 0, sheet)


def _lines_of(greys: QImage, inks: Theme) -> QImage:
    """Pick out walls and words as what stands out from its surroundings, which a fill does not."""
    small = greys.scaled((greys.size() / _LINE_WIDTH_PX).expandedTo(QSize(1, 1)), mode=_SMOOTH)
    contrast = _greys(small.scaled(greys.size(), _STRETCHED, _SMOOTH)) - _greys(greys)
    alpha = np.clip(contrast * (-1 if inks is DARK else 1), 0, 255)
    return _image(rgb(QColor(inks.text)), alpha)


def _greys(image: QImage) -> NDArray[np.int16]:
    grey = image.convertToFormat(QImage.Format.Format_Grayscale8)
    rows = np.frombuffer(grey.constBits(), np.uint8).reshape(grey.height(), -1)
    return rows[:, : grey.width()].astype(np.int16)


def _image(colours: NDArray[np.number], alpha: NDArray[np.number]) -> QImage:
    """Make a picture of one colour, or of one for each cell, and an alpha [row, column]."""
    rows, columns = alpha.shape
    pixels = np.empty((rows, columns, 4), np.uint8)
    pixels[..., :3], pixels[..., 3] = colours, alpha
    image = QImage(pixels.data, columns, rows, QImage.Format.Format_RGBA8888)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def _painter(image: QImage) -> QPainter:
    painter = QPainter(image)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    return painter
