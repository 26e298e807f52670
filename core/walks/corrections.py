"""What each kind of edit does to labels and marks."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Label, Labels, Marks

Row = tuple[float, float]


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


def with_dwell(marks: Marks, start_s: float, end_s: float, distance_m: float) -> Marks:
    """Stand at one distance, in place of any marks in that time, and join up with no other."""
    before = [row for row in marks if row[0] < start_s]
    after = [row for row in marks if row[0] > end_s]
    dwell = [(start_s, math.nan), (start_s, distance_m), (end_s, distance_m), (end_s, math.nan)]
    return _tidied([*before, *dwell, *after])


def with_distance(marks: Marks, time_s: float, distance_m: float) -> Marks:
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


def without_marks(marks: Marks, start_s: float, end_s: float) -> Marks:
    """Remove the marks in a time. Breaks stay, so that no distance is made up across them."""
    return _tidied(row for row in marks if math.isnan(row[1]) or not start_s <= row[0] <= end_s)


def _known_rows_at(marks: Marks, time_s: float) -> list[int]:
    return np.flatnonzero((marks.time_s == time_s) & np.isfinite(marks.distance_m)).tolist()


def _tidied(rows: Iterable[Row]) -> Marks:
    """Drop each break that has no mark just before it."""
    kept: list[Row] = []
    for row in rows:
        if not math.isnan(row[1]) or (kept and not math.isnan(kept[-1][1])):
            kept.append(row)
    return Marks.from_rows(kept)
