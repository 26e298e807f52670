"""Where the technician was, and what they noted there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Marks:
    """Distance is linear between rows, and unknown outside them and next to a NaN.

    A dwell is two equal rows, then a NaN.
    """

    time_s: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    distance_m: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[float, float]]) -> Self:
        """Take (time, distance) rows. Those at one time keep their order."""
        table = np.array(sorted(rows, key=lambda row: row[0]), np.float64).reshape(-1, 2)
        return cls(table[:, 0], table[:, 1])

    def __len__(self) -> int:
        return len(self.time_s)

    def __repr__(self) -> str:
        if not len(known_m := self.distance_m[np.isfinite(self.distance_m)]):
            return "<Marks: none>"
        return f"<Marks: {len(self):,} from {known_m.min():g} to {known_m.max():g} m>"

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return zip(self.time_s.tolist(), self.distance_m.tolist(), strict=True)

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

    def __str__(self) -> str:
        return self.device or "the link's transmitter"


@dataclass(frozen=True, eq=False)
class Route:
    """Places on a floor plan: linear between rows, and unknown outside them and next to a NaN."""

    time_s: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    x_m: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    y_m: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[float, float, float]]) -> Self:
        """Take (time, x, y) rows. Those at one time keep their order."""
        table = np.array(sorted(rows, key=lambda row: row[0]), np.float64).reshape(-1, 3)
        return cls(table[:, 0], table[:, 1], table[:, 2])

    def __len__(self) -> int:
        return len(self.time_s)

    def __iter__(self) -> Iterator[tuple[float, float, float]]:
        return zip(self.time_s.tolist(), self.x_m.tolist(), self.y_m.tolist(), strict=True)


class Note(NamedTuple):
    """A few words about one moment of a walk."""

    time_s: float
    text: str
