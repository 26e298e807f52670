"""Writing a file so that it appears whole or not at all, and replaces nothing unasked."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sightwalk.core.errors import StorageError, option
from sightwalk.core.system.files import rename_new, sync_file, sync_folder


def check_writable(path: Path, *, force: bool = False) -> None:
    """Refuse a bad destination now, before the work that would fill it."""
    if path.is_dir():
        raise StorageError(f"{path} is a folder. Give the name of a file to write.")
    if not force and os.path.lexists(path):
        raise _exists(path)
    if not path.parent.is_dir():
        raise StorageError(
            f"The folder {path.parent} does not exist. Create it, or choose another."
        )
    if not os.access(path.parent, os.W_OK):
        raise StorageError(f"The folder {path.parent} is read-only. Choose another.")


def check_not_input(output: Path, inputs: Iterable[Path | None]) -> None:
    """Not even `force` puts a result in place of the recording that it is made from."""
    if output.is_file() and any(p and p.exists() and output.samefile(p) for p in inputs):
        raise StorageError(f"{output} is the file being read. Choose another name.")


@contextmanager
def written_whole(path: Path, *, force: bool = False) -> Iterator[Path]:
    """Yield a hidden draft beside `path`, which takes its name once it is complete and synced."""
    check_writable(path, force=force)
    draft = draft_path(path)
    try:
        yield draft
        sync_file(draft)
        try:
            (os.replace if force else rename_new)(draft, path)
        except FileExistsError:
            raise _exists(path) from None
        sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def draft_path(path: Path) -> Path:
    """Make up the hidden name under which a file or folder is written."""
    return path.with_name(f".{path.stem[:50]}.{os.urandom(4).hex()}.draft{path.suffix}")


def remove_drafts(path: Path) -> None:
    """Clear away what a killed writer of `path` left. No other may be writing it."""
    stem, suffix = glob.escape(path.stem[:50]), glob.escape(path.suffix)
    for draft in path.parent.glob(f".{stem}.????????.draft{suffix}"):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)


def _exists(path: Path) -> StorageError:
    force = option("force=True", "--force")
    return StorageError(
        f"{path} already exists. Choose another name, or pass {force} to replace it."
    )
