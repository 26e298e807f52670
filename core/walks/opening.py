"""Opening one walk, or the selection of many that a result is made from.

`open_walks` is the one place that decides which walks count: for the window, commands and Python.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from os import PathLike
from pathlib import Path
from typing import TypeVar, overload
from weakref import WeakValueDictionary

from sightwalk.core.errors import FormatError, SightwalkError, explain
from sightwalk.core.measurements import Identity, Walk
from sightwalk.core.measurements.identity import IdentityIndex, fingerprints_of
from sightwalk.core.progress import advance
from sightwalk.core.stored.keys import digest
from sightwalk.core.walks.catalogue.copies import copy_reason
from sightwalk.core.walks.catalogue.inputs import FileWarning, Inputs, Skipped
from sightwalk.core.walks.catalogue.listing import Catalogue, Listing
from sightwalk.core.walks.catalogue.recordings import TableKind, open_walk
from sightwalk.core.walks.paths import expanded

__all__ = ["open_walk", "open_walks"]


# Past this much of imported files, each is opened again when its turn comes, not held.
_HELD_BYTES = 128 * 2**20

WalkSource = Path | str | Walk
WalkSources = WalkSource | Iterable[WalkSource]
Value = TypeVar("Value")


class Selection(Sequence[Walk]):
    """The walks that a result is made from, and the account of what it was not made from."""

    def __init__(self) -> None:
        self.tables: dict[Path, TableKind] = {}  # of the kind that was asked for
        self.named: set[Path] = set()  # the paths as they were given
        self.listing = Listing()  # of those paths
        self._files: list[Path] = []  # a walk that is only in memory gets a made-up name
        self._held: dict[int, Walk] = {}  # keeps alive those that need not be opened again
        self._open = WeakValueDictionary[int, Walk]()
        self._skipped: list[Skipped] = []
        self._warnings: list[FileWarning] = []
        self._dropped: set[int | Path] = set()  # walks by their index, and tables

    def __len__(self) -> int:
        return len(self._files)

    @overload
    def __getitem__(self, index: int) -> Walk: ...
    @overload
    def __getitem__(self, index: slice) -> list[Walk]: ...
    def __getitem__(self, index: int | slice) -> Walk | list[Walk]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        if not (walk := self._open.get(index)):
            walk = self._open[index] = open_walk(self._files[index])
        return walk

    def __repr__(self) -> str:
        inputs = self.inputs
        return f"<Selection: {len(inputs.used)} used, {len(inputs.skipped)} skipped>"

    @property
    def inputs(self) -> Inputs:
        used = [file for index, file in enumerate(self._files) if index not in self._dropped]
        used += [table for table in self.tables if table not in self._dropped]
        unused = {skipped.file for skipped in self._skipped}.difference(used)
        warnings = (warning for warning in self._warnings if warning.file not in unused)
        return Inputs(tuple(used), tuple(self._skipped), tuple(dict.fromkeys(warnings)))

    def key_parts(self) -> object:
        """Give all that a stored result of it depends on, with one walk open at a time."""
        walks = [n not in self._dropped and digest(self[n]) for n in range(len(self))]
        tables = [(path, kind, path.read_bytes()) for path, kind in self.tables.items()]
        return walks, tables, self.inputs, self.named, Path.cwd()

    def each(self, work: Callable[[Walk], Value]) -> Iterator[tuple[Walk, Value]]:
        """Skip a walk that `work` refuses. If that leaves nothing, raise the first refusal."""
        refusal: SightwalkError | None = None
        for index in range(len(self)):
            if index in self._dropped:
                continue
            advance(f"Reading {self._files[index].stem}", index / len(self))
            try:
                result = work(walk := self[index])
            except (SightwalkError, OSError) as error:
                skipped = Skipped(self._files[index], explain(error))
                kind = type(error) if isinstance(error, SightwalkError) else FormatError
                refusal = refusal or kind(skipped.described)
                self._skip(index, *skipped)
            else:
                yield walk, result
        if refusal and not self.inputs.used:
            raise refusal

    def skip(self, subject: Walk | Path, reason: str) -> None:
        """Say that a walk or table is not in the result. It keeps its place in the sequence."""
        self._skip(*self._find(subject), reason)

    def warn(self, subject: Walk | Path, warning: str) -> None:
        self._warnings.append(FileWarning(self._find(subject)[1], warning))

    def _skip(self, key: int | Path, file: Path, reason: str) -> None:
        if key not in self._dropped:
            self._dropped.add(key)
            self._skipped.append(Skipped(file, reason))

    def _find(self, subject: Walk | Path) -> tuple[int | Path, Path]:
        if isinstance(subject, Walk):
            for index, walk in self._open.items():
                if walk is subject:
                    return index, self._files[index]
            subject = subject.path or Path(subject.name)
        return self._files.index(subject) if subject in self._files else subject, subject

    def _add(self, file: Path, walk: Walk | None, warnings: Iterable[str]) -> None:
        if walk:
            self._held[len(self)] = self._open[len(self)] = walk
        self._files.append(file)
        self._warnings += [FileWarning(file, warning) for warning in warnings]

    def _add_walks(self, walks: Iterable[Walk]) -> None:
        """A walk in memory may have been changed since it was read, so only its content counts."""
        originals = IdentityIndex[Path]()
        for number, walk in enumerate(walks, 1):
            file = walk.path or Path(f"walk {number}")
            identity = Identity(fingerprints=fingerprints_of(walk))
            if earlier := originals.find(identity):
                self._skipped.append(Skipped(file, copy_reason(file, earlier[0])))
            else:
                originals.add(identity, file)
                self._add(file, walk, walk.info.warnings)

    def _add_paths(self, paths: Sequence[Path], *, summarised: bool = False) -> None:
        held: dict[Path, Walk] = {}
        held_bytes = 0

        def keep(path: Path, walk: Walk) -> None:
            nonlocal held_bytes
            held_bytes += 0 if walk.identity.id else path.stat().st_size
            if walk.identity.id or held_bytes <= _HELD_BYTES or not held:
                held[path] = walk

        listing = self.listing = Catalogue(summarised=summarised, keep=keep).list(paths)
        self._skipped += listing.left_out
        self._warnings += listing.warnings
        for entry in listing.entries:
            if entry.info and not entry.left_out:
                named = ["It is excluded, but was named itself."] if entry.excluded else []
                self._add(entry.path, held.get(entry.path), [*entry.info.warnings, *named])
        self.tables |= listing.tables
        self.named = set(paths)

    def _fresh_copy(self) -> "Selection":
        fresh = copy(self)
        fresh._skipped, fresh._warnings = [*self._skipped], [*self._warnings]
        fresh._dropped, fresh.tables = {*self._dropped}, {**self.tables}
        return fresh


def open_listed(path: Path) -> Selection:
    """Do as `open_walks` with tables, summarising each walk in `listing`. It may hold no walk."""
    (selection := Selection())._add_paths([path], summarised=True)
    return open_walks(selection, tables=True)


def open_walks(sources: WalkSources, *, tables: bool | TableKind = False) -> Selection:
    """Take walks, and the recordings in files and folders, each once.

    A file that cannot be read is skipped. So is a walk that its campaign excludes, unless it is
    named itself. With `tables`, tables of power against distance are taken too, or else
    those of the kind that is given.
    """
    wanted = TableKind.DISTANCES if tables is True else tables or None
    if isinstance(sources, Selection):
        selection = sources._fresh_copy()
    else:
        given = (
            list(sources)
            if isinstance(sources, Iterable) and not isinstance(sources, str)
            else [sources]
        )
        for source in given:
            if not isinstance(source, str | PathLike | Walk):
                raise TypeError(f"Give a walk, a file or a folder, not {type(source).__name__}.")
        selection = Selection()
        selection._add_walks(source for source in given if isinstance(source, Walk))
        if paths := [expanded(source) for source in given if not isinstance(source, Walk)]:
            selection._add_paths(paths)
            if not (selection or wanted in selection.tables.values()):
                raise selection.listing.why_none()
    for table, kind in list(selection.tables.items()):
        if kind is not wanted:
            selection._skipped.append(Skipped(table, selection.tables.pop(table).value))
    return selection
