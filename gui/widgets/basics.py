"""Labels, buttons, tables and layouts in the house style. A `role` picks a rule in theme.qss."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QShortcut, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
_MIDDLE = Qt.AlignmentFlag.AlignVCenter
Control = TypeVar("Control", bound=QWidget)

# A widget or layout; the same with a stretch factor; or STRETCH for empty space.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Make a label that never takes a user's text for markup."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    if wrap:
        made.setMinimumWidth(40)  # or a name with nowhere to break would widen the window
    return made


def named(control: Control, name: str) -> Control:
    """Give a control that shows no words of its own a name, for screen readers."""
    control.setAccessibleName(name)
    return control


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: clicked())
    return made


def menu_button(text: str, menu: QMenu) -> QPushButton:
    made = QPushButton(text)
    made.setMenu(menu)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        for each in (widget, *widget.findChildren(QWidget)):
            each.style().polish(each)


def say(widget: QLabel | QPushButton, text: str, role: str = "") -> None:
    widget.setText(text)
    set_role(widget, role)


def say_or_hide(widget: QLabel, text: str) -> None:
    widget.setText(text)
    widget.setVisible(bool(text))


def tooltip(text: str) -> str:
    """Escape text for a tool tip, which Qt would otherwise guess to be markup."""
    return Qt.convertFromPlainText(text, Qt.WhiteSpaceMode.WhiteSpaceNormal) if text else ""


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing)


def form(fields: Mapping[str, QWidget | QLayout | None]) -> QFormLayout:
    """Put each field beside its name, and leave out any that is None."""
    layout = QFormLayout(verticalSpacing=6)
    for name, field in fields.items():
        if field is not None:
            layout.addRow(name, field)
        if isinstance(field, QWidget):
            named(field.focusProxy() or field, name)
    return layout


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def card(heading: str, *parts: Part, margin: int = 10, spacing: int = 6) -> QFrame:
    """Put parts in a column on a panel, under a heading if one is given."""
    frame = QFrame()
    frame.setProperty("role", "card")
    top = [label(heading.upper(), "heading")] if heading else []
    frame.setLayout(column(*top, *parts, margin=margin, spacing=spacing))
    return frame


class OrAdvice(QStackedWidget):
    """Shows its content or, while there is nothing to show, says what to do next."""

    def __init__(self, content: QWidget | None, advice: str) -> None:
        """With no content yet, give it later to `addWidget`."""
        super().__init__()
        self._advice = label(advice, "muted", wrap=True)
        self._advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._advice.setMargin(12)
        self.addWidget(self._advice)
        if content:
            self.addWidget(content)

    @property
    def advice(self) -> str:
        """What it is saying; nothing while the content shows."""
        return "" if self.currentIndex() else self._advice.text()

    def advise(self, advice: str) -> None:
        self._advice.setText(advice)
        self.setCurrentIndex(0)

    def show_content(self) -> None:
        self.setCurrentIndex(1)


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def draw_elided(
    painter: QPainter, box: QRectF, text: str, align: Qt.AlignmentFlag = _MIDDLE
) -> None:
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.drawText(box, align, shown)


class ElidedLabel(QLabel):
    """Plain text that takes the room it is given. What does not fit is in its tool tip."""

    def __init__(self, role: str = "", *, asks_for_room: bool = False) -> None:
        """With `asks_for_room`, it is as wide as its text wherever there is room for that."""
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        if not asks_for_room:
            self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def say(self, text: str, more: str = "") -> None:
        self.setText(" ".join(text.splitlines()))
        self.setToolTip(tooltip(more or text))

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(2, 0)  # Qt elides by a width that it rounds up

    def minimumSizeHint(self) -> QSize:
        whole = super().minimumSizeHint()
        return whole.boundedTo(QSize(60, whole.height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_elided(painter, QRectF(self.contentsRect()), self.text())


def key_button(text: str, meaning: str, clicked: Callable[[], object], *keys: str) -> QPushButton:
    """Make a button whose keys work while it shows and is enabled."""
    made = button(text, clicked)
    made.setAccessibleName(meaning)
    made.setToolTip(f"{meaning} ({keys[0]})")
    shortcut = QShortcut(made)
    shortcut.setKeys([QKeySequence(key) for key in keys])
    shortcut.activated.connect(made.click)
    return made
