"""The walk under review, and the thread on which it is edited."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from sightwalk.core.measurements import Walk
from sightwalk.core.walks.editor import Editor, why_not_editable
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.summary import Summary, summarise

Edit = Callable[[Editor], None]
_Edited = tuple[Walk, bool, bool]  # and whether there is then something to undo, and to redo


class Document(QObject):
    """Looking leaves no trace: the walk is claimed for editing only at the first edit."""

    changed = Signal()  # also after an edit that failed, so that its preview is taken back
    edited = Signal(Path)
    transmitter_changed = Signal()

    def __init__(self, path: Path, walk: Walk, summary: Summary, read_only: str) -> None:
        super().__init__()
        self.path, self.walk, self.summary = path, walk, summary
        self.read_only = read_only  # the reason, if it is
        self.can_undo = self.can_redo = False
        self._editor: Editor | None = None
        self._thread = ThreadPoolExecutor(1, "edit")  # one, so that edits keep their order

    @classmethod
    async def open(cls, path: Path) -> "Document":
        def read() -> tuple[Path, Walk, Summary, str]:
            walk = open_walk(path)
            return walk.path or path, walk, summarise(walk), why_not_editable(walk.path or path)

        return cls(*await asyncio.to_thread(read))

    @property
    def outdated(self) -> bool:
        """Whether what made it read-only has passed, as when its sealing has finished."""
        try:
            return bool(self.read_only) and not why_not_editable(self.path)
        except OSError:
            return False

    def edit(self, edit: Edit) -> Coroutine[None, None, None]:
        """Queue an edit at once. Awaiting the result shows it."""
        return self._show(self._thread.submit(self._apply, edit))

    def close(self) -> asyncio.Future[None]:
        """Fold the edits in, after any that are still waiting."""
        folded = self._thread.submit(self._fold)
        self._thread.shutdown(wait=False)
        return asyncio.wrap_future(folded)

    async def _show(self, edited: Future[_Edited]) -> None:
        transmitter = self.walk.info.transmitter
        try:
            result = await asyncio.shield(asyncio.wrap_future(edited))
            self.walk, self.can_undo, self.can_redo = result
            self.summary = self.summary.after_edit(self.walk)
            if self.walk.info.transmitter != transmitter:
                self.summary = await asyncio.to_thread(summarise, self.walk)
                self.transmitter_changed.emit()
            self.edited.emit(self.path)
        finally:
            self.changed.emit()

    def _apply(self, edit: Edit) -> _Edited:
        self._editor = self._editor or Editor(self.path)
        edit(self._editor)
        return self._editor.walk, self._editor.can_undo, self._editor.can_redo

    def _fold(self) -> None:
        if self._editor:
            self._editor.close()
