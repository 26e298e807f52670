"""A folder that can be typed or browsed for."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from sightwalk.gui.tasks import Tasks
from sightwalk.gui.widgets.basics import button, row
from sightwalk.gui.widgets.dialogs import ask_folder


class PathField(QWidget):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.text = QLineEdit(str(folder))
        browse = button("Browse…", lambda: Tasks.of(self).start(self._browse()))
        self.setLayout(row((self.text, 1), browse))

    @property
    def path(self) -> Path:
        return Path(self.text.text().strip()).expanduser()

    async def _browse(self) -> None:
        if folder := await ask_folder(self.window(), "Choose a folder", self.path):
            self.text.setText(str(folder))
