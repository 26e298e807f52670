"""The path-loss fit of the walk in progress, as the worker thread refits it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sightwalk.core.charts import Chart
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.measurements import Gap, Labels, Marks, Packets, Sweeps
from sightwalk.core.pathloss.link import LinkMeter
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.wording import LINK
from sightwalk.gui.live.interferers import Interferers

if TYPE_CHECKING:
    from sightwalk.core.pathloss.device import DeviceMeter


@dataclass(frozen=True)
class Said:
    """What has been said so far about the walk in progress."""

    marks: Marks
    labels: Labels
    gaps: tuple[Gap, ...]


@dataclass(frozen=True)
class FitSoFar:
    source: str = LINK
    chart: Chart | None = None
    words: str = ""


class GrowingFit:
    interval_s = 1.0

    def __init__(self, interferers: Interferers) -> None:
        self.so_far = FitSoFar()
        self.said: Said | None = None  # set by the window while a walk is recorded
        self.source = LINK  # or a device's name; set by the window
        self._interferers = interferers
        self._last_said: Said | None = None  # so that a finished walk can show another source
        self._link = LinkMeter()
        self._sweeps: list[Sweeps] = []  # so that another device can be chosen halfway
        self._device: tuple[DeviceMeter, int] | None = None  # with how many blocks it has had

    def restart(self, step_s: float) -> None:
        self.so_far, self._link, self._sweeps, self._device = FitSoFar(), LinkMeter(), [], None
        self._last_said = None

    def add(self, block: Packets | Sweeps) -> None:
        if self.said and isinstance(block, Packets):
            self._link.add(block)
        elif self.said and isinstance(block, Sweeps):
            self._sweeps.append(block)

    def update(self, now_s: float) -> None:
        said, source = self.said or self._last_said, self.source
        unchanged = not self.said and self.so_far.source == source
        self._last_said = said
        if not said or not len(said.marks) or unchanged:
            return
        from sightwalk.core.pathloss.figures import fit_chart, readings_chart
        from sightwalk.core.pathloss.fitting import fit_path_loss  # brings scipy with it

        readings = Readings.join([])
        try:
            readings = self._readings(said, source)
            result = fit_path_loss(readings)
        except SightwalkError as lack:
            some = FitSoFar(source, readings_chart(readings), "more points needed")
            self.so_far = some if len(readings) else FitSoFar(source, words=explain(lack))
        else:
            fit, (low, high) = result.together, result.together.exponent_ci
            words = f"n = {fit.exponent:.2f} ({low:.1f} to {high:.1f})"
            self.so_far = FitSoFar(source, fit_chart(result, apart=False), words)

    def _readings(self, said: Said, source: str) -> Readings:
        detector = self._interferers.detector
        if source == LINK:
            return self._link.readings(said.marks, said.labels, said.gaps)
        if detector is None:
            raise SightwalkError(self._interferers.on_air.problem)
        from sightwalk.core.pathloss.device import DeviceMeter

        if self._device is None or self._device[0].name != source:
            self._device = DeviceMeter(detector, source), 0
        meter, had = self._device
        self._device = meter, len(self._sweeps)
        meter.add(Sweeps.join(self._sweeps[had:]))
        return meter.readings(said.marks, said.labels)
