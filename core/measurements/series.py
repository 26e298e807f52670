"""Rows in time order that may be far larger than memory."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Block_co = TypeVar("Block_co", covariant=True)


class Series(Protocol[Block_co]):
    """Packets or sweeps, in memory or on disk. Slicing, with any positive step, reads a block."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> Block_co: ...

    def times(self, rows: slice = ..., /) -> NDArray[np.float64]:
        """Read the times alone. They never decrease."""
        ...


def blocks(series: Series[Block_co], size: int = 8192) -> Iterator[Block_co]:
    """Read a whole series in bounded memory."""
    for start in range(0, len(series), size):
        yield series[start : start + size]


def rows_between(series: Series[object], start_s: float, end_s: float) -> slice:
    """Find the rows with `start_s <= time < end_s`, without reading all the times."""

    def first_at(time_s: float) -> int:
        rows = range(len(series))
        return bisect_left(rows, time_s, key=lambda row: series.times(slice(row, row + 1))[0])

    return slice(first_at(start_s), first_at(end_s))
