"""Fields for a number and for a folder."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.widgets.basics import button, named, row
from sightwalk.gui.widgets.dialogs import ask_folder

DECIMAL_SIGNS = {".", ","}


class NumberField(QDoubleSpinBox):
    """Takes a decimal point or a decimal comma. With `unset`, it shows that in place of zero."""

    focus_changed = Signal()

    def __init__(
        self,
        value: float | None,
        most: float,
        *,
        unit: str = "",
        decimals: int = 0,
        unset: str = "",
    ) -> None:
        super().__init__(suffix=unit and f" {unit}", decimals=decimals, maximum=most)
        self.setMinimum(0 if unset else 10**-decimals)
        self.setSpecialValueText(unset)
        self.setValue(value or 0)
        self._typing = False

    @property
    def typing(self) -> bool:
        """Whether a digit has been typed since it took the focus."""
        return self._typing

    @property
    def lacks_decimals(self) -> bool:
        return self.decimals() > 0 and self.locale().decimalPoint() not in self.cleanText()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._typing = False
        self.focus_changed.emit()

    def textFromValue(self, value: float) -> str:
        return f"{value:.10g}".replace(".", self.locale().decimalPoint())

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.focus_changed.emit()
        super().focusInEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            QTimer.singleShot(0, self, self.selectAll)  # after the click has placed the cursor

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._typing |= event.text().isdigit()
        if event.text() in DECIMAL_SIGNS:  # Qt would take the other one for a thousands separator
            self.lineEdit().insert(self.locale().decimalPoint())
        else:
            super().keyPressEvent(event)


class PathField(QWidget):
    def __init__(self, folder: Path, *, is_new: bool = False) -> None:
        """For a folder that `is_new`, Browse chooses where it goes, and it keeps its name."""
        super().__init__()
        self._is_new = is_new
        self.text = named(QLineEdit(str(folder)), "Folder")
        self.setFocusProxy(self.text)
        browse = button("Browse…", lambda: Tasks.of(self).start(self._browse()))
        self.setLayout(row((self.text, 1), browse))

    @property
    def path(self) -> Path:
        return Path(self.text.text().strip()).expanduser()

    async def _browse(self) -> None:
        start, name = (self.path.parent, self.path.name) if self._is_new else (self.path, "")
        if folder := await ask_folder(self.window(), "Choose a folder", start):
            self.text.setText(str(folder / name))
