"""Which packets make a window: the one rule that training, scoring and the indicator share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Layout, Packets

# These are judgements.
MAX_WINDOW_PACKETS = 1000
USUAL_RATE_HZ = 100.0  # a walker then moves about 1 cm from one packet to the next
THINNED_ABOVE = 1.5  # times the model's rate
_RATE_HISTORY = 32  # packets, over which a stream's rate is measured

Fits = Callable[[Layout], bool]  # says whether a model takes such packets


@dataclass(frozen=True)
class WindowRule:
    """A window is a count of packets, and at this rate also a length of time."""

    packets: int
    rate_hz: float

    @property
    def seconds(self) -> float:
        return self.packets / self.rate_hz

    @property
    def gap_s(self) -> float:
        """No window spans a longer silence than this."""
        return max(0.5, 10 / self.rate_hz)


class PacketPicker:
    """Picks the packets that a model sees, from blocks in time order.

    The choice depends only on past packets, so it is the same however the stream is cut up.
    """

    def __init__(self, rate_hz: float, fits: Fits) -> None:
        self._rate_hz = rate_hz
        self._fits = fits
        self.unfit = 0  # packets so far that were passed over for their tones alone
        self._history_s: NDArray[np.float64] = np.empty(0)

    def pick(self, packets: Packets) -> NDArray[np.intp]:
        """Give the rows to keep. Their CSI is not read."""
        offered, fitting = packets.usable & packets.has_csi, packets.layouts.where(self._fits)
        self.unfit += int(np.count_nonzero(offered & ~fitting))
        rows = np.flatnonzero(offered & fitting)
        return rows[~self._surplus(packets.time_s[rows])]

    def _surplus(self, new_s: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Where the stream is too fast, mark all but the first packet in each step of the grid."""
        time_s = np.concatenate([self._history_s, new_s])
        index = np.arange(len(self._history_s), len(time_s))
        self._history_s = time_s[-_RATE_HISTORY:]
        behind = np.minimum(index, _RATE_HISTORY)
        fast = (new_s - time_s[index - behind]) * self._rate_hz * THINNED_ABOVE < behind
        step = np.floor(time_s * self._rate_hz)
        return np.asarray(fast & (step[index] == step[index - 1]))


def window_sums(values: NDArray[np.generic], window: int) -> NDArray[np.float64]:
    """Sum every `window` values in a row, along the first axis."""
    running = np.cumsum(values, axis=0, dtype=np.float64)
    return np.concatenate([running[window - 1 : window], running[window:] - running[:-window]])
