"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Callable, Iterable

_NOTHING = {"", "nan", "-nan", "-nan(ind)", "na", "n/a", "#n/a", "null", "none", "-", "-1.#j"}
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
