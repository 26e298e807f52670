"""Writing tables that spreadsheets, scripts and `TableFile` all read alike."""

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
    csv.writer(text).writerows(map(_cell, row) for row in [columns, *rows])
    content = text.getvalue()
    return content.encode("ascii" if content.isascii() else "utf-8-sig", errors="replace")


def text_cells(texts: Iterable[str]) -> bytes:
    """Give each text, on one line, with a comma before it: an ending for `numeric_rows`."""
    row = StringIO()
    if cells := [_cell(" ".join(text.splitlines())) for text in texts]:
        csv.writer(row, lineterminator="").writerow(["", *cells])
    return row.getvalue().encode(errors="replace")


def text_of(cell: str) -> str:
    """Undo the guard against formulas, and drop the padding of fixed-width exports."""
    return cell.replace("\0", "").strip().removeprefix("'")


def numeric_rows(columns: Iterable[NDArray[Any]], ending: bytes = b"") -> bytes:
    """Format arrays of one length side by side, each distinct value only once. NaN is blank."""
    fields = [_fields(values.reshape(len(values), -1)) for values in columns if values.size]
    fields[-1] = fields[-1][:, :-1]  # less its comma
    endings = np.tile(np.frombuffer(ending + b"\r\n", np.uint8), (len(fields[0]), 1))
    padded = np.concatenate([*fields, endings], axis=1)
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
