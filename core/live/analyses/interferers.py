"""The devices on the air, as the worker thread finds them."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import nan
from typing import TYPE_CHECKING, NamedTuple

from sightwalk.core.capture.health import StreamHealth, StreamState
from sightwalk.core.charts import Chart, Line
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import MAX_CHARTED_UNKNOWNS, WINDOW_S, Detection
from sightwalk.core.interference.unknowns import Roster
from sightwalk.core.interference.windows import MIN_SWEEPS
from sightwalk.core.measurements import Packets, Sweeps, Unit
from sightwalk.core.measurements.traces import recent

if TYPE_CHECKING:
    from sightwalk.core.interference.detector import Detector

_CHARTED_S = 120.0
_SETTLE_S = 3.0
_GAP_S = 3.0  # between two readings
_STALE_S, _STALE_SWEEPS = 5.0, 2.5  # whichever is the longer
_WAITING = "Waiting for sweeps from the analyzer."


class _Reading(NamedTuple):
    at: float
    power_dbm: dict[str, float]  # of each device and unknown that was heard


@dataclass(frozen=True)
class OnAir:
    """Either a fresh detection, or the reason why there is none."""

    detection: Detection | None = None
    problem: str = _WAITING
    readings: tuple[_Reading, ...] = ()  # up to the detection's own

    def chart(self, unit: Unit = Unit.DBM) -> Chart:
        """Draw the power of all that was heard in the last while. A line breaks at a gap."""
        readings = list(self.readings[:1])
        for before, reading in pairwise(self.readings):
            if reading.at - before.at > _GAP_S:
                readings.append(_Reading(before.at, {}))
            readings.append(reading)
        time_s = [reading.at - readings[-1].at for reading in readings]
        heard = {name: dbm for reading in readings for name, dbm in reading.power_dbm.items()}
        names = [device.name for device in self.detection.devices] if self.detection else []
        unknowns = sorted(heard.keys() - names, key=lambda name: -heard[name])
        unknowns = sorted(unknowns[:MAX_CHARTED_UNKNOWNS])
        layers = [
            Line(
                time_s, [r.power_dbm.get(name, nan) for r in readings], name, ink, name in unknowns
            )
            for ink, name in enumerate(names + unknowns)
            if name in heard
        ]
        return Chart("Power per device", "Time before now (s)", f"NNLS power ({unit})", layers)


class Interferers:
    interval_s = 0.5

    def __init__(self) -> None:
        self.on_air = OnAir()
        self.analyzer = StreamHealth()  # set by the session
        self.detector: Detector | None = None
        self.library = Library()
        self._refusal = ""  # of this library for this sweep range
        self._sweeps = Sweeps.empty()
        self._readings: list[_Reading] = []
        self._roster = Roster()

    def use_library(self, library: Library) -> None:
        self.library = library
        self._forget()

    def add(self, block: Packets | Sweeps) -> None:
        if isinstance(block, Sweeps):
            if not block.same_range(self._sweeps):
                self._forget()
                self._roster.known.clear()
            self._sweeps = recent(self._sweeps, block, 2 * WINDOW_S)

    def update(self, at: float) -> None:
        self._readings = [each for each in self._readings if each.at > at - _CHARTED_S]
        if self._is_stale(at):
            self.on_air = OnAir()
            return
        try:
            detection = self._ready_detector().detect(self._sweeps)
        except SightwalkError as error:
            self.on_air = OnAir(problem=explain(error))
            return
        # In the first few sweeps, any burst of Wi-Fi would pass for a carrier.
        settled = len(self._sweeps) >= MIN_SWEEPS or self.analyzer.sweep_s > _SETTLE_S / MIN_SWEEPS
        unknowns = self._roster.identify(detection.unknowns if settled else [])
        detection = replace(detection, unknowns=unknowns)
        heard = {device.name: device.power_dbm for device in detection.present}
        heard |= {unknown.name: unknown.power_dbm for unknown in unknowns}
        self._readings.append(_Reading(at, heard))
        self.on_air = OnAir(detection, "", tuple(self._readings))

    def _is_stale(self, at: float) -> bool:
        if self.analyzer.state is not StreamState.LIVE or not len(self._sweeps):
            return True
        age_s = at - float(self._sweeps.time_s[-1])
        return age_s > max(_STALE_S, _STALE_SWEEPS * self.analyzer.sweep_s)

    def _ready_detector(self) -> "Detector":
        from sightwalk.core.interference.detector import Detector  # brings scipy with it

        if self._refusal:
            raise SightwalkError(self._refusal)
        try:
            self.detector = self.detector or Detector(
                self.library, self._sweeps.frequency_hz, unit=self.analyzer.unit
            )
        except SightwalkError as error:
            self._refusal = explain(error)
            raise
        return self.detector

    def _forget(self) -> None:
        self.detector, self._refusal, self._readings = None, "", []
