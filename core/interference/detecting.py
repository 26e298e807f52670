"""Names the devices in recordings, by the default method or by a published one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import SightwalkError, option
from sightwalk.core.interference.channel_use import MAX_NAMED, link_channel
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import as_library
from sightwalk.core.interference.results import FALSE_ALARM_RATE, Detections, History, MethodOutput
from sightwalk.core.interference.signature import once_per_range
from sightwalk.core.interference.windows import MIN_SWEEPS, sweeps_of
from sightwalk.core.measurements import Sweeps, SweepSeries, Unit, Walk
from sightwalk.core.stored.store import stored
from sightwalk.core.walks.campaign_file import nearest_plan
from sightwalk.core.walks.opening import WalkSources, open_walks

if TYPE_CHECKING:
    from sightwalk.core.interference.learning import Learned

MAX_FALSE_ALARM_RATE = 0.5
LINK_PACKETS = 200  # that tell the link's channel
FEW_SWEEPS = (
    f"With under {MIN_SWEEPS} sweeps, an unknown's kind is a guess, and it may be a burst of Wi-Fi."
)
DEFAULT_METHOD = "sightwalk"
METHODS = {
    DEFAULT_METHOD: "a matching network, with weighted NNLS for power",
    "nnls": "plain NNLS, as published",
    "cosine": "the signature nearest in angle",
    "cnn-softmax": "the spectrum CNN, naming one device",
    "cnn-sigmoid": "the spectrum CNN, with one output a device",
    "cnn-z": "the softmax CNN, with each input renormalised",
}


class Method(Protocol):
    names: list[str]

    def classify(self, window: Sweeps) -> MethodOutput: ...

    def survey(self, series: SweepSeries) -> History: ...


@dataclass(frozen=True, eq=False)
class ChosenMethod:
    """A method with its settings. It is made ready only for sweeps that have no stored survey."""

    library: Library
    name: str = DEFAULT_METHOD
    false_alarm_rate: float = FALSE_ALARM_RATE
    last_layer: str = ""

    @stored
    def survey(self, sweeps: SweepSeries, unit: Unit) -> History:
        return self._ready[unit](sweeps.frequency_hz).survey(sweeps)

    @cached_property
    def _ready(self) -> dict[Unit, Callable[[NDArray[np.float64]], Method]]:
        make = partial(
            make_method,
            self.name,
            self.library,
            false_alarm_rate=self.false_alarm_rate,
            last_layer=self.last_layer,
        )
        return {unit: once_per_range(partial(make, unit=unit)) for unit in Unit}


def detect(
    sources: WalkSources,
    library: Library | str | Path | None = None,
    *,
    method: str = DEFAULT_METHOD,
    false_alarm_rate: float = FALSE_ALARM_RATE,
    last_layer: str = "",
) -> Detections:
    """List the devices and the unknowns in each recording, with their powers. Rank the channels.

    A CNN learns the device `last_layer` after the others, by retraining that layer alone.
    """
    if method not in METHODS:
        raise SightwalkError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if not 0 < false_alarm_rate <= MAX_FALSE_ALARM_RATE:
        raise SightwalkError(f"Give a false_alarm_rate over 0 and up to {MAX_FALSE_ALARM_RATE}.")
    if last_layer and not method.startswith("cnn"):
        cnn = option('method="cnn-softmax"', "--method cnn-softmax")
        raise SightwalkError(f"{option('last_layer', '--last-layer')} needs a CNN. Add {cnn}.")
    if library is None and method != DEFAULT_METHOD:
        raise SightwalkError(
            f"{method} only names learned devices. Give {option('a library', '--library')}."
        )
    library = Library() if library is None else as_library(library)
    survey = surveyor(library, method, false_alarm_rate, last_layer)
    selection = open_walks(sources)
    histories = []
    for walk, history in selection.each(survey):
        histories.append(history)
        if history.unknowns and len(walk.sweeps) < MIN_SWEEPS:
            selection.warn(walk, FEW_SWEEPS)
    return Detections(histories, library, selection.inputs)


def learn_unknown(
    name: str,
    source: WalkSources,
    library: Library | str | Path | None = None,
    *,
    number: int = 1,
    force: bool = False,
) -> "Learned":
    """Name the unknown that `detect` gives this number, with this library, and learn it."""
    from sightwalk.core.interference.learning import Learned  # brings scipy with it

    library, selection = as_library(library or Library()), open_walks(source)
    if len(selection) != 1:
        raise SightwalkError("Unknowns are numbered within one recording. Give only that one.")
    others = library.without(name) if force and name in library else library
    ((walk, history),) = selection.each(surveyor(library))
    if not 1 <= number <= len(history.unknowns):
        heard = "; ".join(each.title for each in history.unknowns[:MAX_NAMED]) or "none"
        raise SightwalkError(f"{walk.name} has no Unknown {number}. It has {heard}.")
    unknown = history.unknowns[number - 1]
    library = others.with_device(
        name, unknown.sweeps, simulated=walk.info.simulated, source=f"{walk.name}, {unknown.title}"
    )
    return Learned(library, [library[name]], selection.inputs, history.unit)


def surveyor(
    library: Library,
    method: str = DEFAULT_METHOD,
    false_alarm_rate: float = FALSE_ALARM_RATE,
    last_layer: str = "",
) -> Callable[[Walk], History]:
    """Give a function from a walk to what was on the air in it."""
    chosen = ChosenMethod(library, method, false_alarm_rate, last_layer)

    def survey(walk: Walk) -> History:
        unit = walk.info.spectrum_unit
        history = chosen.survey(sweeps_of(walk), unit)
        packets = walk.packets[:: max(len(walk.packets) // LINK_PACKETS, 1)]
        link = link_channel(packets, nearest_plan(walk.path).channel if walk.path else None)
        return replace(history, link=link, name=walk.name, unit=unit)

    return survey


def make_method(
    name: str,
    library: Library,
    frequency_hz: NDArray[np.float64],
    false_alarm_rate: float = FALSE_ALARM_RATE,
    *,
    seed: int = 0,
    last_layer: str = "",
    unit: Unit = Unit.DB,
) -> Method:
    # scipy and torch are slow to import, so each method brings in only what it needs.
    if name == DEFAULT_METHOD:
        from sightwalk.core.interference.detector import Detector

        return Detector(library, frequency_hz, false_alarm_rate, unit)
    if name.startswith("cnn"):
        from sightwalk.core.interference.published.cnn import SpectrumCnn

        first = library.without(last_layer) if last_layer else library
        network = SpectrumCnn(name, first, frequency_hz, seed)
        return SpectrumCnn(name, library, frequency_hz, seed, network) if last_layer else network
    from sightwalk.core.interference.published.matching import Cosine, PlainNnls

    return {"nnls": PlainNnls, "cosine": Cosine}[name](library, frequency_hz, false_alarm_rate)
