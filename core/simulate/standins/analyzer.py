"""What the analyzer stand-ins share: the walk's sweeps, at whatever range is asked for."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Sweeps, blocks
from sightwalk.core.measurements.retuning import sweeps_at
from sightwalk.core.simulate.standins.playback import PtyStandIn

FLOOR_DBM = -105.0


class AnalyzerStandIn(PtyStandIn[Sweeps]):
    def _lap(self, number: int) -> Iterator[tuple[float, Sweeps]]:
        if not len(self._walk.sweeps):
            raise FormatError(f"{self._walk.name} holds no sweeps. Choose another file.")
        for block in blocks(self._walk.sweeps, 64):
            for row, time_s in enumerate(block.time_s.tolist()):
                yield time_s, block[row : row + 1]


def levels_dbm(sweep: Sweeps, frequency_hz: NDArray[np.float64]) -> NDArray[np.float32]:
    """Read one sweep at these frequencies. Where the walk has nothing, the air is quiet."""
    levels = sweeps_at(sweep, frequency_hz).power_dbm[0]
    return np.where(np.isfinite(levels), levels, np.float32(FLOOR_DBM))
