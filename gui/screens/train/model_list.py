"""The campaign's models. None is ever replaced, so any can be taken up again."""

from pathlib import Path

from PySide6.QtWidgets import QListWidget, QWidget

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.card import STARTER_PATH, read_card
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import MODELS_FOLDER, Workspace
from sightwalk.gui.widgets.basics import button, column, label, row
from sightwalk.gui.widgets.dialogs import ask_open


class ModelList(QWidget):
    def __init__(self, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self._workspace = workspace
        self.paths: list[Path] = []
        self.names = QListWidget()
        self.names.setFixedHeight(84)
        self.names.ensurePolished()  # or the first rows are laid out without the theme's padding
        self.names.currentRowChanged.connect(self._describe)
        self._about = label("", "muted", wrap=True)
        self.use = button("Use", lambda: tasks.start(workspace.adopt(self._chosen())))
        other = button("From a file…", tasks.starter(self._use_file))
        self.setLayout(column((self.names, 1), self._about, row((self.use, 1), (other, 1))))
        workspace.model_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        in_use = self._workspace.model_path
        own = sorted((self._workspace.folder / MODELS_FOLDER).glob("[!.]*.model"), reverse=True)
        self.paths = list(dict.fromkeys([*own, in_use, STARTER_PATH]))
        self.names.clear()
        for path in self.paths:
            name = "Starter model (simulation only)" if path == STARTER_PATH else path.stem
            self.names.addItem(f"✓ {name}" if path == in_use else name)
        self.names.setCurrentRow(self.paths.index(in_use))

    def _chosen(self) -> Path:
        return self.paths[self.names.currentRow()]

    def _describe(self, row: int) -> None:
        if row < 0:
            return
        self.use.setEnabled(self._chosen() != self._workspace.model_path)
        try:
            self._about.setText(read_card(self._chosen()).summary)
        except (SightwalkError, OSError) as error:
            self._about.setText(explain(error))

    async def _use_file(self) -> None:
        if path := await ask_open(self.window(), "Use a model", Path.home(), "Models (*.model)"):
            await self._workspace.adopt(path)
