"""The whole walk in one thin strip, which shows the view and scrolls it."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from sightwalk.core.measurements import Labels
from sightwalk.gui.review.place import Place
from sightwalk.gui.review.reading import View, bars_in
from sightwalk.gui.theme import current_theme

HEIGHT = 18
FLAG_HEIGHT = 4


class Overview(QWidget):
    def __init__(self, place: Place) -> None:
        super().__init__()
        self._place = place
        self._labels = Labels()
        self._flagged: Sequence[View] = ()
        self._backdrop: QPixmap | None = None
        self._grip_s = 0.0
        self.setFixedHeight(HEIGHT)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("The whole walk. Drag to scroll.")
        place.view_changed.connect(self.update)
        place.cursor_changed.connect(self.update)

    def show_spans(self, labels: Labels, flagged: Sequence[View]) -> None:
        self._labels, self._flagged, self._backdrop = labels, flagged, None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        held_s = self._time_at(event) - self._place.view[0]
        width_s = self._place.width_s
        self._grip_s = held_s if 0 <= held_s <= width_s else width_s / 2
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._place.show(self._time_at(event) - self._grip_s, self._place.width_s)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._backdrop = None

    def changeEvent(self, event: QEvent) -> None:
        self._backdrop = None

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = current_theme()
        self._backdrop = self._backdrop or self._drawn_backdrop()
        with QPainter(self) as painter:
            painter.setOpacity(0.4)
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setOpacity(1)
            view = self._box(*self._place.view, least_pixels=6)
            painter.setClipRect(view)
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setClipping(False)
            painter.setPen(QPen(QColor(theme.text), 1))
            painter.drawRect(view.adjusted(0, 0, -1, -1))
            cursor_s = self._place.cursor_s
            painter.fillRect(self._box(cursor_s, cursor_s, least_pixels=1), QColor(theme.text))

    def _drawn_backdrop(self) -> QPixmap:
        theme = current_theme()
        backdrop = QPixmap(self.size() * self.devicePixelRatioF())
        backdrop.setDevicePixelRatio(self.devicePixelRatioF())
        backdrop.fill(QColor(theme.window))
        with QPainter(backdrop) as painter:
            for start_s, end_s, fill in bars_in(self._labels, (0, self._place.duration_s)):
                _, colour, _, height = fill.value
                box = self._box(start_s, end_s).adjusted(0, 0, 0, -2)
                box.setTop(box.bottom() - height * (HEIGHT - FLAG_HEIGHT - 4))
                painter.fillRect(box, QColor(getattr(theme, colour)))
            for span in self._flagged:
                box = self._box(*span, least_pixels=3).adjusted(0, 1, 0, FLAG_HEIGHT + 1 - HEIGHT)
                painter.fillRect(box, QColor(theme.alarm))
        return backdrop

    def _box(self, start_s: float, end_s: float, least_pixels: int = 0) -> QRectF:
        scale = self.width() / self._place.duration_s
        width = max((end_s - start_s) * scale, least_pixels)
        return QRectF(min(start_s * scale, self.width() - width), 0, width, HEIGHT)

    def _time_at(self, event: QMouseEvent) -> float:
        return event.position().x() / self.width() * self._place.duration_s
