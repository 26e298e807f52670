"""The library of signatures: the user's own first, and the generic ones only on request."""

import asyncio
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QListWidgetItem, QMenu, QPushButton, QWidget

from sightwalk.core.interference.learning import confusable
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import SUFFIX, load_library, save_library
from sightwalk.core.interference.signature import Signature
from sightwalk.core.wording import count
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import (
    STRETCH,
    OrAdvice,
    column,
    holding,
    label,
    menu_button,
    row,
    say_or_hide,
    tooltip,
)
from sightwalk.gui.widgets.dialogs import ask_open, ask_save, ask_text, confirm
from sightwalk.gui.widgets.lists import PlainList

_NOTHING_LEARNED = (
    "No device is learned yet. Choose an unknown on the right and press Name and keep, or stand "
    "by a device that you can switch and press Learn a device."
)


class LibraryPage(QWidget):
    def __init__(self, workspace: Workspace, tasks: Tasks, *learning: QPushButton) -> None:
        super().__init__()
        self._workspace, self._tasks = workspace, tasks
        self._signatures: list[Signature] = []
        self._warnings: dict[str, list[str]] = {}
        self._listed: Library | None = None
        self.names = PlainList("Devices")
        self.names.currentRowChanged.connect(self._show_chosen)
        self._signature = FigureView()
        self.generic = QCheckBox()
        self.generic.setToolTip("Wi-Fi, Zigbee and Bluetooth, as their standards describe them")
        self.generic.toggled.connect(self._list)
        self.warning = label("", "warning", wrap=True)
        self._background = label("", "muted")
        menu = QMenu(self)
        self.rename = menu.addAction("Rename…", tasks.starter(self._rename))
        self.delete = menu.addAction("Delete…", tasks.starter(self._delete))
        menu.addSeparator()
        self.import_ = menu.addAction("Import…", tasks.starter(self._import))
        self.export = menu.addAction("Export…", tasks.starter(self._export))
        menu.addSeparator()
        menu.addAction("Add the generic signatures", lambda: self._merge(Library.generic()))
        menu.addAction("Forget the background…", tasks.starter(self._forget_background))
        self.listing = OrAdvice(holding(row((self.names, 1), (self._signature, 2))), "")
        top = row(*learning, STRETCH, menu_button("Edit", menu))
        bottom = column(self.generic, self._background, spacing=4)
        self.setLayout(column(top, (self.listing, 1), self.warning, bottom, margin=4))
        workspace.library_changed.connect(self._follow_library)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_library()

    def _chosen(self) -> Signature:
        return self._signatures[self.names.currentRow()]

    def _follow_library(self) -> None:
        if not self.isVisible() or self._workspace.library is self._listed:
            return
        self._listed, self._warnings = self._workspace.library, {}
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
        generic = [each for each in library.signatures if each.generic]
        self._signatures = learned + generic if self.generic.isChecked() else learned
        self.generic.setText(f"Show {count(len(generic), 'generic signature')}")
        self.generic.setVisible(bool(generic))
        if self._signatures:
            self.listing.show_content()
        else:
            self.listing.advise(_NOTHING_LEARNED)
        for signature in self._signatures:
            sign = "⚠ " if signature.name in self._warnings else ""
            simulated = " (simulated)" if signature.simulated else ""
            origin = " (generic)" if signature.generic else simulated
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
