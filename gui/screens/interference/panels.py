"""The side panels: the library of signatures, and hot and cold for walking towards a device."""

import asyncio
from collections import deque
from collections.abc import Sequence
from math import isfinite
from pathlib import Path
from statistics import median

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QMenu, QProgressBar, QWidget

from sightwalk.core.interference.learning import confusable
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import SUFFIX, load_library, save_library
from sightwalk.core.interference.results import Detection
from sightwalk.core.interference.signature import Signature
from sightwalk.core.measurements import Unit
from sightwalk.core.wording import count
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.services.sounds import Sounds
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import column, label, menu_button, row, say_or_hide, tooltip
from sightwalk.gui.widgets.choices import NarrowChoice
from sightwalk.gui.widgets.dialogs import ask_open, ask_save, ask_text, confirm
from sightwalk.gui.widgets.power_bars import strength

CHANGE_DB = 2.5  # a smaller change is taken for fading; a judgement


class LibraryPanel(QWidget):
    def __init__(self, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self._workspace, self._tasks = workspace, tasks
        self._signatures: list[Signature] = []
        self._warnings: dict[str, list[str]] = {}
        self.names = QListWidget()
        self.names.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.names.currentRowChanged.connect(self._show_chosen)
        self._signature = FigureView(titled=False, keyed=False)
        self._signature.setFixedHeight(150)
        self.warning = label("", "warning", wrap=True)
        self._background = label("", "muted", wrap=True)
        menu = QMenu(self)
        self.rename = menu.addAction("Rename…", tasks.starter(self._rename))
        self.delete = menu.addAction("Delete…", tasks.starter(self._delete))
        menu.addSeparator()
        self.import_ = menu.addAction("Import…", tasks.starter(self._import))
        self.export = menu.addAction("Export…", tasks.starter(self._export))
        menu.addSeparator()
        menu.addAction("Add the generic signatures", lambda: self._merge(Library.generic()))
        menu.addAction("Forget the background…", tasks.starter(self._forget_background))
        top = row((label("LIBRARY", "heading"), 1), menu_button("Edit", menu))
        self.setLayout(
            column(top, (self.names, 1), self.warning, self._signature, self._background)
        )
        workspace.library_changed.connect(self._follow_library)
        self._follow_library()

    def _chosen(self) -> Signature:
        return self._signatures[self.names.currentRow()]

    def _follow_library(self) -> None:
        self._warnings = {}
        self._list()
        self._tasks.start(self._find_confusable(), replaces="confusable")

    async def _find_confusable(self) -> None:
        self._warnings = await asyncio.to_thread(confusable, self._workspace.library)
        self._list()

    def _list(self) -> None:
        """Learned devices come first, and the newest of them at the top."""
        library, row = self._workspace.library, max(0, self.names.currentRow())
        learned = [each for each in reversed(library.signatures) if not each.generic]
        self.names.clear()
        self._signatures = learned + [each for each in library.signatures if each.generic]
        for signature in self._signatures:
            sign = "⚠ " if signature.name in self._warnings else ""
            origin = " (generic)" if signature.generic else " (simulated)" * signature.simulated
            item = QListWidgetItem(f"{sign}{signature.name}{origin}", self.names)
            item.setToolTip(tooltip(signature.standard or signature.source))
        self.names.setCurrentRow(min(row, len(self._signatures) - 1))
        self._show_chosen(self.names.currentRow())
        spots = len(library.backgrounds)
        self._background.setText(
            f"Background learned at {count(spots, 'spot')}." if spots else "No background learned."
        )

    def _show_chosen(self, row: int) -> None:
        for action in (self.rename, self.delete):
            action.setEnabled(row >= 0)
        self._signature.setVisible(row >= 0)
        warnings = self._warnings.get(self._chosen().name, []) if row >= 0 else []
        say_or_hide(self.warning, " ".join(warnings[:2]))
        if row >= 0:
            self._signature.show_figure(self._chosen().chart())

    def _merge(self, other: Library) -> None:
        self._tasks.start(self._workspace.change_library(lambda library: library.merged(other)))

    async def _rename(self) -> None:
        old = self._chosen().name
        if new := await ask_text(self.window(), "Rename the device", "Rename", old):
            await self._workspace.change_library(lambda library: library.renamed(old, new))

    async def _delete(self) -> None:
        name = self._chosen().name
        if await confirm(self.window(), "Delete", f"Delete the signature of {name}?", "Delete"):
            await self._workspace.change_library(lambda library: library.without(name))

    async def _forget_background(self) -> None:
        if await confirm(self.window(), "Forget", "Forget the background of every spot?", "Forget"):
            await self._workspace.change_library(Library.without_background)

    async def _import(self) -> None:
        kinds = f"Libraries (*{SUFFIX})"
        if path := await ask_open(self.window(), "Import a library", Path.home(), kinds):
            self._merge(await asyncio.to_thread(load_library, path))

    async def _export(self) -> None:
        start, kinds = Path.home() / "devices", {SUFFIX: "Library"}
        if path := await ask_save(self.window(), "Export the library", start, kinds):
            await asyncio.to_thread(save_library, path, self._workspace.library, force=True)


def trend(readings_dbm: Sequence[float]) -> str:
    """Compare the newer half of the readings with the older."""
    half = len(readings_dbm) // 2
    change_db = median(readings_dbm[-half:]) - median(readings_dbm[:half]) if half > 1 else 0
    if abs(change_db) > CHANGE_DB:
        return "▲ Hotter" if change_db > 0 else "▼ Colder"
    return "Steady"


class HotColdMeter(QWidget):
    def __init__(self, sounds: Sounds) -> None:
        super().__init__()
        self._sounds = sounds
        self._readings_dbm: deque[float] = deque(maxlen=10)
        self.device = NarrowChoice(placeholder="Choose a device")
        self.device.currentTextChanged.connect(self._readings_dbm.clear)
        self.device.textActivated.connect(lambda name: setattr(self, "_chosen", name))
        self._chosen = ""  # by the user
        self.tone = QCheckBox("Tone")
        self.power, self.trend = label("", "figure"), label("", "title")
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self._beeper = QTimer(self, interval=600)
        self._beeper.timeout.connect(self._beep)
        self.tone.toggled.connect(lambda on: self._beeper.start() if on else self._beeper.stop())
        top = row((self.device, 1), self.tone)
        self.setLayout(column(top, row((self.power, 1), self.trend), self._bar))
        self.show_detection(None)

    def show_detection(self, detection: Detection | None, unit: Unit = Unit.DBM) -> None:
        if detection:
            self._offer(detection)
        name = self.device.currentText()
        device = detection[name] if detection and name else None
        if device and isfinite(device.recent_dbm):
            self._readings_dbm.append(device.recent_dbm)
            self.power.setText(f"{device.recent_dbm:.0f} {unit}")
            self.trend.setText(trend(list(self._readings_dbm)))
            self._bar.setValue(round(1000 * strength(device.recent_dbm)))
        else:
            self._readings_dbm.clear()
            self.power.setText("Not heard" if device else "–")
            self.trend.clear()
            self._bar.setValue(0)

    def _offer(self, detection: Detection) -> None:
        """List the devices. Follow the strongest until the user chooses one or starts a hunt."""
        names = [device.name for device in sorted(detection.devices, key=lambda d: d.generic)]
        if names != [self.device.itemText(index) for index in range(self.device.count())]:
            chosen = self.device.currentText()
            self.device.clear()
            self.device.addItems(names)
            self.device.setCurrentIndex(names.index(chosen) if chosen in names else -1)
        if self._chosen in names:
            self.device.setCurrentText(self._chosen)
        elif detection.present and not self.tone.isChecked():
            self.device.setCurrentText(min(detection.present, key=lambda d: d.generic).name)

    def _beep(self) -> None:
        if self._readings_dbm:
            warmth = strength(self._readings_dbm[-1])
            self._sounds.play_meter(warmth)
            self._beeper.setInterval(round(800 - 600 * warmth))
