"""The path-loss fit of the walk in progress, as the worker thread refits it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sightwalk.core.charts import Chart
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.live.analyses.interferers import Interferers
from sightwalk.core.live.analyses.worker import in_walk_time
from sightwalk.core.measurements import Gap, Labels, Marks, Packets, Sweeps, Unit
from sightwalk.core.pathloss.link import NO_RSSI, LinkMeter
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.wording import LINK

if TYPE_CHECKING:
    from sightwalk.core.pathloss.device import DeviceMeter
    from sightwalk.core.pathloss.results import Group


@dataclass(frozen=True)
class WalkSoFar:
    """What the fit needs beside the measurements, in seconds from the walk's start."""

    marks: Marks
    labels: Labels
    gaps: tuple[Gap, ...]
    source: str = LINK  # or the name of the device that the marks are measured from
    unit: Unit = Unit.DBM


@dataclass(frozen=True)
class FitSoFar:
    source: str = LINK
    chart: Chart | None = None
    words: str = ""


_NO_FIT = FitSoFar()  # one object, since the screen redraws for each new one


class LiveFit:
    interval_s = 1.0

    def __init__(self, interferers: Interferers) -> None:
        self.so_far = _NO_FIT
        self.walk: WalkSoFar | None = None  # set by the session while a walk is recorded
        self.hidden = False  # set by the screen
        self._put_off: WalkSoFar | None = None  # while hidden, since the walk may end meanwhile
        self._origin = 0.0
        self._interferers = interferers
        self._link = LinkMeter()
        self._sweeps: list[Sweeps] = []  # so that another device can be chosen halfway
        self._device: tuple[DeviceMeter, int] | None = None  # with how many blocks it has had
        self._fitted: object = None  # what `so_far` was made from

    def begin_walk(self, origin: float) -> None:
        self._origin = origin
        self.so_far, self._link, self._sweeps, self._device = _NO_FIT, LinkMeter(), [], None
        self._fitted = self._put_off = None

    def add(self, block: Packets | Sweeps) -> None:
        if self.walk and isinstance(block, Packets):
            self._link.add(in_walk_time(block, self._origin))
        elif self.walk and isinstance(block, Sweeps):
            self._sweeps.append(in_walk_time(block, self._origin))

    def update(self, at: float) -> None:
        walk = self.walk or self._put_off
        self._put_off = walk if (hidden := self.hidden) else None
        if hidden or not walk:
            return
        if walk.source == LINK and self._link.lacks_rssi:  # said before any mark is made in vain
            self.so_far = FitSoFar(words=NO_RSSI)
            return
        if not len(walk.marks):  # yet, or since an undo
            self.so_far, self._fitted = _NO_FIT, None
            return
        from sightwalk.core.pathloss.fitting import fit_path_loss  # brings scipy with it
        from sightwalk.core.pathloss.results import fit_chart, readings_chart

        readings = Readings.join([])
        try:
            readings = self._readings(walk, at - self._origin)
            if (fitted := (walk.source, _content(readings))) == self._fitted:
                return  # as between two points
            self._fitted = fitted
            result = fit_path_loss(readings)
        except SightwalkError as lack:
            self._fitted = None
            some = FitSoFar(walk.source, readings_chart(readings), "more points needed")
            self.so_far = some if len(readings) else FitSoFar(walk.source, words=explain(lack))
        else:
            group = max(result.groups, key=lambda group: group.readings.time_s.max())
            words = ", ".join(filter(None, [_words(group), group.name]))
            self.so_far = FitSoFar(walk.source, fit_chart(result), words)

    def _readings(self, walk: WalkSoFar, end_s: float) -> Readings:
        detector = self._interferers.detector
        if walk.source == LINK:
            return self._link.readings(walk.marks, walk.labels, walk.gaps, end_s, walk.unit)
        if detector is None:
            raise SightwalkError(self._interferers.on_air.problem)
        from sightwalk.core.pathloss.device import DeviceMeter

        if self._device is None or self._device[0].name != walk.source:
            self._device = DeviceMeter(detector, walk.source), 0
        meter, had = self._device
        self._device = meter, len(self._sweeps)
        meter.add(Sweeps.join(self._sweeps[had:]))
        return meter.readings(walk.marks, walk.labels, walk.unit)


def _content(readings: Readings) -> object:
    columns = readings.distance_m, readings.power_dbm, readings.weakest_dbm, readings.label
    return readings.origins, [column.tobytes() for column in columns]


def _words(group: "Group") -> str:
    if len(group.apart) > 1:
        each = (f"{fit.exponent:.2f} {label.word}" for label, fit in group.apart.items())
        return f"n = {', '.join(each)}"
    (fit,) = group.leading.values()
    words = "n = {:.2f} ({:.1f} to {:.1f})".format(fit.exponent, *fit.exponent_ci)
    return " ".join([words, *(label.word for label in group.apart)])
