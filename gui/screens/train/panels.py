"""The two panels beside the results: what to train on and how, and the campaign's models."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QListWidget, QListWidgetItem, QWidget

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.card import STARTER_PATH, read_card
from sightwalk.core.los.data.windows import MAX_WINDOW_PACKETS
from sightwalk.core.los.options import ARCHITECTURES, DEFAULT_OPTIONS, TrainingOptions
from sightwalk.core.walks.catalogue.listing import ListedFile
from sightwalk.core.wording import clock
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import MODELS_FOLDER, Workspace
from sightwalk.gui.widgets.basics import OrAdvice, button, column, form, label, row, tooltip
from sightwalk.gui.widgets.dialogs import ask_open
from sightwalk.gui.widgets.fields import NumberField

_EFFORTS = {"Full": 1.0, "Quick look": 0.1}


class TrainingForm(QWidget):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._entries: list[ListedFile] = []
        self.walks = QListWidget()
        self.walks.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.walks.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.walks.itemChanged.connect(self.changed)
        self._list = OrAdvice(self.walks, "Record a walk with LOS and NLOS labels first.")
        self.network, self.effort = QComboBox(), QComboBox()
        for index, (name, description) in enumerate(ARCHITECTURES.items()):
            self.network.addItem(name)
            self.network.setItemData(index, description, Qt.ItemDataRole.ToolTipRole)
        self.effort.addItems(list(_EFFORTS))
        self.packets = NumberField(DEFAULT_OPTIONS.window, MAX_WINDOW_PACKETS, unit="packets")
        self.adapt = QCheckBox("Start from the model in use")
        self.adapt.setToolTip("Adapts it to this site from a few minutes of labels")
        self.adapt.toggled.connect(self._follow_model)
        options = form({"Network": self.network, "Window": self.packets, "Effort": self.effort})
        self.setLayout(column((self._list, 1), options, self.adapt))
        workspace.entries_changed.connect(self._show_walks)
        workspace.model_changed.connect(self._follow_model)
        self._show_walks()

    def ticked(self) -> list[Path]:
        return [entry.path for entry, ticked in self._ticks() if ticked]

    def options(self) -> TrainingOptions:
        effort = _EFFORTS[self.effort.currentText()]
        return TrainingOptions(self.network.currentText(), int(self.packets.value()), effort=effort)

    def _ticks(self) -> list[tuple[ListedFile, bool]]:
        states = (self.walks.item(row).checkState() for row in range(self.walks.count()))
        return [(e, s == Qt.CheckState.Checked) for e, s in zip(self._entries, states, strict=True)]

    def _show_walks(self) -> None:
        """Keep the user's ticks, except on a walk that has since been left out or taken in."""
        before = {(entry.path, entry.left_out): ticked for entry, ticked in self._ticks()}
        self.walks.blockSignals(True)
        self.walks.clear()
        self._entries = []
        for entry in self._workspace.entries:
            if (summary := entry.summary) and summary.with_csi and summary.labelled_s:
                times = f"LOS {clock(summary.los_s)}, NLOS {clock(summary.nlos_s)}"
                why = "a copy" if entry.copy_of else "excluded" * entry.excluded
                item = QListWidgetItem(f"{entry.name}:  {why or times}", self.walks)
                item.setToolTip(tooltip(" ".join(filter(None, [entry.left_out, entry.note]))))
                ticked = before.get((entry.path, entry.left_out), not entry.left_out)
                item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
                self._entries.append(entry)
        self.walks.blockSignals(False)
        self._list.setCurrentIndex(bool(self._entries))
        self.changed.emit()

    def _follow_model(self) -> None:
        """A model that is adapted keeps its own network and window."""
        card = self._workspace.card if self.adapt.isChecked() else None
        if card:
            self.network.setCurrentText(card.architecture)
            self.packets.setValue(card.rule.packets)
        self.network.setEnabled(card is None)
        self.packets.setEnabled(card is None)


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
