"""The cells of .xlsx workbooks, as the text that a CSV would hold. openpyxl loads only for one."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.file_access import check_unpacked, open_plain

_FIRST_PARTS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/")
_NAME_AT = 30  # in a zip file, of its first part


def is_workbook(head: bytes) -> bool:
    return head.startswith(b"PK\x03\x04") and head.startswith(_FIRST_PARTS, _NAME_AT)


def sheet_names(path: Path) -> list[str]:
    with _workbook(path) as book:
        return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]


def sheet_rows(path: Path, name: str) -> Iterator[list[str]]:
    """Yield every row, blank ones too. A formula gives the value that was saved with it."""
    with _workbook(path) as book:
        sheet = book[name]
        sheet.reset_dimensions()  # some programs state them wrongly, which would hide rows
        for values in sheet.iter_rows(values_only=True):
            yield list(map(_text, values))


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and charts that it drops
    with open_plain(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                check_unpacked(sum(part.file_size for part in archive.infolist()), path)
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                yield book
        except FormatError:
            raise
        except Exception:  # openpyxl lets through whatever zipfile, zlib and XML raise
            raise FormatError(
                "it is a damaged workbook, or none. Save it again as .xlsx."
            ) from None


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool):
        return str(int(value))
    return "" if value is None else str(value)
