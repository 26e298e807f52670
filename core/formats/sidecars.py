"""The small tables beside a file that give its labels, marks and gaps."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sightwalk.core.formats.csv_writing import small_table
from sightwalk.core.formats.limits import MAX_SECONDS
from sightwalk.core.formats.naming import reading
from sightwalk.core.formats.tables import Row, Table, heading
from sightwalk.core.measurements import Gap, Label, Labels, Marks, Stream, Walk

COLUMNS = {
    "labels": ("start_s", "end_s", "label"),
    "distance": ("time_s", "distance_m"),
    "gaps": ("start_s", "end_s", "stream", "cause"),
}
KINDS = (*COLUMNS, "spectrum")
_LABEL_WORDS = {
    "los": Label.LOS,
    "lineofsight": Label.LOS,
    "nlos": Label.NLOS,
    "nonlos": Label.NLOS,
    "nonlineofsight": Label.NLOS,
    "unlabelled": Label.UNLABELLED,
    "unlabeled": Label.UNLABELLED,
}


def sidecar_path(path: Path, kind: str) -> Path:
    return path.with_name(f"{path.stem}.{kind}.csv")


def find_sidecar(path: Path, kind: str) -> Path | None:
    """NAME.ext.labels.csv, for that file alone, comes before NAME.labels.csv."""
    endings = (f"{kind}.csv", f"{kind}.CSV", f"{kind.title()}.csv", f"{kind.upper()}.CSV")
    places = (path.with_name(f"{stem}.{end}") for stem in (path.name, path.stem) for end in endings)
    return next((place for place in places if place.is_file()), None)


def is_sidecar(path: Path) -> bool:
    """A user's own NAME.spectrum.csv is a sidecar only beside the table NAME.csv."""
    stem, _, kind = path.stem.rpartition(".")
    if kind.lower() == "spectrum":
        return path.with_name(f"{stem}.csv").exists()
    return bool(stem) and kind.lower() in COLUMNS and path.suffix.lower() == ".csv"


def sidecars_end_s(path: Path) -> float:
    """Give the end of the last label or gap, which may come after the last measurement."""
    labels, gaps = find_sidecar(path, "labels"), find_sidecar(path, "gaps")
    ends_s = read_labels(labels).end_s.tolist() if labels else []
    return max([0, *ends_s, *(gap.end_s for gap in (read_gaps(gaps) if gaps else ()))])


def with_sidecars(walk: Walk, path: Path) -> Walk:
    """Let the tables beside `path` replace the walk's own labels, marks and gaps."""
    warnings = list(walk.info.warnings)
    if sidecar := find_sidecar(path, "labels"):
        labels = read_labels(sidecar)
        kept = labels.relabelled(walk.duration_s, math.inf, Label.UNLABELLED)
        if _disagree(walk, kept):
            warnings.append(f"{sidecar.name} overrides the different labels in {path.name}.")
        walk = replace(walk, labels=kept)
        if len(kept) < len(labels):
            warnings.append(_too_late(sidecar, "labels", walk))
    if sidecar := find_sidecar(path, "distance"):
        walk = replace(walk, marks=read_marks(sidecar))
        if (walk.marks.time_s > walk.duration_s + 1).any():
            warnings.append(_too_late(sidecar, "marks", walk))
    if sidecar := find_sidecar(path, "gaps"):
        walk = replace(walk, gaps=read_gaps(sidecar))
    return replace(walk, info=replace(walk.info, warnings=tuple(warnings)))


def read_labels(path: Path) -> Labels:
    with reading(path):
        table = Table(path)
        rows = table.columns(*COLUMNS["labels"])
        spans = sorted((*_span(table, row), label_of(table, row, 2), row) for row in rows)
        kept: list[tuple[float, float, Label]] = []
        for start_s, end_s, label, row in spans:
            if kept and start_s < min(end_s, kept[-1][1]):
                if label != kept[-1][2]:
                    raise row.fault("the span overlaps one with another label. Shorten either.")
                kept[-1] = (kept[-1][0], max(end_s, kept[-1][1]), label)
            elif start_s < end_s:
                kept.append((start_s, end_s, label))
    return Labels.from_spans(kept)


def read_marks(path: Path) -> Marks:
    with reading(path):
        table = Table(path)
        return Marks.from_rows(_mark(table, row) for row in table.columns(*COLUMNS["distance"]))


def read_gaps(path: Path) -> tuple[Gap, ...]:
    with reading(path):
        table = Table(path)
        return tuple(_gap(table, row) for row in table.columns(*COLUMNS["gaps"]))


def label_of(table: Table, row: Row, column: int) -> Label:
    cell = row.cells[column].strip()
    word = heading(cell)
    if word in _LABEL_WORDS:
        return _LABEL_WORDS[word]
    if not cell:
        return Label.UNLABELLED
    if word.isdigit() and (value := table.numbers(row, slice(column, column + 1))[0]) in {-1, 0, 1}:
        return Label(int(value))
    raise row.fault(f"{cell[:40]!r} is not a label. Write LOS or NLOS (or 1 or 0).")


def sidecar_contents(walk: Walk) -> dict[str, bytes]:
    """Give each of the small sidecars; one with nothing to say is its header alone."""
    rows: dict[str, list[Sequence[object]]] = {
        "labels": [(start_s, end_s, label.name) for start_s, end_s, label in walk.labels],
        "distance": list(walk.marks),
        "gaps": [(gap.start_s, gap.end_s, gap.stream, gap.cause) for gap in walk.gaps],
    }
    return {kind: small_table(COLUMNS[kind], rows[kind]) for kind in COLUMNS}


def _span(table: Table, row: Row) -> tuple[float, float]:
    start_s, end_s = table.numbers(row, slice(2))
    if not 0 <= start_s <= end_s <= MAX_SECONDS:
        raise row.fault("a span needs a start and a later end, in seconds from the walk's start.")
    return start_s, end_s


def _mark(table: Table, row: Row) -> tuple[float, float]:
    time_s, distance_m = table.numbers(row)
    if not math.isfinite(time_s) or distance_m < 0 or distance_m == math.inf:
        raise row.fault("a mark needs a time, and a distance that is blank or not negative.")
    return time_s, distance_m


def _gap(table: Table, row: Row) -> Gap:
    if heading(row.cells[2]) not in set(Stream):
        raise row.fault(f"{row.cells[2][:40]!r} is not a stream. Write csi or spectrum.")
    return Gap(*_span(table, row), Stream(heading(row.cells[2])), row.cells[3].removeprefix("'"))


def _disagree(walk: Walk, labels: Labels) -> bool:
    if not len(walk.labels):
        return False
    time_s = (walk.packets if len(walk.packets) else walk.sweeps).times()
    return bool((walk.labels.at(time_s) != labels.at(time_s)).any())


def _too_late(sidecar: Path, what: str, walk: Walk) -> str:
    return (
        f"{sidecar.name} has {what} after the end of the walk ({walk.duration_s:.1f} s). "
        "Its times should be seconds from the start."
    )
