"""Messages across the window. They never take the focus, and never block."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QWidget

from sightwalk.gui.widgets.basics import button, column, label, named, row
from sightwalk.gui.widgets.scroller import Scroller


@dataclass(frozen=True)
class Message:
    text: str
    problem: bool = False
    offers: Mapping[str, Callable[[], object]] = field(default_factory=dict, compare=False)
    dismissible: bool = True
    progress: tuple[str, float] | None = None  # a stage, if one is known, and the share of it done

    @property
    def shown(self) -> str:
        stage = self.progress[0] if self.progress else ""
        return f"⚠  {self.text}" if self.problem else f"{self.text} {stage}".rstrip()

    @property
    def is_alarm(self) -> bool:
        return self.problem and not self.dismissible

    def has_buttons_of(self, other: "Message") -> bool:
        alike = replace(self, text=other.text, progress=other.progress) == other
        return alike and self.offers == other.offers


class Banners(Scroller):
    """Holds one message for each topic: alarms first, and then the newest. The rest may scroll."""

    dismissed = Signal(str)  # by the user; with the topic

    def __init__(self) -> None:
        super().__init__(QWidget())
        self._most_height = 0
        self._shown: dict[str, tuple[Message, QFrame]] = {}
        self._column = column(spacing=4)
        self.content.setLayout(self._column)
        self.content_changed.connect(self._fit)
        self.hide()

    def limit_height(self, most_px: int) -> None:
        self._most_height = most_px
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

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
            _show_in(frame, message)
            return
        if frame:
            del self._shown[topic]
            frame.hide()
            frame.deleteLater()
        if message:
            self._shown[topic] = message, (frame := self._frame(topic, message))
            alarms = sum(each.is_alarm for each, _ in self._shown.values())
            self._column.insertWidget(0 if message.is_alarm else alarms, frame)
            frame.show()
            self.verticalScrollBar().setValue(0)
        self.setVisible(bool(self._shown))

    def clear(self, *topics: str) -> None:
        for topic in topics:
            self.post(topic, None)

    def _fit(self) -> None:
        self.setFixedHeight(min(self.height_for(self.width()), self._most_height))

    def _dismiss(self, topic: str) -> None:
        self.post(topic, None)
        self.dismissed.emit(topic)

    def _frame(self, topic: str, message: Message) -> QFrame:
        buttons = [button(verb, action) for verb, action in message.offers.items()]
        if message.dismissible:
            buttons.append(button("Dismiss", lambda: self._dismiss(topic)))
        text = label(wrap=True)
        text.setIndent(6)
        frame = QFrame()
        frame.setProperty("role", "problem" if message.problem else "notice")
        bar = named(QProgressBar(textVisible=False), "Progress")
        bar.setMaximumWidth(240)
        frame.setLayout(row((text, 2), (bar, 1), *buttons, margin=4))
        _show_in(frame, message)
        return frame


def _show_in(frame: QFrame, message: Message) -> None:
    (text,), (bar,) = frame.findChildren(QLabel), frame.findChildren(QProgressBar)
    text.setText(message.shown)
    bar.setVisible(bool(message.progress))
    if message.progress:
        stage, fraction = message.progress
        bar.setMaximum(100 if stage else 0)  # with no maximum, it only shows that work goes on
        bar.setValue(round(100 * fraction))
