"""Dialogs as coroutines. `exec()` and Qt's static helpers would stall every other task."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.gui.widgets.basics import STRETCH, Part, button, column, label, row, say_or_hide

NO_DIALOGS = "no_dialogs"  # a property of a window, set during a walk
_Mode = QFileDialog.FileMode


class Dialog(QDialog):
    """Parts in a column, above Cancel and one button that says what it does."""

    def __init__(self, parent: QWidget, title: str, verb: str, *parts: Part) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(440)
        self.accept_button = button(verb, self.accept, "primary")
        self.accept_button.setDefault(True)
        self.cancel_button = button("Cancel", self.reject)
        self.buttons = row(STRETCH, self.cancel_button, self.accept_button)
        self.problem = label("", "alarm", wrap=True)
        self.problem.hide()
        heading = label(title, "title")
        self.setLayout(column(heading, *parts, self.problem, self.buttons, margin=16, spacing=12))

    def check(self) -> None:
        """Raise an error to keep the dialog open, with the reason shown."""

    def accept(self) -> None:
        try:
            self.check()
        except (SightwalkError, OSError) as error:
            say_or_hide(self.problem, explain(error))
        else:
            super().accept()


async def accepted(dialog: QDialog, *, urgent: bool = False) -> bool:
    """Show a dialog until it closes. Read its fields straight away: it is then deleted."""
    if (window := dialog.parentWidget()) and window.property(NO_DIALOGS) and not urgent:
        dialog.deleteLater()
        raise SightwalkError("That opens a dialog, which would cover Stop. Finish the walk first.")
    closed = asyncio.Event()
    dialog.finished.connect(lambda: closed.set())
    dialog.open()
    try:
        await closed.wait()
        return dialog.result() == QDialog.DialogCode.Accepted
    finally:
        dialog.hide()
        dialog.deleteLater()


async def confirm(parent: QWidget, title: str, question: str, verb: str) -> bool:
    return await accepted(Dialog(parent, title, verb, label(question, wrap=True)))


async def ask_text(parent: QWidget, title: str, verb: str, text: str = "") -> str | None:
    field = QLineEdit(text)
    field.selectAll()
    dialog = Dialog(parent, title, verb, field)
    field.setFocus()
    return field.text().strip() if await accepted(dialog) else None


async def ask_folder(
    parent: QWidget, title: str, start: Path, *, urgent: bool = False
) -> Path | None:
    dialog = QFileDialog(parent, title, str(start), fileMode=_Mode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return await _chosen(dialog, urgent=urgent)


async def ask_open(parent: QWidget, title: str, start: Path, kinds: str = "") -> Path | None:
    return await _chosen(QFileDialog(parent, title, str(start), kinds, fileMode=_Mode.ExistingFile))


async def ask_open_many(parent: QWidget, title: str, start: Path) -> list[Path]:
    dialog = QFileDialog(parent, title, str(start), fileMode=_Mode.ExistingFiles)
    return list(map(Path, dialog.selectedFiles())) if await accepted(dialog) else []


async def ask_save(parent: QWidget, title: str, start: Path, kinds: dict[str, str]) -> Path | None:
    """Ask where to save; `kinds` names each suffix. The dialog confirms any overwriting."""
    suffixes = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    dialog = QFileDialog(parent, title, str(start.parent), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(suffixes[kind]))
    dialog.selectFile(start.name + next(iter(kinds)))
    return await _chosen(dialog)


async def _chosen(dialog: QFileDialog, *, urgent: bool = False) -> Path | None:
    return Path(dialog.selectedFiles()[0]) if await accepted(dialog, urgent=urgent) else None


async def show_skipped(parent: QWidget, lines: Iterable[str]) -> None:
    listing = QPlainTextEdit("\n\n".join(lines), readOnly=True)
    listing.setMinimumSize(640, 300)
    dialog = Dialog(parent, "Skipped files and warnings", "Close", listing)
    dialog.cancel_button.hide()
    await accepted(dialog)
