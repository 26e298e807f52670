"""The walk under review, and the thread on which it is edited."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from sightwalk.core.measurements import Walk
from sightwalk.core.walks.editor import Editor, why_not_editable
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.summary import Summary, summarise

Edit = Callable[[Editor], None]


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

    async def edit(self, edit: Edit) -> None:
        transmitter = self.walk.info.transmitter
        try:
            edited = await asyncio.wrap_future(self._thread.submit(self._apply, edit))
            self.walk, self.can_undo, self.can_redo = edited
            self.summary = self.summary.after_edit(self.walk)
            if self.walk.info.transmitter != transmitter:
                self.summary = await asyncio.to_thread(summarise, self.walk)
                self.transmitter_changed.emit()
            self.edited.emit(self.path)
        finally:
            self.changed.emit()

    def close(self) -> asyncio.Future[None]:
        """Fold the edits in, after any that are still waiting."""
        folded = self._thread.submit(self._fold)
        self._thread.shutdown(wait=False)
        return asyncio.wrap_future(folded)

    def _apply(self, edit: Edit) -> tuple[Walk, bool, bool]:
        self._editor = self._editor or Editor(self.path)
        edit(self._editor)
        return self._editor.walk, self._editor.can_undo, self._editor.can_redo

    def _fold(self) -> None:
        if self._editor:
            self._editor.close()
