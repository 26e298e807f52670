"""The small tables beside a file that give its labels, marks, gaps, route and notes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError, SightwalkError, option
from sightwalk.core.formats.file_access import reading
from sightwalk.core.formats.sidecar_names import find_sidecar, has_table_suffix, stem_of
from sightwalk.core.formats.text.cells import Row
from sightwalk.core.formats.text.columns import (
    DISTANCE,
    METRES,
    SECONDS,
    Quantity,
    X,
    Y,
    columns_in,
)
from sightwalk.core.formats.text.tables import TableFile, heading
from sightwalk.core.formats.text.writing import small_table, text_of
from sightwalk.core.measurements import Gap, Label, Labels, Marks, Note, Route, Stream, Walk
from sightwalk.core.measurements.annotations import MAX_NOTE_LENGTH
from sightwalk.core.measurements.limits import MAX_SECONDS

_TIME = Quantity("time_s", ("time", "elapsed", "elapsedtime", "timestamp", "t"), SECONDS)
_START = Quantity("start_s", ("start", "starttime", "begin", "from"), SECONDS)
_END = Quantity("end_s", ("end", "endtime", "stop", "stoptime", "until", "to"), SECONDS)
_COLUMNS = {
    "labels": (_START, _END, Quantity("label", ("label", "los", "losnlos", "class", "condition"))),
    "distance": (_TIME, DISTANCE),
    "gaps": (_START, _END, Quantity("stream", ("stream",)), Quantity("cause", ("cause",))),
    "route": (_TIME, X, Y),
    "notes": (_TIME, Quantity("text", ("text", "note", "notes", "comment", "remark"))),
}
STREAM_COLUMNS = ("time_s", "label", "distance_m", "simulated")  # begin each exported table
_FACTORS = {"": 1.0, **SECONDS, **METRES}
# Milliseconds overrun a recording a thousandfold, and packet numbers a hundredfold. The sidecar of
# a recording that was cut short overruns it too, but seldom by this much.
_FAR_PAST_FACTOR, _FAR_PAST_S = 20, 30
LABEL_WORDS = {
    "los": Label.LOS,
    "lineofsight": Label.LOS,
    "nlos": Label.NLOS,
    "nonlos": Label.NLOS,
    "nonlineofsight": Label.NLOS,
    "unlabelled": Label.UNLABELLED,
    "unlabeled": Label.UNLABELLED,
}


def is_sidecar(path: Path) -> bool:
    """NAME.spectrum.csv is one only where both it and NAME.csv are Sightwalk's own tables."""
    stem, _, kind = stem_of(path).rpartition(".")
    if kind.lower() == "spectrum":
        others = (path.with_name(f"{stem}.{form}") for form in ("csv", "csv.gz"))
        return any(map(is_packet_table, others)) and is_sweep_table(path)
    return bool(stem) and kind.lower() in _COLUMNS and has_table_suffix(path)


def is_packet_table(path: Path) -> bool:
    return _has_header(path, *STREAM_COLUMNS, "transmitter")


def is_sweep_table(path: Path) -> bool:
    return _has_header(path, *STREAM_COLUMNS) and not is_packet_table(path)


def with_sidecars(walk: Walk, path: Path, *, lengthen: bool = False) -> Walk:
    """Let the tables beside `path` replace the walk's own labels, marks, gaps, route and notes.

    With `lengthen`, the file does not say when the walk ended, and a label or gap may.
    """
    found = {kind: sidecar for kind in _COLUMNS if (sidecar := find_sidecar(path, kind))}
    own = walk
    for kind, sidecar in found.items():
        with reading(sidecar):
            walk = _with_sidecar(walk, kind, sidecar)
            _check_belongs(walk, kind)
    if lengthen:
        ends_s = [walk.duration_s, *walk.labels.end_s[-1:], *(gap.end_s for gap in walk.gaps)]
        walk = replace(walk, duration_s=float(max(ends_s)))
    warnings = list(walk.info.warnings)
    for kind, sidecar in found.items():
        if kind != "gaps" and (_times(walk, kind) > walk.duration_s + 1).any():
            warnings.append(
                f"{sidecar.name} has rows after the end of the walk ({walk.duration_s:.1f} s). "
                "Its times should be seconds from the start."
            )
    if "labels" in found:
        kept = walk.labels.relabelled(walk.duration_s, math.inf, Label.UNLABELLED)
        if _labels_differ(own, kept):
            warnings.append(
                f"{found['labels'].name} overrides the different labels in {path.name}."
            )
        walk = replace(walk, labels=kept)
    return replace(walk, info=replace(walk.info, warnings=tuple(warnings)))


def differing_sidecars(walk: Walk, path: Path) -> Iterator[str]:
    """A walk file has its own annotations, so warn where a table beside it disagrees."""
    for kind in ("labels", "distance", "route", "notes"):
        if (sidecar := find_sidecar(path, kind)) and not (
            kind == "distance" and walk.info.marks_follow_route
        ):
            with suppress(SightwalkError, OSError), reading(sidecar):
                if _tables_agree(_with_sidecar(walk, kind, sidecar), walk, kind):
                    continue
            yield (
                f"{sidecar.name} differs from the walk's own, and is not used. To take it in, "
                f"import the log again with {option('force=True', '--force')}, "
                "or correct the walk in Review."
            )


def read_labels(path: Path) -> Labels:
    with reading(path):
        rows = _rows(path, "labels")
        spans = sorted((*_span(row, at), label_of(table, row, 2), row) for table, row, at in rows)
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
        return Marks.from_rows(_mark(row, *values) for _, row, values in _rows(path, "distance"))


def label_of(table: TableFile, row: Row, column: int) -> Label:
    cell = row.cells[column].strip()
    word = heading(cell)
    if word in LABEL_WORDS:
        return LABEL_WORDS[word]
    if not cell:
        return Label.UNLABELLED
    if word.isdigit() and (value := table.numbers(row, slice(column, column + 1))[0]) in {-1, 0, 1}:
        return Label(int(value))
    raise row.fault(f"{cell[:40]!r} is not a label. Write LOS or NLOS (or 1 or 0).")


def sidecar_contents(walk: Walk) -> dict[str, bytes]:
    """Give each of the small sidecars; one with nothing to say is its header alone."""
    names = {kind: [column.name for column in columns] for kind, columns in _COLUMNS.items()}
    return {kind: small_table(names[kind], _own_rows(walk, kind)) for kind in names}


def _has_header(path: Path, *names: str) -> bool:
    try:
        return path.is_file() and TableFile(path).find_header(*names) is not None
    except (FormatError, OSError):
        return False


def _with_sidecar(walk: Walk, kind: str, path: Path) -> Walk:
    if kind == "labels":
        return replace(walk, labels=read_labels(path))
    if kind == "distance":
        return replace(walk, marks=read_marks(path))
    rows = _rows(path, kind)
    if kind == "gaps":
        return replace(walk, gaps=tuple(_gap(row, span) for _, row, span in rows))
    if kind == "route":
        return replace(walk, route=Route.from_rows(_place(row, *values) for _, row, values in rows))
    notes = (_note(row, *values) for _, row, values in rows)
    return replace(walk, notes=tuple(sorted(notes, key=lambda note: note.time_s)))


def _own_rows(walk: Walk, kind: str) -> Iterable[Sequence[object]]:
    rows: dict[str, Iterable[Sequence[object]]] = {
        "labels": ((start_s, end_s, label.name) for start_s, end_s, label in walk.labels),
        "distance": walk.marks,
        "gaps": map(astuple, walk.gaps),
        "route": walk.route,
        "notes": walk.notes,
    }
    return rows[kind]


def _times(walk: Walk, kind: str) -> NDArray[np.float64]:
    return np.array([row[0] for row in _own_rows(walk, kind)], np.float64)


def _check_belongs(walk: Walk, kind: str) -> None:
    """Refuse times on another clock, or in another unit. A last label may be left open-ended."""
    time_s = _times(walk, kind)
    if not len(time_s):
        return
    last_s = np.abs(time_s).max()
    if kind == "labels" and not last_s and 0.1 < walk.labels.end_s[0] / 1000 / walk.duration_s < 2:
        last_s = walk.labels.end_s[0]  # one label from the start: only its end shows the unit
    too_late_s = 2 * walk.duration_s + _FAR_PAST_S
    starts_late = kind in {"labels", "distance"} and time_s.min() > too_late_s
    if starts_late or last_s > _FAR_PAST_FACTOR * walk.duration_s + _FAR_PAST_S:
        raise FormatError(
            f"its times run to {last_s:,.0f}, but the recording lasts {walk.duration_s:.1f} s. "
            "Give seconds from the recording's start, or put (ms) in the headings of milliseconds."
        )


def _rows(path: Path, kind: str) -> Iterator[tuple[TableFile, Row, list[float]]]:
    """Yield each row with its numbers, which come first, in seconds and metres."""
    columns = columns_in(path, _COLUMNS[kind])
    stated = zip(_COLUMNS[kind], columns.located[1], strict=True)
    factors = [_FACTORS[unit] for quantity, unit in stated if quantity.units]
    for row in columns.rows():
        values = columns.table.numbers(row, slice(len(factors)))
        yield columns.table, row, [v * factor for v, factor in zip(values, factors, strict=True)]


def _span(row: Row, values: list[float]) -> tuple[float, float]:
    start_s, end_s = values
    if not 0 <= start_s <= end_s <= MAX_SECONDS:
        raise row.fault("a span needs a start and a later end, in seconds from the walk's start.")
    return start_s, end_s


def _mark(row: Row, time_s: float, distance_m: float) -> tuple[float, float]:
    if not math.isfinite(time_s) or distance_m < 0 or distance_m == math.inf:
        raise row.fault("a mark needs a time, and a distance that is blank or not negative.")
    return time_s, distance_m


def _place(row: Row, time_s: float, x_m: float, y_m: float) -> tuple[float, float, float]:
    is_break = math.isnan(x_m) and math.isnan(y_m)
    if not (math.isfinite(time_s) and (is_break or math.isfinite(x_m + y_m))):
        raise row.fault("a place needs a time, and both x and y or neither.")
    return time_s, x_m, y_m


def _note(row: Row, time_s: float) -> Note:
    if not math.isfinite(time_s):
        raise row.fault("a note needs a time, in seconds from the walk's start.")
    if len(text := text_of(row.cells[1])) > MAX_NOTE_LENGTH:
        raise row.fault(f"a note has over {MAX_NOTE_LENGTH:,} characters. Check its quotes.")
    return Note(time_s, text)


def _gap(row: Row, span: list[float]) -> Gap:
    if heading(row.cells[2]) not in set(Stream):
        raise row.fault(f"{row.cells[2][:40]!r} is not a stream. Write csi or spectrum.")
    return Gap(*_span(row, span), Stream(heading(row.cells[2])), text_of(row.cells[3]))


def _labels_differ(walk: Walk, labels: Labels) -> bool:
    if not len(walk.labels):
        return False
    time_s = (walk.packets if len(walk.packets) else walk.sweeps).times()
    return bool((walk.labels.at(time_s) != labels.at(time_s)).any())


def _tables_agree(other: Walk, walk: Walk, kind: str) -> bool:
    """A log's times count from its first packet, and may run on past its last."""
    table, own = ([*map(tuple, _own_rows(each, kind))] for each in (other, walk))
    if len(table) != len(own) or not table:
        return len(table) == len(own)
    times = 2 if kind == "labels" else 1  # columns, which come first
    start_s = float(walk.packets.times(slice(1))[0]) if len(walk.packets) else 0.0
    both_s = np.array([[row[:times] for row in rows] for rows in (table, own)], np.float64)
    slack_s = np.abs(np.diff(both_s.clip(0, walk.duration_s), axis=0)).max()
    values, own_values = (np.array([row[times:] for row in rows]) for rows in (table, own))
    if kind in {"labels", "notes"}:
        return bool(slack_s <= start_s + 1e-3 and np.array_equal(values, own_values))
    return bool(slack_s <= start_s + 1e-3 and np.allclose(values, own_values, equal_nan=True))
