"""Which walks to train on or score, and how to train."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from sightwalk.core.los.data.windows import MAX_WINDOW_PACKETS
from sightwalk.core.los.options import ARCHITECTURES, DEFAULT_OPTIONS, TrainingOptions
from sightwalk.core.walks.catalogue.listing import ListedFile
from sightwalk.core.walks.summary import Summary
from sightwalk.core.wording import clock
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import (
    STRETCH,
    OrAdvice,
    button,
    column,
    form,
    named,
    row,
    tooltip,
)
from sightwalk.gui.widgets.fields import NumberField
from sightwalk.gui.widgets.lists import PlainList

_EFFORTS = {"Full": 1.0, "Quick look": 0.1}
_FILTERED_ABOVE = 8  # walks
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class WalkPicker(QWidget):
    """The labelled walks. A filter only hides: a hidden walk keeps its tick."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._rows: list[tuple[ListedFile, QListWidgetItem]] = []
        self.walks = PlainList("Walks to train on")
        self.walks.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.walks.itemChanged.connect(self._ticks_changed)
        self._list = OrAdvice(self.walks, "Record a walk with LOS and NLOS labels first.")
        self.site = QComboBox(minimumContentsLength=6)
        self.site.setAccessibleName("Site")
        self.site.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.filter = named(QLineEdit(placeholderText="Filter", clearButtonEnabled=True), "Filter")
        self.site.currentIndexChanged.connect(self._narrow)
        self.filter.textChanged.connect(self._narrow)
        self.all = QCheckBox()
        self.all.setToolTip("Ticks or unticks all the walks that are shown")
        self.all.clicked.connect(self._tick_shown)
        filters = row((self.site, 1), (self.filter, 1))
        self.setLayout(column(filters, self.all, (self._list, 1), spacing=4))
        workspace.entries_changed.connect(self._show_walks)
        self._show_walks()

    def ticked_entries(self) -> list[ListedFile]:
        """In the folder's order, not the list's, so that `train` would give the same model."""
        return [entry for entry, item in self._rows if item.checkState() == _TICKED]

    def ticked(self) -> list[Path]:
        return [entry.path for entry in self.ticked_entries()]

    def _show_walks(self) -> None:
        """Keep the user's ticks, except on a walk that has since been left out or taken in."""
        before = {(entry.path, entry.left_out): item.checkState() for entry, item in self._rows}
        labelled = [
            (entry, summary)
            for entry in self._workspace.entries
            if (summary := entry.summary) and summary.with_csi and summary.labelled_s
        ]
        sites = sorted({entry.site for entry, _ in labelled})
        with QSignalBlocker(self.walks), QSignalBlocker(self.site):
            self.walks.clear()
            self._rows = []
            for entry, summary in labelled:
                why = "a copy" if entry.copy_of else "excluded" if entry.excluded else ""
                name = f"{entry.site}/{entry.name}" if len(sites) > 1 else entry.name
                item = QListWidgetItem(text := f"{name}:  {why or _times(summary)}")
                lines = filter(None, [text, entry.left_out, entry.note])
                item.setToolTip(tooltip("\n".join(lines)))
                usual = _UNTICKED if entry.left_out else _TICKED
                item.setCheckState(before.get((entry.path, entry.left_out), usual))
                self._rows.append((entry, item))
            for _, item in sorted(self._rows, key=lambda row: row[0].site):
                self.walks.addItem(item)
            site = self.site.currentText()
            self.site.clear()
            self.site.addItems(["All sites", *sites] if len(sites) > 1 else [])
            self.site.setCurrentText(site)
        self.site.setVisible(len(sites) > 1)
        self.filter.setVisible(len(labelled) > _FILTERED_ABOVE or bool(self.filter.text()))
        self.all.setVisible(bool(labelled))
        self._list.setCurrentIndex(bool(labelled))
        self._narrow()

    def _narrow(self) -> None:
        words = self.filter.text().casefold().split()
        for entry, item in self._rows:
            at_site = self.site.currentIndex() <= 0 or entry.site == self.site.currentText()
            text = f"{item.text()} {entry.note}".casefold()
            item.setHidden(not (at_site and all(word in text for word in words)))
        self._ticks_changed()

    def _tick_shown(self, ticked: bool) -> None:
        """A copy or an excluded walk is only ever ticked by itself."""
        with QSignalBlocker(self.walks):
            for entry, item in self._rows:
                if not (item.isHidden() or (ticked and entry.left_out)):
                    item.setCheckState(_TICKED if ticked else _UNTICKED)
        self._ticks_changed()

    def _ticks_changed(self) -> None:
        shown = [item for entry, item in self._rows if not (item.isHidden() or entry.left_out)]
        self.all.setChecked(bool(shown) and all(item.checkState() == _TICKED for item in shown))
        which = "All shown" if any(item.isHidden() for _, item in self._rows) else "All"
        self.all.setText(f"{which} ({len(self.ticked()):,} of {len(self._rows):,} ticked)")
        self.changed.emit()


def _times(summary: Summary) -> str:
    times_s = {"LOS": summary.los_s, "NLOS": summary.nlos_s}
    return ", ".join(f"{name} {clock(time_s)}" for name, time_s in times_s.items() if time_s)


class TrainingOptionsDialog(QDialog):
    """It keeps its values while it is closed."""

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self.setWindowTitle("Training options")
        self._workspace = workspace
        self.network, self.effort = QComboBox(), QComboBox()
        for index, (name, description) in enumerate(ARCHITECTURES.items()):
            self.network.addItem(name)
            self.network.setItemData(index, description, Qt.ItemDataRole.ToolTipRole)
        self.effort.addItems(list(_EFFORTS))
        self.packets = NumberField(DEFAULT_OPTIONS.window, MAX_WINDOW_PACKETS, unit="packets")
        self.adapt = QCheckBox("Start from the model in use")
        self.adapt.setToolTip("Adapts it to this site from a few minutes of labels")
        self.adapt.toggled.connect(self._follow_model)
        fields = form({"Network": self.network, "Window": self.packets, "Effort": self.effort})
        close = row(STRETCH, button("Close", self.accept))
        self.setLayout(column(fields, self.adapt, close, margin=12))
        workspace.model_changed.connect(self._follow_model)

    @property
    def are_usual(self) -> bool:
        return self.options() == DEFAULT_OPTIONS and not self.adapt.isChecked()

    def options(self) -> TrainingOptions:
        effort = _EFFORTS[self.effort.currentText()]
        return TrainingOptions(self.network.currentText(), int(self.packets.value()), effort=effort)

    def _follow_model(self) -> None:
        """A model that is adapted keeps its own network and window."""
        card = self._workspace.card if self.adapt.isChecked() else None
        if card:
            self.network.setCurrentText(card.architecture)
            self.packets.setValue(card.rule.packets)
        self.network.setEnabled(card is None)
        self.packets.setEnabled(card is None)
