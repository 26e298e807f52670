"""Renaming and deleting a walk together with the files that belong to it."""

import os
from pathlib import Path

from sightwalk.core.errors import StorageError
from sightwalk.core.system.disk import rename_new, sync_folder
from sightwalk.core.system.locks import is_locked
from sightwalk.core.walks.edits import edits_path
from sightwalk.core.walks.journal import journal_path
from sightwalk.core.walks.layout import SUFFIX
from sightwalk.core.walks.names import folded


def companions(path: Path) -> list[Path]:
    """Give those of a walk's files that exist: itself, its journals, and a log's sidecars."""
    files = [path, journal_path(path), edits_path(path)]
    if path.suffix != SUFFIX:
        from sightwalk.core.formats.sidecars import COLUMNS, find_sidecar

        files += filter(None, (find_sidecar(path, kind) for kind in COLUMNS))
    return [file for file in files if os.path.lexists(file)]


def move_walk(path: Path, target: Path) -> None:
    """Rename within a folder. If any file cannot be renamed, none is."""
    files = [file for file in _idle_companions(path) if file.parent.samefile(path.parent)]
    moves = {file: file.with_name(target.stem + file.name[len(path.stem) :]) for file in files}
    own = {file.name for file in files}
    others = {folded(f.name) for f in path.parent.iterdir() if f.name not in own}
    # Files that are already there under the new name would be taken for this walk's own.
    wanted = [*moves.values(), target, journal_path(target), *companions(target)]
    if taken := next((file for file in wanted if folded(file.name) in others), None):
        raise StorageError(f"{taken.name} is already in that folder. Choose another name.")
    done: list[Path] = []
    try:
        for source, destination in moves.items():
            _rename(source, destination)
            done.append(source)
    except OSError:
        for source in done:
            _rename(moves[source], source)
        raise
    sync_folder(path.parent)


def trash_walk(path: Path) -> None:
    from send2trash import send2trash

    files = _idle_companions(path)
    try:
        send2trash(list(map(str, files)))
    except OSError:
        raise StorageError(
            f"{path.stem} could not be moved to the trash. Delete it in the file manager."
        ) from None


def _idle_companions(path: Path) -> list[Path]:
    if is_locked(journal_path(path)) or is_locked(edits_path(path)):
        raise StorageError(f"{path.stem} is being recorded, saved or edited. Try again after that.")
    if not (files := companions(path)):
        raise StorageError(f"{path} is no longer there. Open the campaign again.")
    return files


def _rename(source: Path, target: Path) -> None:
    if target.exists() and target.samefile(source):  # other letter case, on a disk that ignores it
        source.rename(target)
    else:
        rename_new(source, target)
