"""Writing HDF5 to a disk that may refuse."""

import glob
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any

import h5py

from sightwalk.core.errors import StorageError
from sightwalk.core.storage import written_whole


@contextmanager
def drafted(path: Path, needed_bytes: int, *, force: bool) -> Iterator[Path]:
    """Write a file whole, if there is room for it."""
    try:
        with written_whole(path, force=force) as draft:
            check_room(path, needed_bytes)
            yield draft
    except OSError as error:
        subject = error.filename2 or error.filename
        if subject and Path(subject) != path and ".draft" not in Path(subject).name:
            raise  # it is about what was being read
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. Check the free space, or choose another disk."
        ) from None


def check_room(path: Path, needed_bytes: int) -> None:
    free_bytes = shutil.disk_usage(path.parent).free
    if needed_bytes > free_bytes:
        raise StorageError(
            f"There is no room for {path}: it needs {needed_bytes / 1e6:,.1f} MB and "
            f"{free_bytes / 1e6:,.1f} MB is free. Free some space, or choose another disk."
        )


def remove_drafts(path: Path) -> None:
    """Clear away what a kill left half written. Only the holder of the walk's lock may."""
    stem, suffix = glob.escape(path.stem[:50]), glob.escape(path.suffix)
    for draft in path.parent.glob(f".{stem}.????????.draft{suffix}"):
        draft.unlink(missing_ok=True)


@contextmanager
def hdf5_writer(draft: Path, *, new: bool) -> Iterator[h5py.File]:
    with _Uncomplaining(draft, "x+" if new else "r+") as raw:
        # From 1.8, HDF5 checksums its own structure. Without that, one bad byte can crash a reader.
        with h5py.File(raw, "w" if new else "r+", libver=("v108", "v108")) as file:
            yield file
        if raw.failure:
            raise raw.failure


class _Uncomplaining(FileIO):
    """Keeps a failed write to itself. HDF5 2.0 that has seen one crashes at its next close."""

    failure: OSError | None = None

    def write(self, data: Any, /) -> int:
        rest = bytes(data)
        size = len(rest)
        while rest and not self.failure:
            rest = rest[self._attempt(super().write, rest) :]
        return size

    def truncate(self, size: int | None = None, /) -> int:
        return self._attempt(super().truncate, size)

    def _attempt(self, call: Callable[[Any], int], argument: object) -> int:
        try:
            return call(argument)
        except OSError as error:
            self.failure = error
            return 0
