"""From the paths that a user gives to walks."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sightwalk.core.walks.recordings import Found, open_walk
from sightwalk.core.walks.selection import recordings_in
from sightwalk.core.walks.selection import select as open_walks

__all__ = ["open_walk", "open_walks"]


def find_walks(paths: Iterable[Path | str]) -> list[Path]:
    return recordings_in(paths)[0]


def walks_under(folder: Path) -> Iterator[Path]:
    (found := Found()).add_folder(folder)
    return iter(found.recordings)
