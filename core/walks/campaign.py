"""A campaign: any folder of walks, with an optional file that plans and annotates them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from sightwalk.core.errors import NotEnoughDataError, SightwalkError, StorageError, explain
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.walks import names
from sightwalk.core.walks.assessment import Assessment, assess
from sightwalk.core.walks.companions import companions, move_walk, trash_walk
from sightwalk.core.walks.datasets import stamp_of
from sightwalk.core.walks.layout import SUFFIX
from sightwalk.core.walks.opening import find_walks, open_walk, walks_under
from sightwalk.core.walks.plan import (
    CampaignFile,
    Plan,
    Remarks,
    put_plan,
    read_campaign_file,
    rewriting,
)
from sightwalk.core.walks.sealing import is_in_use
from sightwalk.core.walks.summary import Summary, summarise, total


@dataclass(frozen=True)
class Entry:
    """One line of a campaign's list. It has no summary while `in_use`, or with a `problem`."""

    path: Path
    note: str = ""
    excluded: bool = False
    in_use: bool = False  # being recorded or sealed
    problem: str = ""  # why it cannot be opened
    summary: Summary | None = None
    info: WalkInfo | None = None
    assessment: Assessment | None = None

    @property
    def name(self) -> str:
        return self.path.stem


class Campaign:
    """A mistake in the campaign's file never stops walks from being listed or recorded.

    It shows in `problem`, and changes to the file are refused until it is corrected.
    """

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise StorageError(f"{folder} is not a folder. Choose the campaign's folder.")
        self.folder = folder.resolve()
        self.problem = ""
        self._file = CampaignFile()
        self._read: dict[Path, tuple[object, Entry]] = {}
        self.reload()

    @property
    def name(self) -> str:
        return self.plan.site or self.folder.name

    @property
    def plan(self) -> Plan:
        return self._file.plan

    @property
    def library_path(self) -> Path:
        """Where its signatures are, or will be once any is learned."""
        return self.folder / (self.plan.library or "devices.library")

    def reload(self) -> None:
        """Take in what was changed by hand."""
        try:
            self._file, self.problem = read_campaign_file(self.folder), ""
        except (SightwalkError, OSError) as error:
            self.problem = explain(error)

    def update(self, **changes: Any) -> None:
        """Change fields of the plan."""
        with rewriting(self.folder) as document:
            put_plan(document, changes)
        self.reload()

    def walk_info(self) -> WalkInfo:
        """Give what a new walk takes from the plan."""
        return WalkInfo(site=self.plan.site, operator=self.plan.operator)

    def next_walk_path(self) -> Path:
        """Give out a name that no walk here has had, even one since renamed or deleted."""
        self.reload()
        present = names.highest_number(path.name for path in self.folder.iterdir())
        number = max(present, self._file.last_walk) + 1
        self._file = replace(self._file, last_walk=number)
        with suppress(SightwalkError, OSError), rewriting(self.folder) as document:
            document["last_walk"] = number
        return self.folder / f"{names.numbered(number)}{SUFFIX}"

    def entries(self) -> list[Entry]:
        """List the walks by name. Only those that have changed since the last call are read."""
        self.reload()
        self._read = {path: self._entry(path) for path in walks_under(self.folder)}
        return [self._remarked(entry) for _, entry in self._read.values()]

    def entry(self, path: Path) -> Entry:
        """Read one walk, without looking through the folder."""
        return self._remarked(self._entry(path)[1])

    def remarks(self, path: Path) -> Remarks:
        return self._file.walks.get(self._key(path), Remarks())

    def annotate(self, path: Path, note: str) -> None:
        self._remark(path, note=note.strip())

    def exclude(self, path: Path, excluded: bool = True) -> None:
        self._remark(path, excluded=excluded)

    def rename(self, path: Path, name: str) -> Path:
        """Rename a walk with all that belongs to it, and give its new path."""
        stem = names.checked_name(name)
        if names.folded(stem).endswith(names.folded(path.suffix)) and path.suffix:
            stem = names.checked_name(stem[: -len(path.suffix)])
        target = path.with_name(stem + path.suffix)
        if target == path:
            return path
        moved = False
        try:
            with rewriting(self.folder) as document:
                self._carry_remarks(document, path, target)
                move_walk(path, target)
                moved = True
        except (SightwalkError, OSError):
            if moved:  # without its remarks, an excluded walk would be trained on
                move_walk(target, path)
            raise
        self.reload()
        return target

    def delete(self, path: Path) -> None:
        """Send a walk to the system's trash. Its note waits here in case it is restored."""
        trash_walk(path)
        with suppress(SightwalkError, OSError), rewriting(self.folder) as document:
            self._retire_number(document, path)

    def _remarked(self, entry: Entry) -> Entry:
        return replace(entry, **asdict(self.remarks(entry.path)))

    def _key(self, path: Path) -> str:
        return _key(self.folder, path)

    def _remark(self, path: Path, **changes: Any) -> None:
        with rewriting(self.folder) as document:
            walks = document.get("walks", {})
            if self._key(path) in walks:
                walks[self._key(path)].update(changes)
            elif walks:
                walks[self._key(path)] = changes
            else:
                document["walks"] = {self._key(path): changes}
        self.reload()

    def _carry_remarks(self, document: Any, path: Path, target: Path) -> None:
        self._retire_number(document, path)
        walks = document.get("walks", {})
        walks.pop(self._key(target), None)
        if self._key(path) in walks:
            walks[self._key(target)] = walks.pop(self._key(path)).unwrap()

    def _retire_number(self, document: Any, path: Path) -> None:
        document["last_walk"] = max(document.get("last_walk", 0), names.highest_number([path.name]))

    def _entry(self, path: Path) -> tuple[object, Entry]:
        if is_in_use(path):
            return None, Entry(path, in_use=True)
        try:
            stamp = [stamp_of(file.stat()) for file in companions(path)]
            known_stamp, entry = self._read.get(path, (None, Entry(path)))
            if stamp != known_stamp:
                walk = open_walk(path)
                summary = summarise(walk)
                verdict = assess(summary, walk.info)
                entry = Entry(path, summary=summary, info=walk.info, assessment=verdict)
        except (SightwalkError, OSError) as error:
            return None, Entry(path, problem=explain(error))
        return stamp, entry


def totals(entries: Iterable[Entry]) -> Summary:
    return total(entry.summary for entry in entries if entry.summary)


def find_included_walks(paths: Iterable[Path | str]) -> list[Path]:
    """Find walks to train or score on: as `find_walks`, less those that a campaign excludes.

    A walk that is named itself, and not by its folder, is always taken.
    """
    given = [Path(path) for path in paths]
    named = {path.resolve() for path in find_walks(path for path in given if not path.is_dir())}
    file_in = cache(read_campaign_file)

    def is_excluded(path: Path) -> bool:
        folders = (path.parent.resolve() / path.name).parents
        remarks = (file_in(folder).walks.get(_key(folder, path)) for folder in folders)
        return any(each and each.excluded for each in remarks)

    found = find_walks(given)
    included = [path for path in found if path.resolve() in named or not is_excluded(path)]
    if found and not included:
        raise NotEnoughDataError("Every walk there is excluded from training. Include one.")
    return included


def _key(folder: Path, path: Path) -> str:
    """Name a walk as the file of the campaign in `folder` does."""
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder)).as_posix()
