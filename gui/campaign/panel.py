"""The side panel: the campaign's walks, each with its health, and what can be done to them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from sightwalk.core.walks.campaign.campaign import totals
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.catalogue.listing import IN_USE, ListedFile
from sightwalk.core.walks.summary import Summary
from sightwalk.core.wording import clock, count
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.theme import current_theme
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import (
    ElidedLabel,
    OrAdvice,
    button,
    column,
    draw_elided,
    label,
    menu_button,
    row,
    tooltip,
)
from sightwalk.gui.widgets.dialogs import ask_text, confirm, show_skipped

Index = QModelIndex | QPersistentModelIndex


class WalkList(QListWidget):
    """The newest name comes first."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[ListedFile] = []
        self.recording: Path | None = None
        self.setAccessibleName("Walks")
        self.setItemDelegate(_Row(self))
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def chosen(self) -> list[ListedFile]:
        return [self.entries[row] for row in sorted(map(self.row, self.selectedItems()))]

    def show_entries(self, entries: Sequence[ListedFile], selected: Sequence[Path]) -> None:
        scrolled = self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.clear()
            self.entries = list(reversed(entries))
            for entry in self.entries:
                item = QListWidgetItem(entry.name, self)
                item.setToolTip(tooltip(_details(entry)))
        self.show_selection(selected)
        self.verticalScrollBar().setValue(scrolled)

    def show_selection(self, selected: Sequence[Path]) -> None:
        with QSignalBlocker(self):
            for index, entry in enumerate(self.entries):
                self.item(index).setSelected(entry.path in selected)


def _details(entry: ListedFile) -> str:
    findings = [each.text for each in entry.assessment.findings] if entry.assessment else []
    facts = entry.assessment.facts if entry.assessment else ()
    return "\n".join(filter(None, [entry.name, entry.note, entry.left_out, *facts, *findings]))


class _Row(QStyledItemDelegate):
    def __init__(self, walks: WalkList) -> None:
        super().__init__(walks)
        self._walks = walks

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(120, 54)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        theme, entry = current_theme(), self._walks.entries[index.row()]
        box = QRectF(option.rect).adjusted(6, 5, -6, -7)
        top, bottom = box.adjusted(0, 0, 0, -24), box.adjusted(0, 18, 0, -7)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(theme.selected))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.fillRect(option.rect.adjusted(0, 0, 3 - option.rect.width(), 0), theme.accent)
        health, colour = self._health(entry)
        painter.setPen(QColor(colour))
        painter.drawText(top, Qt.AlignmentFlag.AlignRight, health)
        top.setWidth(top.width() - painter.fontMetrics().horizontalAdvance(health) - 6)
        _write(painter, top, entry.name, theme.faint if entry.left_out else theme.text)
        if summary := entry.summary:
            font = QFont(painter.font())
            font.setPixelSize(11)
            painter.setFont(font)
            details = [clock(summary.seconds), _balance(summary, entry), entry.note]
            _write(painter, bottom, " · ".join(filter(None, details)), theme.muted)
            _draw_balance(painter, box.adjusted(0, box.height() - 4, 0, 0), summary)
        painter.restore()

    def _health(self, entry: ListedFile) -> tuple[str, str]:
        theme = current_theme()
        if entry.path == self._walks.recording:
            return "● REC", theme.alarm
        if entry.in_use:
            return "Saving", theme.muted
        if entry.copy_of:
            return "Copy", theme.muted
        if entry.assessment is None:
            return "✕ Unreadable", theme.alarm
        grade = entry.assessment.grade
        return f"{'✓!✕'[grade]} {grade.word}", (theme.good, theme.warning, theme.alarm)[grade]


def _balance(summary: Summary, entry: ListedFile) -> str:
    if entry.copy_of:
        return f"same as {entry.copy_of.name}"
    if entry.excluded:
        return "excluded"
    return "unlabelled" if summary.los_share is None else f"{summary.los_share:.0%} LOS"


def _write(painter: QPainter, box: QRectF, text: str, colour: str) -> None:
    painter.setPen(QColor(colour))
    draw_elided(painter, box, " ".join(text.split()))


def _draw_balance(painter: QPainter, bar: QRectF, summary: Summary) -> None:
    theme, whole_s = current_theme(), summary.seconds or 1
    for colour, seconds in [
        (theme.border, whole_s),
        (theme.nlos, summary.labelled_s),
        (theme.los, summary.los_s),
    ]:
        width = bar.width() * min(1, seconds / whole_s)
        painter.fillRect(QRectF(bar.left(), bar.top(), width, bar.height()), QColor(colour))


class CampaignPanel(QFrame):
    opened = Signal(Path)

    def __init__(
        self, workspace: Workspace, tasks: Tasks, release: Callable[[], Awaitable[None]]
    ) -> None:
        """`release` lets go of any walk that is open for editing."""
        super().__init__()
        self._workspace, self._release = workspace, release
        self.setProperty("role", "card")
        self.setMinimumWidth(184)
        self.name, self.totals = ElidedLabel("title"), label("", "muted", wrap=True)
        self.skipped = button("", tasks.starter(self._explain_skipped))
        self._skipped_lines: list[str] = []
        self.walks = WalkList()
        self.walks.itemSelectionChanged.connect(self._select)
        self.walks.activated.connect(lambda at: self.opened.emit(self.walks.entries[at.row()].path))
        self.walks.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._list = OrAdvice(self.walks, "")
        self.rename = self._action("Rename…", "F2", tasks.starter(self._rename))
        self.annotate = self._action("Note…", "Ctrl+T", tasks.starter(self._annotate))
        self.exclude = self._action("Exclude from results", "", tasks.starter(self._exclude))
        self.exclude.setCheckable(True)
        self.delete = self._action("Move to the trash…", "Del", tasks.starter(self._delete))
        self._more = menu_button("Edit", menu := QMenu(self))
        menu.addActions(self.walks.actions())
        top = row((label("CAMPAIGN", "heading"), 1), self._more)
        parts = top, self.name, (self._list, 1), self.skipped, self.totals
        self.setLayout(column(*parts, margin=8, spacing=6))
        workspace.entries_changed.connect(self._show)
        workspace.selection_changed.connect(self._show_selection)
        self._show()

    def show_recording(self, path: Path | None) -> None:
        self.walks.recording = path
        self.walks.viewport().update()
        self._enable()

    def _action(self, text: str, shortcut: str, run: Callable[[], None]) -> QAction:
        action = self.walks.addAction(text)
        action.setShortcut(shortcut)
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(run)
        return action

    def _show(self) -> None:
        campaign, entries = self._workspace.campaign, self._workspace.entries
        name = campaign.name if campaign else "None open"
        self.name.say(name, f"{name}\n{campaign.folder}" if campaign else "")
        # An export or an imported log beside its walk is no walk of its own.
        listed = [e for e in entries if not e.copy_of or e.identity.id]
        self.walks.show_entries(listed, self._workspace.selected)
        self._show_skipped()
        if entries:
            self._list.show_content()
        elif campaign and not self._workspace.listing.paths:
            self._list.advise("Reading the walks…")
        elif campaign:
            self._list.advise("No walks yet. Press Record: each walk is named and saved for you.")
        else:
            self._list.advise("Choose Campaign ▸ New, or drop a folder or a log on this window.")
        total, taken = totals(entries), totals(e for e in entries if not e.left_out)
        self.totals.setText(
            f"{count(total.walks, 'walk')}, {clock(total.seconds)}\n"
            f"● LOS {clock(taken.los_s)}  ■ NLOS {clock(taken.nlos_s)}"
            if total.walks
            else ""
        )
        self._enable()

    def _show_skipped(self) -> None:
        listing = self._workspace.listing
        passed_over = [each for each in listing.passed_over if each.reason != IN_USE]
        self._skipped_lines = Inputs((), (*passed_over,), (*listing.warnings,)).lines()
        counts = [(len(passed_over), "file", " skipped"), (len(listing.warnings), "warning", "")]
        lines = (count(n, noun) + end for n, noun, end in counts if n)
        self.skipped.setText(",\n".join(lines) + "…")
        self.skipped.setVisible(bool(self._skipped_lines))

    async def _explain_skipped(self) -> None:
        await show_skipped(self.window(), map(self._workspace.shortened, self._skipped_lines))

    def _show_selection(self) -> None:
        self.walks.show_selection(self._workspace.selected)
        self._enable()

    def _select(self) -> None:
        self._workspace.select([entry.path for entry in self.walks.chosen()])

    def _enable(self) -> None:
        chosen = self.walks.chosen()
        free = bool(chosen) and not self.walks.recording and not any(e.in_use for e in chosen)
        self._more.setEnabled(free)
        for action in (self.rename, self.annotate):
            action.setEnabled(free and len(chosen) == 1)
        for action in (self.exclude, self.delete):
            action.setEnabled(free)
        self.exclude.setChecked(free and all(entry.excluded for entry in chosen))

    async def _rename(self) -> None:
        entry = self.walks.chosen()[0]
        if name := await ask_text(self.window(), "Rename the walk", "Rename", entry.name):
            await self._release()
            async with self._workspace.changing() as campaign:
                renamed = await asyncio.to_thread(campaign.rename, entry.path, name)
            self._workspace.select([renamed])

    async def _annotate(self) -> None:
        entry = self.walks.chosen()[0]
        note = await ask_text(self.window(), "Note on the walk", "Save", entry.note)
        if note is not None:
            async with self._workspace.changing() as campaign:
                await asyncio.to_thread(campaign.annotate, entry.path, note)

    async def _exclude(self) -> None:
        chosen = self.walks.chosen()
        excluded = not all(entry.excluded for entry in chosen)
        async with self._workspace.changing() as campaign:
            for entry in chosen:
                await asyncio.to_thread(campaign.exclude, entry.path, excluded)

    async def _delete(self) -> None:
        chosen = self.walks.chosen()
        what = chosen[0].name if len(chosen) == 1 else count(len(chosen), "walk")
        question = f"Move {what} to the trash? It can be restored from there."
        if await confirm(self.window(), "Move to the trash", question, "Move to the trash"):
            await self._release()
            async with self._workspace.changing() as campaign:
                for entry in chosen:
                    await asyncio.to_thread(campaign.delete, entry.path)
