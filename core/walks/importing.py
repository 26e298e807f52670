"""Making walks from other programs' files, for the command and the window alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.formats.sidecars import is_sidecar, stem_of
from sightwalk.core.measurements import MarksFrom, Walk
from sightwalk.core.measurements.identity import fingerprints_of, identify
from sightwalk.core.storage import check_writable
from sightwalk.core.walks.campaign.campaign import carry_remarks
from sightwalk.core.walks.catalogue.inputs import FileWarning, Inputs, Skipped
from sightwalk.core.walks.opening import open_walk, recordings_in
from sightwalk.core.walks.paths import SUFFIX, journal_path
from sightwalk.core.walks.walk_file import is_hdf5, write_walk

_EXPORT_SUFFIXES = {".csv", ".npz", ".mat", ".dat"}
_MAX_STEM_BYTES = 230  # leaves room in a file's name for a number, and for ".h5.journal"

Progress = Callable[[int, int, Path], None]  # files done, files in all, and the next


@dataclass(frozen=True)
class Stated:
    """What the user knows of a recording, and its file does not say."""

    site: str = ""
    marks_from: MarksFrom | None = None

    def applied(self, walk: Walk) -> Walk:
        site, origin = self.site or walk.info.site, self.marks_from or walk.info.marks_from
        return replace(walk, info=replace(walk.info, site=site, marks_from=origin))


_NOTHING = Stated()


@dataclass(frozen=True)
class Imported:
    source: Path
    path: Path
    seconds: float
    packets: int
    sweeps: int
    warnings: tuple[str, ...]


def import_file(
    source: Path | str, target: Path | str, stated: Stated = _NOTHING, *, force: bool = False
) -> Imported:
    """Write one file, with its sidecars, as the walk `target`."""
    source, target = Path(source), Path(target)
    check_writable(target, force=force)
    if target.suffix.lower() in _EXPORT_SUFFIXES:
        raise SightwalkError(f"Cannot import to {target}. End its name with .h5, or use export.")
    return _write(source, stated.applied(open_walk(source)), target, force=force)


def import_files(
    paths: Sequence[Path | str],
    folder: Path | str,
    stated: Stated = _NOTHING,
    *,
    force: bool = False,
    progress: Progress = lambda done, total, file: None,
) -> tuple[list[Imported], Inputs]:
    """Make a walk in `folder` of each recording, past any that fail. Subfolders are kept.

    `force` replaces an earlier import of the same recording, and never any other file.
    """
    folder, given = Path(folder), list(map(Path, paths))
    given = [path for path in given if path.is_dir() or not is_sidecar(path)] or given
    sources, skipped = recordings_in(given)
    made, failure = [], None
    for done, source in enumerate(sources):
        progress(done, len(sources), source)
        try:
            if _is_walk(source) and source.resolve().is_relative_to(folder.resolve()):
                skipped.append(Skipped(source, f"It is a walk in {folder} already."))
                continue
            walk = stated.applied(open_walk(source))
            target, is_there = _target(walk, folder / _subfolder(source, given), stem_of(source))
            if is_there and not force:
                skipped.append(Skipped(source, f"It has been imported already, as {target}."))
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                made.append(_write(source, walk, target, force=is_there))
        except (SightwalkError, OSError) as error:
            failure = failure or error
            skipped.append(Skipped(source, explain(error)))
    if failure and not made:
        raise failure
    warnings = (FileWarning(each.source, warning) for each in made for warning in each.warnings)
    return made, Inputs(tuple(each.source for each in made), tuple(skipped), tuple(warnings))


def _is_walk(path: Path) -> bool:
    return journal_path(path).exists() or (path.is_file() and is_hdf5(path))


def _write(source: Path, walk: Walk, target: Path, *, force: bool) -> Imported:
    write_walk(target, walk, force=force)
    carry_remarks(source, target)
    packets, sweeps = len(walk.packets), len(walk.sweeps)
    return Imported(source, target, walk.duration_s, packets, sweeps, walk.info.warnings)


def _subfolder(source: Path, given: Sequence[Path]) -> Path:
    """A folder's name is its walks' site, so with several folders each keeps its own."""
    folders = [path for path in given if path.is_dir()]
    for folder in folders:
        if source.is_relative_to(folder):
            inside = source.parent.relative_to(folder)
            return folder.resolve().name / inside if len(folders) > 1 else inside
    return Path()


def _target(walk: Walk, folder: Path, stem: str) -> tuple[Path, bool]:
    """Give the first name that is free or holds this very recording, and whether it does."""
    stem = stem.encode(errors="replace")[:_MAX_STEM_BYTES].decode(errors="ignore")
    for number in count(1):
        target = folder / f"{stem}{f' ({number})' * (number > 1)}{SUFFIX}"
        if not (target.exists() or target.is_symlink() or journal_path(target).exists()):
            return target, False
        if _holds(target, walk):
            break
    return target, True


def _holds(path: Path, walk: Walk) -> bool:
    try:
        there = identify(open_walk(path, recover=False, verify=False))
    except (SightwalkError, OSError):
        return False
    return there.fingerprints == fingerprints_of(walk)
