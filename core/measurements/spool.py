"""Measurements that are read from a file once, and may be larger than memory."""

import math
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sightwalk.core.measurements import Packets, PacketSeries, Series, Sweeps
from sightwalk.core.measurements.mapped import PacketView

IN_MEMORY_BYTES = 2**24
BLOCK_BYTES = 2**22


class Spool:
    """Rows of an array. Past a few megabytes they go to a temporary file that has no name."""

    def __init__(self, dtype: DTypeLike, row_shape: tuple[int, ...] = ()) -> None:
        self.dtype, self.row_shape = np.dtype(dtype), row_shape
        self._row_bytes = math.prod(row_shape) * self.dtype.itemsize
        self._rows = 0
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._lock = Lock()
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._rows

    @property
    def is_small(self) -> bool:
        return self._rows * self._row_bytes <= IN_MEMORY_BYTES

    def add(self, rows: NDArray[Any]) -> None:
        with self._lock:
            self._file.seek(0, 2)
            self._file.write(_bytes_of(np.ascontiguousarray(rows, self.dtype)))
            self._rows += len(rows)

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        wanted = range(self._rows)[rows]
        found = np.empty((len(wanted), *self.row_shape), self.dtype)
        runs = [found] if wanted.step == 1 else found[:, None]
        with self._lock:
            for first, run in zip(wanted, runs, strict=False):
                self._file.seek(first * self._row_bytes)
                self._file.readinto(_bytes_of(run))
        return found

    def blocks(self) -> Iterator[NDArray[Any]]:
        return (self[rows] for rows in row_blocks(self._rows, self._row_bytes))


@dataclass(frozen=True, eq=False, repr=False)
class SpooledPackets(PacketView):
    source: PacketSeries  # all but the CSI
    _iq: Spool

    def read(self, rows: slice) -> Packets:
        return replace(self.source[rows], iq=self._iq[rows])

    def without_csi(self, rows: slice = slice(None)) -> Packets:
        return self.source[rows]


@dataclass(frozen=True, eq=False, repr=False)
class SpooledSweeps(Series[Sweeps]):
    _time_s: NDArray[np.float64]
    frequency_hz: NDArray[np.float64]
    _power_dbm: Spool

    def __len__(self) -> int:
        return len(self._time_s)

    def read(self, rows: slice) -> Sweeps:
        return Sweeps(self._time_s[rows], self.frequency_hz, self._power_dbm[rows])

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self._time_s[rows]


def spooled_packets(blocks: Iterable[Packets]) -> PacketSeries:
    """Join blocks of one shape."""
    iq, rest = None, []
    for block in blocks:
        if iq is None:
            iq = Spool(np.int16, block.iq.shape[1:])
        iq.add(block.iq)
        rest.append(replace(block, iq=block.iq[:, :0].copy()))  # a view would keep the block
    if iq is None:
        return Packets.empty()
    packets = SpooledPackets(Packets.join(rest), iq)
    return packets[:] if iq.is_small else packets


def row_blocks(rows: int, row_bytes: int) -> Iterator[slice]:
    """Cut rows into runs of a few megabytes."""
    size = BLOCK_BYTES // max(row_bytes, 1) + 1
    return (slice(first, min(first + size, rows)) for first in range(0, rows, size))


def _bytes_of(values: NDArray[Any]) -> memoryview:
    return values.reshape(-1).view(np.uint8).data
