"""The devices on the air, as the worker thread finds them."""

from dataclasses import dataclass
from math import nan
from typing import TYPE_CHECKING

from sightwalk.core.capture.health import StreamHealth, StreamState
from sightwalk.core.charts import Chart, Line
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import WINDOW_S, Detection
from sightwalk.core.measurements import Packets, Sweeps, Unit
from sightwalk.core.measurements.traces import recent

if TYPE_CHECKING:
    from sightwalk.core.interference.detector import Detector

_CHARTED_S = 120.0
_STALE_S, _STALE_SWEEPS = 5.0, 2.5  # whichever is the longer
_WAITING = "Waiting for sweeps from the analyzer."


@dataclass(frozen=True)
class OnAir:
    """Either a fresh detection, or the reason why there is none."""

    detection: Detection | None = None
    problem: str = _WAITING
    earlier: tuple[tuple[float, Detection], ...] = ()  # each with its age in seconds

    def chart(self, unit: Unit = Unit.DBM) -> Chart:
        """Draw the power of every device that was on the air in the last while."""
        time_s = [-age_s for age_s, _ in self.earlier]
        found = [detection for _, detection in self.earlier]
        layers = [
            Line(time_s, [device.power_dbm for device in over_time], over_time[0].name, ink)
            for ink, over_time in enumerate(zip(*(each.devices for each in found), strict=True))
            if any(device.present for device in over_time)
        ]
        if any(each.unknown for each in found):
            unknown_dbm = [each.unknown.power_dbm if each.unknown else nan for each in found]
            layers.append(Line(time_s, unknown_dbm, "Unknown", "text", dashed=True))
        return Chart("Power per device", "Time before now (s)", f"NNLS power ({unit})", layers)


class Interferers:
    interval_s = 0.5

    def __init__(self) -> None:
        self.on_air = OnAir()
        self.analyzer = StreamHealth()  # set by the session
        self.detector: Detector | None = None
        self._library = Library()
        self._refusal = ""  # of this library for this sweep range
        self._sweeps = Sweeps.empty()
        self._found: list[tuple[float, Detection]] = []

    def use_library(self, library: Library) -> None:
        self._library = library
        self._forget()

    def add(self, block: Packets | Sweeps) -> None:
        if isinstance(block, Sweeps):
            if not block.same_range(self._sweeps):
                self._forget()
            self._sweeps = recent(self._sweeps, block, 2 * WINDOW_S)

    def update(self, at: float) -> None:
        self._found = [each for each in self._found if each[0] > at - _CHARTED_S]
        if self._is_stale(at):
            self.on_air = OnAir()
            return
        try:
            detection = self._ready_detector().detect(self._sweeps)
        except SightwalkError as error:
            self.on_air = OnAir(problem=explain(error))
            return
        self._found.append((at, detection))
        earlier = tuple((at - time_s, found) for time_s, found in self._found)
        self.on_air = OnAir(detection, "", earlier)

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
            self.detector = self.detector or Detector(self._library, self._sweeps.frequency_hz)
        except SightwalkError as error:
            self._refusal = explain(error)
            raise
        return self.detector

    def _forget(self) -> None:
        self.detector, self._refusal, self._found = None, "", []
