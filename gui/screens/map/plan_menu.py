"""The Plan menu: add, scale, replace and remove floors."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from sightwalk.core.errors import SightwalkError
from sightwalk.core.live.session import LiveSession
from sightwalk.core.walks.floor_plans import FloorPlan
from sightwalk.gui.plots.maps.ground import load_picture
from sightwalk.gui.screens.map.floors import PLAN_SUFFIXES, Floors
from sightwalk.gui.screens.map.plan_dialogs import GridDialog, LoadDialog, ScaleDialog, name_in
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.widgets.dialogs import accepted, ask_open, confirm

_KINDS = f"Floor plans (*{' *'.join(PLAN_SUFFIXES)});;All files (*)"


class PlanMenu(QMenu):
    def __init__(
        self,
        screen: QWidget,
        session: LiveSession,
        floors: Floors,
        settings: Settings,
        tasks: Tasks,
    ) -> None:
        super().__init__(screen)
        self._screen, self._session = screen, session
        self._floors, self._settings, self._tasks = floors, settings, tasks
        self._add("Load a floor plan…", self.load)
        self._add("Use a plain grid…", self.add_grid)
        self.addSeparator()
        self._of_picture = [
            self._add("Correct the scale…", self.rescale),
            self._add("Replace the picture…", self.replace_picture),
        ]
        self._remove = self._add("Remove this floor…", self.remove)
        self.addSeparator()
        self.follow = self.addAction("Next point follows the planned stops")
        self.follow.setCheckable(True)
        self.follow.triggered.connect(self._follow_stops)
        self._clear = self._add("Clear the planned stops…", self.clear_stops)
        self.aboutToShow.connect(self._enable)

    async def load(self, source: Path | None = None, replaces: FloorPlan | None = None) -> None:
        window, floors = self._screen.window(), self._floors
        if not (
            source := source or await ask_open(window, "Load a floor plan", Path.home(), _KINDS)
        ):
            return
        with TemporaryDirectory(prefix="sightwalk-", ignore_cleanup_errors=True) as scratch:
            dialog = LoadDialog(
                window, self._settings, source, Path(scratch), floors.plans, replaces
            )
            try:
                if not (await accepted(dialog) and (read := dialog.plan)):
                    return
            finally:
                dialog.stop_reading()
            name, m_per_px = name_in(dialog.name), dialog.m_per_px()
            picture = await floors.copy_in(read.picture, name)
        if not replaces:
            await floors.add(FloorPlan(name, picture, read.size_px, m_per_px))
            return

        def redrawn(plan: FloorPlan) -> FloorPlan:
            plan = plan.rescaled(m_per_px * read.size_px[0] / plan.size_px[0])
            return replace(plan, picture=picture, size_px=read.size_px, m_per_px=m_per_px)

        await floors.change(redrawn)

    async def replace_picture(self) -> None:
        await self.load(replaces=self._floors.plan)

    async def mend(self) -> None:
        """Put right what the plan's `problem` names."""
        plan = self._floors.plan
        await (self.replace_picture() if plan and plan.m_per_px else self.rescale())

    async def add_grid(self) -> None:
        dialog = GridDialog(self._screen.window(), self._settings, self._floors.plans)
        if await accepted(dialog):
            await self._floors.add(dialog.plan())

    async def rescale(self) -> None:
        if not ((plan := self._floors.plan) and plan.picture):
            return
        if not await asyncio.to_thread(load_picture, plan.picture):
            raise SightwalkError(f"{plan.picture} cannot be read. Use Plan ▸ Replace the picture.")
        title = f"Scale {plan.name}. Routes stay where they are on the picture"
        dialog = ScaleDialog(self._screen.window(), self._settings, title, "Set the scale")
        dialog.show_picture(plan.picture, plan.size_px)
        if await accepted(dialog):
            m_per_px = dialog.m_per_px()
            await self._floors.change(lambda plan: plan.rescaled(m_per_px))

    async def remove(self) -> None:
        question = "Its scale, transmitter and planned stops go. Its picture and its walks stay."
        if (plan := self._floors.plan) and await confirm(
            self._screen.window(), f"Remove {plan.name}?", question, "Remove"
        ):
            await self._floors.remove(plan.name)

    async def clear_stops(self) -> None:
        question = "The stops that have been walked stay."
        if await confirm(self._screen.window(), "Clear the planned stops?", question, "Clear"):
            await self._floors.change(lambda plan: replace(plan, stops=()))

    def _add(self, text: str, work: Callable[[], Awaitable[None]]) -> QAction:
        return self.addAction(text, self._tasks.starter(work))

    def _follow_stops(self, follows: bool) -> None:
        self._session.annotations.follows_stops = follows
        self._session.annotations.route_changed.emit()

    def _enable(self) -> None:
        """Each entry but one opens a dialog, which would cover Stop."""
        plan, idle = self._floors.plan, not self._session.capture.walking
        for action in self.actions():
            action.setEnabled(idle)
        for action in self._of_picture:
            action.setEnabled(idle and bool(plan and plan.picture))
        self._remove.setEnabled(idle and bool(plan))
        self._clear.setEnabled(idle and bool(plan and plan.stops))
        self.follow.setEnabled(bool(plan and plan.stops))
        self.follow.setChecked(self._session.annotations.follows_stops)
