"""What the technician said during a walk: line of sight, distances, places and notes."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_NOTE_LENGTH = 2000  # characters: a walk file gives each note the room of its longest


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

    def los_share(self, start_s: float, end_s: float) -> float:
        """Give the share of a stretch's labelled time that is LOS; NaN if it has none."""
        within_s = self.end_s.clip(start_s, end_s) - self.start_s.clip(start_s, end_s)
        total_s = within_s.sum()
        return float(within_s[self.los == Label.LOS].sum() / total_s) if total_s else math.nan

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

    def tidied(self) -> Self:
        """Drop each break that has no value just before it."""
        columns = [getattr(self, column.name) for column in fields(self)]
        known = ~np.isnan(columns[-1])
        kept = known | np.r_[False, known][:-1]
        return type(self)(*(column[kept] for column in columns))

    def _between_rows(self, column: NDArray[np.float64], time_s: ArrayLike) -> NDArray[np.float64]:
        times = np.asarray(time_s, np.float64)
        if not len(self):
            return np.full(times.shape, np.nan)
        return np.asarray(np.interp(times, self.time_s, column, left=np.nan, right=np.nan))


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
        return self._between_rows(self.distance_m, time_s)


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


Point = tuple[float, float]  # in metres, rightward and upward from a plan's bottom left corner

# A judgement: nearer than this to a source, a slip of the click outweighs the distance itself.
NEAREST_M = 0.5
# Along a straight leg, distance is a hyperbola in time. Rows this far apart in its angle keep the
# straight lines between them within 0.8% of it.
_HYPERBOLIC_STEP = 0.25


class Stop(NamedTuple):
    """A stand at one place."""

    start_s: float
    end_s: float
    x_m: float
    y_m: float


@dataclass(frozen=True, eq=False)
class Route(_TimedRows):
    """Places on a floor plan: linear between rows, and unknown outside them and next to a NaN.

    A stop is two or more equal rows.
    """

    x_m: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    y_m: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))

    def __repr__(self) -> str:
        return f"<Route: {np.isfinite(self.x_m).sum():,} places, {len(self.stops()):,} stops>"

    def position_at(self, time_s: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give x and y in metres at each time, NaN where the place is unknown."""
        return self._between_rows(self.x_m, time_s), self._between_rows(self.y_m, time_s)

    def visits(self, start_s: float = -math.inf, end_s: float = math.inf) -> list[range]:
        """Give the rows of each place that a time touches: one for a turn, and more for a stop."""
        if not len(self):
            return []
        moves = np.flatnonzero((np.diff(self.x_m) != 0) | (np.diff(self.y_m) != 0))
        first, last = np.r_[0, moves + 1], np.r_[moves, len(self) - 1]
        touched = (self.time_s[first] <= end_s) & (start_s <= self.time_s[last])
        taken = touched & np.isfinite(self.x_m[first])
        return list(map(range, first[taken].tolist(), (last[taken] + 1).tolist()))

    def stops(self) -> list[Stop]:
        rows = list(self)
        stands = (Stop(rows[visit[0]][0], *rows[visit[-1]]) for visit in self.visits())
        return [stop for stop in stands if stop.start_s < stop.end_s]

    def time_nearest(self, place: Point) -> float:
        """Give the time at which the route passes nearest a place; NaN if it has no places."""
        if np.isnan(self.x_m).all():
            return math.nan
        start = np.c_[self.x_m, self.y_m] - place
        leg = np.nan_to_num(np.diff(start, axis=0, append=np.nan))
        share = (-(start * leg).sum(axis=1) / np.maximum((leg**2).sum(axis=1), 1e-12)).clip(0, 1)
        row = np.nanargmin(np.hypot(*(start + share[:, None] * leg).T))
        return float(np.interp(row + share[row], np.arange(len(self)), self.time_s))

    def scaled(self, factor: float) -> "Route":
        return Route(self.time_s, self.x_m * factor, self.y_m * factor)

    def marks_from(self, source: Point, rise_m: float = 0.0) -> Marks:
        """Give the straight-line distances from a source that is `rise_m` above the receiver."""
        time_s = np.r_[self.time_s, added_s := self._bends_s(source, rise_m)]
        x_m, y_m = np.c_[[self.x_m, self.y_m], self.position_at(added_s)]
        distance_m = np.hypot(np.hypot(x_m - source[0], y_m - source[1]), rise_m)
        distance_m[distance_m < NEAREST_M] = np.nan
        order = np.argsort(time_s, kind="stable")
        return Marks(time_s[order], distance_m[order])

    def _bends_s(self, source: Point, rise_m: float) -> NDArray[np.float64]:
        """Give the times between rows at which the distance from a source needs a row too."""
        start = np.c_[self.x_m - source[0], self.y_m - source[1]][:-1]
        leg, took_s = np.c_[np.diff(self.x_m), np.diff(self.y_m)], np.diff(self.time_s)
        walked = np.flatnonzero((np.hypot(*leg.T) > 0) & (took_s > 0))
        start, leg, length_m = start[walked], leg[walked], np.hypot(*leg[walked].T)
        along_m = (start * leg).sum(axis=1) / length_m  # from where its line passes nearest
        aside_m = (start[:, 0] * leg[:, 1] - start[:, 1] * leg[:, 0]) / length_m
        nearest_m = np.maximum(np.hypot(aside_m, rise_m), NEAREST_M / 2)
        first, last = np.arcsinh([along_m, along_m + length_m] / nearest_m) / _HYPERBOLIC_STEP
        counts = np.maximum(np.ceil(last) - np.floor(first) - 1, 0).astype(np.int64)
        of = np.repeat(np.arange(len(walked)), counts)
        steps = np.floor(first)[of] + 1 + np.arange(len(of)) - (np.cumsum(counts) - counts)[of]
        share = (nearest_m[of] * np.sinh(steps * _HYPERBOLIC_STEP) - along_m[of]) / length_m[of]
        inside = (share > 1e-6) & (share < 1 - 1e-6)
        return np.asarray((self.time_s[walked][of] + share * took_s[walked][of])[inside])


class Note(NamedTuple):
    """A few words about one moment of a walk."""

    time_s: float
    text: str

    @classmethod
    def typed(cls, time_s: float, text: str) -> Self:
        """Make one line of what was typed or pasted, no longer than a note may be."""
        return cls(time_s, " ".join(text.split())[:MAX_NOTE_LENGTH])
