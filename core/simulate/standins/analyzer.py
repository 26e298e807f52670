"""What the analyzer stand-ins share: the walk's sweeps, at the range and the pace of the unit."""

from abc import abstractmethod
from collections.abc import Iterator
from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Sweeps, blocks
from sightwalk.core.measurements.sweeps import sweeps_at
from sightwalk.core.simulate.standins.playback import PtyStandIn

FLOOR_DBM = -105.0
ATTENTIVE_S = 0.05  # after a command, another is likely


class AnalyzerStandIn(PtyStandIn[Sweeps]):
    """A sweep ends with the first of the walk's that leaves it the time that the unit needs."""

    _in_menu = False
    _commanded_at = _earliest_end_s = -inf
    _played_s = -inf  # the walk's time at the last sweep taken from it
    _sweep_s = 0.0
    _frequency_hz = np.empty(0)
    _levels_dbm: NDArray[np.float32] | None = None

    def exchange(self, received: bytes) -> bytes:
        """Take bytes and give bytes, with no port or thread, at the time on its clock."""
        self._work(received)
        sent = bytes(self._outgoing)
        self._outgoing.clear()
        return sent

    @abstractmethod
    def _work(self, received: bytes) -> None:
        """Add to the outgoing bytes all that the unit would have sent by now."""

    def _lap(self, number: int) -> Iterator[tuple[float, Sweeps]]:
        if not len(self._walk.sweeps):
            raise FormatError(f"{self._walk.name} holds no sweeps. Choose another file.")
        for block in blocks(self._walk.sweeps, 64):
            for row, time_s in enumerate(block.time_s.tolist()):
                yield time_s, block[row : row + 1]

    def _step(self) -> bool:
        if self._flush():
            if received := self._pty.read():
                self._commanded_at = self._clock()
            self._work(received)
        return not self._flush() or self._clock() - self._commanded_at < ATTENTIVE_S

    def _take_due(self) -> Sweeps | None:
        if self._next and self._seconds_to_next() <= 0:
            self._played_s = self._next[0]
        return super()._take_due()

    def _begin_sweep(
        self, frequency_hz: NDArray[np.float64], seconds: float, *, as_recorded: bool = False
    ) -> None:
        """With `as_recorded`, the walk's own pace shows how quick its unit was."""
        start_s = self._played_s  # above real time, the reader's delays do not count
        if self._speed <= 1 and self.began is not None:
            start_s = (self._clock() - self.began) * self._speed
        self._earliest_end_s = -inf if as_recorded else start_s + seconds
        self._frequency_hz, self._sweep_s, self._levels_dbm = frequency_hz, seconds, None

    def _measured_dbm(self) -> NDArray[np.float32]:
        """Give the sweep's levels so far. Once it has given them all, begin another."""
        while self._next and self._next[0] < self._earliest_end_s and self._seconds_to_next() <= 0:
            self._next = next(self._items, None)
        if not self._next:
            return np.empty(0, np.float32)
        beyond_s = max(self._earliest_end_s - self._next[0], 0)
        if (left_s := self._seconds_to_next() * self._speed + beyond_s) >= self._sweep_s:
            return np.empty(0, np.float32)
        if self._levels_dbm is None:  # where the walk has nothing, the air is quiet
            levels = sweeps_at(self._next[1], self._frequency_hz).power_dbm[0]
            self._levels_dbm = np.where(np.isfinite(levels), levels, np.float32(FLOOR_DBM))
        if left_s <= 0:
            self._take_due()
            return self._levels_dbm
        points = len(self._levels_dbm)
        return self._levels_dbm[: min(int(points * (1 - left_s / self._sweep_s)), points - 1)]
