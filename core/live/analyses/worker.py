"""A worker thread, which runs models on the newest window and skips stale ones.

Other threads submit work to it, and read each analysis's result as one immutable value.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from time import thread_time
from typing import Protocol, TypeVar

from sightwalk.core.measurements import Packets, Sweeps
from sightwalk.core.system.clock import now

MAX_WAITING = 4000  # blocks: over a minute's worth
_REST_PER_WORK, _LONGEST_REST_S = 2, 0.5  # so that a slow analysis leaves time for drawing

Block = TypeVar("Block", Packets, Sweeps)


def in_walk_time(block: Block, origin: float) -> Block:
    """Time a block as the file does, for an analysis that must give what it would on the file."""
    return replace(block, time_s=block.time_s - origin)


class Analysis(Protocol):
    """Every method runs in the worker thread. Times are on the shared clock."""

    @property
    def interval_s(self) -> float: ...

    def add(self, block: Packets | Sweeps) -> None: ...

    def update(self, at: float) -> None: ...


class AnalysisWorker(Thread):
    def __init__(self, *analyses: Analysis) -> None:
        super().__init__(name="analysis", daemon=True)
        self.paused = False
        self._turns = dict.fromkeys(analyses, (0.0, 0.0))  # when each last began, and is rested
        self._tasks: SimpleQueue[Callable[[], object] | None] = SimpleQueue()

    def stop(self) -> None:
        self._tasks.put(None)

    def submit(self, work: Callable[..., object], *arguments: object) -> None:
        """Have the worker do something, after all that it was given before."""
        self._tasks.put(partial(work, *arguments))

    def feed(self, block: Packets | Sweeps) -> bool:
        """Say whether the block was taken. None is while the worker is far behind."""
        taken = self._tasks.qsize() < MAX_WAITING
        if taken:
            self.submit(self._add, block)
        return taken

    def _add(self, block: Packets | Sweeps) -> None:
        for analysis in self._turns:
            analysis.add(block)

    def run(self) -> None:
        while True:
            analysis = min(self._turns, key=self._due)
            try:
                task = self._tasks.get(timeout=max(0, self._due(analysis) - now()))
            except Empty:
                task = partial(self._update, analysis)
            if task is None:
                return
            try:
                task()
            except Exception:  # reported like any other fault, and the thread goes on
                sys.excepthook(*sys.exc_info())

    def _due(self, analysis: Analysis) -> float:
        began, rested = self._turns[analysis]
        return max(began + analysis.interval_s, rested)

    def _update(self, analysis: Analysis) -> None:
        began, worked_s = now(), thread_time()  # waiting for another thread earns no rest
        try:
            if not self.paused:
                analysis.update(began)
        finally:
            rest_s = min((thread_time() - worked_s) * _REST_PER_WORK, _LONGEST_REST_S)
            self._turns[analysis] = began, now() + rest_s
