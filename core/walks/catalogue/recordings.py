"""Opening one recording whatever its form, and searching folders for recordings.

Readers of journals and other formats are imported only for a file that needs them, which keeps
the start of every command quick.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from sightwalk.core.errors import FormatError, SightwalkError, explain
from sightwalk.core.formats.sidecar_names import sidecars_of
from sightwalk.core.measurements import Stream, Walk, blocks_without_csi, format_address
from sightwalk.core.measurements.mapped import with_transmitter
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE, planned_site, plans_above
from sightwalk.core.walks.catalogue.inputs import Skipped
from sightwalk.core.walks.floor_plans import on_floor_plan
from sightwalk.core.walks.paths import (
    CHECKSUMS,
    INDEX,
    MAPS,
    RECORD_FILE,
    RESULT_TABLES,
    SUFFIX,
    edits_path,
    expanded,
    journal_path,
    own_name,
)

# A file with one of these endings was probably meant to count, so it is named if it does not.
_RECORDING_SUFFIXES = {
    *(SUFFIX, ".hdf5", ".dat", ".bin", ".npz", ".npy", ".mat", ".rfe", ".csi", ".pcap", ".pcapng"),
    *(".csv", ".tsv", ".xlsx", ".xls", ".ods", ".gz", ".bz2", ".xz", ".zst", ".zip", ".7z"),
}
_SYSTEM_FOLDERS = {"lost+found", "System Volume Information", "$RECYCLE.BIN", "__MACOSX"}


def open_walk(path: Path | str, *, recover: bool = True, verify: bool = True) -> Walk:
    """Open a walk file, a walk that is still a journal, or any file that can be imported.

    What a kill left beside a walk is folded into it. Where that cannot be done, or `recover` is
    off, the same walk is read in place. With `verify` off, damage is found only as it is read.
    A walk needs no closing.
    """
    walk = _read(path := own_name(expanded(path)), recover, verify)
    if not walk.info.site and (site := planned_site(path)):
        walk = replace(walk, info=replace(walk.info, site=site))
    return on_floor_plan(with_planned_transmitter(walk))


def _read(path: Path, recover: bool, verify: bool) -> Walk:
    if journal_path(path).exists():
        from sightwalk.core.walks.journal.sealing import open_journal

        found = open_journal(path, recover=recover)
        if isinstance(found, Walk):
            return with_transmitter(found, found.info.transmitter)
        path = found
    if path.is_dir():
        raise FormatError(f"{path} is a folder. Choose one walk in it.")
    from sightwalk.core.walks.walk_file import is_hdf5, read_walk

    if not (path.is_file() and is_hdf5(path)):
        from sightwalk.core.formats.files import read_file

        return read_file(path)
    if edits_path(path).exists():
        from sightwalk.core.walks.journal.edits import fold_abandoned, read_edited

        if recover:
            fold_abandoned(path)
        return read_edited(path, verify=verify)
    walk = read_walk(path, verify=verify)
    return with_transmitter(walk, walk.info.transmitter)


def planned_transmitter(path: Path) -> int | None:
    return next((plan.transmitter for _, plan in plans_above(path) if plan.transmitter), None)


def with_planned_transmitter(walk: Walk) -> Walk:
    """Analyse the campaign's transmitter, unless one was chosen while recording or afterwards."""
    info = walk.info
    chosen = info.transmitter is not None or "source" in info.instruments.get(Stream.CSI, {})
    if chosen or not walk.path or not (planned := planned_transmitter(walk.path)):
        return walk
    addressed = False
    for block in blocks_without_csi(walk.packets):
        if (block.header["transmitter"] == planned).any():
            return with_transmitter(walk, planned)
        addressed |= bool(block.header["transmitter"].any())
    if not addressed:
        return walk
    warning = f"It is of another link: the campaign's {format_address(planned)} is not in it."
    return replace(walk, info=info.with_warnings([warning]))


class TableKind(StrEnum):
    """What a table gives power against. The value says why a result of recordings skips it."""

    DISTANCES = "It is a table of distances, not a recording. Give it to pathloss."
    PLACES = "It is a table of places, not a recording. Give it to map or locate."


@dataclass
class FileSearch:
    """What lies at some paths, told apart by content, in order of name."""

    recordings: list[Path] = field(default_factory=list)
    tables: dict[Path, TableKind] = field(default_factory=dict)
    sidecars: list[Path] = field(default_factory=list)
    campaigns: list[Path] = field(default_factory=list)  # folders with a campaign file
    skipped: list[Skipped] = field(default_factory=list)

    def add_file(self, path: Path) -> None:
        """Take a file that was named itself. Opening it says what is wrong with it, if anything."""
        if not _is_walk(path):
            path.stat()
            if kind := table_kind(path):
                self.tables[path] = kind
                return
        self.recordings.append(path)

    def add_folder(self, folder: Path) -> None:
        """Search downward, past all that is hidden."""
        for path in self._files_under(folder):
            if path.name == CAMPAIGN_FILE:
                self.campaigns.append(path.parent.resolve())
            elif path.name == RECORD_FILE or _is_made_by_hand_over(path):
                continue
            elif _is_walk(path):
                self.recordings.append(path)
            else:
                self._add_other(path)

    def stray_sidecars(self) -> list[Skipped]:
        """A rename in a file manager leaves these behind, and the recording without its labels."""
        folders = {path.parent for path in self.sidecars}
        owners = (path for path in self.recordings if path.parent in folders)
        owned = {sidecar for path in owners for sidecar in sidecars_of(path)}
        why = "No recording reads this table. Give it the name of the recording that it is about."
        return [Skipped(path, why) for path in self.sidecars if path not in owned]

    def _files_under(self, folder: Path) -> Iterator[Path]:
        def unlisted(error: OSError) -> None:
            self.skipped.append(Skipped(Path(error.filename), explain(error)))

        for parent, folders, names in os.walk(folder, onerror=unlisted):
            folders[:] = sorted(n for n in folders if n[0] != "." and n not in _SYSTEM_FOLDERS)
            for inner in (Path(parent, name) for name in folders):
                if inner.is_symlink() and not inner.resolve().is_relative_to(folder.resolve()):
                    reason = "A search does not follow links to folders. Name it as well."
                    self.skipped.append(Skipped(inner, reason))
            yield from sorted({own_name(Path(parent, n)) for n in names if n[0] != "."})

    def _add_other(self, path: Path) -> None:
        from sightwalk.core.formats.files import is_importable
        from sightwalk.core.formats.sidecars import is_sidecar

        if path.suffix == ".edits" and path.resolve() not in map(edits_path, path.parent.iterdir()):
            reason = f"Its walk, {path.stem}, has gone. Give both the same name again."
            self.skipped.append(Skipped(path, reason))
        elif path.is_file() and is_sidecar(path):
            self.sidecars.append(path)
        elif is_importable(path):
            self.recordings.append(path)
        elif kind := table_kind(path):
            self.tables[path] = kind
        elif path.suffix.lower() in _RECORDING_SUFFIXES:
            try:
                open_walk(path)
            except (SightwalkError, OSError) as error:
                self.skipped.append(Skipped(path, explain(error)))
            else:
                self.recordings.append(path)


def _is_made_by_hand_over(path: Path) -> bool:
    if path.parent.name == MAPS and path.suffix == ".csv":
        return path.parent.with_name(CHECKSUMS).exists()
    return path.name in (INDEX, *RESULT_TABLES) and path.with_name(CHECKSUMS).exists()


def _is_walk(path: Path) -> bool:
    from sightwalk.core.walks.walk_file import is_walk_file

    if journal_path(path).is_file():
        from sightwalk.core.walks.journal.records import MAGIC

        with suppress(OSError), journal_path(path).open("rb") as journal:  # it may just be sealed
            return path.suffix == SUFFIX or journal.read(len(MAGIC)) == MAGIC
    return path.is_file() and is_walk_file(path)


def table_kind(path: Path) -> TableKind | None:
    from sightwalk.core.formats.distance_table import is_distance_table
    from sightwalk.core.formats.survey_table import is_survey_table

    kinds = {TableKind.DISTANCES: is_distance_table, TableKind.PLACES: is_survey_table}
    return next((kind for kind, fits in kinds.items() if fits(path)), None)
