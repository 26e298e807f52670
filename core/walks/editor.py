"""Correcting a walk's labels and marks after the fact."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from sightwalk.core.errors import SightwalkError, StorageError
from sightwalk.core.measurements import Label, MarksFrom, Walk
from sightwalk.core.walks import corrections
from sightwalk.core.walks.edits import Edition, EditJournal, read_edited
from sightwalk.core.walks.layout import journal_path
from sightwalk.core.walks.walk_file import is_hdf5

MAX_DISTANCE_M = 100_000.0


class Editor:
    """Each edit is on the disk when its call returns, and `open_walk` sees it from then on.

    `close` folds the edits into the walk file. Measurements and presses are never changed.
    """

    def __init__(self, path: Path | str, *, verify: bool = True) -> None:
        path = Path(path)
        if reason := why_not_editable(path):
            raise StorageError(reason)
        self._journal = EditJournal(path)
        self.walk: Walk = read_edited(path, verify=verify)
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
        start_s, end_s = self._stretch(start_s, end_s)
        self._edit(labels=self.walk.labels.relabelled(start_s, end_s, label))

    def move_boundary(self, from_s: float, to_s: float) -> None:
        moved = corrections.with_boundary_moved(self.walk.labels, from_s, self._inside(to_s))
        self._edit(labels=moved)

    def restore_presses(self) -> None:
        """Go back to the labels exactly as they were pressed."""
        self._edit(labels=self.walk.presses.labels(self.walk.duration_s))

    def set_distance(self, start_s: float, end_s: float, distance_m: float) -> None:
        """Make a stretch a dwell. At one instant, add a mark or correct the one that is there."""
        if not 0 < distance_m <= MAX_DISTANCE_M:
            raise SightwalkError(
                f"A mark cannot be at {distance_m:g} m. "
                f"Give a distance above 0 and up to {MAX_DISTANCE_M:,.0f} m."
            )
        start_s, end_s = self._stretch(start_s, end_s)
        if start_s < end_s:
            self._edit(marks=corrections.with_dwell(self.walk.marks, start_s, end_s, distance_m))
        else:
            self._edit(marks=corrections.with_distance(self.walk.marks, start_s, distance_m))

    def move_mark(self, from_s: float, to_s: float) -> None:
        self._edit(marks=corrections.with_mark_moved(self.walk.marks, from_s, self._inside(to_s)))

    def remove_marks(self, start_s: float, end_s: float) -> None:
        self._edit(marks=corrections.without_marks(self.walk.marks, start_s, end_s))

    def choose_transmitter(self, transmitter: int | None) -> None:
        """Analyse this one's packets. None goes back to the choice made while recording."""
        self._edit(transmitter=transmitter)

    def set_marks_from(self, marks_from: MarksFrom | None) -> None:
        """Say what the distances are measured from. None leaves it unstated."""
        self._edit(marks_from=marks_from)

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def close(self) -> None:
        """Fold the edits in. On a StorageError they stay beside the walk, and still count."""
        self._journal.fold()

    def _inside(self, time_s: float) -> float:
        return min(max(0.0, float(time_s)), self.walk.duration_s)

    def _stretch(self, start_s: float, end_s: float) -> list[float]:
        return sorted([self._inside(start_s), self._inside(end_s)])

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


def why_not_editable(path: Path | str) -> str:
    """Give the reason, and the cure, if this is not a walk file that may be written."""
    path = Path(path)
    if journal_path(path).exists():
        return (
            f"{path.stem} is still being recorded or saved, or its disk is full or read-only. "
            "Edit it once it is saved."
        )
    if not is_hdf5(path):
        return f"{path.name} is a log, not a walk. Import it, and edit the walk."
    if not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
        return f"{path.stem} is read-only. Copy it to another folder to edit it."
    return ""
