"""Powers at known distances, whatever measured them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.measurements import Label, Labels, Marks


@dataclass(frozen=True, eq=False)
class Readings:
    distance_m: NDArray[np.float64]
    power_dbm: NDArray[np.float64]
    censored: NDArray[np.bool_]  # the true power lies somewhere under `power_dbm`
    weakest_dbm: NDArray[np.float64]  # that could have been read; NaN if that is not known
    label: NDArray[np.int8]
    time_s: NDArray[np.float64]  # NaN in a table
    walk: NDArray[np.intp]  # tells apart the walks or tables that were joined

    @classmethod
    def of(cls, distance_m: ArrayLike, power_dbm: ArrayLike, censored: ArrayLike = False) -> Self:
        """Take the columns of a table. Rows with no power, or no distance, are left out."""
        distance_m, power_dbm = np.asarray(distance_m, float), np.asarray(power_dbm, float)
        censored = np.broadcast_to(np.asarray(censored, np.bool_), distance_m.shape)
        count = len(distance_m)
        readings = cls(
            distance_m,
            power_dbm,
            censored,
            np.where(censored, power_dbm, np.nan),
            np.full(count, Label.UNLABELLED, np.int8),
            np.full(count, np.nan),
            np.zeros(count, np.intp),
        )
        return readings[np.isfinite(power_dbm) & np.isfinite(distance_m) & (distance_m > 0)]

    @classmethod
    def join(cls, parts: Sequence["Readings"]) -> Self:
        """Put together the readings of separate walks."""
        if not parts:
            return cls.of([], [])
        first = np.cumsum([0, *(part.walk.max(initial=-1) + 1 for part in parts[:-1])])
        parts = [replace(part, walk=part.walk + n) for part, n in zip(parts, first, strict=True)]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.distance_m)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Spans:
    """Powers over short spans of time, before any distance is put to them."""

    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    power_dbm: NDArray[np.float64]  # minus infinity where nothing was heard
    weakest_dbm: NDArray[np.float64]

    @classmethod
    def join(cls, parts: Sequence["Spans"]) -> Self:
        return cls(
            *(np.concatenate([[], *(getattr(p, f.name) for p in parts)]) for f in fields(cls))
        )

    def placed(self, marks: Marks, labels: Labels) -> Readings:
        """Keep the spans whose distance is known throughout."""
        time_s = np.linspace(self.start_s, self.end_s, 5)
        distance_m = marks.distance_at(time_s)
        known = (distance_m > 0).all(axis=0) & np.isfinite(distance_m).all(axis=0)
        label = labels.at(time_s)
        censored = self.power_dbm < self.weakest_dbm
        power_dbm = np.where(censored, self.weakest_dbm, self.power_dbm)
        readings = Readings(
            np.exp(np.log(np.where(known, distance_m, 1)).mean(axis=0)),
            power_dbm,
            censored,
            self.weakest_dbm,
            np.where((label == label[0]).all(axis=0), label[0], Label.UNLABELLED).astype(np.int8),
            time_s[2],
            np.zeros(len(power_dbm), np.intp),
        )
        return readings[known & np.isfinite(power_dbm)]
