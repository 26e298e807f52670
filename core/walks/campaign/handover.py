"""One folder for a colleague: the walks, their tables, an index and checksums.

The folder opens as a campaign, and `sha256sum -c SHA256SUMS` checks it.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import webencodings
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from sightwalk.core.errors import FormatError, SightwalkError, StorageError, explain, option
from sightwalk.core.formats.sidecar_names import KINDS, stem_of
from sightwalk.core.formats.text.writing import small_table
from sightwalk.core.measurements import Walk
from sightwalk.core.measurements.identity import IdentityIndex
from sightwalk.core.progress import advance
from sightwalk.core.radios.radio import ByteOrder
from sightwalk.core.storage import check_writable, draft_path
from sightwalk.core.system.files import sync_file, sync_folder
from sightwalk.core.walks.assessment import assess
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign.masking import Mask, with_texts, without_own_paths, without_paths
from sightwalk.core.walks.campaign.record_file import read_scored_walks, write_scored_walks
from sightwalk.core.walks.campaign_file import (
    CAMPAIGN_FILE,
    identity_text,
    put_plan,
    read_campaign_file,
    rewriting,
)
from sightwalk.core.walks.catalogue.copies import sha256_of
from sightwalk.core.walks.catalogue.inputs import FileWarning, Inputs, Skipped
from sightwalk.core.walks.catalogue.listing import Catalogue, ListedFile, Listing
from sightwalk.core.walks.export import can_export, export_walk
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.paths import (
    CHECKSUMS,
    INDEX,
    MAPS,
    MAX_TYPED_NAME_BYTES,
    RECORD_FILE,
    RESULT_TABLES,
    SUFFIX,
    alternatives,
    folded,
)
from sightwalk.core.walks.summary import summarise
from sightwalk.core.walks.walk_file import write_walk

_INDEX_COLUMNS = (
    *("file", "site", "operator", "started_utc", "simulated", "seconds", "packets", "lost"),
    *("sweeps", "los_s", "nlos_s", "gaps", "verdict", "excluded", "note"),
)
_NOT_PORTABLE = re.compile(r'[<>:"\\|?*\x00-\x1f\ud800-\udfff]|^\.')

AddFiles = Callable[[Path, Sequence[Skipped]], object]


@dataclass(frozen=True)
class HandOver:
    walks: list[Path]  # in the new folder
    inputs: Inputs


def hand_over(
    source: Path | str,
    folder: Path | str,
    *,
    mask_addresses: bool = False,
    suffix: str = ".csv",
    byte_order: ByteOrder = "little",
    add_files: AddFiles = lambda folder, missing: None,
    progress: Callable[[int, int], object] = lambda done, total: None,
    force: bool = False,
) -> HandOver:
    """Copy a campaign, or one walk, to a new folder, whole or not at all.

    `add_files` gets the draft, and the files that could not go into it. A report made from the
    walks in that draft is masked as they are. To cancel, raise from `progress`.
    """
    source, folder = Path(source), Path(folder)
    verified: dict[Path, Walk] = {}  # walk files, which stay on disk; a log would fill the memory
    catalogue = Catalogue(
        keep=lambda path, walk: walk.identity.id and verified.update({path: walk})
    )
    listing = catalogue.list([source])

    def walk_of(entry: ListedFile) -> Walk:
        return verified.get(entry.path) or open_walk(entry.path)

    campaign = Campaign.of(source)
    _check(source, listing, folder, force=force)
    mask = _mask_for(campaign, listing, walk_of) if mask_addresses else None
    with _folder_written_whole(folder) as path:
        draft = _NewFolder(source, path, mask, listing)
        steps = 2 * len(listing.recordings)
        for done, entry in enumerate(listing.recordings):
            progress(done, steps)
            advance("Copying the walks", done / len(listing.recordings))
            draft.add_walk(entry, walk_of(entry))
        for table in listing.tables:
            draft.add_table(table)
        draft.add_campaign(campaign)
        draft.add_track_record(campaign)
        copies = {entry.path for entry in listing.entries if entry.copy_of}
        add_files(
            path, [draft.for_colleague(each) for each in draft.skipped if each.file not in copies]
        )
        for done, name in enumerate(draft.walks, len(draft.walks)):
            progress(done, steps)
            advance("Writing the walks' tables", done / len(draft.walks) - 1)
            draft.add_export(name, suffix, byte_order)
        (path / INDEX).write_bytes(small_table(_INDEX_COLUMNS, draft.index))
        (path / CHECKSUMS).write_bytes(_checksums(path))
        for each in (*path.rglob("*"), path):
            (sync_folder if each.is_dir() else sync_file)(each)
        progress(steps, steps)
    inputs = Inputs(tuple(draft.used), tuple(draft.skipped), tuple(draft.warnings))
    return HandOver([folder / name for name in draft.walks], inputs)


def attach(folder: Path, name: str, ending: str, content: bytes) -> None:
    """Add a map or its table to a hand-over's draft."""
    (maps := folder / MAPS).mkdir(exist_ok=True)
    taken = {folded(file.name) for file in maps.iterdir()}
    names = (each + ending for each in alternatives(_portable(name.replace("/", "_"))))
    (maps / next(each for each in names if folded(each) not in taken)).write_bytes(content)


def _portable(name: str) -> str:
    return _NOT_PORTABLE.sub("_", name).encode()[:MAX_TYPED_NAME_BYTES].decode(errors="ignore")


def _check(source: Path, listing: Listing, folder: Path, *, force: bool) -> None:
    if not listing.recordings:
        raise listing.why_none()
    for entry in listing.entries:
        if entry.campaign_problem:  # its exclusions would be lost
            raise StorageError(entry.campaign_problem)
        if entry.in_use:
            raise StorageError(f"{entry.name} is still being recorded or saved. Try again then.")
    here, there = source.resolve(), folder.resolve()
    if there.is_relative_to(here) or here.is_relative_to(there):
        raise StorageError(f"{folder} overlaps {source}. Choose a folder outside it.")
    if not folder.is_dir():
        check_writable(folder)
    elif any(folder.iterdir()) and not (force and _is_untouched_hand_over(folder)):
        raise StorageError(
            f"{folder} is not empty. Choose a new folder; {option('force=True', '--force')} "
            "replaces only an earlier hand-over that nothing was changed in."
        )


def _mask_for(campaign: Campaign, listing: Listing, walk_of: Callable[[ListedFile], Walk]) -> Mask:
    """Learn every address first, so that one from the last walk is known in the first's name."""
    mask = Mask()
    mask.address(campaign.plan.transmitter or 0)
    for entry in listing.recordings:
        mask.learn(walk_of(entry))
    with_texts([[str(e.path), e.note] for e in listing.entries], mask.text)
    with_texts(asdict(campaign.plan), mask.text)
    return mask


class _NewFolder:
    """The folder as it is filled."""

    def __init__(self, source: Path, path: Path, mask: Mask | None, listing: Listing) -> None:
        self.walks: dict[Path, ListedFile] = {}  # by their names in the draft
        self.used: list[Path] = []
        self.skipped, self.warnings = listing.passed_over, [*listing.warnings]
        self._is_whole_folder = source.is_dir()
        self._top = source if self._is_whole_folder else source.parent
        self._path, self._mask = path, mask
        self._text: Callable[[str], str] = mask.text if mask else str
        self._taken = {"report", *(Path(name).stem for name in (INDEX, *RESULT_TABLES))}
        self.index: list[list[object]] = []

    def add_walk(self, entry: ListedFile, walk: Walk) -> None:
        walk = without_own_paths(walk)
        name = self._free_name(entry.path, SUFFIX)
        masked = self._mask.walk(walk) if self._mask else walk
        write_walk(self._path / name, masked, identity=entry.identity)
        self.walks[name] = replace(entry, note=self._text(entry.note))
        self.used.append(entry.path)
        warnings = entry.info.warnings if entry.info else ()
        self.warnings += [FileWarning(entry.path, warning) for warning in warnings]

    def add_table(self, table: Path) -> None:
        if self._mask and table.suffix.lower() != ".csv":
            self.skipped.append(Skipped(table, "Only a CSV table can be masked. Save it as one."))
            return
        content = table.read_bytes()
        if self._mask:
            _, encoding = webencodings.decode(content, "utf-8")
            # Latin-1 gives back every byte, as a title may be in any encoding.
            codec = "latin-1" if encoding.name == "utf-8" else encoding.name
            content = self._text(content.decode(codec, "replace")).encode(codec)
        ending = table.name.removeprefix(stem_of(table))
        (self._path / self._free_name(table, ending)).write_bytes(content)
        self.used.append(table)

    def add_export(self, name: Path, suffix: str, byte_order: ByteOrder) -> None:
        walk, entry = open_walk(self._path / name, verify=False), self.walks[name]
        self.index.append(_index_row(name, walk, entry))
        try:
            if can_export(walk, suffix):
                export_walk(walk, (self._path / name).with_suffix(suffix), byte_order=byte_order)
        except StorageError:
            raise
        except SightwalkError as error:
            warning = f"It is handed over as a walk alone. {explain(error)}"
            self.warnings.append(FileWarning(entry.path, warning))

    def add_campaign(self, campaign: Campaign) -> None:
        """Write the plan afresh, since comments may hold addresses, with its model and library."""
        plan: dict[str, Any] = with_texts(asdict(campaign.plan), self._text)
        if self._mask and plan["transmitter"]:
            plan["transmitter"] = self._mask.address(plan["transmitter"])
        files = {"model": campaign.folder / campaign.plan.model, "library": campaign.library_path}
        for kind, file in files.items():
            plan[kind] = f"{self._text(file.stem)}.{kind}" if file.is_file() else ""
            if plan[kind]:
                content = _masked_bundle(file, self._mask) if self._mask else file.read_bytes()
                (self._path / plan[kind]).write_bytes(content)
        remarks = {
            name.as_posix(): {
                "note": entry.note,
                "excluded": entry.excluded,
                "identity": identity_text(entry.identity, name.as_posix()),
            }
            for name, entry in self.walks.items()
            if entry.note or entry.excluded
        }
        with rewriting(self._path) as document:
            put_plan(document, plan)
            if floors := self._floors(campaign):
                document["floors"] = floors
            if remarks:
                document["walks"] = remarks

    def add_track_record(self, campaign: Campaign) -> None:
        """Take what is about the walks that are handed over. It holds no names, but an address."""
        handed = IdentityIndex[Path]()
        for name, entry in self.walks.items():
            handed.add(entry.identity, name)
        try:
            scored = read_scored_walks(campaign.folder)
        except FormatError as error:
            self.warnings.append(FileWarning(campaign.folder / RECORD_FILE, explain(error)))
            return
        address = self._mask.address if self._mask else int
        if kept := [each for each in scored if handed.find(each.identity)]:
            masked = [replace(each, transmitter=address(each.transmitter)) for each in kept]
            write_scored_walks(self._path, masked)

    def _floors(self, campaign: Campaign) -> dict[str, Any]:
        """Copy the floor plans' pictures, and give their tables for the campaign's file."""
        floors, walked = {}, {entry.info.floor for entry in self.walks.values() if entry.info}
        for name, table in read_campaign_file(campaign.folder).floors.items():
            if not (self._is_whole_folder or name in walked):
                continue
            floors[self._text(name)] = copied = dict(table)
            if "picture" in table:
                picture = campaign.folder / table["picture"]
                own = self._free_name(self._top / table["picture"], picture.suffix)
                copied["picture"] = own.as_posix()
                if picture.is_file():
                    shutil.copyfile(picture, self._path / own)
        return floors

    def for_colleague(self, skipped: Skipped) -> Skipped:
        """Word a skipped file for the colleague, who is not to learn where it lay."""
        inside = skipped.file.relative_to(self._top)
        reason = without_paths(skipped.reason.replace(str(skipped.file), inside.as_posix()))
        return Skipped(Path(self._text(inside.as_posix())), self._text(reason))

    def _free_name(self, file: Path, ending: str) -> Path:
        """Find a name whose walk, tables and sidecars clash with no others, on any system."""
        wanted = self._text(file.relative_to(self._top).with_name(stem_of(file)).as_posix())
        stem = "/".join(map(_portable, wanted.split("/")))
        for name in alternatives(stem):
            claimed = {folded(name), *(folded(f"{name}.{kind}") for kind in KINDS)}
            if not claimed & self._taken:
                break
        self._taken |= claimed
        (self._path / name).parent.mkdir(parents=True, exist_ok=True)
        return Path(name + ending)


def _masked_bundle(path: Path, mask: Mask) -> bytes:
    """A model or library names the walks that it was made from. Its arrays are left as they are."""
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = {key: json.loads(text) for key, text in file.metadata().items()}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - no dict
    except (SafetensorError, AttributeError, ValueError):
        raise FormatError(f"{path} is damaged, and cannot be masked. Use another copy.") from None
    return save(arrays, {key: json.dumps(with_texts(metadata[key], mask.text)) for key in metadata})


def _index_row(name: Path, walk: Walk, entry: ListedFile) -> list[object]:
    summary, info = summarise(walk), walk.info
    return [
        *(name.as_posix(), walk.site, info.operator),
        info.started_utc.isoformat(timespec="seconds") if info.started_utc else "",
        *(int(info.simulated), round(summary.seconds, 3)),
        *(summary.packets, summary.lost, summary.sweeps),
        *(round(summary.los_s, 3), round(summary.nlos_s, 3), len(summary.gaps)),
        *(assess(summary, info).grade.word, int(entry.excluded), entry.note),
    ]


@contextmanager
def _folder_written_whole(folder: Path) -> Iterator[Path]:
    """The draft has the folder's own name, which a report may show, inside a hidden parent.

    A folder that it replaces stays in plain sight until the new one has taken its name.
    """
    hidden = draft_path(folder := folder.resolve())
    earlier = folder.with_name(f"{folder.name[:50]} (replaced {os.urandom(4).hex()})")
    draft = hidden / "new" / folder.name
    draft.mkdir(parents=True)
    try:
        yield draft
        if folder.exists():
            folder.rename(earlier)
        draft.rename(folder)
        sync_folder(folder.parent)
        if earlier.exists():
            earlier.rename(hidden / "old")
    finally:
        if earlier.exists() and not folder.exists():
            earlier.rename(folder)
        shutil.rmtree(hidden, ignore_errors=True)


def _is_untouched_hand_over(folder: Path) -> bool:
    has_files = all((folder / name).is_file() for name in (CHECKSUMS, CAMPAIGN_FILE))
    return has_files and (folder / CHECKSUMS).read_bytes() == _checksums(folder)


def _checksums(folder: Path) -> bytes:
    files = [p for p in sorted(folder.rglob("*")) if p.is_file() and p != folder / CHECKSUMS]
    lines = (f"{sha256_of(path)}  {path.relative_to(folder).as_posix()}\n" for path in files)
    return os.fsencode("".join(lines))
