"""The two methods that match a window's mean spectrum against the signatures."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.library import Library
from sightwalk.core.interference.methods import Judgement
from sightwalk.core.interference.nnls import Solver
from sightwalk.core.interference.published.comparator import Comparator, spectrum_mw
from sightwalk.core.interference.windows import windows
from sightwalk.core.measurements import Sweeps

OVER_FLOOR = 10.0
USUAL_COSINE = 0.5


class _Matching(Comparator):
    """The threshold is the output that the background passes at the false-alarm rate."""

    def __init__(
        self, library: Library, frequency_hz: NDArray[np.float64], false_alarm_rate: float
    ) -> None:
        super().__init__(library, frequency_hz)
        self._solver = Solver(self.signatures)
        empty = [self.output(w).max() for recording in self.backgrounds for w in windows(recording)]
        self.threshold = float(np.quantile(empty, 1 - false_alarm_rate)) if empty else None

    @abstractmethod
    def output(self, window: Sweeps) -> NDArray[np.float64]: ...


class PlainNnls(_Matching):
    _last: Sequence[int] = ()  # the last window's devices, which the next likely shares

    def output(self, window: Sweeps) -> NDArray[np.float64]:
        power_mw = self._solver.solve(spectrum_mw(window), self._last)
        self._last = np.flatnonzero(power_mw).tolist()
        return power_mw

    def judge(self, window: Sweeps) -> Judgement:
        power_mw = self.output(window)
        threshold = self.threshold or OVER_FLOOR * np.quantile(spectrum_mw(window), 0.1)
        return Judgement(power_mw > threshold, power_mw)

    def power_mw(self, window: Sweeps, present: NDArray[np.bool_]) -> NDArray[np.float64]:
        return self.output(window) * present


class Cosine(_Matching):
    def output(self, window: Sweeps) -> NDArray[np.float64]:
        spectrum = spectrum_mw(window)
        lengths = np.linalg.norm(self.signatures, axis=0) * np.linalg.norm(spectrum)
        return np.asarray(spectrum @ self.signatures / np.maximum(lengths, np.finfo(float).tiny))

    def judge(self, window: Sweeps) -> Judgement:
        cosine = self.output(window)
        nearest = np.arange(len(cosine)) == cosine.argmax()
        return Judgement(nearest & (cosine > (self.threshold or USUAL_COSINE)), cosine)
