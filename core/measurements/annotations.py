"""What the technician said during a walk: line of sight, distances, places and notes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Label(IntEnum):
    UNLABELLED = -1
    NLOS = 0
    LOS = 1

    @property
    def word(self) -> str:
        return "Unlabelled" if self is Label.UNLABELLED else self.name

    def toggled(self) -> "Label":
        return Label.NLOS if self is Label.LOS else Label.LOS


Span = tuple[float, float, Label]


@dataclass(frozen=True, eq=False)
class Labels:
    """The labels in force: spans in time order that do not overlap. The rest is unlabelled."""

    start_s: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    end_s: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    los: NDArray[np.int8] = field(default_factory=lambda: np.empty(0, np.int8))

    @classmethod
    def from_spans(cls, spans: Iterable[Span]) -> Self:
        """Sort spans that do not overlap, drop empty ones, and merge equal neighbours."""
        kept: list[Span] = []
        for start_s, end_s, label in sorted(spans):
            if end_s <= start_s or label == Label.UNLABELLED:
                continue
            if kept and kept[-1][1:] == (start_s, label):
                kept[-1] = (kept[-1][0], end_s, label)
            else:
                kept.append((start_s, end_s, label))
        table = np.array(kept, np.float64).reshape(-1, 3)
        return cls(table[:, 0], table[:, 1], table[:, 2].astype(np.int8))

    def __len__(self) -> int:
        return len(self.los)

    def __repr__(self) -> str:
        los_s, nlos_s = self.seconds(Label.LOS), self.seconds(Label.NLOS)
        return f"<Labels: {los_s:.1f} s of LOS, {nlos_s:.1f} s of NLOS>"

    def __iter__(self) -> Iterator[Span]:
        labels = map(Label, self.los.tolist())
        return zip(self.start_s.tolist(), self.end_s.tolist(), labels, strict=True)

    def at(self, time_s: ArrayLike) -> NDArray[np.int8]:
        """Give the label at each time. A span holds its start and not its end."""
        span = np.searchsorted(self.start_s, np.asarray(time_s), side="right")
        inside = np.asarray(time_s) < np.r_[-np.inf, self.end_s][span]
        return np.where(inside, np.r_[-1, self.los][span], -1).astype(np.int8)

    def seconds(self, label: Label) -> float:
        return float((self.end_s - self.start_s)[self.los == label].sum())

    def relabelled(self, start_s: float, end_s: float, label: Label) -> "Labels":
        before = ((start, min(end, start_s), old) for start, end, old in self)
        after = ((max(start, end_s), end, old) for start, end, old in self)
        return Labels.from_spans([*before, (start_s, end_s, label), *after])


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
class Presses(_TimedRows):
    """Label changes, as they were pressed."""

    los: NDArray[np.int8] = field(default_factory=lambda: np.empty(0, np.int8))

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[float, ...]]) -> Self:
        presses = super().from_rows(rows)
        return cls(presses.time_s, presses.los.astype(np.int8))

    def repeats(self, labels: Labels) -> list[Span]:
        """Give the stretches between two presses of one label, with no change of label in them.

        The press that should have come between the two may have been missed.
        """
        first_s, second_s, los = self.time_s[:-1], self.time_s[1:], self.los[:-1]
        span = np.searchsorted(labels.start_s, first_s, side="right")
        unbroken = (labels.at(first_s) == los) & (second_s <= np.r_[-np.inf, labels.end_s][span])
        found = unbroken & (los == self.los[1:]) & (los != Label.UNLABELLED) & (first_s < second_s)
        edges = first_s[found].tolist(), second_s[found].tolist()
        return list(zip(*edges, map(Label, los[found].tolist()), strict=True))

    def labels(self, end_s: float) -> Labels:
        """Hold each press until the next, and the last until `end_s`."""
        edges = [*self.time_s.tolist(), end_s]
        return Labels.from_spans(zip(edges, edges[1:], map(Label, self.los.tolist()), strict=False))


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
