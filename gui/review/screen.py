"""The Review tab, which shows one walk at a time."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.gui.review.document import Document
from sightwalk.gui.review.page import Page
from sightwalk.gui.tasks import Tasks
from sightwalk.gui.widgets.basics import OrAdvice, column, holding

WATCH_MS = 500
ADVICE = "Choose a walk in the list to look through it and correct its labels and marks."


class ReviewScreen(QWidget):
    edited = Signal(Path)

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.page: Page | None = None
        self._tasks = tasks
        self._model: Path | None = None
        self._devices: Sequence[str] = ()
        self._turn = asyncio.Lock()
        self._folding: asyncio.Future[None] | None = None
        self._holder = column()
        self.advice = OrAdvice(holding(self._holder), ADVICE)
        self.setLayout(column(self.advice))
        self._watch = QTimer(self, interval=WATCH_MS)
        self._watch.timeout.connect(self._reopen_if_outdated)

    @property
    def path(self) -> Path | None:
        return self.page.document.path if self.page else None

    async def open(self, path: Path) -> None:
        async with self._turn:
            await self._close()
            self.advice.advise(f"Opening {path.stem}…")
            try:
                document = await Document.open(path)
            finally:
                self.advice.advise(ADVICE)
            document.edited.connect(self.edited)
            self.page = Page(document, self._tasks)
            self.page.use_model(self._model)
            self.page.heading.offer_devices(self._devices)
            self._holder.addWidget(self.page)
            self.advice.show_content()
            if document.read_only:
                self._watch.start()

    async def close_walk(self) -> None:
        """Stop all work on the walk, and fold its edits into its file."""
        async with self._turn:
            await self._close()

    def set_model(self, path: Path) -> None:
        self._model = path
        if self.page:
            self.page.use_model(path)

    def set_devices(self, names: Sequence[str]) -> None:
        """Name the devices that a walk's distances may be said to be from."""
        self._devices = names
        if self.page:
            self.page.heading.offer_devices(names)

    def _reopen_if_outdated(self) -> None:
        if self.page and self.page.document.outdated:
            self._tasks.start(self._reopen(self.page))

    async def _reopen(self, page: Page) -> None:
        if page is self.page and not self._turn.locked():
            await self.open(page.document.path)

    async def _close(self) -> None:
        self._watch.stop()
        page, self.page = self.page, None
        if page:
            page.stop()
            page.hide()
            page.deleteLater()
            self.advice.advise(ADVICE)
            self._folding = page.document.close()
        if self._folding:
            # Waited for, never cancelled: a caller that gives up leaves it to the next.
            await asyncio.wait([self._folding])
            folded, self._folding = self._folding, None
            try:
                folded.result()
            except (SightwalkError, OSError) as error:
                self._tasks.failed.emit(f"{explain(error)} Your edits are kept beside the walk.")
