"""Writing one walk for other programs. Whatever is exported imports again as the same walk."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from sightwalk.core.errors import MismatchError, NotEnoughDataError, SightwalkError, StorageError
from sightwalk.core.formats import sidecars
from sightwalk.core.formats.arrays.matlab import write_mat
from sightwalk.core.formats.arrays.npz import write_npz
from sightwalk.core.formats.arrays.walk_arrays import to_arrays
from sightwalk.core.formats.sidecar_names import find_sidecar, sidecar_path
from sightwalk.core.formats.walk_csv import packet_table, sweep_table
from sightwalk.core.measurements import Labels, Note, Walk
from sightwalk.core.measurements.packets import layouts_to_state
from sightwalk.core.progress import advance
from sightwalk.core.radios.radio import ByteOrder
from sightwalk.core.radios.registry import DEFAULT_RADIO, radio_title
from sightwalk.core.storage import check_writable, written_whole

FORMATS = {
    ".csv": "CSV tables",
    ".npz": "NumPy arrays",
    ".mat": "MATLAB file",
    ".dat": DEFAULT_RADIO.log_name,
}
_ARCHIVE_WRITERS = {".npz": write_npz, ".mat": write_mat}


def can_export(walk: Walk, suffix: str) -> bool:
    return bool(len(walk.packets) or (len(walk.sweeps) and suffix != ".dat"))


def export_walk(
    walk: Walk, path: Path | str, *, force: bool = False, byte_order: ByteOrder = "little"
) -> list[Path]:
    """Write the format that `path` ends in, and list the files: CSV and .dat have sidecars.

    The tool's C code reads a log in its own processor's byte order; its MATLAB script, big-endian.
    """
    suffix = (path := Path(path)).suffix.lower()
    _check(walk, path, force=force)
    labelled = _from_first_packet(walk) if suffix == ".dat" else walk
    tables = _small_sidecars(labelled, path, wanted=suffix not in _ARCHIVE_WRITERS, force=force)
    beside: dict[Path, Iterable[bytes]] = {name: [content] for name, content in tables.items()}
    spectrum = sidecar_path(path, "spectrum")
    if suffix == ".csv" and len(walk.packets) and len(walk.sweeps):
        beside[spectrum] = sweep_table(walk)
    outdated = suffix == ".csv" and spectrum not in beside and _is_outdated(spectrum, path, walk)

    with ExitStack() as drafts:
        draft = drafts.enter_context(written_whole(path, force=force))
        others = {drafts.enter_context(written_whole(name, force=force)): name for name in beside}
        if suffix in _ARCHIVE_WRITERS:
            _ARCHIVE_WRITERS[suffix](draft, to_arrays(walk))
        elif suffix == ".dat":
            _write(draft, DEFAULT_RADIO.write_log(walk, byte_order))
        else:
            _write(draft, (packet_table if len(walk.packets) else sweep_table)(walk))
        for other, name in others.items():
            _write(other, beside[name])
        advance(f"Writing {path.name}", 1.0)  # the last moment at which cancelling leaves no file
    if outdated:
        spectrum.unlink()
    return [path, *beside]


def _is_outdated(spectrum: Path, path: Path, walk: Walk) -> bool:
    """Say whether NAME.spectrum.csv is the other half of the export that `path` replaces."""
    if not sidecars.is_sweep_table(spectrum):
        return False
    if sidecars.is_sidecar(spectrum):
        return True
    if len(walk.packets):
        raise StorageError(
            f"{spectrum.name} would be read as the sweeps of {path.name}. Choose another name."
        )
    return False


def _check(walk: Walk, path: Path, *, force: bool) -> None:
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise SightwalkError(f"Cannot export to {path}. End its name with {', '.join(FORMATS)}.")
    check_writable(path, force=force)
    replaced = [path, sidecar_path(path, "spectrum")] if suffix == ".csv" else [path]
    for file in replaced:
        if walk.path and walk.path.exists() and file.exists() and file.samefile(walk.path):
            raise StorageError(
                f"Writing {path} would replace {file.name}, the file being exported. "
                "Choose another name."
            )
    if not can_export(walk, suffix):
        lacks = "packets for a .dat log" if suffix == ".dat" else "measurements"
        raise NotEnoughDataError(f"{walk.name} has no {lacks}. Choose another walk or format.")
    if suffix == ".dat":
        _check_log_is_truthful(walk)


def _check_log_is_truthful(walk: Walk) -> None:
    """A log names no radio, and no tone in it can be marked as unmeasured."""
    if walk.info.radio not in ("", DEFAULT_RADIO.name):
        why = f"is from {radio_title(walk.info.radio)}, and in a .dat log it would pass for"
        why += f" an {DEFAULT_RADIO.instrument}'s"
    elif any(layout.unmeasured for layout in layouts_to_state(walk.packets)):
        why = "has tones that are not measurements, and a .dat log cannot say which"
    else:
        return
    raise MismatchError(f"{walk.name} {why}. Use .npz, .mat or CSV for it.")


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("xb") as file:
        file.writelines(chunks)


def _small_sidecars(walk: Walk, path: Path, *, wanted: bool, force: bool) -> dict[Path, bytes]:
    """Choose the sidecars to write, so that the export is read with this walk's labels alone.

    NAME.labels.csv serves every NAME.ext. If it is there for another of them and says something
    else, it is left be, and NAME.ext.labels.csv takes its place for this file.
    """
    tables = {}
    for kind, content in sidecars.sidecar_contents(walk).items():
        present = find_sidecar(path, kind)
        if present is None:
            if wanted and content.count(b"\n") > 1:
                tables[sidecar_path(path, kind)] = content
        elif present.read_bytes() != content:
            own = path.with_name(f"{path.name}.{kind}.csv")
            namesakes = (file.name for file in path.parent.iterdir() if file.stem == path.stem)
            replaced = force and present.suffix.lower() == ".csv" and [*namesakes] == [path.name]
            tables[present if replaced else own] = content
    return tables


def _from_first_packet(walk: Walk) -> Walk:
    """A log has no start of its own, so its sidecars count from its first fresh packet."""
    origin_s = DEFAULT_RADIO.log_origin_s(walk)
    spans = ((max(0.0, a - origin_s), b - origin_s, label) for a, b, label in walk.labels)
    gaps = (
        replace(gap, start_s=max(0.0, gap.start_s - origin_s), end_s=gap.end_s - origin_s)
        for gap in walk.gaps
        if gap.end_s > origin_s
    )
    return replace(
        walk,
        labels=Labels.from_spans(spans),
        marks=replace(walk.marks, time_s=walk.marks.time_s - origin_s),
        route=replace(walk.route, time_s=walk.route.time_s - origin_s),
        notes=tuple(Note(max(0.0, time_s - origin_s), text) for time_s, text in walk.notes),
        gaps=tuple(gaps),
    )
