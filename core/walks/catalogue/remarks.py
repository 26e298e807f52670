"""Which recording each note and exclusion of a campaign's file is about."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from sightwalk.core.errors import SightwalkError
from sightwalk.core.measurements import Identity
from sightwalk.core.measurements.identity import IdentityIndex, identify
from sightwalk.core.walks.campaign_file import (
    Remarks,
    campaigns_above,
    identity_text,
    read_campaign_file,
    rewriting,
)
from sightwalk.core.walks.catalogue.recordings import CHECKSUMS, open_walk
from sightwalk.core.walks.paths import folded

UNKNOWN = Identity()


@dataclass(frozen=True, eq=False)
class RemarksTable:
    """One `[walks."KEY"]` table of a campaign's file."""

    folder: Path
    key: str
    said: Remarks

    @property
    def path(self) -> Path:
        """Where its walk was when it was written."""
        return Path(os.path.normpath(self.folder / self.key.strip().replace("\\", "/")))

    def rewrite(self, path: Path, identity: Identity, **changes: object) -> None:
        """Bring it up to date with its walk's name and identity. With no key, it is a new one."""
        import tomlkit

        name = placed(path).relative_to(self.folder).as_posix()
        with rewriting(self.folder) as document:
            walks = document.setdefault("walks", tomlkit.table(is_super_table=True))
            own = self.key if self.key in walks else None
            # Another recording may have had this name, or another process have begun the table.
            for key in (name if number == 1 else f"{name} ({number})" for number in count(1)):
                pinned = None if identity == UNKNOWN else identity_text(identity, key)
                begun = own is None and key in walks and walks[key].get("identity") == pinned
                if key == own or key not in walks or begun:
                    break
            if key not in walks:
                walks[key] = walks.pop(own).unwrap() if own is not None else {}
            known = self.said.identity if identity == UNKNOWN else identity
            walks[key].pop("trashed", None)
            walks[key].update(changes)
            if known != UNKNOWN:
                walks[key]["identity"] = identity_text(known, key)


def read_remarks(folder: Path) -> list[RemarksTable]:
    return [
        RemarksTable(folder, key, said) for key, said in read_campaign_file(folder).walks.items()
    ]


def remarks_on(path: Path, identity: Identity) -> list[RemarksTable]:
    """Find what the campaigns round a file say of it. A file with a mistake says nothing."""
    remarks = []
    for folder in campaigns_above(path):
        with suppress(SightwalkError, OSError):
            remarks += read_remarks(folder)
    matched = match_remarks(remarks, {placed(path): identity})
    return [remark for remark, paths in matched.items() if paths]


def pin(matched: Mapping[RemarksTable, list[Path]], originals: Mapping[Path, Identity]) -> None:
    """Give remarks that were typed by hand the identities to follow their walks by."""
    pins: dict[Path, dict[str, str]] = {}
    for remark, paths in matched.items():
        found = [originals[path] for path in paths if path in originals]
        if remark.said.identity == UNKNOWN and len(found) == 1:
            pins.setdefault(remark.folder, {})[remark.key] = identity_text(found[0], remark.key)
    for folder, texts in pins.items():
        if not (folder / CHECKSUMS).exists():  # which a change would break
            with suppress(SightwalkError, OSError), rewriting(folder) as document:
                for key in texts.keys() & document.get("walks", {}).keys():
                    document["walks"][key]["identity"] = texts[key]


def match_remarks(
    remarks: Iterable[RemarksTable], recordings: Mapping[Path, Identity]
) -> dict[RemarksTable, list[Path]]:
    """Give the files that each is about. Paths are absolute; an unreadable file is UNKNOWN.

    Identity decides. A name counts only where the remark was typed by hand, or the file cannot be
    read, and it may then be typed as the window shows it: with no ending, or in other capitals.
    """
    by_identity = IdentityIndex[Path]()
    by_name: dict[str, list[Path]] = {}
    for path, identity in recordings.items():
        by_identity.add(identity, path)
        for name in {folded(str(path)), folded(str(path.with_suffix("")))}:
            by_name.setdefault(name, []).append(path)

    def files_of(remark: RemarksTable) -> list[Path]:
        named = by_name.get(folded(str(remark.path)), [])
        named = [remark.path] if remark.path in named else named
        if remark.said.identity != UNKNOWN:
            unreadable = [path for path in named if recordings[path] == UNKNOWN]
            return by_identity.find(remark.said.identity) + unreadable
        identities = [recordings[path] for path in named] or [identity_at(remark.path)]
        return [*dict.fromkeys([*named, *(p for i in identities for p in by_identity.find(i))])]

    return {remark: files_of(remark) for remark in remarks}


def combined(remarks: Iterable[RemarksTable]) -> Remarks:
    """Where several are about one recording, every note is kept, and one exclusion is enough."""
    said = [remark.said for remark in remarks]
    notes = dict.fromkeys(each.note for each in said if each.note)
    return Remarks("\n".join(notes), any(each.excluded for each in said))


def identity_at(path: Path) -> Identity:
    with suppress(SightwalkError, OSError, ValueError):  # a typed name may hold a NUL
        return identify(open_walk(path, recover=False))
    return UNKNOWN


def placed(path: Path) -> Path:
    """Make a path absolute, keeping the name of a link to a file."""
    return path.parent.resolve() / path.name
