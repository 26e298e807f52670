"""Correcting a walk's annotations afterwards: the Editor, then what each edit does."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import SightwalkError, StorageError
from sightwalk.core.measurements import Label, Labels, Marks, MarksFrom, Note, Point, Walk
from sightwalk.core.walks import route_edits
from sightwalk.core.walks.floor_plans import floor_plan_named, on_floor_plan
from sightwalk.core.walks.journal.edits import EditJournal, EditState, read_edited
from sightwalk.core.walks.paths import journal_path
from sightwalk.core.walks.walk_file import is_hdf5

MAX_DISTANCE_M = 100_000.0


class Editor:
    """Each edit is on the disk when its call returns, and `open_walk` sees it from then on.

    `close` folds the edits into the walk file. Measurements and presses are never changed.
    """

    def __init__(self, path: Path | str, *, verify: bool = True) -> None:
        self._path = path = Path(path)
        if reason := why_not_editable(path):
            raise StorageError(reason)
        self._journal = EditJournal(path)
        try:
            self.walk: Walk = on_floor_plan(read_edited(path, verify=verify))
        except (SightwalkError, OSError):
            self.close()  # or else the lock would outlast the refusal
            raise
        self._past: list[EditState] = []
        self._future: list[EditState] = []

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
        self._edit(labels=with_boundary_moved(self.walk.labels, from_s, self._inside(to_s)))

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
            self._edit(marks=_with_dwell(self.walk.marks, start_s, end_s, distance_m))
        else:
            self._edit(marks=_with_distance(self.walk.marks, start_s, distance_m))

    def move_mark(self, from_s: float, to_s: float) -> None:
        self._edit(marks=with_mark_moved(self.walk.marks, from_s, self._inside(to_s)))

    def remove_marks(self, start_s: float, end_s: float) -> None:
        """Remove the marks in a time. Breaks stay, so that no distance is made up across them."""
        kept = ((at, m) for at, m in self.walk.marks if math.isnan(m) or not start_s <= at <= end_s)
        self._edit(marks=Marks.from_rows(kept).tidied())

    def set_place(self, start_s: float, end_s: float, place: Point) -> None:
        """Make a stretch a stop. At one instant, add a turn or correct the place that is there."""
        start_s, end_s = self._stretch(start_s, end_s)
        self._edit(route=route_edits.with_place(self.walk.route, start_s, end_s, _checked(place)))

    def move_place(self, start_s: float, place: Point) -> None:
        """Correct the turn or the whole stop that begins at this time."""
        self._edit(route=route_edits.with_place_moved(self.walk.route, start_s, _checked(place)))

    def remove_places(self, start_s: float, end_s: float) -> None:
        """Remove each turn and stop that a time touches. Breaks stay."""
        self._edit(route=route_edits.without_places(self.walk.route, start_s, end_s))

    def join_places(self, time_s: float, joined: bool) -> None:
        """Say whether the walk was straight and steady between the places around a time."""
        self._edit(route=route_edits.with_leg(self.walk.route, time_s, joined))

    def set_floor(self, name: str) -> None:
        """Put the route on one of the campaign's plans, or with no name on none. Metres stay."""
        width_m = floor_plan_named(self._path, name).picture_width_m if name else None
        self._edit(floor=name, floor_width_m=width_m)

    def add_note(self, time_s: float, text: str) -> None:
        self._replace_note(None, Note.typed(self._inside(time_s), text))

    def reword_note(self, note: Note, text: str) -> None:
        """With no words left, it is removed."""
        self._replace_note(note, Note.typed(note.time_s, text))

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

    def _replace_note(self, old: Note | None, new: Note) -> None:
        notes = list(self.walk.notes)
        if old in notes:
            notes[notes.index(old)] = new
        else:
            notes.append(new)
        kept = (note for note in notes if note is not new or new.text)
        self._edit(notes=tuple(sorted(kept, key=lambda note: note.time_s)))

    def _edit(self, **changes: Any) -> None:
        present = EditState.of(self.walk)
        if "marks" in changes and present.marks_follow_route:
            raise SightwalkError(
                "These distances follow from the route. Correct its places, or the transmitter's."
            )
        if present.marks_follow_route and changes.keys() & {"route", "floor", "marks_from"}:
            changes |= {"marks": Marks(), "marks_follow_route": False}  # to be worked out again
        state = EditState.of(on_floor_plan(replace(present, **changes).applied_to(self.walk)))
        if state.encoded() != present.encoded():
            self._adopt(state)
            self._past.append(present)
            self._future.clear()

    def _step(self, source: list[EditState], target: list[EditState]) -> None:
        if source:
            present = EditState.of(self.walk)
            self._adopt(source[-1])
            source.pop()
            target.append(present)

    def _adopt(self, state: EditState) -> None:
        self._journal.append(state)
        self.walk = on_floor_plan(state.applied_to(self.walk))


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


def _checked(place: Point) -> Point:
    if not math.hypot(*place) <= MAX_DISTANCE_M:
        raise SightwalkError(
            f"A place must be within {MAX_DISTANCE_M:,.0f} m of the plan's corner."
        )
    return float(place[0]), float(place[1])


def boundaries(labels: Labels) -> NDArray[np.float64]:
    """Give the times at which the label changes, to or from Unlabelled too."""
    return np.union1d(labels.start_s, labels.end_s)


def stretch_at(labels: Labels, time_s: float, duration_s: float) -> tuple[float, float]:
    """Give the stretch around a time in which the label stays the same."""
    edges = boundaries(labels)
    return edges[edges <= time_s].max(initial=0.0), edges[edges > time_s].min(initial=duration_s)


def with_boundary_moved(labels: Labels, from_s: float, to_s: float) -> Labels:
    """Move a change of label, but not past the changes on either side of it."""
    just_before_s = math.nextafter(from_s, -math.inf)
    before, after = map(Label, labels.at([just_before_s, from_s]))
    if to_s < from_s:
        earliest_s, _ = stretch_at(labels, just_before_s, math.inf)
        return labels.relabelled(max(to_s, earliest_s), from_s, after)
    _, latest_s = stretch_at(labels, from_s, math.inf)
    return labels.relabelled(from_s, min(to_s, latest_s), before)


def _with_dwell(marks: Marks, start_s: float, end_s: float, distance_m: float) -> Marks:
    """Stand at one distance, in place of any marks in that time, and join up with no other."""
    before = [row for row in marks if row[0] < start_s]
    after = [row for row in marks if row[0] > end_s]
    dwell = [(start_s, math.nan), (start_s, distance_m), (end_s, distance_m), (end_s, math.nan)]
    return Marks.from_rows([*before, *dwell, *after]).tidied()


def _with_distance(marks: Marks, time_s: float, distance_m: float) -> Marks:
    """Add a mark, or correct the one at that time. Both ends of a dwell change together."""
    rows = list(marks)
    found = _known_rows_at(marks, time_s)
    if not found:
        return Marks.from_rows([*rows, (time_s, distance_m)])
    first = last = found[0]
    while first and rows[first - 1][1] == rows[first][1]:
        first -= 1
    while last + 1 < len(rows) and rows[last + 1][1] == rows[last][1]:
        last += 1
    rows[first : last + 1] = [(row[0], distance_m) for row in rows[first : last + 1]]
    return Marks.from_rows(rows)


def with_mark_moved(marks: Marks, from_s: float, to_s: float) -> Marks:
    """Move a mark in time, with the breaks next to it, but not past another mark."""
    found = _known_rows_at(marks, from_s)
    if not found:
        return marks
    known_s = marks.time_s[np.isfinite(marks.distance_m)]
    earliest_s = known_s[known_s < from_s].max(initial=-math.inf)
    latest_s = known_s[known_s > from_s].min(initial=math.inf)
    to_s = min(max(to_s, earliest_s), latest_s)
    time_s = marks.time_s.copy()
    time_s[: found[0]] = np.minimum(time_s[: found[0]], to_s)
    time_s[found[0] : found[-1] + 1] = to_s
    time_s[found[-1] :] = np.maximum(time_s[found[-1] :], to_s)
    return Marks(time_s, marks.distance_m)


def _known_rows_at(marks: Marks, time_s: float) -> list[int]:
    return np.flatnonzero((marks.time_s == time_s) & np.isfinite(marks.distance_m)).tolist()
