"""The campaign's floors, and the one that is being walked or looked at."""

import asyncio
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from sightwalk.core.live.annotations import Annotations
from sightwalk.core.storage import written_whole
from sightwalk.core.walks.catalogue.listing import ListedFile
from sightwalk.core.walks.floor_plans import (
    FloorPlan,
    floor_plans,
    plans_around,
    remove_floor_plan,
    save_floor_plan,
)
from sightwalk.core.walks.paths import alternatives
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace

PLANS_FOLDER = "plans"
PLAN_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
_SETTING = "floor"  # the last one chosen in each campaign, by its folder


class Floors(QObject):
    changed = Signal()

    def __init__(
        self, annotations: Annotations, workspace: Workspace, settings: Settings, tasks: Tasks
    ) -> None:
        super().__init__(workspace)
        self._annotations, self._workspace, self._settings = annotations, workspace, settings
        self.plans: dict[str, FloorPlan] = {}
        self.walks: list[Path] = []  # the finished ones on the present floor that results take
        self.revision = 0  # it rises whenever any of them may have changed
        self._turn = asyncio.Lock()
        workspace.opened.connect(self._forget)
        workspace.entries_changed.connect(tasks.starter(self.read))

    @property
    def plan(self) -> FloorPlan | None:
        return self._annotations.floor

    async def choose(self, name: str) -> None:
        if name not in self.plans or self._annotations.use_floor(self.plans[name]):
            saved = self._settings.get(_SETTING, {})
            self._settings.put(_SETTING, {**saved, str(self._workspace.folder): name})
        await self.read()

    async def read(self) -> None:
        """Take in what the campaign's file says now. While it has a mistake, nothing changes."""
        async with self._turn:
            campaign = self._workspace.campaign
            if campaign is None or campaign.problem:
                self.changed.emit()
                return
            plans = await asyncio.to_thread(floor_plans, campaign.folder)
            name = self._settings.get(_SETTING, {}).get(str(campaign.folder))
            plan = plans.get(str(name)) or next(iter(plans.values()), None)
            if campaign is not self._workspace.campaign:
                return
            if plan != self.plan:
                self._annotations.use_floor(plan)
            plan, entries = self.plan, self._workspace.entries
            walks = await asyncio.to_thread(_walks_on, plan, entries) if plan else []
            self.plans, self.walks, self.revision = plans, walks, self.revision + 1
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
        stem = file_stem(f"plan {name}")
        copies = (folder / f"{each}{picture.suffix}" for each in alternatives(stem))

        def copy() -> Path:
            folder.mkdir(exist_ok=True)
            with written_whole(kept := next(each for each in copies if not each.exists())) as draft:
                shutil.copyfile(picture, draft)
            return kept

        return await asyncio.to_thread(copy)

    def _forget(self) -> None:
        self.plans, self.walks = {}, []
        self._annotations.use_floor(None)
        self.changed.emit()


def file_stem(words: str) -> str:
    return re.sub(r"[\W_]+", " ", words)[:60].strip()


def _walks_on(plan: FloorPlan, entries: Sequence[ListedFile]) -> list[Path]:
    """A campaign inside this one may have a floor of its own with the same name."""
    paths = [e.path for e in entries if e.info and e.info.floor == plan.name and not e.left_out]
    one_in_each = {path.parent: path for path in paths}
    around = {folder: plans_around(path).get(plan.name) for folder, path in one_in_each.items()}
    own = {folder for folder, its in around.items() if its and its.picture == plan.picture}
    return [path for path in paths if path.parent in own]
