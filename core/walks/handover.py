"""One folder for a colleague: the walks, their tables, an index and checksums.

The folder opens as a campaign, and `sha256sum -c SHA256SUMS` checks it.
"""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any

from sightwalk.core.errors import StorageError
from sightwalk.core.formats.atheros.record import ByteOrder
from sightwalk.core.formats.csv_writing import small_table
from sightwalk.core.formats.sidecars import KINDS
from sightwalk.core.measurements import Walk
from sightwalk.core.storage import check_writable
from sightwalk.core.system.disk import sync_file, sync_folder
from sightwalk.core.walks.assessment import assess
from sightwalk.core.walks.campaign import Campaign
from sightwalk.core.walks.export import can_export, export_walk
from sightwalk.core.walks.layout import SUFFIX
from sightwalk.core.walks.masking import Mask
from sightwalk.core.walks.names import folded
from sightwalk.core.walks.opening import find_walks, open_walk
from sightwalk.core.walks.plan import FILE_NAME, Remarks, put_plan, rewriting
from sightwalk.core.walks.sealing import is_in_use
from sightwalk.core.walks.summary import summarise
from sightwalk.core.walks.walk_file import write_walk

CHECKSUMS = "SHA256SUMS"
INDEX = "index.csv"
_INDEX_COLUMNS = (
    *("file", "site", "operator", "started_utc", "simulated", "seconds", "packets", "lost"),
    *("sweeps", "los_s", "nlos_s", "gaps", "verdict", "excluded", "note"),
)
_NOT_PORTABLE = re.compile(r'[<>:"\\|?*\x00-\x1f\ud800-\udfff]|^\.')


def hand_over(
    source: Path,
    folder: Path,
    *,
    mask_addresses: bool = False,
    suffix: str = ".csv",
    byte_order: ByteOrder = "little",
    add_files: Callable[[Path], object] = lambda folder: None,
    progress: Callable[[int, int], object] = lambda done, total: None,
    force: bool = False,
) -> list[Path]:
    """Copy a campaign, or one walk, to a new folder, whole or not at all. List its walks.

    `add_files` gets the finished draft before its checksums are taken. A report made from the
    walks in that draft is masked as they are. To cancel, raise from `progress`.
    """
    paths = find_walks([source])
    campaign = Campaign(source if source.is_dir() else source.parent)
    _check(source, campaign, paths, folder, force=force)
    mask = Mask() if mask_addresses else None
    text = mask.text if mask else str
    if mask:
        mask.address(campaign.plan.transmitter or 0)
        for path in paths:
            mask.learn(open_walk(path))

    with _folder_written_whole(folder) as draft:
        remarks: dict[Path, Remarks] = {}
        index = []
        taken = {folded(Path(INDEX).stem)}
        for done, path in enumerate(paths):
            progress(done, len(paths))
            walk = open_walk(path)
            walk = replace(walk, info=replace(walk.info, site=walk.site))
            inside = path.relative_to(source) if source.is_dir() else Path(path.name)
            name = _free_name(text(inside.with_suffix("").as_posix()), taken)
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            write_walk(draft / name, mask.walk(walk) if mask else walk)
            copy = open_walk(draft / name)
            if can_export(copy, suffix):
                export_walk(copy, (draft / name).with_suffix(suffix), byte_order=byte_order)
            said = campaign.remarks(path)
            remarks[name] = replace(said, note=text(said.note))
            index.append(_index_row(name, copy, remarks[name]))
        (draft / INDEX).write_bytes(small_table(_INDEX_COLUMNS, index))
        _write_campaign(campaign, draft, remarks, mask)
        add_files(draft)
        _write_checksums(draft)
        progress(len(paths), len(paths))
    return [folder / name for name in remarks]


def _check(
    source: Path, campaign: Campaign, paths: Sequence[Path], folder: Path, *, force: bool
) -> None:
    if campaign.problem:
        raise StorageError(campaign.problem)
    if busy := next(filter(is_in_use, paths), None):
        raise StorageError(f"{busy.stem} is still being recorded or saved. Try again after that.")
    here, there = source.resolve(), folder.resolve()
    if there.is_relative_to(here) or here.is_relative_to(there):
        raise StorageError(
            f"{folder} overlaps {source}, whose walks would then count twice. "
            "Choose a folder outside it."
        )
    if not folder.is_dir():
        check_writable(folder)
    elif any(folder.iterdir()) and not (force and _is_untouched_hand_over(folder)):
        raise StorageError(
            f"{folder} is not empty. Choose a new folder; --force replaces only an earlier "
            "hand-over that nothing was changed in."
        )


def _is_untouched_hand_over(folder: Path) -> bool:
    sums = folder / CHECKSUMS
    return sums.is_file() and (folder / FILE_NAME).is_file() and sums.read_bytes() == _sums(folder)


@contextmanager
def _folder_written_whole(folder: Path) -> Iterator[Path]:
    """The draft has the folder's own name, which a report may show, inside a hidden parent."""
    folder = folder.resolve()
    hidden = folder.with_name(f".hand-over.{secrets.token_hex(4)}.draft")
    draft = hidden / "new" / folder.name
    draft.mkdir(parents=True)
    try:
        yield draft
        if folder.exists():
            folder.rename(hidden / "old")
        draft.rename(folder)
        sync_folder(folder.parent)
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


def _free_name(wanted: str, taken: set[str]) -> Path:
    """Find a name whose walk, tables and sidecars clash with no others, on any system."""
    stem = "/".join(_NOT_PORTABLE.sub("_", part) for part in wanted.split("/"))
    for number in count(1):
        name = stem if number == 1 else f"{stem} ({number})"
        claimed = {folded(name), *(folded(f"{name}.{kind}") for kind in KINDS)}
        if not claimed & taken:
            break
    taken |= claimed
    return Path(name + SUFFIX)


def _index_row(name: Path, walk: Walk, remarks: Remarks) -> list[object]:
    summary, info = summarise(walk), walk.info
    return [
        *(name.as_posix(), info.site, info.operator),
        info.started_utc.isoformat(timespec="seconds") if info.started_utc else "",
        *(int(info.simulated), round(summary.seconds, 3)),
        *(summary.packets, summary.lost, summary.sweeps),
        *(round(summary.los_s, 3), round(summary.nlos_s, 3), len(summary.gaps)),
        *(assess(summary, info).grade.word, int(remarks.excluded), remarks.note),
    ]


def _write_campaign(
    campaign: Campaign, draft: Path, remarks: dict[Path, Remarks], mask: Mask | None
) -> None:
    """Write the plan afresh, since comments may hold addresses, with its model and library."""
    text = mask.text if mask else str
    plan: dict[str, Any] = {
        key: text(value) if isinstance(value, str) else value
        for key, value in asdict(campaign.plan).items()
    }
    if mask and plan["transmitter"]:
        plan["transmitter"] = mask.address(plan["transmitter"])
    files = {"model": campaign.folder / campaign.plan.model, "library": campaign.library_path}
    for kind, file in files.items():
        plan[kind] = f"{text(file.stem)}.{kind}" if file.is_file() else ""
        if plan[kind]:
            # Such a file names the walks that it was made from, and masking moves no byte of it.
            (draft / plan[kind]).write_bytes(
                text(file.read_bytes().decode("latin-1")).encode("latin-1")
            )
    with rewriting(draft) as document:
        put_plan(document, plan)
        noted = {name: said for name, said in remarks.items() if said != Remarks()}
        if noted:
            document["walks"] = {
                name.as_posix(): {"note": said.note, "excluded": said.excluded}
                for name, said in noted.items()
            }


def _write_checksums(draft: Path) -> None:
    (draft / CHECKSUMS).write_bytes(_sums(draft))
    for path in draft.rglob("*"):
        (sync_folder if path.is_dir() else sync_file)(path)
    sync_folder(draft)


def _sums(folder: Path) -> bytes:
    lines = []
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path != folder / CHECKSUMS:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            lines.append(f"{digest}  {path.relative_to(folder).as_posix()}\n")
    return os.fsencode("".join(lines))
