"""Making writes last, and locks that the system drops when their holder dies."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path


def sync_file(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def sync_folder(path: Path) -> None:
    """Make a rename survive a power cut. Windows cannot open a folder, and journals renames."""
    if sys.platform != "win32":
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        except OSError as error:
            if error.errno != errno.EINVAL:  # some network shares cannot sync a folder
                raise
        finally:
            os.close(folder)


def make_private_folder(path: Path) -> None:
    """Make sure of a folder that no other user can read or write. Windows has that by default."""
    path.mkdir(0o700, parents=True, exist_ok=True)
    if sys.platform != "win32":
        status = path.stat()
        if status.st_uid != os.geteuid():  # as under sudo
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
        if status.st_mode & 0o077:
            path.chmod(0o700)


def rename_new(source: Path, target: Path) -> None:
    """Rename, but raise FileExistsError where POSIX would replace the target."""
    try:
        os.link(source, target)
    except FileExistsError:
        raise
    except OSError:  # FAT and exFAT, as on memory sticks, have no hard links
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from None
        source.rename(target)
    else:
        source.unlink()


_POLL_S = 0.005

if sys.platform == "win32":
    import msvcrt
    from contextlib import suppress

    # Windows bars everyone else from reading a locked byte, so lock one that no file reaches.
    _FAR_BYTE = 2**62

    def try_lock(file: FileIO) -> bool:
        """Take the lock unless someone holds it. Closing the file releases it."""
        position = file.tell()
        file.seek(_FAR_BYTE)
        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        finally:
            file.seek(position)
        return True

    @contextmanager
    def letting_go(file: FileIO) -> Iterator[None]:
        """Windows cannot delete or rename an open file. One that others have open stays."""
        file.close()
        with suppress(PermissionError):
            yield

else:
    import fcntl

    def try_lock(file: FileIO) -> bool:
        """Take the lock unless someone holds it. Closing the file releases it."""
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    @contextmanager
    def letting_go(file: FileIO) -> Iterator[None]:
        """Unlock only after a delete or rename, so that the next holder finds the file gone."""
        with file:
            yield


def wait_for_lock(file: FileIO) -> None:
    while not try_lock(file):
        time.sleep(_POLL_S)


def open_lockable(path: Path) -> FileIO:
    """Network file systems lock only a file that is open for writing."""
    return FileIO(path, "r+" if os.access(path, os.W_OK) else "r")


def is_locked(path: Path) -> bool:
    try:
        with open_lockable(path) as file:
            return not try_lock(file)
    except FileNotFoundError:
        return False


def delete_and_unlock(file: FileIO, path: Path) -> None:
    with letting_go(file):
        path.unlink(missing_ok=True)


def is_still_at(file: FileIO, path: Path) -> bool:
    """Say whether an open file has been neither deleted nor moved."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except OSError:
        return False


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Wait for the right to read a file and then replace it, among all threads and processes."""
    real = path.resolve()
    lock = real.with_name(f".{real.name[:50]}.lock")
    while True:
        file = FileIO(lock, "a")
        if try_lock(file) and is_still_at(file, lock):
            break
        file.close()
        time.sleep(_POLL_S)
    try:
        yield
    finally:
        delete_and_unlock(file, lock)
