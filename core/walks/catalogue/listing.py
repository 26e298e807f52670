"""What lies at some paths: each recording, which are copies, and what campaigns say of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from sightwalk.core.errors import FormatError, NotEnoughDataError, SightwalkError, explain
from sightwalk.core.formats.sidecar_names import sidecars_of
from sightwalk.core.measurements import Identity, Labels, Walk, WalkInfo
from sightwalk.core.measurements.identity import identify
from sightwalk.core.system.files import is_locked
from sightwalk.core.walks.assessment import Assessment, assess
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE, campaigns_above, planned_site
from sightwalk.core.walks.catalogue.copies import (
    Candidate,
    copy_reason,
    find_copies,
    find_exports,
    sha256_of,
)
from sightwalk.core.walks.catalogue.inputs import FileWarning, Inputs, Skipped
from sightwalk.core.walks.catalogue.recordings import (
    FileSearch,
    TableKind,
    open_walk,
    planned_transmitter,
)
from sightwalk.core.walks.catalogue.remarks import (
    RemarksTable,
    add_identities,
    combined,
    match_remarks,
    read_remarks,
    unmatched,
)
from sightwalk.core.walks.floor_plans import plans_around
from sightwalk.core.walks.paths import SUFFIX, absolute, journal_path, own_files, own_name
from sightwalk.core.walks.summary import Summary, summarise

IN_USE = "It is still being recorded or saved."
EXCLUDED = "The campaign excludes it."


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
    labels: Labels = field(default_factory=Labels, compare=False)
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
            other = " Its labels or marks differ; delete the wrong one." if self.differs else ""
            return copy_reason(self.path, self.copy_of) + other
        return self.problem or (IN_USE if self.in_use else "")

    @property
    def left_out(self) -> str:
        """Why no result takes it."""
        withheld = self.campaign_problem or (EXCLUDED if self.excluded else "")
        return self.passed_over or ("" if self.named else withheld)


@dataclass(frozen=True)
class Listing:
    paths: Sequence[Path] = ()  # that were listed
    entries: Sequence[ListedFile] = ()
    tables: Mapping[Path, TableKind] = field(default_factory=dict)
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

    @property
    def inventory(self) -> Inputs:
        """The account in which excluded walks count, as they do in what was captured."""
        skipped = self.passed_over + [Skipped(at, kind.value) for at, kind in self.tables.items()]
        used = tuple(entry.path for entry in self.recordings)
        return Inputs(used, tuple(skipped), tuple(self.warnings))

    def why_none(self) -> SightwalkError:
        """Give the one line for paths that yield no walk."""
        for entry in self.recordings:
            if entry.campaign_problem:
                return FormatError(entry.campaign_problem)
        if any(entry.left_out == EXCLUDED for entry in self.entries):
            return NotEnoughDataError("Every walk there is excluded. Include one.")
        where = ", ".join(map(str, self.paths))
        if not (skipped := self.inventory.skipped):
            return FormatError(f"There are no walks or logs in {where}. Choose another folder.")
        others = f"None of the {len(skipped):,} files in {where} can be used. "
        return FormatError((others if len(skipped) > 1 else "") + skipped[0].described)

    def _skipped(self, reason_of: Callable[[ListedFile], str]) -> list[Skipped]:
        reasons = (Skipped(entry.path, reason_of(entry)) for entry in self.entries)
        return sorted([*(each for each in reasons if each.reason), *self.skipped])


class _Read(NamedTuple):
    entry: ListedFile
    candidate: Candidate | None = None  # if it could be opened
    stamp: object = None  # changes with anything that the entry was made from


class Catalogue:
    """Lists paths. A file that has not changed since the last listing is not read again."""

    def __init__(
        self, *, summarised: bool = False, keep: Callable[[Path, Walk], object] | None = None
    ) -> None:
        """`keep` is given each walk that had to be opened."""
        self._summarised, self._keep = summarised, keep
        self._known: dict[Path, _Read] = {}

    def list(self, paths: Sequence[Path]) -> Listing:
        found, folders, named = FileSearch(), [], set()
        for path in paths:
            if path.is_dir():
                folders.append(path.resolve())
                found.add_folder(path)
            else:
                named.add(own_name(path).resolve())
                found.add_file(own_name(path))
        files = _each_once(found.recordings)
        with_sidecars = {path.parent for path in found.sidecars}
        with_sidecars |= {path.parent for real, path in files.items() if real in named}
        exports = find_exports(files.values())
        reads = [
            _Read(ListedFile(path, copy_of=exports[path], named=real in named))
            if path in exports and exports[path].resolve() in files
            else self._read(path, named=real in named, has_sidecars=path.parent in with_sidecars)
            for real, path in files.items()
        ]
        self._known = {read.entry.path: read for read in reads if read.stamp}
        distinct, copies = _distinct_tables(_each_once(found.tables).values())
        tables = {table: found.tables[table] for table in distinct}
        skipped = dict.fromkeys([*found.skipped, *copies, *found.stray_sidecars()])
        listing = Listing(paths, _with_copies_marked(reads), tables, [*skipped])
        return _with_remarks(listing, found.campaigns, folders)

    def _read(self, path: Path, *, named: bool, has_sidecars: bool) -> _Read:
        if not named and (journal := journal_path(path)).exists() and is_locked(journal):
            return _Read(ListedFile(path, in_use=True))
        try:
            sidecars = sidecars_of(path) if has_sidecars or path.suffix != SUFFIX else []
            statuses = [file.stat() for file in own_files(path) + sidecars]
            stamps = [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in statuses]
            stamp = stamps, planned_transmitter(path), planned_site(path), plans_around(path), named
            if (known := self._known.get(path)) and known.stamp == stamp:
                return known
            walk = open_walk(path)
            if has_sidecars and sidecars and walk.identity.id:
                from sightwalk.core.formats.sidecars import differing_sidecars  # loads the parsers

                walk = replace(walk, info=walk.info.with_warnings(differing_sidecars(walk, path)))
            entry = ListedFile(
                path, info=walk.info, identity=identify(walk), labels=walk.labels, named=named
            )
            if self._summarised:
                summary = summarise(walk)
                entry = replace(entry, summary=summary, assessment=assess(summary, walk.info))
        except (SightwalkError, OSError) as error:
            return _Read(ListedFile(path, problem=explain(error), named=named))
        if self._keep:
            self._keep(path, walk)
        changed_ns = max((status.st_mtime_ns for status in statuses), default=0)
        return _Read(entry, Candidate.of(walk, changed_ns, path, entry.identity), stamp)


def _each_once(paths: Iterable[Path]) -> dict[Path, Path]:
    found: dict[Path, Path] = {}
    for path in paths:
        found.setdefault(path.resolve(), path)
    return found


def _with_copies_marked(reads: Sequence[_Read]) -> list[ListedFile]:
    """Naming a copy names its original."""
    entries = {read.entry.path: read.entry for read in reads}
    for copy, original in find_copies([read.candidate for read in reads if read.candidate]):
        differs = copy.is_walk_file and copy.annotations != original.annotations
        entries[copy.path] = replace(entries[copy.path], copy_of=original.path, differs=differs)
        if entries[copy.path].named:
            entries[original.path] = replace(entries[original.path], named=True)
    return list(entries.values())


def _with_remarks(listing: Listing, inside: Iterable[Path], searched: Sequence[Path]) -> Listing:
    """Apply every campaign file in or above the paths, and report what is about nothing there."""
    places = {entry.path: absolute(entry.path) for entry in listing.entries}
    folders = dict.fromkeys(place.parent for place in places.values())
    above = {folder: campaigns_above(folder / CAMPAIGN_FILE) for folder in folders}
    tables, problems = [], {}
    for folder in dict.fromkeys(chain(inside, *above.values())):
        try:
            tables += read_remarks(folder)
        except (SightwalkError, OSError) as error:
            problems[folder] = explain(error)
    matched = match_remarks(tables, {places[e.path]: e.identity for e in listing.entries})
    add_identities(matched, {places[entry.path]: entry.identity for entry in listing.recordings})
    about: dict[Path, list[RemarksTable]] = {}
    for table, paths in matched.items():
        for path in paths:
            about.setdefault(path, []).append(table)

    def remarked(entry: ListedFile) -> ListedFile:
        place = places[entry.path]
        own = combined(about.get(places.get(entry.copy_of or entry.path, place), ()))
        problem = next((problems[f] for f in above[place.parent] if f in problems), "")
        return replace(entry, note=own.note, excluded=own.excluded, campaign_problem=problem)

    faults = [*problems.items(), *unmatched(matched, searched)]
    warnings = [FileWarning(folder / CAMPAIGN_FILE, fault) for folder, fault in faults]
    return replace(listing, entries=list(map(remarked, listing.entries)), warnings=warnings)


def _distinct_tables(tables: Iterable[Path]) -> tuple[list[Path], list[Skipped]]:
    originals: dict[str, Path] = {}
    copies = []
    for table in tables:
        if (original := originals.setdefault(sha256_of(table), table)) != table:
            copies.append(Skipped(table, copy_reason(table, original)))
    return list(originals.values()), copies
