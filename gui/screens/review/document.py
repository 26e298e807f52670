"""The walk under review, and the thread on which it is edited."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.measurements import Walk
from sightwalk.core.walks.catalogue.recordings import open_walk, with_planned_transmitter
from sightwalk.core.walks.editor import Editor, why_not_editable
from sightwalk.core.walks.floor_plans import on_floor_plan, plans_around
from sightwalk.core.walks.journal.edits import EditState
from sightwalk.core.walks.paths import journal_path
from sightwalk.core.walks.summary import Summary, summarise

VERIFY_AFTER_S = 1.0  # of stillness: checking a long walk would hold up the pictures

Edit = Callable[[Editor], None]
StartEdit = Callable[[Edit], None]
_Edited = tuple[EditState, bool, bool]  # and whether there is then something to undo, and to redo


class WalkDocument(QObject):
    """Looking leaves no trace: the walk is claimed for editing only at the first edit.

    The first picture does not wait for every value to be checked. Damage shows when they are.
    """

    changed = Signal()  # also after an edit that failed, so that its preview is taken back
    edited = Signal(Path)
    transmitter_changed = Signal()  # or which packets there are, once damage is left out

    def __init__(self, path: Path, walk: Walk, summary: Summary, read_only: str) -> None:
        super().__init__()
        self.path, self.walk, self.summary = path, walk, summary
        self.read_only = read_only  # the reason, if it is
        self.can_undo = self.can_redo = False
        self.verifying: asyncio.Task[None] | None = None
        self._closed, self._moved = threading.Event(), True
        self._plans: object = None  # as the walk was last placed on them
        self._editor: Editor | None = None
        self._thread = ThreadPoolExecutor(1, "edit")  # one, so that edits keep their order

    @classmethod
    async def open(cls, path: Path) -> "WalkDocument":
        def read() -> tuple[Path, Walk, Summary, str]:
            walk = open_walk(path, verify=False)
            return walk.path or path, walk, summarise(walk), why_not_editable(walk.path or path)

        document = cls(*await asyncio.to_thread(read))
        document.verifying = asyncio.create_task(document._verify())
        return document

    @property
    def outdated(self) -> bool:
        """Whether what made it read-only has passed, as when its sealing has finished."""
        try:
            return bool(self.read_only) and not why_not_editable(self.path)
        except OSError:
            return False

    def hold(self) -> None:
        """Put off checking the values while the view moves."""
        self._moved = True

    def edit(self, edit: Edit) -> Coroutine[None, None, None]:
        """Queue an edit at once. Awaiting the result shows it."""
        return self._show(self._thread.submit(self._apply, edit))

    async def follow_plan(self) -> None:
        """Take in a scale or a transmitter that has changed since the walk was opened."""
        if (walk := self.walk).info.floor:
            plans, placed = await asyncio.to_thread(
                lambda: (plans_around(self.path), on_floor_plan(walk))
            )
            if self.walk is walk and plans != self._plans and not self._closed.is_set():
                self._plans = plans
                self.walk, self.summary = placed, self.summary.after_edit(placed)
                self.changed.emit()

    def close(self) -> asyncio.Future[None]:
        """Fold the edits in, after any that are still waiting."""
        self._closed.set()
        if self.verifying:
            self.verifying.cancel()
            self.verifying = None  # in a cycle, any thread's collector could destroy this QObject
        folded = self._thread.submit(self._fold)
        self._thread.shutdown(wait=False)
        return asyncio.wrap_future(folded)

    async def _verify(self) -> None:
        if not self.walk.identity.id or journal_path(self.path).exists():
            # A log or a journal was checked whole as it was opened.
            return
        while self._moved:
            self._moved = False
            # Not asyncio.sleep, whose timer qasync leaves running when it is cancelled.
            await asyncio.to_thread(self._closed.wait, VERIFY_AFTER_S)
        try:
            walk = await asyncio.to_thread(open_walk, self.path, recover=False)
        except (SightwalkError, OSError) as error:
            self.walk = replace(self.walk, info=self.walk.info.with_warnings([explain(error)]))
            self.changed.emit()
            return
        if walk.identity.id == self.walk.identity.id and walk.gaps != self.walk.gaps:
            self.walk = EditState.of(self.walk).applied_to(walk)  # keeps any edit made meanwhile
            self.summary = (await asyncio.to_thread(summarise, self.walk)).after_edit(self.walk)
            self.changed.emit()
            self.transmitter_changed.emit()

    async def _show(self, edited: Future[_Edited]) -> None:
        transmitter = self.walk.info.transmitter
        try:
            result = await asyncio.shield(asyncio.wrap_future(edited))
            edition, self.can_undo, self.can_redo = result
            self.walk = edition.applied_to(self.walk)
            self.summary = self.summary.after_edit(self.walk)
            if self.walk.info.transmitter != transmitter:
                self.summary = await asyncio.to_thread(summarise, self.walk)
                self.transmitter_changed.emit()
            self.edited.emit(self.path)
        finally:
            self.changed.emit()

    def _apply(self, edit: Edit) -> _Edited:
        self._editor = self._editor or Editor(self.path, verify=False)
        edit(self._editor)
        edition = EditState.of(with_planned_transmitter(self._editor.walk))
        return edition, self._editor.can_undo, self._editor.can_redo

    def _fold(self) -> None:
        if self._editor:
            self._editor.close()
