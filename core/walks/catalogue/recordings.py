"""Opening one recording, whatever its form.

Readers of journals and other formats are imported only for a file that needs them, which keeps
the start of every command quick.
"""

from dataclasses import replace
from pathlib import Path

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Stream, Walk, blocks_without_csi, format_address
from sightwalk.core.measurements.mapped import with_transmitter
from sightwalk.core.walks.campaign_file import (
    planned_site,
    plans_above,
)
from sightwalk.core.walks.paths import edits_path, journal_path, own_name
from sightwalk.core.walks.walk_file import is_hdf5, read_walk


def open_walk(path: Path | str, *, recover: bool = True, verify: bool = True) -> Walk:
    """Open a walk file, a walk that is still a journal, or any file that can be imported.

    What a kill left beside a walk is folded into it. Where that cannot be done, or `recover` is
    off, the same walk is read in place. With `verify` off, damage is found only as it is read.
    A walk needs no closing.
    """
    walk = _read(path := own_name(Path(path)), recover, verify)
    if not walk.info.site and (site := planned_site(path)):
        walk = replace(walk, info=replace(walk.info, site=site))
    return with_planned_transmitter(walk)


def _read(path: Path, recover: bool, verify: bool) -> Walk:
    if journal_path(path).exists():
        from sightwalk.core.walks.journal.sealing import open_journal

        found = open_journal(path, recover=recover)
        if isinstance(found, Walk):
            return with_transmitter(found, found.info.transmitter)
        path = found
    if path.is_dir():
        raise FormatError(f"{path} is a folder. Choose one walk in it.")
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
