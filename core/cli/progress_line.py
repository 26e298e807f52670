"""One line on a terminal that says how far a long command has come."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sightwalk.core.progress import watched

QUIET_S = 1.0  # a command that ends sooner shows nothing
_REDRAW_S = 0.1


class ProgressLine:
    """The cursor waits at its start, so it must be cleared before anything else is printed."""

    def __init__(self) -> None:
        self._width, self._due_s = 0, 0.0

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Follow the work inside. A pipe or a file gets no progress."""
        self._due_s = time.monotonic() + QUIET_S
        try:
            with watched(self._show):
                yield
        finally:
            self.clear()

    def clear(self) -> None:
        if self._width:
            self._draw("")

    def _show(self, stage: str, fraction: float) -> None:
        if (now_s := time.monotonic()) >= self._due_s:
            self._due_s = now_s + _REDRAW_S
            self._draw(f"{fraction:4.0%} {stage}")

    def _draw(self, text: str) -> None:
        # Asking for the size fails on all but a terminal, and on one that has been closed.
        with suppress(AttributeError, OSError, ValueError):
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            # A walk's name may hold control characters, or letters that are two columns wide.
            text = "".join(c if c.isprintable() and c < "\u1100" else "?" for c in text)
            text = text[: columns - 1]
            print(text.ljust(self._width), end="\r", file=sys.stderr, flush=True)
            self._width = len(text)


PROGRESS_LINE = ProgressLine()  # as there is one terminal
