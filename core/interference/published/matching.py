"""What the published methods share, and the two that match a window's mean spectrum."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.nnls import NnlsSolver
from sightwalk.core.interference.results import DevicePower, History, MethodOutput
from sightwalk.core.interference.signature import describe_range, mean_mw
from sightwalk.core.interference.windows import SURVEYING, no_sweeps, windows
from sightwalk.core.measurements import Sweeps, SweepSeries, to_dbm, to_mw

# Thresholds for a library with no background to set them by. Both are judgements.
OVER_FLOOR = 10.0
USUAL_COSINE = 0.5


def spectrum_mw(sweeps: Sweeps) -> NDArray[np.float64]:
    return np.nan_to_num(mean_mw(sweeps))


class Comparator(ABC):
    def __init__(self, library: Library, frequency_hz: NDArray[np.float64]) -> None:
        library.check_not_empty()
        self.frequency_hz = frequency_hz
        self.references = {
            signature.name: signature.sweeps
            for signature in library.signatures
            if np.array_equal(signature.sweeps.frequency_hz, frequency_hz)
        }
        self.names = list(self.references)
        self.left_out = {
            name: f"{name} was not learned on this sweep of {describe_range(frequency_hz)}, and "
            "only the default method carries a signature over."
            for name in library.names
            if name not in self.references
        }
        if not self.references:
            raise MismatchError(f"No signature fits: {next(iter(self.left_out.values()))}")
        self.backgrounds = [
            background.sweeps
            for background in library.backgrounds
            if np.array_equal(background.sweeps.frequency_hz, frequency_hz)
        ]
        spectra = np.array([spectrum_mw(reference) for reference in self.references.values()])
        self.signatures = spectra.T / spectra.max(axis=1)  # [bin, device]

    @abstractmethod
    def classify(self, window: Sweeps) -> MethodOutput: ...

    def power_mw(self, window: Sweeps, present: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Solve for the powers of the devices that were named."""
        power_mw = np.zeros(len(present))
        if present.any():
            power_mw[present] = NnlsSolver(self.signatures[:, present]).solve(spectrum_mw(window))
        return power_mw

    def survey(self, series: SweepSeries) -> History:
        """A device is on the air if at least half of the windows name it."""
        spans_s, named, powers_mw = [], [], []
        for window in windows(series, stage=SURVEYING):
            if np.isfinite(window.power_dbm).any():
                spans_s.append(window.time_s[[0, -1]])
                named.append(self.classify(window).present)
                powers_mw.append(self.power_mw(window, named[-1]))
        if not named:
            raise no_sweeps()
        present = np.mean(named, axis=0) >= 0.5
        power_dbm = to_dbm(np.array(powers_mw) * present)
        mean_dbm = to_dbm(to_mw(power_dbm).mean(axis=0))
        devices = [
            DevicePower(name, bool(present[n]), float(mean_dbm[n]), np.nan, np.nan)
            for n, name in enumerate(self.names)
        ]
        return History(np.array(spans_s), power_dbm, devices, self.left_out)


class _Matching(Comparator):
    """The threshold is the output that the background passes at the false-alarm rate."""

    def __init__(
        self, library: Library, frequency_hz: NDArray[np.float64], false_alarm_rate: float
    ) -> None:
        super().__init__(library, frequency_hz)
        self._solver = NnlsSolver(self.signatures)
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

    def classify(self, window: Sweeps) -> MethodOutput:
        power_mw = self.output(window)
        threshold = self.threshold or OVER_FLOOR * np.quantile(spectrum_mw(window), 0.1)
        return MethodOutput(power_mw > threshold, power_mw)

    def power_mw(self, window: Sweeps, present: NDArray[np.bool_]) -> NDArray[np.float64]:
        return self.output(window) * present


class Cosine(_Matching):
    def output(self, window: Sweeps) -> NDArray[np.float64]:
        spectrum = spectrum_mw(window)
        lengths = np.linalg.norm(self.signatures, axis=0) * np.linalg.norm(spectrum)
        return np.asarray(spectrum @ self.signatures / np.maximum(lengths, np.finfo(float).tiny))

    def classify(self, window: Sweeps) -> MethodOutput:
        cosine = self.output(window)
        nearest = np.arange(len(cosine)) == cosine.argmax()
        return MethodOutput(nearest & (cosine > (self.threshold or USUAL_COSINE)), cosine)
