"""Making a walk of all that is intact in its file, and naming the rest."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import (
    Gap,
    Layout,
    Packets,
    PacketSeries,
    Stream,
    Sweeps,
    SweepSeries,
)
from sightwalk.core.measurements.layouts import is_implied
from sightwalk.core.walks import layout
from sightwalk.core.walks.chunks import Reader
from sightwalk.core.walks.contents import Contents
from sightwalk.core.walks.datasets import Rows, damaged
from sightwalk.core.walks.stored import IntactRows, StoredPackets, StoredSweeps
from sightwalk.core.wording import count

MAX_NAMED_STRETCHES = 4

_ROWS = {Stream.CSI: "packet", Stream.SPECTRUM: "sweep"}


class Salvage:
    """Reads each part of a file, less what is damaged, and collects the gaps and the warnings."""

    def __init__(self, rows: Rows, reader: Reader, contents: Contents, duration_s: float) -> None:
        self.gaps: list[Gap] = []
        self.warnings: list[str] = []
        self._rows, self._reader, self._datasets = rows, reader, contents.datasets
        self._names = layout.datasets_of(contents.attributes["version"])
        self._duration_s = duration_s
        if contents.recovered:
            self._warn("other programs cannot find all its values")

    def table(self, group: str) -> list[NDArray[Any]]:
        """Give a group's columns. They have no rows if any is damaged, or this version has none."""
        names = [name for name in layout.DATASETS if name.startswith(f"{group}/")]
        if names[0] in self._names:
            if (columns := self._whole(names)) is not None:
                return columns
            self._warn(f"its {layout.TABLES[group]} cannot be read, and are left out")
        return [np.empty(0, layout.DATASETS[name][0]) for name in names]

    def packets(self, *, verify: bool) -> PacketSeries:
        axes = self._whole(n for n in self._names if n == "csi/subcarriers" or "layouts/" in n)
        intact = self._intact(Stream.CSI, axes is not None, verify)
        if intact is None or not axes:
            return Packets.empty()
        subcarriers, *columns = axes
        table = tuple(
            Layout(tuple(numbers[:tones].tolist()), float(spacing_hz), float(centre_hz))
            for numbers, tones, spacing_hz, centre_hz in zip(*columns, strict=True)
        )
        _, tones, rx, streams, _ = self._datasets["csi/iq"].shape
        implied = all(is_implied(each, subcarriers) for each in table)
        return StoredPackets(intact, subcarriers, (tones, rx, streams), () if implied else table)

    def sweeps(self, *, verify: bool) -> SweepSeries:
        axes = self._whole(["spectrum/frequency_hz"])
        intact = self._intact(Stream.SPECTRUM, axes is not None, verify)
        return Sweeps.empty() if intact is None or not axes else StoredSweeps(intact, axes[0])

    def _whole(self, names: Iterable[str]) -> list[NDArray[Any]] | None:
        columns = []
        for name in names:
            if not (dataset := self._datasets.get(name)) or any(dataset.damaged_rows(self._reader)):
                return None
            values, spoiled = dataset.read(self._reader, [range(dataset.shape[0])])
            if spoiled:
                return None
            if values.dtype.kind == "S":
                values = np.array([text.decode(errors="replace") for text in values], object)
            columns.append(values)
        return columns

    def _intact(self, stream: Stream, has_axes: bool, verify: bool) -> IntactRows | None:
        """A row is left out if any of its datasets is damaged there."""
        names = [n for n in self._names if n in layout.STREAMED and n.startswith(f"{stream}/")]
        found = [self._datasets[name] for name in names if name in self._datasets]
        if not has_axes or len(found) < len(names):
            if not found or found[0].shape[0]:
                self.gaps.append(Gap(0.0, self._duration_s, stream, Gap.DAMAGED))
                self._warn(f"its {_ROWS[stream]}s cannot be read, and are left out")
            else:
                self._warn(f"the part for {_ROWS[stream]}s, of which it has none, cannot be read")
            return None
        checked = (dataset for dataset in found if verify or dataset.name not in layout.BULK)
        lost = _merged(rows for dataset in checked for rows in dataset.damaged_rows(self._reader))
        edges = [0, *(edge for rows in lost for edge in (rows.start, rows.stop)), found[0].shape[0]]
        runs = [run for run in map(range, edges[::2], edges[1::2]) if run]
        if lost:
            self._name(stream, lost)
        return IntactRows(self._rows, f"{stream}/time_s", runs, verified=verify)

    def _name(self, stream: Stream, lost: list[range]) -> None:
        gaps = [self._gap(stream, rows) for rows in lost]
        self.gaps += gaps
        places = [f"from {g.start_s:.1f} to {g.end_s:.1f} s" for g in gaps[:MAX_NAMED_STRETCHES]]
        if more := len(gaps) - len(places):
            places.append(f"and in {count(more, 'more place')}")
        left_out = count(sum(map(len, lost)), _ROWS[stream])
        self._warn(f"it is read without {left_out}, {', '.join(places)}")

    def _gap(self, stream: Stream, rows: range) -> Gap:
        """Reach from just after the intact row before these to the intact row after them."""
        clock = self._datasets[f"{stream}/time_s"]

        def time_at(row: int, otherwise_s: float) -> float:
            if not 0 <= row < clock.shape[0]:
                return otherwise_s
            time_s, spoiled = clock.read(self._reader, [range(row, row + 1)])
            if spoiled:
                raise damaged(self._rows.path, f"{clock.name} cannot be read any more")
            return float(time_s[0])

        start_s = math.nextafter(time_at(rows.start - 1, 0.0), math.inf) if rows.start else 0.0
        end_s = max(start_s, time_at(rows.stop, self._duration_s))
        return Gap(start_s, end_s, stream, Gap.DAMAGED)

    def _warn(self, what: str) -> None:
        self.warnings.append(f"The file is damaged: {what}. Use another copy, if there is one.")


def _merged(runs: Iterable[range]) -> list[range]:
    merged: list[range] = []
    for run in sorted(runs, key=lambda run: run.start):
        if merged and run.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, run.stop))
        else:
            merged.append(run)
    return merged
