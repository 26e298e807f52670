"""Making a walk of all that is intact in its file. Packets and sweeps are read when sliced."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import (
    HEADER,
    HEADER_FIELDS,
    Flag,
    Gap,
    Layout,
    Layouts,
    Packets,
    PacketSeries,
    Series,
    Stream,
    Sweeps,
    SweepSeries,
)
from sightwalk.core.measurements.layouts import UNKNOWN, is_implied, table_of
from sightwalk.core.measurements.series import Block_co
from sightwalk.core.walks.hdf5 import schema
from sightwalk.core.walks.hdf5.chunks import RawFile
from sightwalk.core.walks.hdf5.contents import Contents
from sightwalk.core.walks.hdf5.datasets import DatasetReader, damaged
from sightwalk.core.wording import count

_WITHOUT_CSI = ["csi/shape", "csi/rssi_dbm", *(f"csi/{name}" for name in HEADER_FIELDS)]
MAX_NAMED_STRETCHES = 4
_Columns = dict[str, NDArray[Any]]
_ROWS = {Stream.CSI: "packet", Stream.SPECTRUM: "sweep"}


@dataclass(frozen=True, eq=False, repr=False)
class _StoredSeries(Series[Block_co]):
    """One stream's rows, numbered as though the damaged ones were not there."""

    stream: ClassVar[Stream]
    file: DatasetReader
    runs: list[range]  # of intact rows
    verified: bool

    @cached_property
    def _firsts(self) -> list[int]:
        return [0, *accumulate(map(len, self.runs))]

    def __len__(self) -> int:
        return self._firsts[-1]

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self._columns([], rows)[0][f"{self.stream}/time_s"]

    def key_parts(self) -> object:
        """The file's own hashes spare a stored result the reading of every row."""
        with self.file.reading() as (reader, contents):
            own = [d for name, d in contents.datasets.items() if name.startswith(f"{self.stream}/")]
            hashes = {each.name: each.hashes(reader) for each in own}
        if any(each is None for each in hashes.values()):
            return None
        return self[:0], [(run.start, run.stop) for run in self.runs], sorted(hashes.items())

    def _columns(self, names: list[str], rows: slice) -> tuple[_Columns, list[slice]]:
        """Give the times and these datasets, and the rows of the bulk that turn out damaged."""
        times, runs = f"{self.stream}/time_s", self._in_file(range(len(self))[rows])
        columns, damaged_rows = {}, []
        with self.file.reading() as (reader, contents):
            for name in (times, *names):
                columns[name], bad_rows = contents.datasets[name].read(reader, runs)
                if bad_rows and (self.verified or name not in schema.BULK):
                    raise damaged(self.file.path, f"{name} cannot be read any more")
                damaged_rows += bad_rows
        if not in_order(columns[times]):
            raise damaged(self.file.path, f"{times} is out of order")
        return columns, damaged_rows

    def _in_file(self, wanted: range) -> list[range]:
        runs = []
        while wanted:
            run = bisect_right(self._firsts, wanted[0]) - 1
            shift, stop = self.runs[run].start - self._firsts[run], self._firsts[run + 1]
            runs.append(range(wanted.start + shift, min(wanted.stop, stop) + shift, wanted.step))
            wanted = wanted[len(runs[-1]) :]
        return runs


@dataclass(frozen=True, eq=False, repr=False)
class StoredPackets(_StoredSeries[Packets]):
    stream = Stream.CSI
    subcarriers: NDArray[np.int16]
    largest_shape: tuple[int, int, int]
    stated_layouts: tuple[Layout, ...]  # none where each packet's number of tones tells

    def read(self, rows: slice) -> Packets:
        return self._read(["csi/iq", *_WITHOUT_CSI], rows)

    def without_csi(self, rows: slice = slice(None)) -> Packets:
        return self._read(_WITHOUT_CSI, rows)

    def _read(self, names: list[str], rows: slice) -> Packets:
        read, bad_rows = self._columns(names + ["csi/layout"] * bool(self.stated_layouts), rows)
        shape, index = read["csi/shape"], read.get("csi/layout")
        if any(shape[:, axis].max(initial=0) > n for axis, n in enumerate(self.largest_shape)):
            raise damaged(self.file.path, "csi/shape does not fit csi/iq")
        if index is not None and not np.isin(index, range(UNKNOWN, len(self.stated_layouts))).all():
            raise damaged(self.file.path, "csi/layout does not fit its layouts")
        for part in bad_rows:
            read["csi/iq"][part], shape[part], read["csi/rssi_dbm"][part] = 0, 0, np.nan
            read["csi/flags"][part] |= Flag.DAMAGED.value
            if index is not None:
                index[part] = UNKNOWN
        header = np.empty(len(shape), HEADER)
        for name in HEADER_FIELDS:
            _copy(read[f"csi/{name}"], header[name])
        no_csi = np.empty((len(header), 0, *self.largest_shape[1:], 2), np.int16)
        return Packets(
            read["csi/time_s"],
            read.get("csi/iq", no_csi),
            shape,
            read["csi/rssi_dbm"],
            self.subcarriers,
            header,
            None if index is None else Layouts(self.stated_layouts, index),
        )


@dataclass(frozen=True, eq=False, repr=False)
class StoredSweeps(_StoredSeries[Sweeps]):
    stream = Stream.SPECTRUM
    frequency_hz: NDArray[np.float64]

    def read(self, rows: slice) -> Sweeps:
        read, bad_rows = self._columns(["spectrum/power_dbm"], rows)
        for part in bad_rows:
            read["spectrum/power_dbm"][part] = np.nan
        return Sweeps(read["spectrum/time_s"], self.frequency_hz, read["spectrum/power_dbm"])


def in_order(time_s: NDArray[np.float64]) -> bool:
    """Say whether these are believable times that never decrease."""
    if not len(time_s):
        return True
    believable = time_s[0] >= -schema.MAX_SECONDS and time_s[-1] <= schema.MAX_SECONDS
    return bool(believable and (len(time_s) == 1 or (time_s[1:] >= time_s[:-1]).all()))


def _copy(values: NDArray[Any], target: NDArray[Any]) -> None:
    """NumPy is many times slower with short rows than with their columns one by one."""
    for column, place in zip(np.atleast_2d(values.T), np.atleast_2d(target.T), strict=True):
        place[:] = column


class IntactParts:
    """Reads each part of a file, less what is damaged, and collects the gaps and the warnings."""

    def __init__(
        self, file: DatasetReader, reader: RawFile, contents: Contents, duration_s: float
    ) -> None:
        self.gaps: list[Gap] = []
        self.warnings: list[str] = []
        self._file, self._reader, self._datasets = file, reader, contents.datasets
        self._names = schema.datasets_of(contents.attributes["version"], contents.datasets)
        self._duration_s = duration_s
        if contents.recovered:
            self._warn("other programs cannot find all its values")

    def table(self, group: str) -> list[NDArray[Any]]:
        """Give a group's columns. They have no rows if any is damaged, or this version has none."""
        names = schema.datasets_in(group)
        if names[0] in self._names:
            if (columns := self._whole(names)) is not None:
                return columns
            self._warn(f"its {schema.TABLES[group]} cannot be read, and are left out")
        return [np.empty(0, schema.DTYPES[name]) for name in names]

    def packets(self, *, verify: bool) -> PacketSeries:
        axes = self._whole(n for n in self._names if n == "csi/subcarriers" or "layouts/" in n)
        intact = self._intact(Stream.CSI, axes is not None, verify)
        if intact is None or not axes:
            return Packets.empty()
        subcarriers, *columns = axes
        table = table_of(*columns)
        _, tones, rx, streams, _ = self._datasets["csi/iq"].shape
        implied = all(is_implied(each, subcarriers) for each in table)
        stated = () if implied else table
        return StoredPackets(self._file, intact, verify, subcarriers, (tones, rx, streams), stated)

    def sweeps(self, *, verify: bool) -> SweepSeries:
        axes = self._whole(["spectrum/frequency_hz"])
        intact = self._intact(Stream.SPECTRUM, axes is not None, verify)
        if intact is None or not axes:
            return Sweeps.empty()
        return StoredSweeps(self._file, intact, verify, axes[0])

    def _whole(self, names: Iterable[str]) -> list[NDArray[Any]] | None:
        columns = []
        for name in names:
            if not (dataset := self._datasets.get(name)) or any(dataset.damaged_rows(self._reader)):
                return None
            values, bad_rows = dataset.read(self._reader, [range(dataset.shape[0])])
            if bad_rows:
                return None
            if values.dtype.kind == "S":
                values = np.array([text.decode(errors="replace") for text in values], object)
            columns.append(values)
        return columns

    def _intact(self, stream: Stream, has_axes: bool, verify: bool) -> list[range] | None:
        """A row is left out if any of its datasets is damaged there."""
        names = [n for n in self._names if n in schema.STREAMED and n.startswith(f"{stream}/")]
        found = [self._datasets[name] for name in names if name in self._datasets]
        if not has_axes or len(found) < len(names):
            if not found or found[0].shape[0]:
                self.gaps.append(Gap(0.0, self._duration_s, stream, Gap.DAMAGED))
                self._warn(f"its {_ROWS[stream]}s cannot be read, and are left out")
            else:
                self._warn(f"the part for {_ROWS[stream]}s, of which it has none, cannot be read")
            return None
        checked = (dataset for dataset in found if verify or dataset.name not in schema.BULK)
        lost = _merged(rows for dataset in checked for rows in dataset.damaged_rows(self._reader))
        edges = [0, *(edge for rows in lost for edge in (rows.start, rows.stop)), found[0].shape[0]]
        if lost:
            self._report_lost(stream, lost)
        return [run for run in map(range, edges[::2], edges[1::2]) if run]

    def _report_lost(self, stream: Stream, lost: list[range]) -> None:
        gaps = [self._gap(stream, rows) for rows in lost]
        self.gaps += gaps
        places = [f"from {g.start_s:.1f} to {g.end_s:.1f} s" for g in gaps[:MAX_NAMED_STRETCHES]]
        if more := len(gaps) - len(places):
            places.append(f"and in {count(more, 'more place')}")
        left_out = count(sum(map(len, lost)), _ROWS[stream])
        self._warn(f"it is read without {left_out}, {', '.join(places)}")

    def _gap(self, stream: Stream, rows: range) -> Gap:
        """Reach from just after the intact row before these to the intact row after them."""
        times = self._datasets[f"{stream}/time_s"]

        def time_at(row: int, otherwise_s: float) -> float:
            if not 0 <= row < times.shape[0]:
                return otherwise_s
            time_s, bad_rows = times.read(self._reader, [range(row, row + 1)])
            if bad_rows:
                raise damaged(self._file.path, f"{times.name} cannot be read any more")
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
