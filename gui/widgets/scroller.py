"""Room for content that may be taller than a small display."""

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QLayout, QScrollArea, QWidget


class Scroller(QScrollArea):
    """It scrolls up and down when it must, and asks for all the width that its content needs."""

    content_changed = Signal()

    def __init__(self, content: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # it follows the focus among its controls
        self.content = content
        self.setWidget(content)
        content.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)

    def height_for(self, width: int) -> int:
        """Give the height at which it need not scroll."""
        return max(self.content.heightForWidth(width), self.content.minimumSizeHint().height())

    def minimumSizeHint(self) -> QSize:
        bar_px = self.verticalScrollBar().sizeHint().width()
        return QSize(self.content.minimumSizeHint().width() + bar_px, 40)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
            self.content_changed.emit()
        return super().event(event)


class Filling(QWidget):
    """Content that takes what room a `Scroller` has, and scrolls only under its least height."""

    def __init__(self, layout: QLayout, least_height: int) -> None:
        super().__init__()
        self._least_height = least_height
        self.setLayout(layout)

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().expandedTo(QSize(0, self._least_height))

    def heightForWidth(self, width: int) -> int:
        """Qt would give each plot and list the height that it prefers."""
        return self.minimumSizeHint().height()
