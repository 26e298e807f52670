"""A state in one large word, read at arm's length, and a shape, so colour is not the only sign."""

from dataclasses import dataclass
from enum import Enum, auto

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from sightwalk.core.measurements import Label
from sightwalk.gui.services.keys import event_age_s
from sightwalk.gui.services.theme import current_theme
from sightwalk.gui.widgets.basics import draw_elided

_NOTE_PX, _NARROW_PX = 12, 230
_BOTTOM = Qt.AlignmentFlag.AlignBottom


class Shape(Enum):
    DISC = auto()  # LOS
    SQUARE = auto()  # NLOS
    DIAMOND = auto()  # unsure
    DASH = auto()  # nothing to say

    @classmethod
    def of(cls, label: Label) -> "Shape":
        return {Label.LOS: cls.DISC, Label.NLOS: cls.SQUARE, Label.UNLABELLED: cls.DASH}[label]

    def draw(self, painter: QPainter, box: QRectF, colour: QColor, *, hollow: bool = False) -> None:
        painter.save()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        centre, half = box.center(), box.width() / 2
        if hollow or self is Shape.DIAMOND:
            painter.setPen(QPen(colour, half / 5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
        match self:
            case Shape.DISC:
                painter.drawEllipse(box)
            case Shape.SQUARE:
                painter.drawRect(box)
            case Shape.DIAMOND:
                corners = [(0, -half), (half, 0), (0, half), (-half, 0)]
                painter.drawPolygon([centre + QPointF(x, y) for x, y in corners])
            case Shape.DASH:
                painter.drawRect(box.adjusted(0, 0.8 * half, 0, -0.8 * half))
        painter.restore()


@dataclass(frozen=True)
class Face:
    heading: str
    shape: Shape
    word: str
    figure: str = ""  # top right, such as a confidence
    note: str = ""  # under the word
    is_guess: bool = False  # which draws LOS or NLOS in outline


class Tile(QAbstractButton):
    """Filled blue for LOS and orange for NLOS; hollow for a guess, or anything else."""

    pressed_ago = Signal(float)  # seconds since the mouse went down

    def __init__(self) -> None:
        super().__init__()
        self.face = Face("", Shape.DASH, "")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def show_face(self, face: Face) -> None:
        if face != self.face:
            self.face = face
            self.setText(f"{face.heading}: {face.word}")  # for screen readers
            self.setAccessibleDescription(face.note)
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(300, 112)

    def minimumSizeHint(self) -> QSize:
        return QSize(230, 104)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.pressed_ago.emit(event_age_s(event))
        super().mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, face = current_theme(), self.face
        fill, ink = {
            Shape.DISC: (theme.los, theme.on_los),
            Shape.SQUARE: (theme.nlos, theme.on_nlos),
            Shape.DIAMOND: (theme.raised, theme.text),
            Shape.DASH: (theme.panel, theme.muted),
        }[face.shape]
        box = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        border, mark_ink = QPen(QColor(theme.border)), ink
        if face.is_guess:
            border, mark_ink = QPen(QColor(fill), 3, Qt.PenStyle.DashLine), fill
            fill, ink, box = theme.panel, theme.text, box.adjusted(1, 1, -1, -1)
        inner = box.adjusted(14, 9, -14, -8)
        align = Qt.AlignmentFlag
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(border)
            painter.setBrush(QColor(fill))
            painter.drawRoundedRect(box, 8, 8)
            painter.setPen(QColor(ink))
            _write(painter, inner, align.AlignTop, face.heading.upper(), 11)
            _write(painter, inner, align.AlignTop | align.AlignRight, face.figure, 20)
            _write_note(painter, inner, face.note)
            size = int(min(0.44 * box.height(), 1.15 * inner.width() / max(len(face.word), 6)))
            side = 0.72 * size
            mark = QRectF(inner.left(), box.center().y() - side / 2, side, side)
            face.shape.draw(painter, mark, QColor(mark_ink), hollow=face.is_guess)
            beside = box.adjusted(14 + 1.4 * side, 0, 0, 0)
            _write(painter, beside, align.AlignVCenter, face.word, size)


def _write_note(painter: QPainter, box: QRectF, note: str) -> None:
    """A narrow tile has a small word, which leaves room for a second line."""
    _write(painter, box, _BOTTOM, "", _NOTE_PX, bold=False)
    metrics, joint = painter.fontMetrics(), " · "
    if metrics.horizontalAdvance(note) > box.width() and box.width() < _NARROW_PX:
        if metrics.horizontalAdvance(note.partition(joint)[0]) > box.width():
            joint = " "
        parts = note.split(joint)
        widths = (metrics.horizontalAdvance(joint.join(parts[: n + 1])) for n in range(len(parts)))
        fitting = sum(width <= box.width() for width in widths)
        above = box.adjusted(0, 0, 0, -_NOTE_PX - 2)
        draw_elided(painter, above, joint.join(parts[:fitting]), _BOTTOM)
        note = joint.join(parts[fitting:]).removeprefix("· ")
    draw_elided(painter, box, note, _BOTTOM)


def _write(
    painter: QPainter, box: QRectF, align: Qt.AlignmentFlag, text: str, size: int, bold: bool = True
) -> None:
    font = painter.font()
    font.setPixelSize(size)
    font.setBold(bold)
    painter.setFont(font)
    draw_elided(painter, box, text, align)
