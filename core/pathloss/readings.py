"""Powers at known distances, and the conditions that say which of them may share a fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.measurements import Label, Labels, Marks, Unit, format_address
from sightwalk.core.walks.catalogue.inputs import Inputs

TABLE = "Table"  # the source of readings that come from a table, which names none
NOT_STATED = "not stated"
_BANDS_MHZ = {"2.4 GHz": (2300, 2600), "5 GHz": (4900, 5925), "6 GHz": (5925, 7200)}
_ANALYZERS = ("RF Explorer", "tinySA", "HackRF", "RTL")


@dataclass(frozen=True)
class Conditions:
    """Whatever is empty was not stated."""

    source: str = ""  # the link, a device's name, or TABLE
    transmitter: str = ""
    band: str = ""
    receiver: str = ""
    site: str = ""
    unit: Unit = Unit.DBM

    @property
    def stated(self) -> int:
        return sum(map(bool, vars(self).values()))

    def admits(self, other: "Conditions") -> bool:
        """Tell whether nothing that both state differs."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return all(a.casefold() == b.casefold() for a, b in pairs if a and b)

    def completed_by(self, other: "Conditions") -> Self:
        unstated = (field.name for field in fields(self) if not getattr(self, field.name))
        return replace(self, **{name: getattr(other, name) for name in unstated})

    def words(self) -> list[str]:
        """Give a phrase for all that can differ between readings of one source."""
        names = ("transmitter", "band", "receiver", "site")
        phrases = [getattr(self, name) or f"{name} {NOT_STATED}" for name in names]
        return [*phrases, "dBm" if self.unit is Unit.DBM else "uncalibrated"]


@dataclass(frozen=True)
class Origin:
    """Where some readings came from: a table, or all of a walk that is under one set of conditions.

    A place or an instrument's name proves no difference: "day 1" and "day 2" may be folders of one
    survey, and a card goes by another name in a log. They say only where to look for one.
    """

    conditions: Conditions = Conditions()
    file: Path | None = None
    place: Path | None = None  # the table, or the folder of a walk that states no site
    instrument: str = ""


def link_conditions(transmitter: int, channel_mhz: int) -> Conditions:
    """Take a packet's address and channel, each of which is 0 where it is unknown."""
    bands = (name for name, (low, high) in _BANDS_MHZ.items() if low <= channel_mhz < high)
    return Conditions(
        transmitter=format_address(transmitter) if transmitter else "",
        band=next(bands, f"{channel_mhz} MHz" if channel_mhz else ""),
    )


def analyzer_of(instrument: str) -> str:
    """Name the make, which is all that an analyzer's files have in common with its live walks."""
    return next((make for make in _ANALYZERS if make.casefold() in instrument.casefold()), "")


_COLUMNS = ("distance_m", "power_dbm", "censored", "weakest_dbm", "label", "time_s", "walk")


@dataclass(frozen=True, eq=False)
class Readings:
    distance_m: NDArray[np.float64]
    power_dbm: NDArray[np.float64]
    censored: NDArray[np.bool_]  # the true power lies somewhere under `power_dbm`
    weakest_dbm: NDArray[np.float64]  # that could have been read; NaN if that is not known
    label: NDArray[np.int8]
    time_s: NDArray[np.float64]  # NaN in a table
    walk: NDArray[np.intp]  # the index of each reading's origin
    origins: tuple[Origin, ...] = (Origin(),)
    inputs: Inputs = field(default_factory=Inputs)

    @classmethod
    def of(
        cls,
        distance_m: ArrayLike,
        power_dbm: ArrayLike,
        censored: ArrayLike = False,
        label: ArrayLike = Label.UNLABELLED,
    ) -> Self:
        """Take the columns of a table. Rows with no power, or no distance, are left out."""
        distance_m, power_dbm = np.asarray(distance_m, float), np.asarray(power_dbm, float)
        censored = np.broadcast_to(np.asarray(censored, np.bool_), distance_m.shape)
        count = len(distance_m)
        readings = cls(
            distance_m,
            power_dbm,
            censored,
            weakest_dbm=np.where(censored, power_dbm, np.nan),
            label=np.full(count, label, np.int8),
            time_s=np.full(count, np.nan),
            walk=np.zeros(count, np.intp),
        )
        return readings[np.isfinite(power_dbm) & np.isfinite(distance_m) & (distance_m > 0)]

    @classmethod
    def join(cls, parts: Sequence["Readings"]) -> Self:
        """Put together the readings of separate walks."""
        if not parts:
            return cls.of([], [])
        first = np.cumsum([0, *(len(part.origins) for part in parts[:-1])])
        parts = [replace(part, walk=part.walk + n) for part, n in zip(parts, first, strict=True)]
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(p, name) for p in parts]) for name in _COLUMNS
        }
        origins = tuple(origin for part in parts for origin in part.origins)
        return cls(**columns, origins=origins)

    def __len__(self) -> int:
        return len(self.distance_m)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def of_walks(self, walks: Iterable[int]) -> Self:
        return self[np.isin(self.walk, list(walks))]

    def origins_read(self) -> dict[int, Origin]:
        """Give the origins that have a reading here, by their index."""
        return {walk: self.origins[walk] for walk in np.unique(self.walk).tolist()}


@dataclass(frozen=True, eq=False)
class Spans:
    """Powers over short spans of time, in order, before any distance is put to them."""

    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    power_dbm: NDArray[np.float64]  # minus infinity where nothing was heard
    weakest_dbm: NDArray[np.float64]

    @classmethod
    def join(cls, parts: Sequence["Spans"]) -> Self:
        return cls(
            *(np.concatenate([[], *(getattr(p, f.name) for p in parts)]) for f in fields(cls))
        )

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def silent(self) -> NDArray[np.bool_]:
        return self.power_dbm < self.weakest_dbm

    def distance_m(self, marks: Marks) -> NDArray[np.float64]:
        """Give each span's mean distance, or NaN unless that is known throughout."""
        distance_m = marks.distance_at(self._moments_s())
        known = np.isfinite(distance_m) & (distance_m > 0)
        return np.asarray(np.exp(np.log(np.where(known, distance_m, np.nan)).mean(axis=0)))

    def label(self, labels: Labels) -> NDArray[np.int8]:
        label = labels.at(self._moments_s())
        return np.where((label == label[0]).all(axis=0), label[0], Label.UNLABELLED).astype(np.int8)

    def placed(self, marks: Marks, labels: Labels) -> Readings:
        """Keep the spans that have a distance, and censor the silent ones."""
        readings = Readings(
            self.distance_m(marks),
            np.where(self.silent, self.weakest_dbm, self.power_dbm),
            self.silent,
            self.weakest_dbm,
            self.label(labels),
            (self.start_s + self.end_s) / 2,
            np.zeros(len(self.start_s), np.intp),
        )
        return readings[np.isfinite(readings.distance_m) & np.isfinite(readings.power_dbm)]

    def _moments_s(self) -> NDArray[np.float64]:
        return np.linspace(self.start_s, self.end_s, 5)
