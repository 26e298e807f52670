"""Writing HDF5 to a disk that may refuse."""

import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any, Literal

import h5py

from sightwalk.core.errors import StorageError
from sightwalk.core.storage import written_whole

SYNC_BYTES = 16 * 2**20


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


class Hdf5Draft:
    """An HDF5 file that is being written, and the plain file under it."""

    def __init__(self, file: h5py.File, raw: "_Uncomplaining", background: Executor) -> None:
        self.file, self.raw, self._background = file, raw, background
        self.syncing: Future[None] = background.submit(lambda: None)

    def keep_up(self) -> None:
        """Stop if the disk has refused. Else keep it busy, so the last sync has little to do."""
        if self.raw.failure:
            raise self.raw.failure
        if self.syncing.done() and self.raw.unsynced_bytes > SYNC_BYTES:
            self.syncing.result()
            self.raw.unsynced_bytes = 0
            self.syncing = self._background.submit(os.fsync, self.raw.fileno())


@contextmanager
def hdf5_writer(path: Path, mode: Literal["w", "r+"]) -> Iterator[Hdf5Draft]:
    # From 1.10, HDF5 checksums all its own structure, its indexes of chunks too. Without that,
    # one bad byte can crash a reader, or give it zeros for a chunk.
    options = {"libver": ("v110", "v110"), "rdcc_nbytes": 0}
    with _Uncomplaining(path, "x+" if mode == "w" else mode) as raw, ThreadPoolExecutor(1) as pool:
        try:
            with h5py.File(raw, mode, **options) as file:
                yield (draft := Hdf5Draft(file, raw, pool))
            draft.syncing.result()
        finally:
            if raw.failure:  # whatever else went wrong followed from it
                raise raw.failure


class _Uncomplaining(FileIO):
    """Keeps a failed write to itself. HDF5 2.0 that has seen one crashes at its next close."""

    failure: OSError | None = None
    unsynced_bytes = 0

    def write(self, data: Any, /) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        self.unsynced_bytes += size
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
