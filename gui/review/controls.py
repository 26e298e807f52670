"""The small parts that the bars share."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QLabel, QPushButton, QSizePolicy

from sightwalk.core.wording import clock
from sightwalk.gui.widgets.basics import button, tooltip


class Line(QLabel):
    """Plain text that takes the room it is given. What does not fit is in its tool tip."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def say(self, text: str, more: str = "") -> None:
        self.setText(" ".join(text.splitlines()))
        self.setToolTip(tooltip(more or text))

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


def keyed(text: str, meaning: str, clicked: Callable[[], object], *keys: str) -> QPushButton:
    """Make a button whose keys work while it shows and is enabled."""
    made = button(text, clicked)
    made.setAccessibleName(meaning)
    made.setToolTip(f"{meaning} ({keys[0]})")
    shortcut = QShortcut(made)
    shortcut.setKeys([QKeySequence(key) for key in keys])
    shortcut.activated.connect(made.click)
    return made


def fine_clock(seconds: float) -> str:
    """Write a time as 2:41.35."""
    whole_s, hundredths = divmod(round(seconds * 100), 100)
    return f"{clock(whole_s)}.{hundredths:02}"
