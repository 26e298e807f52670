"""Correcting a walk's labels and marks after the fact."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from sightwalk.core.errors import SightwalkError, StorageError
from sightwalk.core.measurements import Label, Labels, Marks, Walk
from sightwalk.core.walks.edits import Edition, EditJournal, read_edited
from sightwalk.core.walks.journal import journal_path
from sightwalk.core.walks.walk_file import is_hdf5

MAX_DISTANCE_M = 100_000.0


class Editor:
    """Each edit is on the disk when its call returns, and `open_walk` sees it from then on.

    `close` folds the edits into the walk file. Measurements and presses are never changed.
    """

    def __init__(self, path: Path) -> None:
        if reason := why_not_editable(path):
            raise StorageError(reason)
        self._journal = EditJournal(path)
        self.walk: Walk = read_edited(path)
        self._past: list[Edition] = []
        self._future: list[Edition] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def relabel(self, start_s: float, end_s: float, label: Label) -> None:
        start_s, end_s = sorted([self._inside(start_s), self._inside(end_s)])
        self._edit(labels=self.walk.labels.relabelled(start_s, end_s, label))

    def move_boundary(self, from_s: float, to_s: float) -> None:
        """Move a change of label, but not past the changes on either side of it."""
        self._edit(labels=with_boundary_moved(self.walk, from_s, self._inside(to_s)))

    def restore_presses(self) -> None:
        """Go back to the labels exactly as they were pressed."""
        self._edit(labels=self.walk.presses.labels(self.walk.duration_s))

    def add_mark(self, time_s: float, distance_m: float) -> None:
        """Add a row to the marks. NaN makes the distance unknown on both sides of it."""
        self._edit(marks=Marks.from_rows([*self.walk.marks, self._mark(time_s, distance_m)]))

    def add_dwell(self, start_s: float, end_s: float, distance_m: float) -> None:
        """Say that the technician stood at one distance, in place of any marks in that time."""
        start, end = sorted([self._mark(start_s, distance_m), self._mark(end_s, distance_m)])
        before = [row for row in self.walk.marks if row[0] < start[0]]
        after = [row for row in self.walk.marks if row[0] > end[0]]
        if before and not math.isnan(before[-1][1]):
            before.append((start[0], math.nan))
        self._edit(marks=Marks.from_rows([*before, start, end, (end[0], math.nan), *after]))

    def change_marks(self, changes: dict[int, tuple[float, float] | None]) -> None:
        """Give rows a new (time, distance), or remove them with None, as one edit."""
        rows = (changes.get(row, mark) for row, mark in enumerate(self.walk.marks))
        for change in filter(None, changes.values()):
            self._mark(*change)
        self._edit(marks=Marks.from_rows(filter(None, rows)))

    def choose_transmitter(self, transmitter: int | None) -> None:
        """Analyse this one's packets. None goes back to the choice made while recording."""
        self._edit(transmitter=transmitter)

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def close(self) -> None:
        """Fold the edits in. On a StorageError they stay beside the walk, and still count."""
        self._journal.fold()

    def _inside(self, time_s: float) -> float:
        return min(max(0.0, float(time_s)), self.walk.duration_s)

    def _mark(self, time_s: float, distance_m: float) -> tuple[float, float]:
        if distance_m <= 0 or distance_m > MAX_DISTANCE_M:
            raise SightwalkError(
                f"A mark cannot be at {distance_m:g} m. "
                f"Give a distance above 0 and up to {MAX_DISTANCE_M:,.0f} m."
            )
        return self._inside(time_s), float(distance_m)

    def _edit(self, **changes: Any) -> None:
        present = Edition.of(self.walk)
        edition = replace(present, **changes)
        if edition.encoded() != present.encoded():
            self._adopt(edition)
            self._past.append(present)
            self._future.clear()

    def _step(self, source: list[Edition], target: list[Edition]) -> None:
        if source:
            present = Edition.of(self.walk)
            self._adopt(source[-1])
            source.pop()
            target.append(present)

    def _adopt(self, edition: Edition) -> None:
        self._journal.append(edition)
        self.walk = edition.applied_to(self.walk)


def why_not_editable(path: Path) -> str:
    """Give the reason, and the cure, if this is not a walk file. Empty if it is."""
    if journal_path(path).exists():
        return (
            f"{path.stem} is still being recorded or saved, or its disk is full or read-only. "
            "Edit it once it is saved."
        )
    if not is_hdf5(path):
        return f"{path.name} is a log, not a walk. Import it, and edit the walk."
    return ""


def boundaries(labels: Labels) -> list[float]:
    """Give the times at which the label changes, to or from Unlabelled too."""
    return sorted({*labels.start_s.tolist(), *labels.end_s.tolist()})


def with_boundary_moved(walk: Walk, from_s: float, to_s: float) -> Labels:
    labels, edges = walk.labels, boundaries(walk.labels)
    earlier = max((edge for edge in edges if edge < from_s), default=0.0)
    later = min((edge for edge in edges if edge > from_s), default=walk.duration_s)
    before, after = map(Label, labels.at([math.nextafter(from_s, -math.inf), from_s]))
    if to_s < from_s:
        return labels.relabelled(max(to_s, earlier), from_s, after)
    return labels.relabelled(from_s, min(to_s, later), before)
