"""A worker thread, which runs models on the newest window and skips stale ones.

The window gives orders, and reads each result as one immutable value. Nothing here touches Qt.
"""

import sys
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Protocol

from sightwalk.core.measurements import Packets, Sweeps
from sightwalk.core.system.clock import now

MOST_WAITING = 4000  # blocks: over a minute's worth
_REST_PER_WORK, _LONGEST_REST_S = 2, 0.5  # so that a slow analysis leaves time for drawing


class Analysis(Protocol):
    """Every method runs in the worker thread."""

    interval_s: float

    def restart(self, step_s: float) -> None:
        """Follow the origin, which has moved on by `step_s`."""

    def add(self, block: Packets | Sweeps) -> None: ...

    def update(self, now_s: float) -> None: ...


class AnalysisWorker:
    def __init__(self, origin: float, *analyses: Analysis) -> None:
        self.paused = False
        self._origin = origin
        self._due = dict.fromkeys(analyses, 0.0)
        self._orders: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._thread = Thread(target=self._run, name="analyst", daemon=True)

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._orders.put(None)

    def ask(self, work: Callable[..., object], *arguments: object) -> None:
        """Have the worker do something, after all that it was given before."""
        self._orders.put(partial(work, *arguments))

    def feed(self, block: Packets | Sweeps) -> bool:
        """Say whether the block was taken. None is while the worker is far behind."""
        taken = self._orders.qsize() < MOST_WAITING
        if taken:
            self.ask(self._add, block)
        return taken

    def move_origin(self, step_s: float) -> None:
        self.ask(self._restart, step_s)

    def _add(self, block: Packets | Sweeps) -> None:
        for analysis in self._due:
            analysis.add(block)

    def _restart(self, step_s: float) -> None:
        self._origin += step_s
        for analysis in self._due:
            analysis.restart(step_s)

    def _run(self) -> None:
        while True:
            analysis = min(self._due, key=self._due.__getitem__)
            try:
                order = self._orders.get(timeout=max(0, self._due[analysis] - now()))
            except Empty:
                order = partial(self._update, analysis)
            if order is None:
                return
            try:
                order()
            except Exception:  # reported like any other fault, and the thread goes on
                sys.excepthook(*sys.exc_info())

    def _update(self, analysis: Analysis) -> None:
        began = now()
        try:
            if not self.paused:
                analysis.update(began - self._origin)
        finally:
            rest_s = min((now() - began) * _REST_PER_WORK, _LONGEST_REST_S)
            self._due[analysis] = max(began + analysis.interval_s, now() + rest_s)
