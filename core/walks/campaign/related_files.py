"""Renaming and deleting a walk together with the files that belong to it."""

import re
import shutil
from contextlib import ExitStack
from pathlib import Path

from sightwalk.core.errors import StorageError
from sightwalk.core.formats.sidecar_names import sidecars_of, stem_of
from sightwalk.core.storage import written_whole
from sightwalk.core.system.files import is_locked, rename_new, sync_folder
from sightwalk.core.walks.paths import SUFFIX, edits_path, folded, journal_path, own_files

# What follows a walk's name in the names of its files: suffixes, unlike the ".5" of "walk 1.5".
_ENDINGS = re.compile(r"(\.[a-z][a-z0-9]*)*")


def related_files(path: Path) -> list[Path]:
    """Give those of a walk's files that exist: itself, its journals, and a log's sidecars."""
    return own_files(path) + ([] if path.suffix == SUFFIX else sidecars_of(path))


def move_walk(path: Path, target: Path) -> None:
    """Rename within a folder. If any file cannot be renamed, none is.

    Sidecars and edits are copied first and removed last, so that a kill at any moment leaves the
    walk with them. One that another recording also reads stays.
    """
    files = [file for file in _idle_files(path) if file.parent.samefile(path.parent)]
    _check_free(path, target, files)
    shared = _shared_sidecars(path)
    names = {
        file: file.with_name(stem_of(target) + file.name[len(stem_of(path)) :]) for file in files
    }
    names |= {own(path): own(target) for own in (journal_path, edits_path)}
    recased = folded(path.stem) == folded(target.stem)
    moved = [f for f in files if f in (path, journal_path(path)) or (recased and f not in shared)]
    copied = [file for file in files if file not in moved and not names[file].exists()]
    with ExitStack() as undo:
        for file in copied:
            with written_whole(names[file]) as draft:
                shutil.copy2(file, draft)
            undo.callback(names[file].unlink)
        for file in moved:
            _rename(file, names[file])
            undo.callback(_rename, names[file], file)
        undo.pop_all()
    sync_folder(path.parent)
    for file in set(copied) - shared:
        file.unlink()


def trash_walk(path: Path) -> None:
    from send2trash import send2trash

    shared = _shared_sidecars(path)
    files = [file for file in _idle_files(path) if file not in shared]
    try:
        send2trash(list(map(str, files)))
    except OSError:
        raise StorageError(
            f"{path.stem} could not be moved to the trash. Delete it in the file manager."
        ) from None


def _shared_sidecars(path: Path) -> set[Path]:
    """NAME.labels.csv serves every log that is called NAME."""
    from sightwalk.core.formats.files import is_importable  # loads every parser

    start = path.name.partition(".")[0]
    namesakes = (f for f in path.parent.iterdir() if f.name.startswith(f"{start}.") and f != path)
    return {
        sidecar for other in namesakes if is_importable(other) for sidecar in sidecars_of(other)
    }


def _idle_files(path: Path) -> list[Path]:
    if is_locked(journal_path(path)) or is_locked(edits_path(path)):
        raise StorageError(f"{path.stem} is being recorded, saved or edited. Try again after that.")
    if not (files := related_files(path)):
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
