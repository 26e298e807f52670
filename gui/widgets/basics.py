"""Labels, buttons and layouts in the house style. A `role` picks a rule in theme.qss."""

from collections.abc import Callable

from PySide6.QtGui import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

STRETCH = None

# A widget or layout; the same with a stretch factor; or STRETCH for empty space.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Make a label that never takes a user's text for markup."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    return made


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setAutoDefault(False)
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


def tooltip(text: str) -> str:
    """Escape text for a tool tip, which Qt would otherwise guess to be markup."""
    return Qt.convertFromPlainText(text, Qt.WhiteSpaceMode.WhiteSpaceNormal) if text else ""


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing)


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
