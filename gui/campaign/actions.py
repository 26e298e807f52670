"""What the Campaign menu does: open, plan, import, report, export and hand over."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from threading import Event

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QWidget

from sightwalk.core.errors import NotEnoughDataError, SightwalkError
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE, Plan
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.catalogue.listing import EXCLUDED
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.paths import SUFFIX
from sightwalk.core.wording import count
from sightwalk.gui.api import hand_over, in_child, report
from sightwalk.gui.campaign.plan_dialog import PlanDialog
from sightwalk.gui.screens.map.floors import PLAN_SUFFIXES
from sightwalk.gui.screens.tabs import MAP, PATH_LOSS, Screens
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.tasks import CancelledByUserError, Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.banners import Banners, Message
from sightwalk.gui.widgets.basics import label
from sightwalk.gui.widgets.dialogs import (
    Dialog,
    accepted,
    ask_folder,
    ask_open,
    ask_open_many,
    ask_save,
    show_skipped,
)
from sightwalk.gui.widgets.fields import PathField

_HARMLESS = (EXCLUDED, "which counts once.")  # how the reasons end for an exclusion and a copy


class CampaignActions:
    def __init__(
        self, workspace: Workspace, settings: Settings, banners: Banners, screens: Screens
    ) -> None:
        self._workspace, self._settings, self._banners = workspace, settings, banners
        self._screens = screens

    @property
    def _window(self) -> QWidget:
        return self._banners.window()

    async def open_campaign(self, folder: Path) -> None:
        await self._screens.release()
        self._banners.clear("notice", "failure", "campaign")
        await self._workspace.open(folder)
        if not self._workspace.is_demo:  # or tomorrow's real walks would go into it
            self._settings.remember_campaign(self._workspace.folder)

    async def open(self, path: Path) -> None:
        """Open a folder as the campaign, a picture as a floor plan, or a walk for review."""
        from sightwalk.core.formats.distance_table import is_distance_table

        path = path.resolve()
        if path.is_dir():
            await self.open_campaign(path)
        elif path.suffix.lower() in PLAN_SUFFIXES:
            await self._workspace.refresh()
            self._screens.setCurrentIndex(MAP)
            await self._screens.map.plan_menu.load(path)
        elif await asyncio.to_thread(is_distance_table, path):
            self._workspace.select([path])
            self._screens.setCurrentIndex(PATH_LOSS)
        else:
            walk = await asyncio.to_thread(open_walk, path)
            if (path.parent / CAMPAIGN_FILE).exists() and path.parent != self._workspace.folder:
                await self.open_campaign(path.parent)
            self._screens.show_walk(walk.path or path)
        await self._workspace.refresh()

    async def drop(self, paths: Sequence[Path]) -> None:
        """Open one file or folder. Of many, fit tables and choose walks, or else import them."""
        from sightwalk.core.formats.distance_table import is_distance_table
        from sightwalk.core.formats.sidecars import is_sidecar

        paths = [path.resolve() for path in paths if not is_sidecar(path)] or paths
        if len(paths) == 1:
            await self.open(paths[0])
        elif await asyncio.to_thread(lambda: all(map(is_distance_table, paths))):
            self._workspace.select(paths)
            self._screens.setCurrentIndex(PATH_LOSS)
        elif all(path.suffix == SUFFIX for path in paths):
            self._workspace.select(paths)
        else:
            await self._import(paths)

    async def new_campaign(self) -> None:
        before = self._workspace.campaign
        plan = Plan(operator=before.plan.operator if before else "")
        dialog = PlanDialog(self._window, plan, self._workspace.shelf)
        if await accepted(dialog):
            folder, changes = dialog.folder(), dialog.changes()
            folder.mkdir(parents=True, exist_ok=True)
            Campaign(folder).update(**changes)
            await self.open(folder)

    async def choose_campaign(self) -> None:
        start = self._workspace.shelf
        if folder := await ask_folder(self._window, "Open a campaign's folder", start):
            await self.open(folder)

    async def choose_walk(self) -> None:
        if path := await ask_open(self._window, "Open a walk or a log", self._workspace.folder):
            await self.open(path)

    async def import_log(self) -> None:
        """Make walks in the campaign from the chosen logs, or else ask for some."""
        logs = [path for path in self._workspace.selected if path.suffix != SUFFIX]
        if logs := logs or await ask_open_many(self._window, "Import files", Path.home()):
            await self._import(logs)

    async def import_folder(self) -> None:
        if folder := await ask_folder(self._window, "Import a folder", Path.home()):
            await self._import([folder])

    async def _import(self, paths: Sequence[Path]) -> None:
        from sightwalk.core.walks.importing import import_files

        loop, stopping = asyncio.get_running_loop(), Event()

        def show(text: str) -> None:
            if not stopping.is_set():
                stop = {"Stop": stopping.set}
                self._banners.post("import", Message(text, offers=stop, dismissible=False))

        def progress(done: int, total: int, file: Path) -> None:
            if stopping.is_set():
                raise SightwalkError(f"The import was stopped after {done:,} of {total:,} files.")
            loop.call_soon_threadsafe(show, f"Importing {done + 1:,} of {total:,}: {file.name}")

        self._banners.clear("failure")
        show("Reading the files…")
        try:
            async with self._workspace.changing() as campaign:
                # A folder's name is the site of its walks, so it stays a folder.
                alone = len(paths) == 1 and paths[0].is_dir()
                is_apart = alone and not paths[0].resolve().is_relative_to(campaign.folder)
                target = campaign.folder / paths[0].name if is_apart else campaign.folder
                made, inputs = await asyncio.to_thread(
                    import_files, paths, target, progress=progress
                )
        finally:
            stopping.set()  # also if the window is closing
            self._banners.post("import", None)
        imported = f"Imported {count(len(made), 'walk')}."
        self._banners.post("import", self._with_skipped(imported, inputs, {}))
        if len(made) == 1:
            self._screens.show_walk(made[0].path)

    async def edit_plan(self) -> None:
        dialog = PlanDialog(self._window, (await self._workspace.some_campaign()).plan)
        if await accepted(dialog):
            changes = dialog.changes()
            async with self._workspace.changing() as campaign:
                campaign.update(**changes)

    async def report(self) -> None:
        folder, kinds = self._folder_with_walks(), {".html": "Web page", ".pdf": "PDF"}
        start = (Path.home() if self._workspace.is_demo else folder) / "report"
        if path := await ask_save(self._window, "Save the report", start, kinds):
            work = in_child("The report", report, folder, path, force=True)
            await self._write("the report", path, work)

    async def export(self) -> None:
        from sightwalk.core.walks.export import FORMATS, export_walk

        if len(self._workspace.selected) != 1:
            raise SightwalkError("Choose one walk to export, or hand over the whole campaign.")
        source = self._workspace.selected[0]
        if path := await ask_save(self._window, "Export", Path.home() / source.stem, FORMATS):
            # The dialog has asked about replacing this file, and about none of its sidecars.
            work = asyncio.to_thread(
                lambda: export_walk(open_walk(source), path, force=path.exists())
            )
            await self._write("the export", path, work)

    async def hand_over(self) -> None:
        folder = self._folder_with_walks()
        dialog = HandOverDialog(self._window, self._workspace.shelf / f"{folder.name} hand-over")
        if await accepted(dialog):
            target, masked = dialog.target.path, dialog.masked.isChecked()
            target.parent.mkdir(parents=True, exist_ok=True)
            work = in_child("The hand-over", hand_over, folder, target, mask_addresses=masked)
            await self._write("the hand-over", target, work)

    def _folder_with_walks(self) -> Path:
        if not self._workspace.entries:
            raise NotEnoughDataError("This campaign has no walks yet. Record one first.")
        return self._workspace.folder

    async def _write(self, what: str, path: Path, work: Awaitable[object]) -> None:
        self._banners.clear("failure", what)
        try:
            made = await Tasks.of(self._window).watch(what, f"Writing {what}", work, at_once=True)
        except CancelledByUserError:
            return
        opens = path.is_dir() or path.suffix in {".html", ".pdf"}
        shown = QUrl.fromLocalFile(path if opens else path.parent)
        offers = {"Open": lambda: QDesktopServices.openUrl(shown)}
        inputs = made if isinstance(made, Inputs) else Inputs()
        self._banners.post(what, self._with_skipped(f"Saved {what} as {path}.", inputs, offers))

    def _with_skipped(
        self, text: str, inputs: Inputs, offers: Mapping[str, Callable[[], object]]
    ) -> Message:
        """Add what was skipped, with the first reason, and a button for the whole list."""
        if inputs.skipped:
            first, *rest = inputs.skipped
            reason = first.described.replace(str(first.file), first.file.name)
            reason = self._workspace.shortened(reason)
            text += f" Skipped {count(len(inputs.skipped), 'file')}. "
            text += f"The first: {reason}" if rest else reason
        if lines := list(map(self._workspace.shortened, inputs.lines())):
            list_all = Tasks.of(self._window).starter(lambda: show_skipped(self._window, lines))
            offers = {**offers, "Details" if inputs.skipped else "Warnings": list_all}
        harmless = all(each.reason.endswith(_HARMLESS) for each in inputs.skipped)
        return Message(text, problem=not harmless, offers=offers)


class HandOverDialog(Dialog):
    def __init__(self, parent: QWidget, target: Path) -> None:
        self.target = PathField(target, is_new=True)
        self.masked = QCheckBox("Mask MAC addresses")
        about = "A new folder gets every walk, its CSV tables, the report and checksums."
        super().__init__(parent, "Hand over", "Hand over", label(about), self.target, self.masked)
        self.setMinimumWidth(620)

    def check(self) -> None:
        if self.target.path.exists():
            raise SightwalkError("That folder exists already. Add a new name to the end.")
