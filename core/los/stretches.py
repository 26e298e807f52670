"""A model's verdict on each stop or stretch of a walk."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import isnan

from sightwalk.core.charts import Result, Table
from sightwalk.core.los.looks import Looks, StretchVerdict, stretches_of
from sightwalk.core.los.record.standing import TrackRecord
from sightwalk.core.measurements import Label, Labels, Walk
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.wording import clock

_ONE_LABEL = 0.8  # a judgement: the share of a stretch under a label, for it to have that label


@dataclass(frozen=True, eq=False, repr=False)
class StretchVerdicts(Result):
    """A sequence of verdicts, with the walk's own labels to set them beside."""

    verdicts: Sequence[StretchVerdict]
    labels: Labels
    record: TrackRecord
    inputs: Inputs = field(default_factory=Inputs)

    @classmethod
    def of(
        cls,
        walk: Walk,
        looks: Looks,
        record: TrackRecord,
        stretches: Iterable[tuple[float, float]] | None = None,
    ) -> "StretchVerdicts":
        spans = stretches_of(walk) if stretches is None else stretches
        return cls([looks.verdict(*span, record) for span in spans], walk.labels, record)

    def __len__(self) -> int:
        return len(self.verdicts)

    def __getitem__(self, index: int) -> StretchVerdict:
        return self.verdicts[index]

    def __iter__(self) -> Iterator[StretchVerdict]:
        return iter(self.verdicts)

    def table(self) -> Table:
        rows = [
            [f"{clock(each.start_s)} to {clock(each.end_s)}", self._label_of(each), str(each)]
            for each in self.verdicts
        ]
        return Table(["Time", "Label", "Guess" if self.record.is_guess else "Model"], rows)

    def parts(self) -> list[str | Table]:
        return [self.table(), self.record.summary]

    def _label_of(self, verdict: StretchVerdict) -> str:
        if isnan(los := self.labels.los_share(verdict.start_s, verdict.end_s)):
            return ""
        return Label(int(los > 0.5)).word if max(los, 1 - los) >= _ONE_LABEL else "Both"
