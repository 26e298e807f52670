"""What a walk's distances are measured from: the link's transmitter, or a device."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox

from sightwalk.core.interference.library import Library
from sightwalk.core.live.marks_from import named
from sightwalk.core.measurements import MarksFrom
from sightwalk.core.wording import LINK
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.dialogs import ask_text

TRANSMITTER, ANOTHER = "The link's transmitter", "Another device…"
# Where Qt keeps an item's flags. Python's wrappers of the items themselves would outlive `clear`.
_FLAGS_ROLE = Qt.ItemDataRole.UserRole - 1


def device_names(library: Library) -> list[str]:
    """List the learned devices, and then the generic ones."""
    return [each.name for each in sorted(library.signatures, key=lambda each: each.generic)]


class MarksFromChoice(QComboBox):
    """It shows what it is told to. A choice goes out as a signal, and may come back."""

    chosen = Signal(MarksFrom)

    def __init__(self) -> None:
        super().__init__()
        self._choices: list[MarksFrom] = []
        self._index = -1
        self.setAccessibleName("Distances are measured from")
        self.setToolTip("Where the tape begins. The walk is fitted for this source alone.")
        self.setPlaceholderText("Not stated")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # no stray key may change it
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(16)
        self.activated.connect(self._choose)

    def show_choice(
        self,
        current: MarksFrom | None,
        devices: Sequence[str],
        allowed: Callable[[MarksFrom], bool] = lambda _: True,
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
            typed = named(name)
            self.chosen.emit(known.get(typed.device.casefold(), typed))


class SourceChoice(QComboBox):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(12)
        workspace.library_changed.connect(self._list)
        self._list()

    def _list(self) -> None:
        before = self.currentText()
        learned_first = sorted(self._workspace.library.signatures, key=lambda each: each.generic)
        self.blockSignals(True)
        self.clear()
        self.addItems([LINK, *(signature.name for signature in learned_first)])
        self.setCurrentText(before)
        self.blockSignals(False)
        if self.currentText() != before:
            self.currentTextChanged.emit(self.currentText())
