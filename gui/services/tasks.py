"""Runs the window's coroutines, so that none is lost and no failure goes unseen."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.progress import watched
from sightwalk.gui.widgets.banners import Message

Value = TypeVar("Value")
_SHOWN_EVERY_S = 0.25
_LONG_S = 0.8  # a judgement: a banner for anything quicker would only flicker


class CancelledByUserError(SightwalkError):
    pass


class _AbandonedError(Exception):
    """Ends a thread whose result nobody waits for. A `SightwalkError` would only skip a walk."""


class Tasks(QObject):
    """Blocking work belongs inside a task, in `await asyncio.to_thread(...)`."""

    failed = Signal(str)  # one line, for the banner
    progressed = Signal(str, object)  # a topic, and its Message, or None once the work has ended

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: set[asyncio.Task[Any]] = set()
        self._newest: dict[str, asyncio.Task[Any]] = {}

    @classmethod
    def of(cls, widget: QWidget) -> "Tasks":
        """Find the tasks of the window that a widget, or its dialog, belongs to."""
        while parent := widget.parentWidget():
            widget = parent
        tasks = widget.findChild(cls)
        assert tasks
        return tasks

    @property
    def idle(self) -> bool:
        return not self._running

    def start(self, work: Awaitable[object], *, replaces: str = "") -> None:
        """Run `work`, cancelling any earlier task that was started under the name `replaces`."""
        task = asyncio.ensure_future(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        if replaces:
            self.cancel(replaces)
            self._newest[replaces] = task

    def cancel(self, name: str) -> None:
        if task := self._newest.pop(name, None):
            task.cancel()

    def starter(self, work: Callable[[], Awaitable[object]]) -> Callable[[], None]:
        """Make a slot that starts `work`."""
        return lambda: self.start(work())

    async def watch(
        self, topic: str, doing: str, work: Awaitable[Value], *, at_once: bool = False
    ) -> Value:
        """Await work that may be long, under a banner with its progress and Cancel.

        Once it is cancelled, by either means, a thread of the work ends at its next `advance`.
        """
        step, ended = ("", 0.0), False

        def hear(stage: str, fraction: float) -> None:
            nonlocal step
            if ended:
                raise _AbandonedError
            step = stage, fraction

        with watched(hear):
            job = asyncio.ensure_future(work)
        message = Message(f"{doing}…", offers={"Cancel": job.cancel}, dismissible=False)
        try:
            if not at_once:
                await asyncio.wait([job], timeout=_LONG_S)
            while not job.done():
                self.progressed.emit(topic, replace(message, progress=step))
                await asyncio.wait([job], timeout=_SHOWN_EVERY_S)
        finally:
            ended = True
            self.progressed.emit(topic, None)
            if job.cancel():
                await asyncio.wait([job])  # a child process is ended, and its drafts removed
        if job.cancelled():
            raise CancelledByUserError(f"{doing} was cancelled.")
        return job.result()

    async def cancel_all(self) -> None:
        """Cancel every task but the caller, and wait until they have cleaned up."""
        others = self._running - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, SightwalkError | OSError):
            self.failed.emit(explain(error))
        elif error:
            sys.excepthook(type(error), error, error.__traceback__)
