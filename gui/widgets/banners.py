"""Messages across the window. They never take the focus, and never block."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from sightwalk.gui.widgets.basics import button, column, label, row


@dataclass(frozen=True)
class Message:
    text: str
    problem: bool = False
    offers: Mapping[str, Callable[[], object]] = field(default_factory=dict, compare=False)
    dismissible: bool = True

    @property
    def shown(self) -> str:
        return f"⚠  {self.text}" if self.problem else self.text

    def has_buttons_of(self, other: "Message") -> bool:
        return replace(self, text=other.text) == other and self.offers == other.offers


class Banners(QWidget):
    """Holds one message for each topic."""

    dismissed = Signal(str)  # by the user; with the topic

    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[str, tuple[Message, QFrame]] = {}
        self._column = column(spacing=4)
        self.setLayout(self._column)
        self.hide()

    def text(self, topic: str) -> str:
        return self._shown[topic][0].text if topic in self._shown else ""

    def post(self, topic: str, message: Message | None) -> None:
        """Replace a topic's message, or withdraw it."""
        before, frame = self._shown.get(topic, (None, None))
        if message == before:
            return
        if before and frame and message and message.has_buttons_of(before):
            # New buttons would lose a click that began on the old ones.
            self._shown[topic] = message, frame
            (text,) = frame.findChildren(QLabel)
            text.setText(message.shown)
            return
        if frame:
            del self._shown[topic]
            frame.hide()
            frame.deleteLater()
        if message:
            self._shown[topic] = message, (frame := self._frame(topic, message))
            self._column.addWidget(frame)
            frame.show()
        self.setVisible(bool(self._shown))

    def clear(self, *topics: str) -> None:
        for topic in topics:
            self.post(topic, None)

    def _dismiss(self, topic: str) -> None:
        self.post(topic, None)
        self.dismissed.emit(topic)

    def _frame(self, topic: str, message: Message) -> QFrame:
        buttons = [button(verb, action) for verb, action in message.offers.items()]
        if message.dismissible:
            buttons.append(button("Dismiss", lambda: self._dismiss(topic)))
        text = label(message.shown, wrap=True)
        text.setIndent(6)
        frame = QFrame()
        frame.setProperty("role", "problem" if message.problem else "notice")
        frame.setLayout(row((text, 1), *buttons, margin=5))
        return frame
