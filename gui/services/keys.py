"""The keys of a walk. They suit presenter clickers, and work whatever has focus."""

import time
from collections.abc import Callable, Mapping
from math import inf

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QInputEvent, QKeyEvent, QKeySequence, QWindow
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QKeySequenceEdit, QLineEdit, QWidget

from sightwalk.core.errors import SightwalkError
from sightwalk.core.live.annotations import Action
from sightwalk.core.system.clock import now
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.theme import application
from sightwalk.gui.widgets.basics import STRETCH, button, form, label, named, row
from sightwalk.gui.widgets.dialogs import Dialog
from sightwalk.gui.widgets.fields import DECIMAL_SIGNS, NumberField

Bindings = Mapping[Action, tuple[str, ...]]
# Both are judgements. A clicker sends the same full stop as the keyboard, so only time tells them
# apart: how soon a digit follows a decimal point, and how long a typist may stop to think.
DECIMAL_WAIT_MS, _LEFT_TYPING_S = 1200, 5.0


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
        self._typed_at, self._doubted = -inf, (Action.NEXT_POINT, 0.0)
        self._doubt = QTimer(self, interval=DECIMAL_WAIT_MS)
        self._doubt.timeout.connect(self._settle_doubt)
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
        action, at = self._action_of(event), now() - event_age_s(event)
        is_press = event.type() == QEvent.Type.KeyPress
        if action is None or self._is_typing(event, at):
            if is_press:
                self._typed_at = at
                self._follow_typing(event, action, at)
            return False
        if is_press and not event.isAutoRepeat():
            earlier = self._settle_doubt()
            if earlier is not action:  # a second full stop only hurries the first
                self._press(action, at)
        event.accept()
        return True

    def _is_typing(self, event: QKeyEvent, at: float) -> bool:
        """Whether the field with the focus has a use for this key."""
        field, text = QApplication.focusWidget(), event.text()
        if not (text and field and field.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)):
            return False
        if event.key() == Qt.Key.Key_Backspace:
            return field.typing if isinstance(field, NumberField) else True
        if text == "." and at - self._typed_at > _LEFT_TYPING_S:
            return False
        if isinstance(field, NumberField):
            return text in DECIMAL_SIGNS and field.typing and field.lacks_decimals
        if isinstance(field, QAbstractSpinBox):
            return False
        is_empty = isinstance(field, QLineEdit) and not field.text()
        return text.isalnum() or not is_empty

    def _follow_typing(self, event: QKeyEvent, action: Action | None, at: float) -> None:
        """A full stop after digits is a decimal point only if the typing goes on."""
        if event.text():
            self._doubt.stop()
        in_number = isinstance(QApplication.focusWidget(), NumberField)
        if action and in_number and event.text() in DECIMAL_SIGNS:
            self._doubted = action, at
            self._doubt.start()

    def _settle_doubt(self) -> Action | None:
        """Take a full stop that no digit has followed as the clicker's, at its own time."""
        if not self._doubt.isActive():
            return None
        self._doubt.stop()
        self._press(*self._doubted)
        return self._doubted[0]

    def _press(self, action: Action, at: float) -> None:
        field = QApplication.focusWidget()
        if isinstance(field, QAbstractSpinBox) or (
            isinstance(field, QLineEdit) and action is Action.NEXT_POINT
        ):
            field.clearFocus()  # which enters what was typed
        self.pressed.emit(action, now() - at)

    def _action_of(self, event: QKeyEvent) -> Action | None:
        # Some clickers send their letter with Shift.
        held = event.modifiers() & ~(
            Qt.KeyboardModifier.KeypadModifier | Qt.KeyboardModifier.ShiftModifier
        )
        key = QKeySequence(held.value | event.key()).toString()
        return next((action for action, keys in self.bindings.items() if key in keys), None)


class KeysDialog(Dialog):
    def __init__(self, parent: QWidget, bindings: Bindings) -> None:
        self.fields = {
            action: (_field(action.meaning), _field(f"{action.meaning}, second key"))
            for action in Action
        }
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


def _field(name: str) -> QKeySequenceEdit:
    return named(QKeySequenceEdit(maximumSequenceLength=1, clearButtonEnabled=True), name)
