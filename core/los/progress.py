"""Saying how far training has come."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import inf

from sightwalk.core.charts import Chart

_REPORT_EVERY_S = 0.2


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float  # of the whole job
    seconds_left: float | None = None  # None until it can be told
    curves: tuple[Chart, ...] = ()  # of the network now in training, or else of the last one


ProgressCallback = Callable[[Progress], None]


def ignore(progress: Progress) -> None:
    """Report to nobody."""


@dataclass
class _Job:
    report: ProgressCallback
    began_s: float = field(default_factory=time.monotonic)
    reported_s: float = -inf
    stage: str = ""
    curves: tuple[Chart, ...] = ()


@dataclass(frozen=True)
class ProgressScope:
    """One part of a job. The code that does it need not know which part."""

    _job: _Job
    _stage: str = ""
    _start: float = 0.0
    _share: float = 1.0

    @classmethod
    def reporting_to(cls, report: ProgressCallback) -> "ProgressScope":
        return cls(_Job(report))

    @property
    def curves(self) -> tuple[Chart, ...]:
        """The newest that were shown, anywhere in the job."""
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

    def show(self, done: float, curves: Sequence[Chart] = ()) -> None:
        """Say what share of this part is done."""
        job, now_s = self._job, time.monotonic()
        job.curves = tuple(curves) or job.curves
        if job.stage == self._stage and now_s - job.reported_s < _REPORT_EVERY_S:
            return
        job.stage, job.reported_s = self._stage, now_s
        fraction = min(1.0, self._start + done * self._share)
        left_s = (now_s - job.began_s) * (1 - fraction) / fraction if fraction > 0.05 else None
        job.report(
            Progress(self._stage[:1].upper() + self._stage[1:], fraction, left_s, job.curves)
        )
