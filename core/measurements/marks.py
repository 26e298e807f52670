"""Where the technician was, and what they noted there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class _TimedRows:
    """A table in time order. Each field is a column."""

    time_s: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[float, ...]]) -> Self:
        """Take rows with a value for each field. Those at one time keep their order."""
        table = np.array(sorted(rows, key=lambda row: row[0]), np.float64)
        return cls(*table.reshape(-1, len(fields(cls))).T)

    def __len__(self) -> int:
        return len(self.time_s)

    def __iter__(self) -> Iterator[Any]:
        return zip(*(getattr(self, column.name).tolist() for column in fields(self)), strict=True)


@dataclass(frozen=True, eq=False)
class Marks(_TimedRows):
    """Distance is linear between rows, and unknown outside them and next to a NaN.

    A dwell is two equal rows, then a NaN.
    """

    distance_m: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))

    def __repr__(self) -> str:
        if not len(known_m := self.distance_m[np.isfinite(self.distance_m)]):
            return "<Marks: none>"
        return f"<Marks: {len(self):,} from {known_m.min():g} to {known_m.max():g} m>"

    def distance_at(self, time_s: ArrayLike) -> NDArray[np.float64]:
        """Give the distance in metres at each time, NaN where it is unknown."""
        times = np.asarray(time_s, np.float64)
        if not len(self):
            return np.full(times.shape, np.nan)
        return np.asarray(np.interp(times, self.time_s, self.distance_m, left=np.nan, right=np.nan))


@dataclass(frozen=True)
class MarksFrom:
    """What a walk's distances are measured from: a device, or with none the link's transmitter."""

    device: str = ""

    @classmethod
    def named(cls, text: str) -> Self:
        """Read a device's name as it was typed, or "link" for the link's transmitter."""
        name = " ".join(text.split())
        return cls("" if name.casefold() == "link" else name)

    def __str__(self) -> str:
        return self.device or "the link's transmitter"


@dataclass(frozen=True, eq=False)
class Route(_TimedRows):
    """Places on a floor plan: linear between rows, and unknown outside them and next to a NaN."""

    x_m: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    y_m: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))


class Note(NamedTuple):
    """A few words about one moment of a walk."""

    time_s: float
    text: str
