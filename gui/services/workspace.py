"""What the screens have in common: the campaign, the walks chosen, the model and the library."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from platformdirs import user_data_path, user_documents_path
from PySide6.QtCore import QObject, Signal

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import change_library, library_of
from sightwalk.core.los.background import LEARNED_NAME, dated_path, learned_path
from sightwalk.core.los.card import MODELS_FOLDER, STARTER_PATH, ModelCard, model_of, read_card
from sightwalk.core.los.record.standing import CampaignRecord, read_record
from sightwalk.core.storage import written_whole
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.catalogue.listing import ListedFile, Listing
from sightwalk.gui.services.learning import CampaignState, Learning


def campaigns_folder() -> Path:
    return user_documents_path() / "Sightwalk"


def demo_folder() -> Path:
    return user_data_path("sightwalk", appauthor=False) / "Demo"


class Workspace(QObject):
    opened = Signal()  # another campaign
    campaign_changed = Signal()  # that, or a change to this one
    entries_changed = Signal()
    selection_changed = Signal()
    model_changed = Signal()
    library_changed = Signal()
    troubled = Signal(str)

    def __init__(self, parent: QObject, learning: Learning) -> None:
        super().__init__(parent)
        self.campaign: Campaign | None = None
        self.listing = Listing()
        self.selected: list[Path] = []  # these need not be in the campaign
        self.model_path = STARTER_PATH
        self.card: ModelCard | None = None
        self.record = CampaignRecord()
        self.learning = learning
        self.library = Library()
        self._turn = asyncio.Lock()

    @property
    def folder(self) -> Path:
        """Where new walks go. With no campaign open, they are kept all the same."""
        return self.campaign.folder if self.campaign else campaigns_folder() / "Unfiled"

    @property
    def shelf(self) -> Path:
        """Where other campaigns and hand-overs go: beside this one, unless nobody looks there."""
        parent = self.folder.parent
        hidden = any(part.startswith(".") for part in parent.parts)
        return campaigns_folder() if hidden or self.is_demo else parent

    @property
    def is_demo(self) -> bool:
        return self.folder == demo_folder().resolve()

    @property
    def entries(self) -> Sequence[ListedFile]:
        return self.listing.entries

    @property
    def problem(self) -> str:
        """The mistake in the campaign's file, if it has one."""
        return self.shortened(self.campaign.problem) if self.campaign else ""

    def sources(self) -> list[Path]:
        """Give what a result is to be made from: the chosen walks, or else the whole campaign."""
        if self.problem:
            raise SightwalkError(self.problem)
        return self.selected or [self.folder]

    def shortened(self, text: str) -> str:
        """Name the campaign's files from its folder down."""
        return text.replace(f"{self.folder}{os.sep}", "")

    async def open(self, folder: Path | None) -> None:
        """Take up a campaign, or the defaults for none. Its walks are listed by `refresh`."""
        self.campaign = await asyncio.to_thread(Campaign, folder) if folder else None
        self.listing, self.record = Listing(), CampaignRecord()
        self.learning.follow(None)
        self.select([])
        self.opened.emit()
        self.campaign_changed.emit()
        self.entries_changed.emit()
        self._use_model(model_of(self.campaign) if self.campaign else STARTER_PATH)
        try:
            self.library = await asyncio.to_thread(self._stored_library)
        except (SightwalkError, OSError) as error:
            self.library = Library()
            self.troubled.emit(explain(error))
        self.library_changed.emit()

    async def some_campaign(self) -> Campaign:
        if self.campaign is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            await self.open(self.folder)
        assert self.campaign
        return self.campaign

    async def refresh(self) -> None:
        async with self._turn:
            campaign = self.campaign
            listing, record = await asyncio.to_thread(_read, campaign)
            if campaign is self.campaign:
                if record.problem and record.problem != self.record.problem:
                    self.troubled.emit(self.shortened(record.problem))
                self.listing, self.record = listing, record
                self.select([path for path in self.selected if path.exists() or self.entry(path)])
                self.entries_changed.emit()
                self._keep_learning()

    def entry(self, path: Path) -> ListedFile | None:
        return next((entry for entry in self.entries if entry.path == path), None)

    def select(self, paths: Sequence[Path]) -> None:
        if list(paths) != self.selected:
            self.selected = list(paths)
            self.selection_changed.emit()

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[Campaign]:
        """Change the campaign, and show the result even of a change that failed halfway."""
        campaign = await self.some_campaign()
        try:
            async with self._turn:
                yield campaign
        finally:
            self.campaign_changed.emit()
            await self.refresh()

    async def adopt(self, model: Path) -> None:
        """Use a model from now on. One from elsewhere is copied in, to travel with the campaign."""
        read_card(model)
        is_own = model != STARTER_PATH
        if model.resolve() == learned_path(self.folder).resolve():
            # With nothing awaited first, no newer model can take the place of the one offered.
            model = model.rename(dated_path(self.folder))
            self.learning.withdraw()
        async with self.changing() as campaign:
            if is_own and not model.resolve().is_relative_to(campaign.folder):
                model = await asyncio.to_thread(_copy_in, model, campaign.folder)
            name = Path(os.path.relpath(model, campaign.folder)).as_posix() if is_own else ""
            await asyncio.to_thread(campaign.update, model=name)
        self._use_model(model)

    async def adopt_offered(self) -> None:
        """Use the model that was learned in the background, if it is still on offer."""
        if self.learning.learned and self.learning.offered:
            await self.adopt(self.learning.learned.path)

    async def change_library(self, change: Callable[[Library], Library]) -> None:
        """Start from the file, which `sightwalk learn` may have added to meanwhile."""
        async with self.changing() as campaign:
            path = campaign.library_path
            library = await asyncio.to_thread(change_library, path, change, self._stored_library)
        self.library = library
        self.library_changed.emit()

    def _stored_library(self) -> Library:
        return library_of(self.campaign) if self.campaign else Library.generic()

    def _use_model(self, path: Path) -> None:
        self.model_path, self.card = path, None
        try:
            self.card = read_card(path)
        except (SightwalkError, OSError) as error:
            self.troubled.emit(explain(error))
        self.model_changed.emit()
        self._keep_learning()

    def _keep_learning(self) -> None:
        """With a mistake in the campaign's file, it is unknown which walks are excluded."""
        state = None
        if self.listing.paths and self.card and not self.problem:
            unscored = bool(self.record.unscored(self.card))
            state = CampaignState(self.folder, self.entries, self.model_path, self.card, unscored)
        self.learning.follow(state)


def _read(campaign: Campaign | None) -> tuple[Listing, CampaignRecord]:
    if campaign is None:
        return Listing(), CampaignRecord()
    return (listing := campaign.listing()), read_record(campaign.folder, listing)


def _copy_in(model: Path, folder: Path) -> Path:
    (models := folder / MODELS_FOLDER).mkdir(exist_ok=True)
    copy = dated_path(folder) if model.name == LEARNED_NAME else models / model.name
    if copy.exists() and copy.read_bytes() != model.read_bytes():
        raise SightwalkError(f"This campaign has another {model.name}. Rename the new one.")
    if not copy.exists():
        with written_whole(copy) as draft:
            shutil.copyfile(model, draft)
    return copy
