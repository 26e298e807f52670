"""Writing tables that spreadsheets, scripts and `tables.Table` all read alike."""

import csv
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FORMULA_STARTS = ("=", "+", "-", "@", "'")


def small_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Give a table whose text no spreadsheet runs as a formula, or shows in the wrong alphabet."""
    text = StringIO()
    csv.writer(text).writerows([columns, *([_cell(value) for value in row] for row in rows)])
    content = text.getvalue()
    return content.encode("ascii" if content.isascii() else "utf-8-sig", errors="replace")


def numeric_rows(columns: Iterable[NDArray[Any]]) -> bytes:
    """Format arrays of one length side by side, each distinct value only once. NaN is blank."""
    fields = [_fields(values.reshape(len(values), -1)) for values in columns if values.size]
    padded = np.concatenate([*fields, np.full((len(fields[0]), 1), ord("\n"), np.uint8)], axis=1)
    padded[:, -2] = ord("\r")  # in place of the last comma
    return padded.tobytes().translate(None, b"\0")


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value
    return "" if value != value else value


def _fields(values: NDArray[Any]) -> NDArray[np.uint8]:
    """Give [row, byte]: each value's text, padded with zeros, and then a comma."""
    if values.dtype == np.int16:
        low = int(values.min())
        distinct, places = np.arange(low, int(values.max()) + 1), values.astype(np.intp) - low
    else:
        distinct, places = np.unique(values, return_inverse=True)
    text = distinct.astype("S")
    if values.dtype.kind == "f":
        text[np.isnan(distinct)] = b""
    width = int(np.strings.str_len(text).max()) + 1
    table = text.astype(f"S{width}")
    table.view(np.uint8)[width - 1 :: width] = ord(",")
    return table.take(places).view(np.uint8).reshape(len(values), -1)
