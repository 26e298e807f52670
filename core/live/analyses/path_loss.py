"""The path-loss fit of the walk in progress, as the worker thread refits it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sightwalk.core.charts import Chart
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.live.analyses.interferers import Interferers
from sightwalk.core.measurements import Gap, Labels, Marks, Packets, Stream, Sweeps, Unit
from sightwalk.core.pathloss.link import LinkMeter
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.wording import LINK

if TYPE_CHECKING:
    from sightwalk.core.pathloss.device import DeviceMeter
    from sightwalk.core.pathloss.results import Group


@dataclass(frozen=True)
class WalkSoFar:
    """What has been said so far about the walk in progress."""

    marks: Marks
    labels: Labels
    gaps: tuple[Gap, ...]


@dataclass(frozen=True)
class FitSoFar:
    source: str = LINK
    chart: Chart | None = None
    words: str = ""


class LiveFit:
    interval_s = 1.0

    def __init__(self, interferers: Interferers) -> None:
        self.so_far = FitSoFar()
        self.said: WalkSoFar | None = None  # set by the window while a walk is recorded
        self.source = LINK  # or a device's name; set by the window
        self.units = dict.fromkeys(Stream, Unit.DBM)  # set by the window
        self._interferers = interferers
        self._link = LinkMeter()
        self._sweeps: list[Sweeps] = []  # so that another device can be chosen halfway
        self._device: tuple[DeviceMeter, int] | None = None  # with how many blocks it has had

    def restart(self, step_s: float) -> None:
        self.so_far, self._link, self._sweeps, self._device = FitSoFar(), LinkMeter(), [], None

    def add(self, block: Packets | Sweeps) -> None:
        if self.said and isinstance(block, Packets):
            self._link.add(block)
        elif self.said and isinstance(block, Sweeps):
            self._sweeps.append(block)

    def update(self, now_s: float) -> None:
        said, source = self.said, self.source
        if not said or not len(said.marks):
            return
        from sightwalk.core.pathloss.fitting import fit_path_loss  # brings scipy with it
        from sightwalk.core.pathloss.results import fit_chart, readings_chart

        readings = Readings.join([])
        try:
            readings = self._readings(said, source, now_s)
            result = fit_path_loss(readings)
        except SightwalkError as lack:
            some = FitSoFar(source, readings_chart(readings), "more points needed")
            self.so_far = some if len(readings) else FitSoFar(source, words=explain(lack))
        else:
            group = max(result.groups, key=lambda group: group.readings.time_s.max())
            words = ", ".join(filter(None, [_words(group), group.name]))
            self.so_far = FitSoFar(source, fit_chart(result), words)

    def _readings(self, said: WalkSoFar, source: str, now_s: float) -> Readings:
        detector = self._interferers.detector
        if source == LINK:
            return self._link.readings(
                said.marks, said.labels, said.gaps, now_s, self.units[Stream.CSI]
            )
        if detector is None:
            raise SightwalkError(self._interferers.on_air.problem)
        from sightwalk.core.pathloss.device import DeviceMeter

        if self._device is None or self._device[0].name != source:
            self._device = DeviceMeter(detector, source), 0
        meter, had = self._device
        self._device = meter, len(self._sweeps)
        meter.add(Sweeps.join(self._sweeps[had:]))
        return meter.readings(said.marks, said.labels, self.units[Stream.SPECTRUM])


def _words(group: "Group") -> str:
    if len(group.apart) > 1:
        each = (f"{fit.exponent:.2f} {label.word}" for label, fit in group.apart.items())
        return f"n = {', '.join(each)}"
    (fit,) = group.leading.values()
    words = "n = {:.2f} ({:.1f} to {:.1f})".format(fit.exponent, *fit.exponent_ci)
    return " ".join([words, *(label.word for label in group.apart)])
