"""What readings are of, and so which of them may share a fit."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

from sightwalk.core.measurements import Unit, format_address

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
