"""Unexpected errors: written to the log, shown once, and never allowed to stop a recording."""

import logging
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from platformdirs import user_log_path
from PySide6.QtCore import QObject, Signal

from sightwalk.core import __version__


def log_path() -> Path:
    return user_log_path("sightwalk", appauthor=False) / "sightwalk.log"


class ErrorReporter(QObject):
    happened = Signal(str)  # may be emitted from any thread

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[tuple[object, ...]] = set()

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Take every exception that nothing else handles, in slots, tasks and threads."""
        before = sys.excepthook, threading.excepthook
        sys.excepthook = self._report
        threading.excepthook = lambda args: self._report(*args[:3])
        try:
            yield
        finally:
            sys.excepthook, threading.excepthook = before

    def _report(
        self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        where = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(trace)[-1:]]
        if (kind, *where) in self._seen:  # an error in a timer recurs thirty times a second
            return
        self._seen.add((kind, *where))
        details = "".join(traceback.format_exception(kind, error, trace))
        try:
            _log(f"Sightwalk {__version__}\n{details}")
            kept = f"The details are in {log_path()}."
        except OSError:
            print(details, file=sys.stderr)
            kept = "The log could not be written."
        self.happened.emit(f"Unexpected error ({kind.__name__}). Any recording goes on. {kept}")


def _log(message: str) -> None:
    log_path().parent.mkdir(parents=True, exist_ok=True)
    with closing(RotatingFileHandler(log_path(), "a", 2**20, 2, "utf-8")) as file:
        file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        file.handle(logging.makeLogRecord({"msg": message}))
