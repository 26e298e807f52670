"""The whole walk in one thin strip, which shows the view and scrolls it."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from sightwalk.core.measurements import Labels
from sightwalk.gui.review.overlay import MAX_HANDLES, Overlay
from sightwalk.gui.review.place import Place
from sightwalk.gui.review.reading import View
from sightwalk.gui.theme import current_theme

HEIGHT = 18
FLAG_HEIGHT = 4


class Overview(QWidget):
    def __init__(self, place: Place) -> None:
        super().__init__()
        self._place = place
        self._labels = Labels()
        self._flagged: Sequence[View] = ()
        self._grip_s = 0.0
        self.setFixedHeight(HEIGHT)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("The whole walk. Drag to scroll.")
        place.view_changed.connect(self.update)
        place.cursor_changed.connect(self.update)

    def show_spans(self, labels: Labels, flagged: Sequence[View]) -> None:
        self._labels, self._flagged = labels, flagged
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        held_s = self._time_at(event) - self._place.view[0]
        width_s = self._place.width_s
        self._grip_s = held_s if 0 <= held_s <= width_s else width_s / 2
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._place.show(self._time_at(event) - self._grip_s, self._place.width_s)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, whole, place = current_theme(), QRectF(self.rect()), self._place
        veil = QColor(theme.panel)
        veil.setAlpha(150)
        with QPainter(self) as painter:
            painter.fillRect(whole, QColor(theme.window))
            overlay = Overlay(painter, theme, whole, (0, place.duration_s))
            overlay.crowded_labels(self._labels, whole.adjusted(0, FLAG_HEIGHT + 2, 0, -2))
            view = self._box(*place.view, least_pixels=6)
            painter.fillRect(QRectF(0, 0, view.left(), HEIGHT), veil)
            painter.fillRect(whole.adjusted(view.right(), 0, 0, 0), veil)
            for span in self._flagged[:: 1 + len(self._flagged) // MAX_HANDLES]:
                flag = self._box(*span, least_pixels=3)
                painter.fillRect(
                    flag.adjusted(0, 1, 0, FLAG_HEIGHT + 1 - HEIGHT), QColor(theme.alarm)
                )
            painter.setPen(QColor(theme.text))
            painter.drawRect(view.adjusted(0, 0, -1, -1))
            cursor = self._box(place.cursor_s, place.cursor_s, least_pixels=1)
            painter.fillRect(cursor, QColor(theme.text))

    def _box(self, start_s: float, end_s: float, least_pixels: int) -> QRectF:
        scale = self.width() / self._place.duration_s
        width = max((end_s - start_s) * scale, least_pixels)
        return QRectF(min(start_s * scale, self.width() - width), 0, width, HEIGHT)

    def _time_at(self, event: QMouseEvent) -> float:
        return event.position().x() / self.width() * self._place.duration_s
