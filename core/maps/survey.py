"""Readings at known places on one floor, and the equal cells that maps are made of."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from math import ceil, sqrt
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.charts import Area
from sightwalk.core.measurements import to_dbm, to_mw

PLACE_M = 1.0  # between stops, the readings in one square of this size are of one place
MAX_CELLS = 250_000

Floats = NDArray[np.float64]


class Places(NamedTuple):
    """One value for each place. A power that was not heard there is minus infinity."""

    xy_m: Floats  # [place, (x, y)]
    value: Floats

    @property
    def heard(self) -> NDArray[np.bool_]:
        return np.isfinite(self.value)


@dataclass(frozen=True, eq=False)
class Survey:
    """The readings of one quantity, in the order that they were taken."""

    xy_m: Floats  # [reading, (x, y)]
    value: Floats  # a power, which is minus infinity if it was not heard; or a share
    limit_dbm: Floats  # the weakest power that could have been heard; NaN if that is not known
    time_s: Floats  # NaN in a table
    walk: NDArray[np.intp]  # which walk or table it is from

    @classmethod
    def of(cls, x_m: ArrayLike, y_m: ArrayLike, power_dbm: ArrayLike) -> Self:
        """Take the columns of a table, where a power of NaN was not heard."""
        value = np.nan_to_num(np.asarray(power_dbm, float), nan=-np.inf, neginf=-np.inf)
        unknown = np.full(len(value), np.nan)
        xy_m = np.column_stack([x_m, y_m]).astype(float)
        return cls(xy_m, value, unknown, unknown, np.zeros(len(value), np.intp))

    @classmethod
    def join(cls, parts: Sequence["Survey"]) -> Self:
        """Put together separate walks, and number them in that order."""
        parts = [cls.of([], [], []), *parts]
        columns = (np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)[:-1])
        xy_m, value, limit_dbm, time_s = columns
        walk = np.repeat(np.arange(-1, len(parts) - 1), list(map(len, parts)))
        return cls(xy_m, value, limit_dbm, time_s, walk)

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def heard(self) -> NDArray[np.bool_]:
        return np.isfinite(self.value)

    def powers(self) -> Places:
        """Give each place the mean, in milliwatts, of the readings that were heard there."""
        place = self._places()
        heard = np.bincount(place, self.heard)
        mean_mw = np.bincount(place, to_mw(self.value)) / np.maximum(heard, 1)
        return Places(means(place, self.xy_m), np.where(heard, to_dbm(mean_mw), -np.inf))

    def shares(self) -> Places:
        place = self._places()
        return Places(means(place, self.xy_m), means(place, self.value))

    def _places(self) -> NDArray[np.intp]:
        """Number each reading's place: its stop, or else its square of the floor.

        A table's rows are stops, unless they follow each other as closely as a tracker's do.
        """
        _, spot, readings = np.unique(self.xy_m @ [1, 1j], return_inverse=True, return_counts=True)
        steps_m = np.hypot(*np.diff(self.xy_m, axis=0).T)
        is_track = steps_m.any() and np.median(steps_m[steps_m > 0]) < PLACE_M / 2
        is_stop = np.where(np.isnan(self.time_s), not is_track, readings[spot] > 1)
        square_m = (np.floor(self.xy_m / PLACE_M) + 0.5) * PLACE_M
        at_m = np.where(is_stop[:, None], self.xy_m.round(1), square_m)
        return np.unique(at_m @ [1, 1j], return_inverse=True)[1]


@dataclass(frozen=True)
class Grid:
    """Square cells that cover an area, row by row from its bottom left corner."""

    area: Area
    cell_m: float

    @classmethod
    def over(cls, area: Area, cell_m: float, most: int = MAX_CELLS) -> Self:
        """Take a multiple of this size of cell, if there would be more than about `most`."""
        width_m, height_m = area.right_m - area.left_m, area.top_m - area.bottom_m
        cell_m *= max(ceil(sqrt(width_m * height_m / most) / cell_m), 1)
        right_m = area.left_m + ceil(width_m / cell_m) * cell_m
        top_m = area.bottom_m + ceil(height_m / cell_m) * cell_m
        return cls(area._replace(right_m=right_m, top_m=top_m), cell_m)

    @property
    def shape(self) -> tuple[int, int]:
        left_m, right_m, bottom_m, top_m = self.area
        return round((top_m - bottom_m) / self.cell_m), round((right_m - left_m) / self.cell_m)

    def at(self, rows: ArrayLike, columns: ArrayLike) -> Floats:
        """Give [point, (x, y)] for positions counted in cells from the corner."""
        corner_m = self.area.left_m, self.area.bottom_m
        return np.asarray(np.column_stack([columns, rows]) * self.cell_m + corner_m)

    def centres(self) -> Floats:
        return self.at(*np.indices(self.shape).reshape(2, -1) + 0.5)


def area_around(xy_m: ArrayLike, margin_m: float = 0.0) -> Area:
    (left_m, bottom_m), (right_m, top_m) = np.min(xy_m, axis=0), np.max(xy_m, axis=0)
    sides = left_m - margin_m, right_m + margin_m, bottom_m - margin_m, top_m + margin_m
    return Area(*map(float, sides))


def corners(area: Area) -> Floats:
    return np.array([[area.left_m, area.bottom_m], [area.right_m, area.top_m]])


def cell_numbers(position: NDArray[Any]) -> NDArray[np.intp]:
    """Number the unit cells that hold any of these [point, axis], and give each point's."""
    cells = np.floor(position).astype(np.int64)
    cells -= cells.min(axis=0, initial=0)
    keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(axis=0, initial=0) + 1))
    return np.unique(keys, return_inverse=True)[1]


def means(group: NDArray[np.intp], values: Floats) -> Floats:
    """Give each group's mean of values [point] or [point, axis]."""
    if values.ndim > 1:
        return np.column_stack([means(group, axis) for axis in values.T])
    return np.asarray(np.bincount(group, values) / np.bincount(group), float)
