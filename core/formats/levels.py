"""The units that levels come in, and how each becomes dBm."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Unit

# Version 1 walks and exports have no unit, and are known to be uncalibrated by these very words.
UNCALIBRATED = "Its levels are dB from an uncalibrated receiver, not true dBm."
_ONE_VOLT_DBM = 10 * math.log10(1000 / 50)


class LevelUnit(NamedTuple):
    offset_db: float = 0  # the level, in dBm, of 0 dB or of one linear unit
    linear: bool = False
    unit: Unit = Unit.DBM
    warning: str = ""

    def converted(self, levels: NDArray[np.floating]) -> NDArray[np.floating]:
        """An infinite level, or a power that is not above zero, becomes NaN."""
        with np.errstate(divide="ignore", invalid="ignore"):
            levels = (10 * np.log10(levels) if self.linear else levels) + self.offset_db
        return np.where(np.isfinite(levels), levels, np.nan)


def _voltage(name: str, volts: float) -> LevelUnit:
    warning = f"Its levels were converted from {name} to dBm, for an input of 50 ohms."
    return LevelUnit(_ONE_VOLT_DBM + 20 * math.log10(volts), warning=warning)


LEVEL_UNITS = {
    "dbm": LevelUnit(),
    "dbmw": LevelUnit(),
    "dbw": LevelUnit(30),
    "dbv": _voltage("dBV", 1),
    "dbmv": _voltage("dBmV", 1e-3),
    "dbuv": _voltage("dB\N{MICRO SIGN}V", 1e-6),
    "w": LevelUnit(30, linear=True),
    "mw": LevelUnit(0, linear=True),
    "uw": LevelUnit(-30, linear=True),
    "nw": LevelUnit(-60, linear=True),
    "db": LevelUnit(unit=Unit.DB, warning=UNCALIBRATED),
    "dbfs": LevelUnit(unit=Unit.DB, warning=UNCALIBRATED),
}


def spelled_plainly(text: str) -> str:
    """Put a unit, or a heading with one, in lower case with u for micro."""
    return text.lower().replace("\N{MICRO SIGN}", "u").replace("\N{GREEK SMALL LETTER MU}", "u")
