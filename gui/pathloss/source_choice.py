"""Whose power to set against distance: the Wi-Fi link's, or a device's."""

from PySide6.QtWidgets import QComboBox

from sightwalk.core.wording import LINK
from sightwalk.gui.workspace import Workspace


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
