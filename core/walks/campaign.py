"""A campaign: any folder of walks, with an optional file that plans and annotates them."""

from collections.abc import Iterable, Iterator, MutableMapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from sightwalk.core.errors import SightwalkError, StorageError, explain
from sightwalk.core.measurements import Identity, WalkInfo
from sightwalk.core.walks import names
from sightwalk.core.walks.catalogue import Catalogue, Entry, Listing
from sightwalk.core.walks.companions import move_walk, trash_walk
from sightwalk.core.walks.layout import SUFFIX
from sightwalk.core.walks.plan import (
    FILE_NAME,
    CampaignFile,
    Plan,
    Remarks,
    campaigns_above,
    identity_text,
    put_plan,
    read_campaign_file,
    rewriting,
)
from sightwalk.core.walks.remarks import (
    UNKNOWN,
    Remark,
    combined,
    identity_at,
    match_remarks,
    placed,
)
from sightwalk.core.walks.summary import Summary, total

__all__ = ["Campaign", "Entry", "carry_remarks", "totals"]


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
        folders = campaigns_above(path / FILE_NAME if path.is_dir() else path)
        return cls(folders[0] if folders else path if path.is_dir() else path.parent)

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
        with suppress(SightwalkError, OSError), rewriting(self.folder) as document:
            document["last_walk"] = number = max(number, document.get("last_walk", 0) + 1)
        self._file = replace(self._file, last_walk=number)
        return self.folder / f"{names.numbered(number)}{SUFFIX}"

    def listing(self) -> Listing:
        """List the folder. Only the walks that have changed since the last call are read."""
        self.reload()
        return self._catalogue.list([self.folder])

    def entries(self) -> list[Entry]:
        return list(self.listing().entries)

    def entry(self, path: Path) -> Entry:
        """Read one walk, without looking through the folder."""
        return Catalogue(summarised=True).list([path]).entries[0]

    def remarks(self, path: Path) -> Remarks:
        return combined(_remarks_on(path, identity_at(path)))

    def annotate(self, path: Path, note: str) -> None:
        _remark(self.folder, path, note=note.strip())
        self.reload()

    def exclude(self, path: Path, excluded: bool = True) -> None:
        _remark(self.folder, path, excluded=excluded)
        self.reload()

    def pin_remarks(self, listing: Listing) -> None:
        """Give remarks that were typed by hand their walks' identities, to follow them by."""
        identities = {placed(e.path): e.identity for e in listing.recordings}
        pins = {
            remark.key: identities[found[0]]
            for remark, paths in listing.remarks.items()
            if remark.folder == self.folder and remark.said.identity == UNKNOWN
            if len(found := [path for path in paths if path in identities]) == 1
        }
        if pins:
            with suppress(SightwalkError, OSError), _rewriting_walks(self.folder) as walks:
                for key in pins.keys() & walks.keys():
                    walks[key].setdefault("identity", identity_text(pins[key]))

    def rename(self, path: Path, name: str) -> Path:
        """Rename a walk with all that belongs to it, and give its new path."""
        stem = names.checked_name(name)
        if names.folded(stem).endswith(names.folded(path.suffix)) and path.suffix:
            stem = names.checked_name(stem[: -len(path.suffix)])
        target = path.with_name(stem + path.suffix)
        if target == path:
            return path
        self._retire_number(path)
        identity = identity_at(path)
        remarks = _remarks_on(path, identity)
        # Once they hold its identity, they follow the walk even if a kill comes in between.
        _rewrite(remarks, path, identity)
        move_walk(path, target)
        _rewrite(_remarks_on(path, identity), target, identity)
        self.reload()
        return target

    def delete(self, path: Path) -> None:
        """Send a walk to the system's trash. Its remarks wait here in case it is restored."""
        identity = identity_at(path)
        remarks = _remarks_on(path, identity)
        trash_walk(path)
        with suppress(SightwalkError, OSError):
            self._retire_number(path)
            _rewrite(remarks, path, identity, trashed=True)

    def _retire_number(self, path: Path) -> None:
        with rewriting(self.folder) as document:
            highest = names.highest_number([path.name])
            document["last_walk"] = max(document.get("last_walk", 0), highest)


def totals(entries: Iterable[Entry]) -> Summary:
    return total(entry.summary for entry in entries if entry.summary and not entry.copy_of)


def carry_remarks(source: Path, target: Path) -> None:
    """Give a new import or export the note and exclusion of the recording that it was made from."""
    if not campaigns_above(source):
        return
    identity = identity_at(source)
    remarks = _remarks_on(source, identity)
    if (said := combined(remarks)) == Remarks():
        return
    homes = campaigns_above(target)
    if kept := [remark for remark in remarks if remark.folder in homes]:
        _rewrite(kept, source, identity)
    else:
        folder = homes[0] if homes else placed(target).parent
        _remark(folder, target, note=said.note, excluded=said.excluded)


def find_included_walks(paths: Iterable[Path | str]) -> list[Path]:
    from sightwalk.core.walks.selection import select

    return list(select(paths).inputs.used)


def _remarks_on(path: Path, identity: Identity) -> list[Remark]:
    """Find what the campaigns round a file say of it. A file with a mistake says nothing."""
    remarks = []
    for folder in campaigns_above(path):
        with suppress(SightwalkError, OSError):
            told = read_campaign_file(folder).walks
            remarks += [Remark(folder, key, said) for key, said in told.items()]
    matched = match_remarks(remarks, {placed(path): identity})
    return [remark for remark, paths in matched.items() if paths]


def _remark(folder: Path, path: Path, **changes: Any) -> None:
    """Change all that is said of a recording, or else begin to, in the campaign in `folder`."""
    identity = identity_at(path)
    remarks = _remarks_on(path, identity)
    if not remarks:
        remarks = [Remark(folder, "", Remarks())]
    _rewrite(remarks, path, identity, **changes)


def _rewrite(remarks: Iterable[Remark], path: Path, identity: Identity, **changes: Any) -> None:
    """Bring remarks up to date with their walk's name and identity, and make changes to them."""
    for remark in remarks:
        name = placed(path).relative_to(remark.folder).as_posix()
        pinned = {} if identity == UNKNOWN else {"identity": identity_text(identity)}
        with _rewriting_walks(remark.folder) as walks:
            # Another process may have begun this walk's table, or another walk's may have its name.
            free = (name if number == 1 else f"{name} ({number})" for number in count(1))
            key = next(k for k in free if k == remark.key or _is_free(walks, k, pinned))
            if key != remark.key and remark.key in walks and key not in walks:
                walks[key] = walks.pop(remark.key).unwrap()
            elif remark.key in walks:
                key = remark.key
            if key not in walks:
                walks[key] = {}
            walks[key].pop("trashed", None)
            walks[key].update(changes | pinned)


def _is_free(walks: MutableMapping[str, Any], key: str, pinned: dict[str, str]) -> bool:
    return key not in walks or walks[key].get("identity") == pinned.get("identity")


@contextmanager
def _rewriting_walks(folder: Path) -> Iterator[MutableMapping[str, Any]]:
    import tomlkit

    with rewriting(folder) as document:
        if "walks" not in document:
            document["walks"] = tomlkit.table(is_super_table=True)
        yield document["walks"]
