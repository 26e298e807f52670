"""Making writes last."""

import errno
import os
import sys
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
