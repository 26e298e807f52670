"""Dates and times of day as instruments and spreadsheets write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.text.tables import Row

_TIME = re.compile(
    r"([01]?\d|2[0-3])[:.]([0-5]?\d)[:.]([0-5]?\d(?:[.,]\d+)?)\s*(?:([ap])\.?\s?m\.?)?", re.ASCII
)
_YEAR_FIRST = ("%Y %m %d", "%Y%m%d", "%y %m %d")
_DAY_FIRST = ("%d %m %Y", "%d %m %y", "%d %b %Y", "%d %b %y", "%d %B %Y")
_MONTH_FIRST = ("%m %d %Y", "%m %d %y", "%b %d %Y", "%B %d %Y")
DAY_S = 86_400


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
    for pattern in (*_YEAR_FIRST, *_DAY_FIRST, *_MONTH_FIRST):
        with suppress(ValueError):
            days = [_parse(text, pattern).toordinal() for text in dates]
            readings.add(tuple(day - days[0] for day in days))
    unbroken = {days for days in readings if all(0 <= b - a <= 1 for a, b in pairwise(days))}
    if len(choices := unbroken or readings) != 1:
        problem = "could be day first or month first" if readings else "cannot be understood"
        raise FormatError(
            f"the dates {dates[0][:40]!r} and {dates[1][:40]!r} {problem}. "
            "Write them like 2024-01-31."
        )
    return choices.pop()


def _parse(text: str, pattern: str) -> date:
    return datetime.strptime(" ".join(re.findall(r"[^\W_]+", text)), pattern).date()
