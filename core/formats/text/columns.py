"""Finding columns by what people call them, in the unit that their headings state."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.text.cells import Row
from sightwalk.core.formats.text.tables import TableFile, heading, tables_in
from sightwalk.core.measurements import Unit
from sightwalk.core.measurements.limits import MAX_TABLE_ROWS, check_limit

METRES = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
    **dict.fromkeys(("yd", "yards"), 0.9144),
    **{"cm": 0.01, "mm": 0.001, "km": 1000.0},
}
SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "minutes"), 60.0),
}
_BRACKETED = re.compile(r"(.*?)[(\[]([^()\[\]]*)[)\]]\W*")
# A heading with one of these words is about something near the quantity, but not it.
_QUALIFIERS = {"tx", "transmit", "transmitted", "noise", "std", "sd", "dev", "deviation", "error"}
_QUALIFIERS |= {"min", "max", "predicted", "model", "expected", "estimated", "free", "cable"}
_AVERAGED = re.compile(r"^(mean|average|avg|median|measured)|(mean|average|avg|median)$")
_MOST_COLUMNS = 200
# Version 1 walks and exports have no unit, and are known to be uncalibrated by these very words.
UNCALIBRATED = "Its levels are dB from an uncalibrated receiver, not true dBm."
_ONE_VOLT_DBM = 10 * math.log10(1000 / 50)


class _Match(NamedTuple):
    rank: int  # the closest heading wins
    unit: str  # empty if the heading states none


@dataclass(frozen=True)
class Quantity:
    name: str  # the heading that Sightwalk writes, which ends in its unit
    words: tuple[str, ...]
    units: Collection[str] = ()  # none for text

    def match(self, cell: str) -> _Match | None:
        text = spelled_plainly(cell)
        joined = heading(text.replace("%", "percent").replace("(')", "ft"))
        if joined in self.words and joined in self.units:
            return _Match(0, joined)
        for word in filter(joined.startswith, self.words):
            unit = joined.removeprefix(word).removeprefix("in")
            if joined == word:
                return _Match(4 if joined == heading(self.name) else 2, "")
            if unit in self.units:
                return _Match(4 if joined == heading(self.name) else 3, unit)
        bracketed = _BRACKETED.fullmatch(text[:200])
        *tokens, unit = re.findall("[a-z0-9]+", bracketed[1] if bracketed else text) or [""]
        if bracketed:
            tokens, unit = [*tokens, unit], bracketed[2].strip().removeprefix("in ")
        named = {*tokens, *map("".join, pairwise(tokens))}
        if unit in self.units and not named.isdisjoint(self.words):
            return _Match(1, unit) if named.isdisjoint(_QUALIFIERS) else None
        if _AVERAGED.sub("", joined) in self.words:
            return _Match(1, "")
        if bracketed and "".join(tokens) in self.words:
            return _Match(0, bracketed[2].strip() if self.units else "")
        return None


@dataclass(frozen=True)
class Columns:
    """Some quantities of a table, in the order that they were asked for."""

    table: TableFile
    header: Row
    quantities: Sequence[Quantity]

    @cached_property
    def located(self) -> tuple[list[int], list[str]]:
        """Give each quantity's place, and the unit that its heading states, if any."""
        places, units = [], []
        for quantity in self.quantities:
            matches = enumerate(map(quantity.match, self.header.cells))
            found = sorted((-match.rank, place, match.unit) for place, match in matches if match)
            rank, place, unit = found[0]
            cell = self.header.cells[place].strip()
            if len(found) > 1 and found[1][0] == rank:
                other = self.header.cells[found[1][1]].strip()
                raise self.header.fault(
                    f"two columns, {cell!r} and {other!r}, could be {quantity.name}. "
                    f"Keep one, or give it the heading {quantity.name}."
                )
            if unit and unit not in quantity.units:
                raise self.header.fault(
                    f"the unit of {cell!r} cannot be converted. Give the values as {quantity.name}."
                )
            places.append(place)
            units.append(unit)
        return places, units

    def rows(self, among: Iterable[Row] | None = None) -> Iterator[Row]:
        places, units = self.located
        own = (q.name.rpartition("_")[2] if q.units else "" for q in self.quantities)
        units = [unit or default for unit, default in zip(units, own, strict=True)]
        return self.table.cells_under(self.header, places, units, among)

    def numbers(self) -> NDArray[np.float64]:
        """Give [row, quantity] as written, where every quantity is a number."""
        blocks, count = [np.empty((0, len(self.quantities)))], 0
        for batch in self.table.batches(self.header):
            if (block := batch.numbers(len(self.header.cells), self.located[0])) is None:
                block = np.array(list(map(self.table.numbers, self.rows(batch.rows))))
            blocks.append(block.reshape(-1, len(self.quantities)))
            check_limit(count := count + len(block), MAX_TABLE_ROWS, "rows")
        return np.concatenate(blocks)


def find_columns(table: TableFile, quantities: Sequence[Quantity]) -> Columns | None:
    for row in table.rows_with_words([quantity.words for quantity in quantities]):
        cells = row.cells[:_MOST_COLUMNS]
        if all(any(map(quantity.match, cells)) for quantity in quantities):
            return Columns(table, row, quantities)
    return None


def columns_in(path: Path, quantities: Sequence[Quantity]) -> Columns:
    """Take them from the first sheet that has them."""
    found = (find_columns(table, quantities) for table in tables_in(path))
    if columns := next(filter(None, found), None):
        return columns
    names = ",".join(quantity.name for quantity in quantities)
    raise FormatError(f"it has no header row. Put {names} above the values.")


DISTANCE = Quantity(
    "distance_m",
    ("distance", "dist", "range", "separation", "d", "metres", "meters", "feet"),
    METRES,
)
X = Quantity("x_m", ("x", "xpos", "posx", "xposition", "xcoordinate", "east", "easting"), METRES)
Y = Quantity("y_m", ("y", "ypos", "posy", "yposition", "ycoordinate", "north", "northing"), METRES)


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
POWER = Quantity(
    "power_dbm",
    (
        *("power", "rxpower", "receivedpower", "receivepower", "prx", "pr", "rssi", "rss", "rsrp"),
        *("level", "rxlevel", "signallevel", "signal", "signalstrength", "receivedsignalstrength"),
        "dbm",
    ),
    LEVEL_UNITS,
)


def level_unit(stated: str, levels: NDArray[np.float64]) -> LevelUnit:
    """With no unit, levels from zero up are a card's own scale, as dBm never is at a receiver."""
    is_own_scale = (levels > 0).any() and not (levels < 0).any()
    return LEVEL_UNITS[stated or ("db" if is_own_scale else "dbm")]


def spelled_plainly(text: str) -> str:
    """Put a unit, or a heading with one, in lower case with u for micro."""
    return text.lower().replace("\N{MICRO SIGN}", "u").replace("\N{GREEK SMALL LETTER MU}", "u")
