"""The keys of a walk. They suit presenter clickers, and work whatever has focus."""

import time
from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QInputEvent, QKeyEvent, QKeySequence, QWindow
from PySide6.QtWidgets import QApplication, QKeySequenceEdit, QWidget

from sightwalk.core.errors import SightwalkError
from sightwalk.core.live.annotations import Action
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.theme import application
from sightwalk.gui.widgets.basics import STRETCH, button, form, label, row
from sightwalk.gui.widgets.dialogs import Dialog
from sightwalk.gui.widgets.fields import NumberField

Bindings = Mapping[Action, tuple[str, ...]]


def event_age_s(event: QInputEvent) -> float:
    """Say how long an input event waited for its handler.

    Window systems stamp events with the monotonic clock, in milliseconds cut to 32 bits.
    A stamp that is not from the last minute is on some other clock, as over remote X.
    """
    age_ms = (int(time.monotonic() * 1000) - event.timestamp()) % 2**32
    stamped = event.spontaneous() and QGuiApplication.platformName() != "offscreen"
    return age_ms / 1000 if stamped and age_ms < 60_000 else 0.0


class Keys(QObject):
    """Takes bound keys from the focused window, before any widget or shortcut sees them."""

    pressed = Signal(Action, float)  # with the age of the press in seconds
    rebound = Signal()

    def __init__(self, settings: Settings, wanted: Callable[[], bool], parent: QObject) -> None:
        super().__init__(parent)
        self._settings, self._wanted = settings, wanted
        saved = settings.get("keys", {})
        self.bindings: Bindings = {
            action: tuple(map(str, saved.get(action.name, action.usual_keys))) for action in Action
        }
        application().focusWindowChanged.connect(self.watch)

    def watch(self, window: QWindow | None) -> None:
        if window:
            window.installEventFilter(self)

    def rebind(self, bindings: Bindings) -> None:
        self.bindings = bindings
        self._settings.put("keys", {action.name: keys for action, keys in bindings.items()})
        self.rebound.emit()

    def name_of(self, action: Action) -> str:
        names = [{".": "full stop"}.get(key, key) for key in self.bindings[action]]
        return " or ".join(names) or "no key"

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or not self._wanted():
            return False
        action = self._action_of(event)
        if action is None or _is_typing(event):
            return False
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            if isinstance(field := QApplication.focusWidget(), NumberField):
                field.clearFocus()
            self.pressed.emit(action, event_age_s(event))
        event.accept()
        return True

    def _action_of(self, event: QKeyEvent) -> Action | None:
        # Some clickers send their letter with Shift.
        held = event.modifiers() & ~(
            Qt.KeyboardModifier.KeypadModifier | Qt.KeyboardModifier.ShiftModifier
        )
        key = QKeySequence(held.value | event.key()).toString()
        return next((action for action, keys in self.bindings.items() if key in keys), None)


def _is_typing(event: QKeyEvent) -> bool:
    """Whether the field with the focus has a use for this key."""
    field = QApplication.focusWidget()
    if isinstance(field, NumberField):
        return field.wants(event)
    takes_text = field is not None and field.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
    return takes_text and bool(event.text())


class KeysDialog(Dialog):
    def __init__(self, parent: QWidget, bindings: Bindings) -> None:
        self.fields = {action: (_field(), _field()) for action in Action}
        keys = form({action.meaning: row(*fields) for action, fields in self.fields.items()})
        self._show(bindings)
        advice = label("Click a field, then press the key or the clicker's button.", "muted")
        usual = button("Use the usual keys", lambda: self._show({a: a.usual_keys for a in Action}))
        super().__init__(parent, "Keys for a walk", "Save", advice, keys, row(usual, STRETCH))

    def bindings(self) -> Bindings:
        return {
            action: tuple(filter(None, map(_key_in, fields)))
            for action, fields in self.fields.items()
        }

    def check(self) -> None:
        keys = [key for bound in self.bindings().values() for key in bound]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise SightwalkError(f"{twice} is given twice. Clear one of them.")

    def _show(self, bindings: Bindings) -> None:
        for action, fields in self.fields.items():
            for field, key in zip(fields, [*bindings[action], "", ""], strict=False):
                field.setKeySequence(QKeySequence(key))


def _key_in(field: QKeySequenceEdit) -> str:
    """Keys are bound without Shift, which some clickers add."""
    return field.keySequence().toString().replace("Shift+", "")


def _field() -> QKeySequenceEdit:
    return QKeySequenceEdit(maximumSequenceLength=1, clearButtonEnabled=True)
