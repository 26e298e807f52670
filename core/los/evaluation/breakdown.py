"""Where a model is wrong: its scores on each walk or site, and the worst stretches there."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from heapq import nlargest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.los.data.segments import Segment
from sightwalk.core.los.evaluation.metrics import Scores, Truth
from sightwalk.core.measurements import Label
from sightwalk.core.wording import clock

# These are judgements.
_KEPT_STRETCHES = 5
_BRIEFLY_RIGHT_S = 0.5  # does not end a stretch of mistakes


class WrongStretch(NamedTuple):
    file: Path | None
    start_s: float
    end_s: float
    label: Label  # the technician's; the model said the other

    def __str__(self) -> str:
        called = Label(1 - self.label).name
        return f"{clock(self.start_s)} to {clock(self.end_s)}, {self.label.name} called {called}"


@dataclass(frozen=True)
class PartScores:
    """One walk or site. With one label it has an accuracy and one recall, and no `scores`."""

    name: str
    site: str
    windows: int
    accuracy: float
    los_recall: float | None
    nlos_recall: float | None
    scores: Scores | None
    worst: Sequence[WrongStretch]  # the longest first
    file: Path | None = None  # of a walk

    def json_keys(self) -> dict[str, Any]:
        """Give every key of a whole score, with None for those that need the other label."""
        scores = {each.name: getattr(self, each.name, None) for each in fields(Scores)}
        worst = [each._asdict() | {"label": each.label.name} for each in self.worst]
        named = {"name": self.name, "site": self.site, "file": self.file}
        return named | (asdict(self.scores) if self.scores else scores) | {"worst": worst}

    def shares(self) -> list[str]:
        """Give the cells under `SHARE_COLUMNS`."""
        shares = (self.accuracy, self.los_recall, self.nlos_recall)
        return ["" if share is None else f"{share:.0%}" for share in shares]


SHARE_COLUMNS = ["Right", "Of LOS", "Of NLOS"]


def worst_first(parts: Iterable[PartScores]) -> list[PartScores]:
    return sorted(parts, key=lambda part: (part.accuracy, part.name))


def parts_table(heading: str, parts: Sequence[PartScores]) -> Table:
    """Name a walk's site too, where there are several: walks at two sites may share a name."""
    several = len({part.site for part in parts}) > 1
    rows = [
        [
            f"{part.site}/{part.name}" if several and part.name != part.site else part.name,
            *part.shares(),
            str(part.scores or "one label"),
            str(part.worst[0]) if part.worst and part.file else "",
        ]
        for part in parts
    ]
    last = "Longest mistake" if any(row[-1] for row in rows) else ""
    return Table([heading, *SHARE_COLUMNS, "Balanced accuracy (95% interval)", last], rows)


def wrong_stretches(segments: Sequence[Segment], right: Truth) -> list[WrongStretch]:
    """Find the longest runs of wrong windows, from the first's first packet to the last's last."""
    found = []
    edges = np.cumsum([segment.windows for segment in segments])[:-1]
    for segment, own in zip(segments, np.split(right, edges), strict=True):
        if len(wrong := np.flatnonzero(~own)):
            breaks = np.diff(segment.time_s[wrong]) > _BRIEFLY_RIGHT_S
            start_s = segment.time_s[wrong[np.r_[True, breaks]]]
            end_s = segment.time_s[wrong[np.r_[breaks, True]] + segment.window - 1]
            spans = zip(start_s.tolist(), end_s.tolist(), strict=True)
            found += [WrongStretch(segment.walk.path, *span, segment.label) for span in spans]
    return nlargest(_KEPT_STRETCHES, found, key=lambda each: each.end_s - each.start_s)
