"""Renaming and deleting a walk together with the files that belong to it."""

import os
import re
from pathlib import Path

from sightwalk.core.errors import StorageError
from sightwalk.core.system.disk import rename_new, sync_folder
from sightwalk.core.system.locks import is_locked
from sightwalk.core.walks.layout import SUFFIX, edits_path, journal_path
from sightwalk.core.walks.names import folded

# What follows a walk's name in the names of its files: suffixes, unlike the ".5" of "walk 1.5".
_ENDINGS = re.compile(r"(\.[a-z][a-z0-9]*)*")


def companions(path: Path) -> list[Path]:
    """Give those of a walk's files that exist: itself, its journals, and a log's sidecars."""
    files = [path, journal_path(path), edits_path(path)]
    if path.suffix != SUFFIX:
        from sightwalk.core.formats.sidecars import KINDS, find_sidecar

        files += filter(None, (find_sidecar(path, kind) for kind in KINDS))
    return [file for file in files if os.path.lexists(file)]


def move_walk(path: Path, target: Path) -> None:
    """Rename within a folder. If any file cannot be renamed, none is."""
    files = [file for file in _idle_companions(path) if file.parent.samefile(path.parent)]
    moves = {file: file.with_name(target.stem + file.name[len(path.stem) :]) for file in files}
    _check_free(path, target, files)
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


def _check_free(path: Path, target: Path, own: list[Path]) -> None:
    """Files that go by the new name would be overwritten, or be taken for this walk's own."""
    old, new = folded(path.stem), folded(target.stem)
    for other in set(path.parent.iterdir()) - set(own):
        name = folded(other.name)
        namesake = name.startswith(new) and _ENDINGS.fullmatch(name, len(new))
        if name == folded(target.name) or (namesake and new != old):
            raise StorageError(f"{other.name} is already in that folder. Choose another name.")


def _rename(source: Path, target: Path) -> None:
    if target.exists() and target.samefile(source):  # other letter case, on a disk that ignores it
        source.rename(target)
    else:
        rename_new(source, target)
