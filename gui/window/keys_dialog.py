"""Rebinding the keys of a walk, by pressing them."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFormLayout, QKeySequenceEdit, QWidget

from sightwalk.core.errors import SightwalkError
from sightwalk.core.live.annotations import Action
from sightwalk.gui.services.keys import Bindings
from sightwalk.gui.widgets.basics import STRETCH, button, label, row
from sightwalk.gui.widgets.dialogs import Dialog

_KEYS_PER_ACTION = 2


class KeysDialog(Dialog):
    def __init__(self, parent: QWidget, bindings: Bindings) -> None:
        form = QFormLayout()
        self.fields = {action: [_field() for _ in range(_KEYS_PER_ACTION)] for action in Action}
        for action, fields in self.fields.items():
            form.addRow(action.meaning, row(*fields))
        self._show(bindings)
        advice = label("Click a field, then press the key or the clicker's button.", "muted")
        usual = button("Use the usual keys", lambda: self._show({a: a.usual_keys for a in Action}))
        super().__init__(parent, "Keys for a walk", "Save", advice, form, row(usual, STRETCH))

    def bindings(self) -> Bindings:
        """Keys are bound without Shift, which some clickers add."""
        return {
            action: tuple(
                key
                for field in fields
                if (key := field.keySequence().toString().replace("Shift+", ""))
            )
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


def _field() -> QKeySequenceEdit:
    return QKeySequenceEdit(maximumSequenceLength=1, clearButtonEnabled=True)
