"""The shape that goes with each state, so that colour is never the only sign."""

from enum import Enum, auto

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from sightwalk.core.measurements import Label


class Shape(Enum):
    DISC = auto()  # LOS
    SQUARE = auto()  # NLOS
    DIAMOND = auto()  # unsure
    DASH = auto()  # nothing to say

    @classmethod
    def of(cls, label: Label) -> "Shape":
        return {Label.LOS: cls.DISC, Label.NLOS: cls.SQUARE, Label.UNLABELLED: cls.DASH}[label]

    def draw(self, painter: QPainter, box: QRectF, colour: QColor) -> None:
        painter.save()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        centre, half = box.center(), box.width() / 2
        match self:
            case Shape.DISC:
                painter.drawEllipse(box)
            case Shape.SQUARE:
                painter.drawRect(box)
            case Shape.DIAMOND:
                painter.setPen(QPen(colour, half / 5))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                corners = [(0, -half), (half, 0), (0, half), (-half, 0)]
                painter.drawPolygon([centre + QPointF(x, y) for x, y in corners])
            case Shape.DASH:
                painter.drawRect(box.adjusted(0, 0.8 * half, 0, -0.8 * half))
        painter.restore()
