"""Opening any file that Sightwalk can import. Files are known by content, never by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.atheros.log import is_log, read_log
from sightwalk.core.formats.naming import reading
from sightwalk.core.formats.recording import read_npz
from sightwalk.core.formats.sidecars import with_sidecars
from sightwalk.core.formats.spectrum.cumulative import is_cumulative, read_cumulative
from sightwalk.core.formats.spectrum.rfe import is_rfe, read_rfe
from sightwalk.core.formats.tables import Table
from sightwalk.core.measurements import Walk


def is_importable(path: Path) -> bool:
    try:
        return path.is_file() and _reader(path) is not None
    except (FormatError, OSError):
        return False


def read_file(path: Path) -> Walk:
    with reading(path):
        if (read := _reader(path)) is None:
            raise FormatError("it is not a CSI log or a spectrum file. Choose another file.")
        walk = read()
    return replace(with_sidecars(walk, path), path=path)


def _reader(path: Path) -> Callable[[], Walk] | None:
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith(b"PK"):
        return partial(read_npz, path)
    if is_rfe(head):
        return partial(read_rfe, path)
    if is_log(head):
        return partial(read_log, path)
    if is_cumulative(table := Table(path)):
        return partial(read_cumulative, table)
    return None
