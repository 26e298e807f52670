"""The side panel: the campaign, its walks and totals, and what can be done to a walk."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu

from sightwalk.core.walks.campaign.campaign import totals
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.catalogue.listing import IN_USE
from sightwalk.core.wording import clock, count
from sightwalk.gui.campaign.walk_list import WalkList
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import OrAdvice, button, column, label, menu_button, row, tooltip
from sightwalk.gui.widgets.dialogs import ask_text, confirm, show_skipped


class CampaignPanel(QFrame):
    opened = Signal(Path)

    def __init__(
        self, workspace: Workspace, tasks: Tasks, release: Callable[[], Awaitable[None]]
    ) -> None:
        """`release` lets go of any walk that is open for editing."""
        super().__init__()
        self._workspace, self._release = workspace, release
        self.setProperty("role", "card")
        self.setMinimumWidth(190)
        self.name, self.totals = label("", "title", wrap=True), label("", "muted", wrap=True)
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
        self.name.setText(campaign.name if campaign else "None open")
        self.name.setToolTip(tooltip(str(campaign.folder)) if campaign else "")
        # An export or an imported log beside its walk is no walk of its own.
        listed = [e for e in entries if not e.copy_of or e.identity.id]
        self.walks.show_entries(listed, self._workspace.selected)
        self._show_skipped()
        if entries:
            self._list.show_content()
        elif campaign:
            self._list.advise("No walks yet. Press Record: each walk is named and saved for you.")
        else:
            self._list.advise("Choose Campaign ▸ New, or drop a folder or a log on this window.")
        total, taken = totals(entries), totals(e for e in entries if not e.left_out)
        self.totals.setText(
            f"{count(total.walks, 'walk')}, {clock(total.seconds)}\n"
            f"● LOS {clock(taken.los_s)}   ■ NLOS {clock(taken.nlos_s)}"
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
