"""Making walks from other programs' files, for the command and the window alike."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from sightwalk.core.charts import Result
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.formats.sidecar_names import stem_of
from sightwalk.core.formats.sidecars import is_sidecar
from sightwalk.core.measurements import MarksFrom, Walk
from sightwalk.core.measurements.identity import fingerprints_of, identify
from sightwalk.core.storage import check_not_input, check_writable
from sightwalk.core.walks.campaign.campaign import carry_remarks
from sightwalk.core.walks.catalogue.inputs import FileWarning, Inputs, Skipped
from sightwalk.core.walks.catalogue.listing import Catalogue
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.paths import SUFFIX, alternatives, expanded, journal_path
from sightwalk.core.walks.walk_file import is_hdf5, write_walk
from sightwalk.core.wording import count

_EXPORT_SUFFIXES = {".csv", ".npz", ".mat", ".dat"}
_MAX_STEM_BYTES = 230  # leaves room in a file's name for a number, and for ".h5.journal"

Progress = Callable[[int, int, Path], None]  # files done, files in all, and the next


@dataclass(frozen=True)
class Imported:
    source: Path
    path: Path
    seconds: float
    packets: int
    sweeps: int
    warnings: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class ImportResult(Result):
    walks: list[Imported]
    inputs: Inputs
    folder: Path | None = None  # None where one file became one named walk

    def parts(self) -> list[str]:
        lines = [
            f"Wrote {w.path}: {w.seconds:.1f} s, {w.packets:,} packets, {w.sweeps:,} sweeps."
            for w in self.walks
        ]
        if self.folder:
            walks, skipped = count(len(self.walks), "walk"), len(self.inputs.skipped)
            lines.append(f"Imported {walks} into {self.folder}; skipped {skipped:,}.")
        return lines


def import_walks(
    paths: Path | str | Iterable[Path | str],
    output: Path | str,
    *,
    site: str = "",
    marks_from: MarksFrom | str | None = None,
    floor: str = "",
    force: bool = False,
    progress: Progress = lambda done, total, file: None,
) -> ImportResult:
    """Write one file, with its sidecars, as the walk `output`; or many into that folder.

    `site`, `marks_from` ("link", or a device's name) and `floor` (whose plan a route is on)
    state what the files do not.
    """
    given = list(map(expanded, [paths] if isinstance(paths, str | PathLike) else paths))
    check_not_input(output := expanded(output), given)
    origin = MarksFrom.named(marks_from) if isinstance(marks_from, str) else marks_from

    def read(source: Path) -> Walk:
        info = (walk := open_walk(source)).info
        info = replace(info, site=site or info.site, marks_from=origin or info.marks_from)
        return replace(walk, info=replace(info, floor=floor or info.floor))

    if len(given) == 1 and not given[0].is_dir() and not output.is_dir():
        check_writable(output, force=force)
        if output.suffix.lower() in _EXPORT_SUFFIXES:
            raise SightwalkError(
                f"Cannot import to {output}. End its name with .h5, or use export."
            )
        made = [_write(given[0], read(given[0]), output, force=force)]
        return ImportResult(made, _inputs(made, []))
    if not output.is_dir() and (output.exists() or output.suffix.lower() == SUFFIX):
        raise SightwalkError(f"Each file becomes a walk of its own. Give a folder, not {output}.")
    return ImportResult(*import_files(given, output, read, force=force, progress=progress), output)


def import_files(
    paths: Sequence[Path],
    folder: Path,
    read: Callable[[Path], Walk] = open_walk,
    *,
    force: bool = False,
    progress: Progress = lambda done, total, file: None,
) -> tuple[list[Imported], Inputs]:
    """Make a walk in `folder` of each recording, past any that fail. Subfolders are kept.

    `force` replaces an earlier import of the same recording, and never any other file.
    """
    given = [path for path in paths if path.is_dir() or not is_sidecar(path)] or paths
    if not (listing := Catalogue().list(given)).recordings:
        raise listing.why_none()
    sources, skipped = listing.inventory.used, list(listing.inventory.skipped)
    made, failure = [], None
    for done, source in enumerate(sources):
        progress(done, len(sources), source)
        try:
            is_walk = journal_path(source).exists() or (source.is_file() and is_hdf5(source))
            if is_walk and source.resolve().is_relative_to(folder.resolve()):
                skipped.append(Skipped(source, f"It is a walk in {folder} already."))
                continue
            walk = read(source)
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
    return made, _inputs(made, skipped)


def _inputs(made: list[Imported], skipped: list[Skipped]) -> Inputs:
    warnings = (FileWarning(each.source, warning) for each in made for warning in each.warnings)
    return Inputs(tuple(each.source for each in made), tuple(skipped), tuple(warnings))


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
    for name in alternatives(stem):
        target = folder / f"{name}{SUFFIX}"
        if not (target.exists() or target.is_symlink() or journal_path(target).exists()):
            return target, False
        with suppress(SightwalkError, OSError):
            there = identify(open_walk(target, recover=False, verify=False))
            if there.fingerprints == fingerprints_of(walk):
                break
    return target, True
