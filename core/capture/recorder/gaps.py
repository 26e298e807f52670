"""When a stream gave nothing, and why."""

from collections.abc import Callable
from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.capture.analyzers.driver import SILENCE_S
from sightwalk.core.measurements import Gap

ASLEEP = "computer asleep"
CONNECTING = "connecting"
DIAGNOSIS_S = 5.0  # a cause that is found this soon was the cause all along

# Told the time at which a gap begins, and its cause, or else None where it ends.
Edge = Callable[[float, str | None], None]


class GapWatch:
    """A gap runs from the last thing heard to the next, however late it was noticed."""

    def __init__(self, at: float, edge: Edge) -> None:
        self.heard_at = at
        self.cause: str | None = None
        self._began = at
        self._certain_until = -inf  # what is timed before this was only slow to arrive
        self._edge = edge

    def hear(self, times: NDArray[np.float64]) -> None:
        if not len(times):
            return
        if self.cause:
            late = int(np.searchsorted(times, self._certain_until, side="right"))
            if late and times[late - 1] > self._began:
                self._edge(self._began, None)
                self._open(float(times[late - 1]), self.cause)
            if late < len(times):
                self._close(float(times[late]))
        self.heard_at = max(self.heard_at, float(times[-1]))

    def silent(self, at: float, cause: str, *, backdated: bool = False) -> None:
        """Note why nothing is coming, as it was known at this time."""
        if self.cause is None:
            self._open(self.heard_at, cause)
        elif cause != self.cause:
            guessed = self.cause in (Gap.NOT_HEARD, CONNECTING) and at - self._began < DIAGNOSIS_S
            self._open(self._began if backdated or guessed else max(at, self._began), cause)
        else:
            return
        self._certain_until = -inf if cause in (Gap.NOT_HEARD, CONNECTING) else at

    def slept(self, start: float, end: float) -> None:
        self._edge(max(start, self._began), ASLEEP)
        self._edge(end, self.cause)
        self._began = self.heard_at = end

    def _open(self, at: float, cause: str) -> None:
        self._began, self.cause = at, cause
        self._edge(at, cause)

    def _close(self, at: float) -> None:
        false_alarm = self.cause == Gap.NOT_HEARD and at - self.heard_at < SILENCE_S
        self._edge(self._began if false_alarm else max(at, self._began), None)
        self.cause = None
