"""The Help dialog: the keys, the versions, and the licences of what is bundled."""

import platform
from importlib import metadata
from pathlib import Path

from PySide6.QtCore import QSize, qVersion
from PySide6.QtWidgets import QPlainTextEdit, QTabWidget, QWidget

from sightwalk.core import __version__
from sightwalk.core.live.annotations import Action
from sightwalk.gui.screens.live.walk_bar import NOTE_KEYS
from sightwalk.gui.screens.tabs import NAMES
from sightwalk.gui.services.error_log import log_path
from sightwalk.gui.services.keys import Keys
from sightwalk.gui.widgets.basics import holding, named, row
from sightwalk.gui.widgets.dialogs import Dialog
from sightwalk.gui.widgets.lists import PlainList, TextTable

_OTHER_KEYS = [
    ("Record or stop", "Ctrl+R"),
    ("Type a note", f"{NOTE_KEYS}, the words, then Enter"),
    ("Go to a screen", f"Ctrl+1 to Ctrl+{len(NAMES)}"),
    ("Switch the theme", "Ctrl+L"),
    ("Hide or show the list of walks", "Ctrl+B"),
    ("Hide or show the model's verdict", "Ctrl+H, or click it"),
    ("Save a plot as PNG or SVG", "Right-click it"),
    ("Map: zoom in, out, or to the whole floor", "+, - or 0"),
    ("Review: show the route and the notes", "R"),
    ("Review: list the model's verdict on each stop or stretch", "V"),
    ("Review: play or pause; step", "Space; Left, Right"),
    ("Review: previous or next label change", "[ or ]"),
    ("Review: next or previous disagreement", "D or Shift+D"),
    ("Review: make the selection LOS, NLOS or Unlabelled", "L, N or U"),
    ("Review: remove the selected marks", "Del"),
    ("Review: undo or redo", "Ctrl+Z or Ctrl+Y"),
    ("Review: zoom in, out, or to the whole walk", "+, - or 0"),
]


class HelpDialog(Dialog):
    def __init__(self, parent: QWidget, keys: Keys) -> None:
        self.keys = TextTable("Keys", ["To", "Press"])
        self.keys.show_rows([*((a.meaning, keys.name_of(a)) for a in Action), *_OTHER_KEYS])
        self._libraries = sorted(metadata.distributions(), key=lambda each: each.name.lower())
        self.versions = TextTable("Versions", ["Part", "Version"])
        self.versions.show_rows(
            [
                ("Sightwalk", __version__),
                ("Python", platform.python_version()),
                ("Qt", qVersion() or ""),
                ("System", platform.platform()),
                ("Error log", str(log_path())),
                *((library.name, library.version) for library in self._libraries),
            ]
        )
        self.names = PlainList("Libraries")
        self.licence = named(QPlainTextEdit(readOnly=True), "Licence")
        self.names.addItems([library.name for library in self._libraries])
        self.names.currentRowChanged.connect(self._show_licence)
        self.names.setCurrentRow(0)
        tabs = QTabWidget()
        tabs.addTab(self.keys, "Keys")
        tabs.addTab(self.versions, "Versions")
        tabs.addTab(holding(row((self.names, 1), (self.licence, 3))), "Licences")
        super().__init__(parent, f"Sightwalk {__version__}", "Close", tabs)
        self.cancel_button.hide()
        self.resize(QSize(820, 620).boundedTo(self.room))

    def _show_licence(self, row: int) -> None:
        library = self._libraries[row]
        stated = library.metadata.get_all("License-Expression") or library.metadata.get_all(
            "License"
        )
        texts = [
            path.read_text("utf-8", errors="replace")
            for file in library.files or ()
            if _is_licence(file) and (path := Path(str(file.locate()))).is_file()
        ]
        self.licence.setPlainText("\n\n".join([*(stated or ()), *texts]))


def _is_licence(file: metadata.PackagePath) -> bool:
    """A wheel may keep them in a folder of their own, named after the parts that they cover."""
    in_folder = file.parts[0].endswith(".dist-info") and file.parts[1] == "licenses"
    return in_folder or file.name.upper().startswith(("LICEN", "COPYING", "NOTICE"))
