"""The campaign's floors, and the one that is being walked or looked at."""

import asyncio
import re
import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from sightwalk.core.charts import Area
from sightwalk.core.live.annotations import Annotations
from sightwalk.core.storage import written_whole
from sightwalk.core.walks.floor_plans import (
    FloorPlan,
    floor_plans,
    remove_floor_plan,
    save_floor_plan,
)
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace

PLANS_FOLDER = "plans"
_SETTING = "floor"  # the last one chosen in each campaign, by its folder


class Floors(QObject):
    changed = Signal()

    def __init__(
        self, annotations: Annotations, workspace: Workspace, settings: Settings, tasks: Tasks
    ) -> None:
        super().__init__(workspace)
        self._annotations, self._workspace, self._settings = annotations, workspace, settings
        self.plans: dict[str, FloorPlan] = {}
        self._turn = asyncio.Lock()
        workspace.opened.connect(self._forget)
        workspace.entries_changed.connect(tasks.starter(self.read))

    @property
    def plan(self) -> FloorPlan | None:
        return self._annotations.floor

    async def choose(self, name: str) -> None:
        saved = self._settings.get(_SETTING, {})
        self._settings.put(_SETTING, {**saved, str(self._workspace.folder): name})
        await self.read()

    async def read(self) -> None:
        """Take in what the campaign's file says now. While it has a mistake, nothing changes."""
        async with self._turn:
            campaign = self._workspace.campaign
            if campaign is None or campaign.problem:
                return
            plans = await asyncio.to_thread(floor_plans, campaign.folder)
            name = self._settings.get(_SETTING, {}).get(str(campaign.folder))
            plan = plans.get(str(name)) or next(iter(plans.values()), None)
            if campaign is self._workspace.campaign and (plans, plan) != (self.plans, self.plan):
                self.plans = plans
                self._annotations.use_floor(plan)
                self.changed.emit()

    async def add(self, plan: FloorPlan) -> None:
        async with self._workspace.changing() as campaign:
            await asyncio.to_thread(save_floor_plan, campaign.folder, plan)
        await self.choose(plan.name)

    async def change(self, change: Callable[[FloorPlan], FloorPlan]) -> None:
        """Start from the file, so that quick clicks and changes by hand all count."""
        if not (plan := self.plan):
            return

        def save(folder: Path) -> None:
            save_floor_plan(folder, change(floor_plans(folder).get(plan.name, plan)))

        async with self._workspace.changing() as campaign:
            await asyncio.to_thread(save, campaign.folder)
        await self.read()

    async def remove(self, name: str) -> None:
        async with self._workspace.changing() as campaign:
            await asyncio.to_thread(remove_floor_plan, campaign.folder, name)
        await self.read()

    async def copy_in(self, picture: Path, name: str) -> Path:
        """Keep a floor's picture in the campaign, under a name that any disk can hold."""
        folder = (await self._workspace.some_campaign()).folder / PLANS_FOLDER
        stem = "plan " + (re.sub(r"[\W_]+", " ", name)[:40].strip() or "of a floor")
        copies = (folder / f"{stem}{f' ({n})' * (n > 1)}{picture.suffix}" for n in count(1))

        def copy() -> Path:
            folder.mkdir(exist_ok=True)
            with written_whole(kept := next(each for each in copies if not each.exists())) as draft:
                shutil.copyfile(picture, draft)
            return kept

        return await asyncio.to_thread(copy)

    def _forget(self) -> None:
        self.plans = {}
        self._annotations.use_floor(None)
        self.changed.emit()


def whole(width: float, height: float) -> Area:
    return Area(0, width, 0, height)
