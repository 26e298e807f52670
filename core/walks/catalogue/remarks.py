"""Which recording each note and exclusion of a campaign's file is about."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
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
from sightwalk.core.walks.catalogue.recordings import open_walk
from sightwalk.core.walks.paths import CHECKSUMS, absolute, alternatives, folded

UNKNOWN = Identity()


@dataclass(frozen=True, eq=False)
class RemarksTable:
    """One `[walks."KEY"]` table of a campaign's file."""

    folder: Path
    key: str
    remarks: Remarks

    @property
    def path(self) -> Path:
        """Where its walk was when it was written."""
        return Path(os.path.normpath(self.folder / self.key.strip().replace("\\", "/")))

    def rewrite(self, path: Path, identity: Identity, **changes: object) -> None:
        """Bring it up to date with its walk's name and identity. With no key, it is a new one."""
        import tomlkit

        name = absolute(path).relative_to(self.folder).as_posix()
        with rewriting(self.folder) as document:
            walks = document.setdefault("walks", tomlkit.table(is_super_table=True))
            old_key = self.key if self.key in walks else None

            def is_free(key: str) -> bool:
                """Another recording may have had this name, or another process have begun this."""
                if key == old_key or key not in walks:
                    return True
                text = None if identity == UNKNOWN else identity_text(identity, key)
                return old_key is None and walks[key].get("identity") == text

            key = next(filter(is_free, alternatives(name)))
            if key not in walks:
                walks[key] = {} if old_key is None else walks.pop(old_key).unwrap()
            walks[key].pop("trashed", None)
            walks[key].update(changes)
            if (known := self.remarks.identity if identity == UNKNOWN else identity) != UNKNOWN:
                walks[key]["identity"] = identity_text(known, key)


def read_remarks(folder: Path) -> list[RemarksTable]:
    return [RemarksTable(folder, *item) for item in read_campaign_file(folder).walks.items()]


def remarks_on(path: Path, identity: Identity) -> list[RemarksTable]:
    """Find what the campaigns round a file say of it. A file with a mistake says nothing."""
    tables = []
    for folder in campaigns_above(path):
        with suppress(SightwalkError, OSError):
            tables += read_remarks(folder)
    matched = match_remarks(tables, {absolute(path): identity})
    return [table for table, paths in matched.items() if paths]


def add_identities(
    matched: Mapping[RemarksTable, list[Path]], originals: Mapping[Path, Identity]
) -> None:
    """Give remarks that were typed by hand the identities to follow their walks by."""
    added: dict[Path, dict[str, str]] = {}
    for table, paths in matched.items():
        found = [originals[path] for path in paths if path in originals]
        if table.remarks.identity == UNKNOWN and len(found) == 1:
            added.setdefault(table.folder, {})[table.key] = identity_text(found[0], table.key)
    for folder, texts in added.items():
        if not (folder / CHECKSUMS).exists():  # which a change would break
            with suppress(SightwalkError, OSError), rewriting(folder) as document:
                for key in texts.keys() & document.get("walks", {}).keys():
                    document["walks"][key]["identity"] = texts[key]


def match_remarks(
    tables: Iterable[RemarksTable], recordings: Mapping[Path, Identity]
) -> dict[RemarksTable, list[Path]]:
    """Give the files that each is about. Paths are absolute; an unreadable file is UNKNOWN.

    Identity decides. A name counts only where the table was typed by hand, or the file cannot be
    read, and it may then be typed as the window shows it: with no ending, or in other capitals.
    """
    by_identity = IdentityIndex[Path]()
    by_name: dict[str, list[Path]] = {}
    for path, identity in recordings.items():
        by_identity.add(identity, path)
        for name in {folded(str(path)), folded(str(path.with_suffix("")))}:
            by_name.setdefault(name, []).append(path)

    def files_of(table: RemarksTable) -> list[Path]:
        named = by_name.get(folded(str(table.path)), [])
        named = [table.path] if table.path in named else named
        if table.remarks.identity != UNKNOWN:
            unreadable = [path for path in named if recordings[path] == UNKNOWN]
            return by_identity.find(table.remarks.identity) + unreadable
        identities = [recordings[path] for path in named] or [identity_at(table.path)]
        return [*dict.fromkeys([*named, *(p for i in identities for p in by_identity.find(i))])]

    return {table: files_of(table) for table in tables}


def unmatched(
    matched: Mapping[RemarksTable, list[Path]], searched: Sequence[Path]
) -> Iterator[tuple[Path, str]]:
    """Yield a campaign's folder and a warning, for each table whose walk should have been found."""
    for table, paths in matched.items():
        kind = "exclusion" if table.remarks.excluded else "note" if table.remarks.note else ""
        expected = not table.remarks.trashed and any(map(table.path.is_relative_to, searched))
        if kind and expected and not paths:
            warning = f'The {kind} of "{table.key}" matches no recording. Correct or remove it.'
            yield table.folder, warning


def combined(tables: Iterable[RemarksTable]) -> Remarks:
    """Where several are about one recording, every note is kept, and one exclusion is enough."""
    each = [table.remarks for table in tables]
    notes = dict.fromkeys(one.note for one in each if one.note)
    return Remarks("\n".join(notes), any(one.excluded for one in each))


def identity_at(path: Path) -> Identity:
    with suppress(SightwalkError, OSError, ValueError):  # a typed name may hold a NUL
        return identify(open_walk(path, recover=False))
    return UNKNOWN
