"""A number that can be typed straight over, with either a decimal point or a decimal comma."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QDoubleSpinBox


class NumberField(QDoubleSpinBox):
    """With `unset`, it shows that word in place of zero."""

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

    def textFromValue(self, value: float) -> str:
        return f"{value:.10g}".replace(".", self.locale().decimalPoint())

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            QTimer.singleShot(0, self, self.selectAll)  # after the click has placed the cursor

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text() in {".", ","}:  # Qt would take the other one for a thousands separator
            self.lineEdit().insert(self.locale().decimalPoint())
        else:
            super().keyPressEvent(event)
