"""Which recording each note and exclusion of a campaign's file is about."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sightwalk.core.errors import SightwalkError
from sightwalk.core.measurements import Identity
from sightwalk.core.walks.identity import IdentityIndex, identify
from sightwalk.core.walks.names import folded
from sightwalk.core.walks.plan import Remarks
from sightwalk.core.walks.recordings import open_walk

UNKNOWN = Identity()


@dataclass(frozen=True, eq=False)
class Remark:
    """One `[walks."KEY"]` table of a campaign's file."""

    folder: Path
    key: str
    said: Remarks

    @property
    def path(self) -> Path:
        """Where its walk was when it was written."""
        return Path(os.path.normpath(self.folder / self.key.strip().replace("\\", "/")))


def match_remarks(
    remarks: Iterable[Remark], recordings: Mapping[Path, Identity]
) -> dict[Remark, list[Path]]:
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

    def files_of(remark: Remark) -> list[Path]:
        named = by_name.get(folded(str(remark.path)), [])
        named = [remark.path] if remark.path in named else named
        if remark.said.identity != UNKNOWN:
            unreadable = [path for path in named if recordings[path] == UNKNOWN]
            return by_identity.find(remark.said.identity) + unreadable
        identities = [recordings[path] for path in named] or [identity_at(remark.path)]
        return [*dict.fromkeys([*named, *(p for i in identities for p in by_identity.find(i))])]

    return {remark: files_of(remark) for remark in remarks}


def combined(remarks: Iterable[Remark]) -> Remarks:
    """Where several are about one recording, every note is kept, and one exclusion is enough."""
    said = [remark.said for remark in remarks]
    notes = dict.fromkeys(each.note for each in said if each.note)
    return Remarks("\n".join(notes), any(each.excluded for each in said))


def identity_at(path: Path) -> Identity:
    with suppress(SightwalkError, OSError, ValueError):  # a typed name may hold a NUL
        return identify(open_walk(path, recover=False, verify=False))
    return UNKNOWN


def placed(path: Path) -> Path:
    """Make a path absolute, keeping the name of a link to a file."""
    return path.parent.resolve() / path.name
