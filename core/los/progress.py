"""Saying how far training has come."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import inf

from sightwalk.core.charts import Chart

_UPDATE_EVERY_S = 0.2  # within one stage


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float  # of the whole job
    seconds_left: float | None = None  # None until it can be told
    curves: tuple[Chart, ...] = ()  # of the network now in training, or else of the last one


ProgressCallback = Callable[[Progress], None]


@dataclass
class _WholeJob:
    began_s: float = field(default_factory=time.monotonic)
    updated_s: float = -inf
    stage: str = ""
    curves: tuple[Chart, ...] = ()


@dataclass(frozen=True)
class ProgressScope:
    """A job, or one part of it. The code that does the work counts from 0 to 1 either way."""

    _callback: ProgressCallback | None = None
    _job: _WholeJob = field(default_factory=_WholeJob)  # shared by all the parts
    _stage: str = ""
    _start: float = 0.0
    _share: float = 1.0

    @property
    def curves(self) -> tuple[Chart, ...]:
        """The newest that were given, anywhere in the job."""
        return self._job.curves

    def part(self, start: float, end: float, stage: str = "") -> "ProgressScope":
        return replace(
            self,
            _stage=", ".join(filter(None, [self._stage, stage])),
            _start=self._start + start * self._share,
            _share=(end - start) * self._share,
        )

    def split(self, stages: Sequence[str]) -> list["ProgressScope"]:
        """Divide equally."""
        count = len(stages)
        return [self.part(i / count, (i + 1) / count, stage) for i, stage in enumerate(stages)]

    def update(self, done: float, curves: Sequence[Chart] = ()) -> None:
        """Say what share of this part is done."""
        job, stage, now_s = self._job, self._stage, time.monotonic()
        job.curves = tuple(curves) or job.curves
        if not self._callback or (job.stage == stage and now_s - job.updated_s < _UPDATE_EVERY_S):
            return
        job.stage, job.updated_s = stage, now_s
        fraction = min(1.0, self._start + done * self._share)
        left_s = (now_s - job.began_s) * (1 - fraction) / fraction if fraction > 0.05 else None
        self._callback(Progress(stage[:1].upper() + stage[1:], fraction, left_s, job.curves))
