"""Dialogs as coroutines. `exec()` and Qt's static helpers would stall every other task."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.gui.widgets.basics import (
    STRETCH,
    ElidedLabel,
    Part,
    button,
    column,
    holding,
    label,
    named,
    row,
    say_or_hide,
)
from sightwalk.gui.widgets.scroller import Filling, Scroller

NO_DIALOGS = "no_dialogs"  # a property of a window, set during a walk
_MARGIN, _SPACING, _TITLE_BAR_PX = 14, 10, 36
_Mode = QFileDialog.FileMode


class Dialog(QDialog):
    """Parts in a column, above Cancel and one button that says what it does."""

    fills = False  # whether a part, such as a plan, takes whatever room is left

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
        self._heading = ElidedLabel("title")
        self._heading.say(title)
        body = column(*parts, spacing=_SPACING)
        self._body = Scroller(Filling(body, 0) if self.fills else holding(body))
        self._body.content_changed.connect(self._grow)
        whole = self._heading, (self._body, 1), self.problem, self.buttons
        self.setLayout(column(*whole, margin=_MARGIN, spacing=_SPACING))
        self.resize(0, 0)

    @property
    def room(self) -> QSize:
        """The most that it may take, which leaves its title bar on the display."""
        room = self.screen().availableSize() - QSize(0, _TITLE_BAR_PX)
        parent = self.parentWidget()
        return room.boundedTo(parent.window().size()) if parent else room

    def setVisible(self, visible: bool) -> None:
        if visible:
            self._grow()  # before Qt centres it
        super().setVisible(visible)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() == QEvent.Type.LayoutRequest:
            self._grow()
        return handled

    def _grow(self) -> None:
        """Make room for all that it holds, up to what the display has. The rest scrolls."""
        self.ensurePolished()
        width = max(self.width(), self.minimumWidth(), self.minimumSizeHint().width())
        inner = width - 2 * _MARGIN
        heights = [self._heading.sizeHint().height(), self._body.height_for(inner)]
        heights += [self.buttons.sizeHint().height()]
        heights += [] if self.problem.isHidden() else [self.problem.heightForWidth(inner)]
        height = min(sum(heights) + _SPACING * (len(heights) - 1) + 2 * _MARGIN, self.room.height())
        if height > self.height() or width > self.width():
            self.resize(width, max(height, self.height()))
            below_px = self.frameGeometry().bottom() - self.screen().availableGeometry().bottom()
            if self.isVisible() and below_px > 0:
                self.move(self.x(), self.y() - below_px)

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
    field = named(QLineEdit(text), title)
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
    listing = named(QPlainTextEdit("\n\n".join(lines), readOnly=True), "Reasons")
    listing.setMinimumSize(640, 300)
    dialog = Dialog(parent, "Skipped files and warnings", "Close", listing)
    dialog.cancel_button.hide()
    await accepted(dialog)
