"""Every way of naming devices, behind one interface, so that they can be compared."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import FALSE_ALARM_RATE, History
from sightwalk.core.measurements import Sweeps, SweepSeries

DEFAULT_METHOD = "sightwalk"
METHODS = {
    DEFAULT_METHOD: "a likelihood test on hit rates, with weighted NNLS for power",
    "nnls": "plain NNLS, as published",
    "cosine": "the signature nearest in angle",
    "cnn-softmax": "the spectrum CNN, naming one device",
    "cnn-sigmoid": "the spectrum CNN, with one output a device",
    "cnn-z": "the softmax CNN, with each input renormalised",
}


@dataclass(frozen=True, eq=False)
class MethodOutput:
    """One value for each of a method's `names`."""

    present: NDArray[np.bool_]
    output: NDArray[np.float64]  # what the method goes by: milliwatts, a cosine or a probability


class Method(Protocol):
    names: list[str]
    left_out: dict[str, str]  # the signatures that it cannot use on this range, each with why

    def judge(self, window: Sweeps) -> MethodOutput: ...

    def survey(self, series: SweepSeries) -> History: ...


def make_method(
    name: str,
    library: Library,
    frequency_hz: NDArray[np.float64],
    false_alarm_rate: float = FALSE_ALARM_RATE,
    *,
    seed: int = 0,
    added: str = "",
) -> Method:
    """Train a method. A CNN learns the device `added` afterwards, by its last layer alone."""
    # scipy and torch are slow to import, so each method brings in only what it needs.
    if name == DEFAULT_METHOD:
        from sightwalk.core.interference.detector import Detector

        return Detector(library, frequency_hz, false_alarm_rate)
    if name.startswith("cnn"):
        from sightwalk.core.interference.published.cnn import SpectrumCnn

        if not added:
            return SpectrumCnn.trained(name, library, frequency_hz, seed)
        return SpectrumCnn.trained(name, library.without(added), frequency_hz, seed).extended(
            library
        )
    from sightwalk.core.interference.published.matching import Cosine, PlainNnls

    return {"nnls": PlainNnls, "cosine": Cosine}[name](library, frequency_hz, false_alarm_rate)
