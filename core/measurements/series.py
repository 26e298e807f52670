"""Rows in time order that may be far larger than memory."""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.progress import advance


class _Block(Protocol):
    def describe_axes(self) -> str: ...


Block_co = TypeVar("Block_co", bound=_Block, covariant=True)


class Series(Protocol[Block_co]):
    """Packets or sweeps, in memory or on disk. A subclass gives the three abstract methods."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, rows: Any, /) -> Block_co:
        """Read a slice, with any positive step."""

    @abstractmethod
    def times(self, rows: slice = ..., /) -> NDArray[np.float64]:
        """Read the times alone. They never decrease."""

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp], /) -> Block_co:
        """Read a slice. A block in memory also takes a mask, or an array of row numbers."""
        if isinstance(rows, (int, np.integer)):
            raise TypeError(
                f"Packets and sweeps come in blocks. Write [{rows}:{rows + 1 or ''}] for a block "
                "of one, or .between(start_s, end_s)."
            )
        return self.read(rows)

    if not TYPE_CHECKING:  # or mypy would take any name for an attribute

        def __getattr__(self, name: str) -> Any:
            if name in {"csi", "iq", "time_s", "rssi_dbm", "header", "power_dbm"}:
                raise AttributeError(f"Read rows first: [:].{name}, or .between(a, b).{name}.")
            return object.__getattribute__(self, name)

    def between(self, start_s: float, end_s: float) -> Block_co:
        """Read the rows with `start_s <= time < end_s`."""
        return self.read(rows_between(self, start_s, end_s))

    def __repr__(self) -> str:
        first, count = self[:1], len(self)
        if not count:
            return f"<{type(first).__name__}: none>"
        start_s, end_s = self.times(slice(1))[0], self.times(slice(count - 1, count))[0]
        span = f"{count:,} from {start_s:.2f} to {end_s:.2f} s"
        return f"<{type(first).__name__}: {span}, {first.describe_axes()}>"


def blocks(series: Series[Block_co], size: int = 8192, *, stage: str = "") -> Iterator[Block_co]:
    """Read a whole series in bounded memory. With a `stage`, a watcher is told how far it is."""
    for start in range(0, len(series), size):
        if stage:
            advance(stage, start / len(series))
        yield series[start : start + size]


def rows_between(series: Series[Any], start_s: float, end_s: float) -> slice:
    """Find the rows with `start_s <= time < end_s`, without reading all the times."""

    def time_at(row: int) -> float:
        return float(series.times(slice(row, row + 1))[0])

    first, end = (bisect_left(range(len(series)), at, key=time_at) for at in (start_s, end_s))
    return slice(first, max(first, end))
