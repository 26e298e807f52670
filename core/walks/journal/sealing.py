"""Turning a journal into its walk file. A kill at any point leaves one that can be tried again."""

import os
from contextlib import suppress
from io import FileIO
from itertools import count
from operator import ge
from pathlib import Path

from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.measurements import Walk
from sightwalk.core.storage import remove_drafts
from sightwalk.core.system import files
from sightwalk.core.walks.floor_plans import on_floor_plan
from sightwalk.core.walks.hdf5.writing import check_room, stored_bytes
from sightwalk.core.walks.journal.reader import ReplayedJournal, read_journal
from sightwalk.core.walks.paths import beside, journal_path, with_fitting_stem
from sightwalk.core.walks.walk_file import read_walk, write_walk

# Sealing must not take the last of the disk from the walk that is being recorded meanwhile.
SPARE_BYTES = 32 * 2**20


def seal(walk_path: Path | str) -> Path:
    """Write the walk file, then delete the journal. Waits for whoever is recording or sealing.

    Gives the walk's path, which is another only if some other file has taken its name.
    On a StorageError the journal stays as it is, and `open_walk` reads it in place.
    """
    walk_path = Path(walk_path)
    journal = journal_path(walk_path)
    try:
        lock = files.open_lockable(journal)
    except FileNotFoundError:
        walk_path.stat()
        return walk_path
    with lock:
        files.wait_for_lock(lock)
        if not files.is_still_at(lock, journal):
            return walk_path
        return _seal(walk_path, read_journal(walk_path), lock)


def open_journal(walk_path: Path, *, recover: bool) -> Walk | Path:
    """Seal an abandoned journal and give the new file's path, or else read it in place."""
    journal = journal_path(walk_path)
    try:
        with files.open_lockable(journal) as lock:
            abandoned = files.try_lock(lock)
            if not files.is_still_at(lock, journal):
                return walk_path
            read = read_journal(walk_path, live=not abandoned)
            if abandoned and recover:
                with suppress(StorageError, OSError):
                    return _seal(walk_path, read, lock)
            return read.walk
    except FileNotFoundError:
        return walk_path


def is_in_use(walk_path: Path) -> bool:
    """Say whether a walk is being recorded or sealed at this moment."""
    return files.is_locked(journal_path(walk_path))


def _seal(walk_path: Path, read: ReplayedJournal, lock: FileIO) -> Path:
    journal = journal_path(walk_path)
    if not read.walk.identity.id:
        raise StorageError(f"Nothing in {journal} can be read. Delete it, or use another copy.")
    target = _destination(walk_path, read.walk)
    remove_drafts(target)
    if not target.exists():
        check_room(target, stored_bytes(read.walk) + SPARE_BYTES)
        write_walk(target, on_floor_plan(read.walk), identity=read.walk.identity)
    read.journal.file.close()
    with suppress(OSError), files.letting_go(lock):  # whatever stays is cleared at the next opening
        if read.damaged:
            journal.rename(beside(target, f".{read.walk.identity.id}.damaged"))
        else:
            journal.unlink()
    return target


def _destination(walk_path: Path, walk: Walk) -> Path:
    """Find the file that an earlier attempt finished, or else a name that nothing has."""
    path, numbers = walk_path, count(1)
    while os.path.lexists(path) and not _holds(path, walk):
        path = with_fitting_stem(walk_path, f" (recovered {next(numbers)}){walk_path.suffix}")
    return path


def _holds(path: Path, walk: Walk) -> bool:
    """A file of the same walk may have less, if it was sealed from a copy made mid-walk."""
    try:
        held = read_walk(path)
    except (FormatError, OSError):
        return False
    return held.identity.id == walk.identity.id and all(map(ge, _extent(held), _extent(walk)))


def _extent(walk: Walk) -> tuple[float, ...]:
    return walk.duration_s, len(walk.packets), len(walk.sweeps), len(walk.presses)
