"""Opening any file that Sightwalk can import. Formats are known by content, never by name."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sightwalk.core.errors import FormatError
from sightwalk.core.formats import archives, matlab, recording
from sightwalk.core.formats.atheros.log import is_log, read_log
from sightwalk.core.formats.distance_table import is_distance_table
from sightwalk.core.formats.naming import reading
from sightwalk.core.formats.sidecars import find_sidecar, is_sidecar, with_sidecars
from sightwalk.core.formats.spectrum import segments
from sightwalk.core.formats.spectrum.cumulative import is_cumulative, read_cumulative
from sightwalk.core.formats.spectrum.qttinysa import is_qttinysa, read_qttinysa
from sightwalk.core.formats.spectrum.rfe import is_rfe, read_rfe
from sightwalk.core.formats.spectrum.traces import is_traces, read_traces
from sightwalk.core.formats.stream_tables import is_stream_table, read_stream_table
from sightwalk.core.formats.tables import Table
from sightwalk.core.measurements import Stream, Walk

_HEAD_BYTES = 8192
_FIRST_RECORD_BYTES = 32
_TABLES = (
    (is_cumulative, read_cumulative, Stream.SPECTRUM),
    (is_stream_table, read_stream_table, None),
    (segments.is_segments, segments.read_segments, Stream.SPECTRUM),
    (segments.is_pairs, segments.read_pairs, Stream.SPECTRUM),
    (is_traces, read_traces, Stream.SPECTRUM),
)
_ARCHIVES = (
    (archives.NPZ_SIGNATURE, archives.npz_names, archives.read_npz),
    (matlab.SIGNATURE, matlab.mat_names, matlab.read_mat),
)
# Files that people are likely to offer by mistake, by how they begin.
_MISTAKES = {
    b"\x89HDF": "it is HDF5. If it is a walk, it opens as it is and needs no import.",
    b"MATLAB 7.3": "it is a version 7.3 .mat file. Save it from MATLAB with -v7.",
    b"\x1f\x8b": "it is compressed. Unpack it first.",
    b"\xd0\xcf\x11\xe0": "it is a workbook. Save it as CSV.",
    archives.NPZ_SIGNATURE: "it is an archive or workbook with no iq array. Unpack it, or use CSV.",
    matlab.SIGNATURE: "it has no iq array. Save iq, subcarriers, rssi_dbm and time_s in it.",
}


class _Reader(NamedTuple):
    read: Callable[[], Walk]
    stream: Stream | None  # None for a format that may hold either, or both


def is_importable(path: Path, held: Collection[Stream] = ()) -> bool:
    """Tell whether a search of a folder should take this file as a recording of its own.

    A sidecar is not one. Nor is a file whose stream is `held` by the walk of the same name: it
    was imported to that walk or exported from it, and would count twice.
    """
    if not path.is_file() or is_sidecar(path):
        return False
    try:
        reader = _reader(path)
    except FormatError:  # a damaged recording is to be reported, not passed over
        return path.suffix.lower() == ".npz" and not held
    except OSError:
        return False
    if reader is None:
        return False
    return reader.stream not in held if reader.stream else not held


def read_file(path: Path) -> Walk:
    """Read a log, a recording or a spectrum file, with its sidecars."""
    walk = _read_alone(path)
    if (
        path.suffix.lower() == ".csv"
        and not len(walk.sweeps)
        and (sidecar := find_sidecar(path, "spectrum"))
    ):
        other = _read_alone(sidecar)
        walk = replace(walk, sweeps=other.sweeps, duration_s=max(walk.duration_s, other.duration_s))
    return replace(with_sidecars(walk, path), path=path)


def _read_alone(path: Path) -> Walk:
    with reading(path):
        if path.exists() and not path.is_file():
            raise FormatError("it is a folder or a device. Give one file.")
        if (reader := _reader(path)) is None:
            raise FormatError(_mistake(path))
        return reader.read()


def _reader(path: Path) -> _Reader | None:
    head = _head(path)
    if is_log(head[:_FIRST_RECORD_BYTES]):  # a log's first bytes may spell any signature
        return _Reader(partial(read_log, path), Stream.CSI)
    for signature, names, read_arrays in _ARCHIVES:
        if head.startswith(signature) and recording.is_recording(names(path)):
            arrays = partial(read_arrays, path, recording.NAMES)
            return _Reader(partial(_read_recording, arrays), None)
    if head.startswith(archives.NPY_SIGNATURE):
        return _Reader(partial(read_qttinysa, path), Stream.SPECTRUM) if is_qttinysa(path) else None
    if head.startswith(tuple(_MISTAKES)):
        return None
    if is_rfe(head):
        return _Reader(partial(read_rfe, path), Stream.SPECTRUM)
    if is_log(head):
        return _Reader(partial(read_log, path), Stream.CSI)
    table = Table(path)
    found = (_Reader(partial(read, table), stream) for fits, read, stream in _TABLES if fits(table))
    return next(found, None)


def _read_recording(read_arrays: Callable[[], archives.Arrays]) -> Walk:
    return recording.from_arrays(read_arrays())


def _mistake(path: Path) -> str:
    head = _head(path)
    if not head:
        return "it is empty. Record it again, or choose another file."
    if is_distance_table(path):
        return "it is a table of distances, not a recording. Give it to pathloss."
    if is_sidecar(path):
        return "it is a sidecar. Give the file that it lies beside."
    known = (advice for start, advice in _MISTAKES.items() if head.startswith(start))
    return next(known, "it is not a CSI log, a recording or a spectrum file. Choose another file.")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)
