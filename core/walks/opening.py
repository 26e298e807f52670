"""From the paths that a user gives to walks."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Walk
from sightwalk.core.walks.transmitter import with_transmitter
from sightwalk.core.walks.walk_file import is_hdf5, is_walk_file, read_walk


def open_walk(path: Path | str) -> Walk:
    path = Path(path)
    if is_hdf5(path):
        walk = read_walk(path)
    else:
        from sightwalk.core.formats.files import read_file

        walk = read_file(path)
    return with_transmitter(walk, walk.info.transmitter)


def open_walks(paths: Iterable[Path | str]) -> list[Walk]:
    return [open_walk(path) for path in find_walks(paths)]


def find_walks(paths: Iterable[Path | str]) -> list[Path]:
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        inside = list(walks_under(path)) if path.is_dir() else [path]
        if not inside:
            raise FormatError(f"There are no walks or logs in {path}. Choose another folder.")
        for walk in inside:
            found.setdefault(walk.resolve(), walk)
    return list(found.values())


def walks_under(folder: Path) -> Iterator[Path]:
    from sightwalk.core.formats.files import is_importable

    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.is_file() and (is_walk_file(path) or is_importable(path)):
                yield path
