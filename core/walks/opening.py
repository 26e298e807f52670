"""From the paths that a user gives to walks.

Readers of journals and other formats are imported only for a file that needs them, which keeps
the start of every command quick.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Stream, Walk
from sightwalk.core.walks.layout import JOURNAL_SUFFIX, SUFFIX, edits_path, journal_path
from sightwalk.core.walks.transmitter import with_transmitter
from sightwalk.core.walks.walk_file import is_hdf5, is_walk_file, read_walk


def open_walk(path: Path | str, *, recover: bool = True) -> Walk:
    """Open a walk file, a walk that is still a journal, or any file that can be imported.

    What a kill left beside a walk is folded into it. Where that cannot be done, or `recover` is
    off, the same walk is read in place. A walk needs no closing.
    """
    path = _own_name(Path(path))
    if journal_path(path).exists():
        from sightwalk.core.walks.sealing import open_journal

        found = open_journal(path, recover=recover)
        if isinstance(found, Walk):
            return with_transmitter(found, found.info.transmitter)
        path = found
    if path.is_dir():
        raise FormatError(f"{path} is a folder. Choose one walk in it.")
    if not is_hdf5(path):
        from sightwalk.core.formats.files import read_file

        return read_file(path)
    if edits_path(path).exists():
        from sightwalk.core.walks.edits import fold_abandoned, read_edited

        if recover:
            fold_abandoned(path)
        return read_edited(path)
    walk = read_walk(path)
    return with_transmitter(walk, walk.info.transmitter)


def open_walks(paths: Iterable[Path | str]) -> list[Walk]:
    return [open_walk(path) for path in find_walks(paths)]


def find_walks(paths: Iterable[Path | str]) -> list[Path]:
    """Give each file that is named, and each walk or log under a folder that is, once."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        inside = list(walks_under(path)) if path.is_dir() else [_own_name(path)]
        if not inside:
            raise FormatError(f"There are no walks or logs in {path}. Choose another folder.")
        for walk in inside:
            found.setdefault(walk.resolve(), walk)
    return list(found.values())


def walks_under(folder: Path) -> Iterator[Path]:
    """Search downward, in order of name, past all that is hidden or is not a walk."""
    for parent, folders, names in os.walk(folder, onerror=_report):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = {_own_name(Path(parent, name)) for name in names if not name.startswith(".")}
        yield from filter(_is_walk, sorted(paths))


def _is_walk(path: Path) -> bool:
    if journal_path(path).is_file():
        from sightwalk.core.walks.records import MAGIC

        with suppress(FileNotFoundError), journal_path(path).open("rb") as journal:  # just sealed
            return path.suffix == SUFFIX or journal.read(len(MAGIC)) == MAGIC
    if not path.is_file():
        return False
    if is_walk_file(path):
        return True
    from sightwalk.core.formats.files import is_importable

    return is_importable(path, _streams_in(path.with_suffix(SUFFIX)))


def _streams_in(path: Path) -> list[Stream]:
    """Give none unless this is a sound walk file."""
    try:
        walk = read_walk(path)
    except (FormatError, OSError):
        return []
    series = {Stream.CSI: walk.packets, Stream.SPECTRUM: walk.sweeps}
    return [stream for stream, rows in series.items() if len(rows)]


def _report(error: OSError) -> None:
    """A folder that cannot be listed may hold walks, unless it is the file system's own."""
    if Path(error.filename).name not in {"lost+found", "System Volume Information"}:
        raise error


def _own_name(path: Path) -> Path:
    """A walk goes by its own name even while it exists only as a journal."""
    return path.with_suffix("") if path.suffix == JOURNAL_SUFFIX else path
