"""A campaign: any folder of walks, with an optional file that plans and annotates them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sightwalk.core.errors import SightwalkError, StorageError, explain
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.walks.campaign.related_files import move_walk, trash_walk
from sightwalk.core.walks.campaign_file import (
    CAMPAIGN_FILE,
    CampaignFile,
    Plan,
    Remarks,
    campaigns_above,
    put_plan,
    read_campaign_file,
    rewriting,
)
from sightwalk.core.walks.catalogue.listing import Catalogue, ListedFile, Listing
from sightwalk.core.walks.catalogue.remarks import RemarksTable, combined, identity_at, remarks_on
from sightwalk.core.walks.paths import (
    SUFFIX,
    absolute,
    checked_name,
    folded,
    highest_number,
    numbered,
)
from sightwalk.core.walks.summary import Summary, total


class Campaign:
    """A mistake in the campaign's file never stops walks from being listed or recorded.

    It shows in `problem`, and changes to the file are refused until it is corrected.
    """

    def __init__(self, folder: Path | str) -> None:
        if not (folder := Path(folder)).is_dir():
            raise StorageError(f"{folder} is not a folder. Choose the campaign's folder.")
        self.folder = folder.resolve()
        self.problem = ""
        self._file = CampaignFile()
        self._catalogue = Catalogue(summarised=True)
        self.reload()

    @classmethod
    def of(cls, path: Path) -> "Campaign":
        """Give the campaign that a folder or a file is in. With no file above, it is the folder."""
        folder = path if path.is_dir() else path.parent
        return cls(next(iter(campaigns_above(folder / CAMPAIGN_FILE)), folder))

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

    def update(self, **plan: Any) -> None:
        with rewriting(self.folder) as document:
            put_plan(document, plan)
        self.reload()

    def walk_info(self) -> WalkInfo:
        """Give what a new walk takes from the plan."""
        return WalkInfo(site=self.plan.site, operator=self.plan.operator)

    def next_walk_path(self) -> Path:
        """Give out a name that no walk here has had, even one since renamed or deleted."""
        self.reload()
        present = highest_number(path.name for path in self.folder.iterdir())
        number = max(present, self._file.last_walk) + 1
        with suppress(SightwalkError, OSError), rewriting(self.folder) as document:
            document["last_walk"] = number = max(number, document.get("last_walk", 0) + 1)
        self._file = self._file._replace(last_walk=number)
        return self.folder / f"{numbered(number)}{SUFFIX}"

    def listing(self) -> Listing:
        """List the folder. Only the walks that have changed since the last call are read."""
        self.reload()
        return self._catalogue.list([self.folder])

    def entry(self, path: Path) -> ListedFile:
        """Read one walk, without looking through the folder."""
        return Catalogue(summarised=True).list([path]).entries[0]

    def annotate(self, path: Path, note: str) -> None:
        _change_remarks(self.folder, path, note=note.strip())
        self.reload()

    def exclude(self, path: Path, excluded: bool = True) -> None:
        _change_remarks(self.folder, path, excluded=excluded)
        self.reload()

    def rename(self, path: Path, name: str) -> Path:
        """Rename a walk with all that belongs to it, and give its new path."""
        stem = checked_name(name)
        if folded(stem).endswith(folded(path.suffix)) and path.suffix:
            stem = checked_name(stem[: -len(path.suffix)])
        target = path.with_name(stem + path.suffix)
        if target == path:
            return path
        self._retire_number(path)
        identity = identity_at(path)
        # Once they hold its identity, they follow the walk even if a kill comes in between.
        for table in remarks_on(path, identity):
            table.rewrite(path, identity)
        move_walk(path, target)
        for table in remarks_on(path, identity):
            table.rewrite(target, identity)
        self.reload()
        return target

    def delete(self, path: Path) -> None:
        """Send a walk to the system's trash. Its remarks wait here in case it is restored."""
        identity = identity_at(path)
        tables = remarks_on(path, identity)
        trash_walk(path)
        with suppress(SightwalkError, OSError):
            self._retire_number(path)
            for table in tables:
                table.rewrite(path, identity, trashed=True)

    def _retire_number(self, path: Path) -> None:
        with rewriting(self.folder) as document:
            highest = highest_number([path.name])
            document["last_walk"] = max(document.get("last_walk", 0), highest)


def totals(entries: Iterable[ListedFile]) -> Summary:
    return total(entry.summary for entry in entries if entry.summary and not entry.copy_of)


def carry_remarks(source: Path, target: Path) -> None:
    """Give a new import or export the note and exclusion of the recording that it was made from."""
    if not campaigns_above(source):
        return
    identity = identity_at(source)
    tables = remarks_on(source, identity)
    if (remarks := combined(tables)) == Remarks():
        return
    campaigns = campaigns_above(target)
    kept = [table for table in tables if table.folder in campaigns]
    for table in kept:
        table.rewrite(source, identity)
    if not kept:
        folder = campaigns[0] if campaigns else absolute(target).parent
        _change_remarks(folder, target, note=remarks.note, excluded=remarks.excluded)


def _change_remarks(folder: Path, path: Path, **changes: Any) -> None:
    """Change every table about a recording. With none, add one to the campaign in `folder`."""
    identity = identity_at(path)
    for table in remarks_on(path, identity) or [RemarksTable(folder, "", Remarks())]:
        table.rewrite(path, identity, **changes)
