"""What lies at some paths: each recording, which are copies, and what campaigns say of them."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.measurements import Identity, Labels, Marks, Walk, WalkInfo
from sightwalk.core.measurements.identity import IdentityIndex, identify, is_damaged
from sightwalk.core.walks.assessment import Assessment, assess
from sightwalk.core.walks.campaign.related_files import related_files, sidecars_of
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE, campaigns_above, planned_site
from sightwalk.core.walks.catalogue.inputs import FileWarning, Skipped
from sightwalk.core.walks.catalogue.recordings import (
    CHECKSUMS,
    FileSearch,
    open_walk,
    own_name,
    planned_transmitter,
)
from sightwalk.core.walks.catalogue.remarks import (
    RemarksTable,
    combined,
    match_remarks,
    pin,
    placed,
    read_remarks,
)
from sightwalk.core.walks.paths import SUFFIX, journal_path
from sightwalk.core.walks.summary import Summary, summarise

IN_USE = "It is still being recorded or saved."
EXCLUDED = "The campaign excludes it."


class Completeness(NamedTuple):
    """Of several files of one recording, the greatest by these, in order, counts."""

    streams: int = 0
    is_walk_file: bool = False
    undamaged: bool = False
    rows: int = 0
    annotated: int = 0


@dataclass(frozen=True)
class ListedFile:
    """One file. It has no identity, info or summary while `in_use`, or with a `problem`."""

    path: Path
    note: str = ""
    excluded: bool = False
    in_use: bool = False  # being recorded or sealed
    problem: str = ""  # why it cannot be opened
    summary: Summary | None = None
    info: WalkInfo | None = None
    assessment: Assessment | None = None
    identity: Identity = field(default_factory=Identity)
    copy_of: Path | None = None
    differs: bool = False  # from the file that it is a copy of, in its labels or marks
    campaign_problem: str = ""  # which leaves it unknown whether it is excluded
    named: bool = False  # itself, and not by its folder

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def site(self) -> str:
        return Walk(0, info=self.info or WalkInfo(), path=self.path).site

    @property
    def passed_over(self) -> str:
        """Why it is no recording of its own, to be listed, counted or handed over."""
        if self.copy_of:
            other = " Its labels or marks differ; delete the wrong one." * self.differs
            original = os.path.relpath(self.copy_of, self.path.parent)
            return f"It is the same recording as {original}, which counts once.{other}"
        return self.problem or IN_USE * self.in_use

    @property
    def left_out(self) -> str:
        """Why no result takes it."""
        withheld = self.campaign_problem or EXCLUDED * self.excluded
        return self.passed_over or ("" if self.named else withheld)


@dataclass(frozen=True)
class Listing:
    entries: Sequence[ListedFile] = ()
    tables: Sequence[Path] = ()  # of power against distance
    skipped: Sequence[Skipped] = ()  # files that look like recordings, and have no entry
    warnings: Sequence[FileWarning] = ()  # about campaign files

    @property
    def recordings(self) -> list[ListedFile]:
        """Each readable recording once, excluded or not."""
        return [entry for entry in self.entries if not entry.passed_over]

    @property
    def passed_over(self) -> list[Skipped]:
        """The files that are no recording of their own."""
        return self._skipped(attrgetter("passed_over"))

    @property
    def left_out(self) -> list[Skipped]:
        """Those, and the recordings that no result takes."""
        return self._skipped(attrgetter("left_out"))

    def _skipped(self, reason_of: Callable[[ListedFile], str]) -> list[Skipped]:
        reasons = (Skipped(entry.path, reason_of(entry)) for entry in self.entries)
        return sorted([*(each for each in reasons if each.reason), *self.skipped])


@dataclass(frozen=True)
class _Read:
    entry: ListedFile
    merit: Completeness = Completeness()  # noqa: RUF009 - a tuple
    annotations: bytes = b""  # a digest of its labels and marks
    changed_ns: int = 0
    stamp: object = None


class Catalogue:
    """Lists paths. A file that has not changed since the last listing is not read again."""

    def __init__(
        self, *, summarised: bool = False, keep: Callable[[Path, Walk], object] | None = None
    ) -> None:
        """`keep` is given each walk that had to be opened."""
        self._summarised, self._keep = summarised, keep
        self._known: dict[Path, _Read] = {}

    def list(self, paths: Iterable[Path]) -> Listing:
        found, folders, named = FileSearch(), [], set()
        for path in paths:
            if path.is_dir():
                folders.append(path.resolve())
                found.add_folder(path)
            else:
                named.add(own_name(path).resolve())
                found.add_file(own_name(path))
        files = _each_once(found.recordings)
        beside = {path.parent for path in found.sidecars} | {
            path.parent for real, path in files.items() if real in named
        }
        exports = _HandOvers()
        reads = [
            _Read(ListedFile(path, copy_of=walk, named=real in named))
            if (walk := exports.walk_of(path)) and walk.resolve() in files
            else self._read(path, named=real in named, has_sidecars=path.parent in beside)
            for real, path in files.items()
        ]
        self._known = {read.entry.path: read for read in reads if read.stamp}
        tables, copies = _distinct_tables(_each_once(found.tables).values())
        skipped = [*found.skipped, *copies, *_stray_sidecars(found)]
        listing = Listing(_with_copies_found(reads), tables, [*dict.fromkeys(skipped)])
        return _with_remarks(listing, found.campaigns, folders)

    def _read(self, path: Path, *, named: bool, has_sidecars: bool) -> _Read:
        if not named and _is_in_use(path):
            return _Read(ListedFile(path, in_use=True))
        try:
            files = {*related_files(path), *(sidecars_of(path) if has_sidecars else ())}
            statuses = [file.stat() for file in sorted(files)]
            stamps = [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in statuses]
            stamp = stamps, planned_transmitter(path), planned_site(path), named
            if (known := self._known.get(path)) and known.stamp == stamp:
                return known
            walk = open_walk(path)
            if has_sidecars and walk.identity.id:
                walk = _with_sidecars_compared(walk, path)
            entry = ListedFile(path, info=walk.info, identity=identify(walk), named=named)
            if self._summarised:
                summary = summarise(walk)
                entry = replace(entry, summary=summary, assessment=assess(summary, walk.info))
        except (SightwalkError, OSError) as error:
            return _Read(ListedFile(path, problem=explain(error), named=named))
        if self._keep:
            self._keep(path, walk)
        changed_ns = max((status.st_mtime_ns for status in statuses), default=0)
        return _Read(entry, _merit(walk), _annotations(walk), changed_ns, stamp)


def _each_once(paths: Iterable[Path]) -> dict[Path, Path]:
    found: dict[Path, Path] = {}
    for path in paths:
        found.setdefault(path.resolve(), path)
    return found


def _is_in_use(path: Path) -> bool:
    if not journal_path(path).exists():
        return False
    from sightwalk.core.walks.journal.sealing import is_in_use

    return is_in_use(path)


def _merit(walk: Walk) -> Completeness:
    rows = len(walk.packets), len(walk.sweeps)
    return Completeness(
        streams=sum(map(bool, rows)),
        is_walk_file=bool(walk.identity.id),
        undamaged=not is_damaged(walk),
        rows=sum(rows),
        annotated=bool(len(walk.labels)) + bool(len(walk.marks)),
    )


def _annotations(walk: Walk) -> bytes:
    told = [*walk.labels], [*walk.marks], walk.info.marks_from
    return hashlib.sha256(repr(told).encode()).digest()


def _with_copies_found(reads: Sequence[_Read]) -> list[ListedFile]:
    """Between equals, the labels changed last count, under the plainest name that has them."""
    last_changed: dict[bytes, int] = {}
    for read in reads:
        last_changed[read.annotations] = max(read.changed_ns, last_changed.get(read.annotations, 0))

    def precedence(read: _Read) -> tuple[object, ...]:
        path = read.entry.path
        return read.merit, last_changed[read.annotations], -len(path.parts), -len(path.stem)

    originals = IdentityIndex[Path]()
    by_path = {read.entry.path: read for read in reads}
    entries = {read.entry.path: read.entry for read in reads}
    for read in sorted(reads, key=precedence, reverse=True):
        entry = read.entry
        alike = originals.find(entry.identity)
        if earlier := [path for path in alike if not _is_altered(read, by_path[path])]:
            original = by_path[earlier[0]]
            differs = read.merit.is_walk_file and read.annotations != original.annotations
            entries[entry.path] = replace(entry, copy_of=earlier[0], differs=differs)
            if entry.named:
                entries[earlier[0]] = replace(entries[earlier[0]], named=True)
        else:
            originals.add(entry.identity, entry.path)
    return list(entries.values())


def _is_altered(read: _Read, other: _Read) -> bool:
    """A copy whose values were changed in another program keeps its id, and is no copy."""
    own, theirs = read.entry.identity.fingerprints, other.entry.identity.fingerprints
    return read.merit.rows == other.merit.rows and own != theirs


def _with_remarks(listing: Listing, inside: Iterable[Path], searched: Sequence[Path]) -> Listing:
    """Apply every campaign file in or above the paths, and report what is about nothing there."""
    places = {entry.path: placed(entry.path) for entry in listing.entries}
    above = {p.parent: campaigns_above(p) for p in {p.parent: p for p in places.values()}.values()}
    remarks, problems = [], {}
    for folder in dict.fromkeys([*inside, *(each for its in above.values() for each in its)]):
        try:
            remarks += read_remarks(folder)
        except (SightwalkError, OSError) as error:
            problems[folder] = explain(error)
    matched = match_remarks(remarks, {places[e.path]: e.identity for e in listing.entries})
    pin(matched, {places[entry.path]: entry.identity for entry in listing.recordings})
    about: dict[Path, list[RemarksTable]] = {}
    warnings = [
        FileWarning(folder / CAMPAIGN_FILE, problem) for folder, problem in problems.items()
    ]
    for remark, paths in matched.items():
        for path in paths:
            about.setdefault(path, []).append(remark)
        said = "exclusion" if remark.said.excluded else "note" if remark.said.note else ""
        expected = not remark.said.trashed and any(map(remark.path.is_relative_to, searched))
        if said and expected and not paths:
            warning = f'The {said} of "{remark.key}" matches no recording. Correct or remove it.'
            warnings.append(FileWarning(remark.folder / CAMPAIGN_FILE, warning))

    def remarked(entry: ListedFile) -> ListedFile:
        place = places[entry.path]
        said = combined(about.get(places.get(entry.copy_of or entry.path, place), ()))
        problem = next((problems[f] for f in above[place.parent] if f in problems), "")
        return replace(entry, note=said.note, excluded=said.excluded, campaign_problem=problem)

    entries = list(map(remarked, listing.entries))
    return replace(listing, entries=entries, warnings=warnings)


def _distinct_tables(tables: Iterable[Path]) -> tuple[list[Path], list[Skipped]]:
    originals: dict[str, Path] = {}
    copies = []
    for table in tables:
        if (original := originals.setdefault(sha256_of(table), table)) != table:
            copies.append(Skipped(table, ListedFile(table, copy_of=original).passed_over))
    return list(originals.values()), copies


def _stray_sidecars(found: FileSearch) -> list[Skipped]:
    """A rename in a file manager leaves these behind, and their recording without its labels."""
    folders = {path.parent for path in found.sidecars}
    owners = (path for path in found.recordings if path.parent in folders)
    owned = {sidecar for path in owners for sidecar in sidecars_of(path)}
    reason = "No recording reads this table. Give it the name of the recording that it is about."
    return [Skipped(path, reason) for path in found.sidecars if path not in owned]


def _with_sidecars_compared(walk: Walk, path: Path) -> Walk:
    """A walk file has its own labels and marks, so say where a table beside it disagrees."""
    from sightwalk.core.formats.sidecars import find_sidecar, read_labels, read_marks

    readers: dict[str, tuple[Callable[[Path], Labels | Marks], Labels | Marks]] = {
        "labels": (read_labels, walk.labels),
        "distance": (read_marks, walk.marks),
    }
    warnings = []
    for kind, (read, own) in readers.items():
        if sidecar := find_sidecar(path, kind):
            with suppress(SightwalkError, OSError):
                if _agree(np.array([*read(sidecar)], float), np.array([*own], float), walk):
                    continue
            warnings.append(
                f"{sidecar.name} differs from the walk's own, and is not used. To take it in, "
                f"import the log again with --force, or correct the walk in Review."
            )
    return replace(walk, info=replace(walk.info, warnings=(*walk.info.warnings, *warnings)))


def _agree(table: NDArray[np.float64], own: NDArray[np.float64], walk: Walk) -> bool:
    """Times come first in each row. A log's count from its first packet, and may run on past it."""
    if table.shape != own.shape or not len(table):
        return table.shape == own.shape
    start_s = float(walk.packets.times(slice(1))[0]) if len(walk.packets) else 0.0
    slack_s = np.abs(table[:, :-1].clip(0, walk.duration_s) - own[:, :-1].clip(0, walk.duration_s))
    same = np.allclose(table[:, -1], own[:, -1], equal_nan=True)
    return bool(same and slack_s.max() <= start_s + 1e-3)


class _HandOvers:
    """A hand-over's checksums show that a table is its walk's, far sooner than parsing it does."""

    def __init__(self) -> None:
        self._sums_in = cache(self._read_sums)

    def walk_of(self, path: Path) -> Path | None:
        walk = path.with_suffix(SUFFIX)
        if path == walk or not os.path.isfile(walk):  # noqa: PTH113 - it raises nothing
            return None
        for folder in campaigns_above(path):
            sums = self._sums_in(folder)
            with suppress(KeyError, OSError):
                if all(sums[placed(file)] == sha256_of(file) for file in (path, walk)):
                    return walk
        return None

    @staticmethod
    def _read_sums(folder: Path) -> dict[Path, str]:
        with suppress(OSError):
            lines = os.fsdecode((folder / CHECKSUMS).read_bytes()).splitlines()
            return {folder / line[66:]: line[:64] for line in lines}
        return {}


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
