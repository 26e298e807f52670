"""Packets and sweeps that stay in their walk file until they are sliced."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, Flag, Layout, Layouts, Packets, Sweeps
from sightwalk.core.measurements.layouts import UNKNOWN
from sightwalk.core.walks import layout
from sightwalk.core.walks.datasets import Rows, damaged

_HEADER_NAMES = HEADER.names or ()
_WITHOUT_CSI = ["csi/shape", "csi/rssi_dbm", *(f"csi/{name}" for name in _HEADER_NAMES)]


def packet_columns(packets: Packets, numbers: dict[Layout, int]) -> dict[str, NDArray[Any]]:
    """Name a block's arrays as the file does, adding any new layout to `numbers`."""
    return {
        "csi/iq": packets.iq,
        "csi/shape": packets.shape,
        "csi/time_s": packets.time_s,
        "csi/rssi_dbm": packets.rssi_dbm,
        "csi/layout": packets.layouts.numbered(numbers),
        **{f"csi/{name}": packets.header[name] for name in _HEADER_NAMES},
    }


def sweep_columns(sweeps: Sweeps) -> dict[str, NDArray[Any]]:
    return {"spectrum/time_s": sweeps.time_s, "spectrum/power_dbm": sweeps.power_dbm}


class IntactRows:
    """One stream's rows, numbered as though the damaged ones were not there."""

    def __init__(self, rows: Rows, clock: str, runs: list[range], *, verified: bool) -> None:
        self.path = rows.path
        self._rows, self._clock, self._runs, self._verified = rows, clock, runs, verified
        self._firsts = [0, *accumulate(map(len, runs))]

    def __len__(self) -> int:
        return self._firsts[-1]

    def read(
        self, names: Iterable[str], rows: slice
    ) -> tuple[dict[str, NDArray[Any]], list[slice]]:
        """Give the times and these datasets, and the rows of the bulk that turn out damaged."""
        read = self._rows.read([self._clock, *names], self._in_file(range(len(self))[rows]))
        for name, (_, spoiled) in read.items():
            if spoiled and (self._verified or name not in layout.BULK):
                raise damaged(self.path, f"{name} cannot be read any more")
        if not in_order(read[self._clock][0]):
            raise damaged(self.path, f"{self._clock} is out of order")
        columns = {name: values for name, (values, _) in read.items()}
        return columns, [part for _, spoiled in read.values() for part in spoiled]

    def times(self, rows: slice) -> NDArray[np.float64]:
        return self.read([], rows)[0][self._clock]

    def _in_file(self, wanted: range) -> list[range]:
        runs = []
        while wanted:
            run = bisect_right(self._firsts, wanted[0]) - 1
            shift, stop = self._runs[run].start - self._firsts[run], self._firsts[run + 1]
            runs.append(range(wanted.start + shift, min(wanted.stop, stop) + shift, wanted.step))
            wanted = wanted[len(runs[-1]) :]
        return runs


@dataclass(frozen=True, eq=False)
class StoredPackets:
    rows: IntactRows
    subcarriers: NDArray[np.int16]
    largest_shape: tuple[int, int, int]
    stated_layouts: tuple[Layout, ...]  # none where each packet's number of tones tells

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice) -> Packets:
        return self._read(["csi/iq", *_WITHOUT_CSI], rows)

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self.rows.times(rows)

    def without_csi(self, rows: slice = slice(None)) -> Packets:
        return self._read(_WITHOUT_CSI, rows)

    def _read(self, names: list[str], rows: slice) -> Packets:
        read, spoiled = self.rows.read(names + ["csi/layout"] * bool(self.stated_layouts), rows)
        shape, index = read["csi/shape"], read.get("csi/layout")
        if any(shape[:, axis].max(initial=0) > n for axis, n in enumerate(self.largest_shape)):
            raise damaged(self.rows.path, "csi/shape does not fit csi/iq")
        if index is not None and not np.isin(index, range(UNKNOWN, len(self.stated_layouts))).all():
            raise damaged(self.rows.path, "csi/layout does not fit its layouts")
        for part in spoiled:
            read["csi/iq"][part], shape[part], read["csi/rssi_dbm"][part] = 0, 0, np.nan
            read["csi/flags"][part] |= Flag.DAMAGED.value
            if index is not None:
                index[part] = UNKNOWN
        header = np.empty(len(shape), HEADER)
        for name in _HEADER_NAMES:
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


@dataclass(frozen=True, eq=False)
class StoredSweeps:
    rows: IntactRows
    frequency_hz: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice) -> Sweeps:
        read, spoiled = self.rows.read(["spectrum/power_dbm"], rows)
        for part in spoiled:
            read["spectrum/power_dbm"][part] = np.nan
        return Sweeps(read["spectrum/time_s"], self.frequency_hz, read["spectrum/power_dbm"])

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self.rows.times(rows)


def in_order(time_s: NDArray[np.float64]) -> bool:
    """Say whether these are believable times that never decrease."""
    if not len(time_s):
        return True
    believable = time_s[0] >= -layout.MAX_SECONDS and time_s[-1] <= layout.MAX_SECONDS
    return bool(believable and (len(time_s) == 1 or (time_s[1:] >= time_s[:-1]).all()))


def _copy(values: NDArray[Any], target: NDArray[Any]) -> None:
    """NumPy is many times slower with short rows than with their columns one by one."""
    for column, place in zip(np.atleast_2d(values.T), np.atleast_2d(target.T), strict=True):
        place[:] = column
