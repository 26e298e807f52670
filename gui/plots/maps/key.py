"""What a map's colours and symbols mean."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPen

from sightwalk.core.charts import Map, Marker, Paint
from sightwalk.gui.plots.items import ColourScale, Legend
from sightwalk.gui.plots.maps.ground import HATCHED, NOT_HEARD, class_pattern, colour_scale, rgb
from sightwalk.gui.plots.maps.symbols import LOOKS, draw_outline, draw_symbol, route_pen
from sightwalk.gui.services.theme import Theme

_SWATCH = QRectF(-8, -5.5, 16, 11)
_Sample = Callable[[QPainter], None]  # draws about the origin


class MapScale(ColourScale):
    def show_paint(self, paint: Paint, inks: Theme, opacity: float) -> None:
        """Show each colour as it looks over the plan's paper."""
        self.set_name(paint.name)
        self.set_levels(paint.scale)
        paper = rgb(QColor(inks.panel))
        self._bar.set_palette((paper + opacity * (colour_scale() - paper)).astype(np.uint8))


class MapLegend(Legend):
    """It lists only what the map has."""

    _samples: tuple[_Sample, ...] = ()

    def show_map(self, figure: Map, overlay: Iterable[Marker], inks: Theme, opacity: float) -> None:
        samples: dict[str, _Sample] = {}
        if paint := figure.paint:
            swatch = partial(_swatch, inks, opacity)
            for index, (name, ink) in enumerate(paint.classes):
                samples[name] = partial(swatch, inks.ink(ink), class_pattern(index))
            if np.any(paint.not_heard):
                samples["Not heard"] = partial(swatch, NOT_HEARD, HATCHED)
        if figure.region:
            samples[figure.region.name] = _outline
        for route in figure.routes:
            if route.name:
                samples[route.name] = partial(_line, inks, route_pen(route, inks))
        kinds = {marker.kind for marker in (*figure.markers, *overlay)}
        for kind, look in LOOKS.items():
            if kind in kinds:
                size_px = min(look.size_px, 14)
                samples[look.name] = partial(draw_symbol, look=look, at=QPointF(), size_px=size_px)
        self._samples = tuple(samples.values())
        self.show_entries([(name, pg.mkPen(None), None) for name in samples])

    def paint(self, painter: QPainter, *_: object) -> None:
        super().paint(painter)
        for sample, box in zip(self._samples, self._boxes(self.width()), strict=True):
            painter.save()
            painter.translate(box.left() + 9, box.center().y())
            sample(painter)
            painter.restore()


def _swatch(
    inks: Theme, opacity: float, colour: QColor, pattern: Qt.BrushStyle, painter: QPainter
) -> None:
    painter.fillRect(_SWATCH, QColor(inks.panel))
    painter.setOpacity(opacity)
    painter.fillRect(_SWATCH, colour)
    painter.fillRect(_SWATCH, QBrush(Qt.GlobalColor.black, pattern))


def _outline(painter: QPainter) -> None:
    (path := QPainterPath()).addRect(_SWATCH.adjusted(1, 1, -1, -1))
    draw_outline(painter, path)


def _line(inks: Theme, pen: QPen, painter: QPainter) -> None:
    painter.fillRect(_SWATCH.adjusted(0, 3, 0, -3), QColor(inks.panel))
    painter.setPen(pen)
    painter.drawLine(QLineF(-8, 0, 8, 0))
