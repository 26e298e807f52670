"""What the published methods share: mean spectra as signatures, and plain NNLS for power."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError, NotEnoughDataError
from sightwalk.core.interference.detection import DevicePower, History
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.methods import Judgement
from sightwalk.core.interference.nnls import Solver
from sightwalk.core.interference.signature import describe_range, mean_mw
from sightwalk.core.interference.windows import no_sweeps, windows
from sightwalk.core.measurements import Sweeps, SweepSeries, to_dbm, to_mw


def spectrum_mw(sweeps: Sweeps) -> NDArray[np.float64]:
    return np.nan_to_num(mean_mw(sweeps))


class Comparator(ABC):
    def __init__(self, library: Library, frequency_hz: NDArray[np.float64]) -> None:
        if not library.signatures:
            raise NotEnoughDataError("The library has no devices yet. Learn one first.")
        self.frequency_hz = frequency_hz
        self.lessons = {
            signature.name: signature.lesson
            for signature in library.signatures
            if np.array_equal(signature.lesson.frequency_hz, frequency_hz)
        }
        self.names = list(self.lessons)
        self.left_out = {
            name: f"{name} was not learned on this sweep of {describe_range(frequency_hz)}, and "
            "only the default method carries a signature over."
            for name in library.names
            if name not in self.lessons
        }
        if not self.lessons:
            raise MismatchError(f"No signature fits: {next(iter(self.left_out.values()))}")
        self.backgrounds = [
            background.lesson
            for background in library.backgrounds
            if np.array_equal(background.lesson.frequency_hz, frequency_hz)
        ]
        spectra = np.array([spectrum_mw(lesson) for lesson in self.lessons.values()])
        self.signatures = spectra.T / spectra.max(axis=1)  # [bin, device]

    @abstractmethod
    def judge(self, window: Sweeps) -> Judgement: ...

    def power_mw(self, window: Sweeps, present: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Solve for the powers of the devices that were named."""
        power_mw = np.zeros(len(present))
        if present.any():
            power_mw[present] = Solver(self.signatures[:, present]).solve(spectrum_mw(window))
        return power_mw

    def survey(self, series: SweepSeries) -> History:
        """A device is on the air if at least half of the windows name it."""
        spans_s, named, powers_mw = [], [], []
        for window in windows(series):
            if np.isfinite(window.power_dbm).any():
                spans_s.append(window.time_s[[0, -1]])
                named.append(self.judge(window).present)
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
        return History(np.array(spans_s), power_dbm, np.full(len(spans_s), -np.inf), devices, None)
