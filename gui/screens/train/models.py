"""The campaign's models, and how the one in use and the newest are doing."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from sightwalk.core.los.card import MODELS_FOLDER, STARTER_PATH
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import ElidedLabel, button, column, row, set_role
from sightwalk.gui.widgets.dialogs import ask_open
from sightwalk.gui.widgets.lists import PlainList


def model_name(path: Path) -> str:
    return "Starter model (simulation only)" if path == STARTER_PATH else path.stem


class ModelList(QWidget):
    picked = Signal()  # by the user
    refreshed = Signal()

    def __init__(self, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self._workspace = workspace
        self.paths: list[Path] = []
        self._learned = workspace.learning.learned
        self.names = PlainList("Models")
        self.names.currentRowChanged.connect(self._pick)
        self.names.itemClicked.connect(self._pick)
        self.use = button("Use", lambda: tasks.start(workspace.adopt(self.chosen)))
        other = button("From a file…", tasks.starter(self._use_file))
        self.setLayout(column((self.names, 1), row((self.use, 1), (other, 1))))
        workspace.model_changed.connect(lambda: self.refresh(workspace.model_path))
        workspace.learning.changed.connect(self._follow_learning)
        self.refresh(workspace.model_path)

    @property
    def chosen(self) -> Path:
        return self.paths[self.names.currentRow()]

    def refresh(self, chosen: Path) -> None:
        in_use = self._workspace.model_path
        own = sorted((self._workspace.folder / MODELS_FOLDER).glob("[!.]*.model"), reverse=True)
        self.paths = list(dict.fromkeys([*own, in_use, STARTER_PATH]))
        with QSignalBlocker(self.names):
            self.names.clear()
            for path in self.paths:
                self.names.addItem(f"✓ {model_name(path)}" if path == in_use else model_name(path))
            self.names.setCurrentRow(self.paths.index(chosen if chosen in self.paths else in_use))
        self.use.setEnabled(self.chosen != in_use)
        self.refreshed.emit()

    def _pick(self) -> None:
        self.use.setEnabled(self.chosen != self._workspace.model_path)
        self.picked.emit()

    def _follow_learning(self) -> None:
        if (learned := self._workspace.learning.learned) is not self._learned:
            self._learned = learned
            self.refresh(self.chosen)

    async def _use_file(self) -> None:
        if path := await ask_open(self.window(), "Use a model", Path.home(), "Models (*.model)"):
            await self._workspace.adopt(path)


class ModelStanding(QWidget):
    """The track record of the model in use, and the verdict on the background's newest."""

    def __init__(self, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self._workspace = workspace
        self.record, self.meaning = ElidedLabel("title"), ElidedLabel("muted")
        self.verdict, self.detail = ElidedLabel(), ElidedLabel("muted")
        self.adopt = button("Use it", tasks.starter(workspace.adopt_offered), "primary")
        newest = row((column(self.verdict, self.detail, spacing=0), 1), self.adopt)
        self.setLayout(column(column(self.record, self.meaning, spacing=0), newest, spacing=6))
        workspace.model_changed.connect(self._show_record)
        workspace.entries_changed.connect(self._show_record)
        workspace.learning.changed.connect(self._show_learning)
        self._show_record()
        self._show_learning()

    def _show_record(self) -> None:
        card = self._workspace.card
        if card and (records := self._workspace.record.of_model(card)):
            whole = "\n".join(record.summary for record in records)
            self.record.say(f"Model in use: {records[0].words}", whole)
            self.meaning.say(records[0].meaning, whole)
        else:
            self.record.say("Model in use: no track record yet")
            self.meaning.say("Its verdicts are guesses. Each labelled walk tests it.")

    def _show_learning(self) -> None:
        learning = self._workspace.learning
        if learned := learning.learned:
            headline = learned.comparison.headline
            self.verdict.say(f"Learned in the background: {headline[0].lower()}{headline[1:]}")
            self.detail.say(learning.status or learned.comparison.detail)
        else:
            self.verdict.say(learning.status or "A new model is learned after each labelled walk.")
        set_role(self.verdict, "good" if learning.offered else "")
        self.detail.setVisible(bool(learned))
        self.adopt.setVisible(learning.offered)
