"""From the paths that a user gives to the walks among them that hold sweeps."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.measurements import Walk
from sightwalk.core.walks.opening import find_walks, open_walk


def open_recordings(paths: Iterable[Path | str]) -> Iterator[Walk]:
    """Open them one at a time. A folder may hold walks with no sweeps too; they are passed over."""
    opened: set[Path] = set()
    for path in paths:
        found = {walk.resolve(): walk for walk in find_walks([path])}
        for resolved, walk_path in found.items():
            if resolved not in opened and len((walk := open_walk(walk_path)).sweeps):
                opened.add(resolved)
                yield walk
        if opened.isdisjoint(found):
            raise NotEnoughDataError(
                f"{path} holds no spectrum sweeps. Record with the analyzer connected."
            )
