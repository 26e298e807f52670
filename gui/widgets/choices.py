"""Choices between the Wi-Fi link and a device: what marks are from, and whose power to fit."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox

from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import MarksFrom
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.widgets.dialogs import ask_text

TRANSMITTER, ANOTHER = "The link's transmitter", "Another device…"
# Where Qt keeps an item's flags. Python's wrappers of the items themselves would outlive `clear`.
_FLAGS_ROLE = Qt.ItemDataRole.UserRole - 1


def device_names(library: Library) -> list[str]:
    """List the learned devices, and then the generic ones."""
    return [each.name for each in sorted(library.signatures, key=lambda each: each.generic)]


class NarrowChoice(QComboBox):
    """Its width is set in letters, so that a long name cannot stretch the window."""

    def __init__(self, letters: int = 0, placeholder: str = "") -> None:
        super().__init__(minimumContentsLength=letters, placeholderText=placeholder)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def refill(self, names: Sequence[str], chosen: str) -> None:
        """Send no signal. If `chosen` is not among the names, the first is taken."""
        with QSignalBlocker(self):
            self.clear()
            self.addItems(names)
            self.setCurrentText(chosen)


class MarksFromChoice(NarrowChoice):
    """It shows what it is told to. A choice goes out as a signal, and may come back."""

    chosen = Signal(MarksFrom)

    def __init__(self) -> None:
        super().__init__(16, "Not stated")
        self._choices: list[MarksFrom] = []
        self._index = -1
        self.setAccessibleName("Distances are measured from")
        self.setToolTip("Where the tape begins. The walk is fitted for this source alone.")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # no stray key may change it
        self.activated.connect(self._choose)

    def show_choice(
        self,
        current: MarksFrom | None,
        devices: Sequence[str],
        allowed: Callable[[MarksFrom], bool],
        *,
        can_type: bool = True,
    ) -> None:
        choices = [MarksFrom(), *map(MarksFrom, devices), *([current] if current else [])]
        self._choices = list(dict.fromkeys(choices))
        self._index = self._choices.index(current) if current else -1
        self.clear()
        self.addItems([*(each.device or TRANSMITTER for each in self._choices), ANOTHER])
        self.setCurrentIndex(self._index)
        enabled = [*map(allowed, self._choices), can_type and allowed(MarksFrom(ANOTHER))]
        for row, is_enabled in enumerate(enabled):
            if not is_enabled:
                self.setItemData(row, 0, _FLAGS_ROLE)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # nor may a finger that brushes the touchpad

    def _choose(self, index: int) -> None:
        if index == len(self._choices):
            self.setCurrentIndex(self._index)
            Tasks.of(self).start(self._ask_name())
        elif index != self._index:
            self.chosen.emit(self._choices[index])

    async def _ask_name(self) -> None:
        if name := await ask_text(self.window(), "The device's name", "Measure from it"):
            known = {each.device.casefold(): each for each in self._choices}
            typed = MarksFrom.named(name)
            self.chosen.emit(known.get(typed.device.casefold(), typed))
