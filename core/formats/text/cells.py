"""Numbers, dates and times as people, instruments and spreadsheets write them."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError

_NOTHING = {
    "",
    "not heard",
    "nan",
    "-nan",
    "-nan(ind)",
    "na",
    "n/a",
    "#n/a",
    "null",
    "none",
    "-",
    "-1.#j",
}
_PLAIN = re.compile(r"[+-]?(inf(inity)?|(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?)", re.ASCII)
_UNMISTAKABLE = re.compile(r"-?\d+(\.(\d{1,2}|\d{4,}))?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?", re.ASCII)
_SPELLINGS = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{EN DASH}": "-",
        "\N{INFINITY}": "inf",
        "\N{NO-BREAK SPACE}": " ",
        "\N{NARROW NO-BREAK SPACE}": " ",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    }
)
_MAX_REMEMBERED = 2**17
_TIME = re.compile(
    r"([01]?\d|2[0-3])[:.]([0-5]?\d)[:.]([0-5]?\d(?:[.,]\d+)?)\s*(?:([ap])\.?\s?m\.?)?", re.ASCII
)
_YEAR_FIRST = ("%Y %m %d", "%Y%m%d", "%y %m %d")
_DAY_FIRST = ("%d %m %Y", "%d %m %y", "%d %b %Y", "%d %b %y", "%d %B %Y")
_MONTH_FIRST = ("%m %d %Y", "%m %d %y", "%b %d %Y", "%B %d %Y")
DAY_S = 86_400


class Row(NamedTuple):
    line: int
    cells: list[str]  # not trimmed, but the last is never blank

    def fault(self, reason: object) -> FormatError:
        return FormatError(f"on line {self.line}, {reason}")


class NumberParser(dict[str, float]):
    """Maps a cell to its value, NaN if it is blank, or raises ValueError with the reason.

    Instruments write the same few hundred levels over and over, so each is parsed only once.
    `decimal_mark` is asked about cells such as 1,234, and gives "" if it cannot tell.
    """

    def __init__(self, decimal_mark: Callable[[str], str]) -> None:
        self._decimal_mark = decimal_mark

    def __missing__(self, cell: str) -> float:
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        self[cell] = value = self._parse(cell)
        return value

    def _parse(self, cell: str) -> float:
        if _UNMISTAKABLE.fullmatch(cell):
            return float(cell)
        text = _tidy(cell)
        if text in _NOTHING:
            return math.nan
        plain, grouped = _PLAIN.fullmatch(text), _GROUPED.fullmatch(text)
        if not (plain or grouped):
            raise ValueError(f"{cell.strip()[:40]!r} is not a number. Correct or remove it.")
        if grouped and plain and not self._decimal_mark(grouped[1]):
            raise ValueError(
                f"{text} could have a decimal mark or a thousands separator. "
                "Save the numbers with decimal points and no thousands separators."
            )
        if grouped and not (plain and self._decimal_mark(grouped[1]) == grouped[1]):
            text = text.replace(grouped[1], "")
        return float(text.replace(",", "."))


def is_number(cell: str) -> bool:
    text = _tidy(cell)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def separators_in(cells: Iterable[str]) -> tuple[set[str], set[str]]:
    """Give the marks that these cells prove to be decimal, and those that they prove to group."""
    decimal: set[str] = set()
    grouping: set[str] = set()
    for text in map(_tidy, cells):
        plain, grouped = _PLAIN.fullmatch(text), _GROUPED.fullmatch(text)
        if plain and not grouped and text[0] != ".":  # RF Explorer writes .475 in any locale
            decimal.update({".", ","}.intersection(text))
        elif grouped and not plain:
            grouping.add(grouped[1])
            decimal.update((grouped[3] or "")[:1])
    return decimal, grouping


def _tidy(cell: str) -> str:
    return cell.translate(_SPELLINGS).strip().lower()


def is_time(cell: str) -> bool:
    return bool(_TIME.fullmatch(cell.strip().lower()))


class Timestamps:
    """Collects the date and time of each row, and gives seconds from the first."""

    def __init__(self) -> None:
        self._dates: dict[str, int] = {}
        self._date_of_row: list[int] = []
        self._time_of_day_s: list[float] = []

    def add(self, row: Row, day: str, time: str, extra_s: float = 0) -> None:
        if not (match := _TIME.fullmatch(time.strip().lower())):
            raise row.fault(f"{time.strip()[:40]!r} is not a time. Write it like 17:02:28.")
        hour = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
        seconds = float(match[3].replace(",", "."))
        self._time_of_day_s.append(hour * 3600 + int(match[2]) * 60 + seconds + extra_s)
        self._date_of_row.append(self._dates.setdefault(day.strip(), len(self._dates)))

    def seconds(self) -> NDArray[np.float64]:
        if not self._dates:
            return np.empty(0)
        days = np.array(_days_from_first(list(self._dates)))[self._date_of_row]
        time_s = days * DAY_S + np.array(self._time_of_day_s)
        return np.asarray(np.round(time_s - time_s[0], 6))


def _days_from_first(dates: Sequence[str]) -> tuple[int, ...]:
    """The order of day and month matters only where a recording runs past midnight."""
    if len(dates) == 1:
        return (0,)
    readings = set()
    spaced = [" ".join(re.findall(r"[^\W_]+", text)) for text in dates]
    for pattern in (*_YEAR_FIRST, *_DAY_FIRST, *_MONTH_FIRST):
        with suppress(ValueError):
            days = [datetime.strptime(text, pattern).toordinal() for text in spaced]
            readings.add(tuple(day - days[0] for day in days))
    unbroken = {days for days in readings if all(0 <= b - a <= 1 for a, b in pairwise(days))}
    if len(choices := unbroken or readings) != 1:
        problem = "could be day first or month first" if readings else "cannot be understood"
        raise FormatError(
            f"the dates {dates[0][:40]!r} and {dates[1][:40]!r} {problem}. "
            "Write them like 2024-01-31."
        )
    return choices.pop()
