"""Opening any file that Sightwalk can import. Formats are known by content, never by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays import matlab, npz
from sightwalk.core.formats.arrays.foreign_csi import walk_of_csi
from sightwalk.core.formats.arrays.walk_arrays import from_arrays, is_wanted, shows_recording
from sightwalk.core.formats.distance_table import distance_columns, is_distance_table
from sightwalk.core.formats.file_access import is_gzipped, open_plain, reading, unpacked
from sightwalk.core.formats.sidecar_names import find_sidecar
from sightwalk.core.formats.sidecars import is_sidecar, is_sweep_table, with_sidecars
from sightwalk.core.formats.spectrum import rfexplorer, segments, traces
from sightwalk.core.formats.survey_table import is_survey_table, survey_columns
from sightwalk.core.formats.text.tables import TableFile, is_workbook, tables_in
from sightwalk.core.formats.walk_csv import is_walk_csv, read_walk_csv
from sightwalk.core.measurements import Packets, Walk, blocks
from sightwalk.core.measurements.spool import SpooledPackets, spooled_packets
from sightwalk.core.radios.radio import Radio
from sightwalk.core.radios.registry import radio_of_log

_HEAD_BYTES = 8192
_FIRST_RECORD_BYTES = 32
_LATE_RECORD_BYTES = 2**18  # a terminal's log may begin with pages of other text
_PICOSCENES = (0x20150315).to_bytes(4, "little")  # after the length of each frame
# Files that people are likely to offer by mistake, by how they begin.
_MISTAKES = {
    b"\x89HDF": "it is HDF5. If it is a walk, unpack it: it then opens as it is.",
    b"\x1f\x8b": "it is compressed twice. Unpack it first.",
    b"\xd0\xcf\x11\xe0": "it is an old Excel workbook. Save it as .xlsx or CSV.",
    npz.NPZ_SIGNATURE: "it is an archive with no CSI array. Name the array csi, or unpack it.",
    npz.NPY_SIGNATURE: "its array is not complex CSI, nor a recording of QtTinySA. "
    "Save CSI as complex [packet, tone, rx, stream].",
}


_Reader = Callable[[], Walk]


def is_importable(path: Path) -> bool:
    """Tell from its start whether a file is a recording of its own. A sidecar is not."""
    try:
        return path.is_file() and not is_sidecar(path) and _reader(path) is not None
    except (FormatError, OSError):
        return False


def read_file(path: Path) -> Walk:
    """Read a log, a recording or a spectrum file, with its sidecars."""
    walk, is_own_table = _read_alone(path)
    sidecar = find_sidecar(path, "spectrum") if is_own_table and len(walk.packets) else None
    if sidecar and is_sweep_table(sidecar):
        other, _ = _read_alone(sidecar)
        info = replace(walk.info, spectrum_unit=other.info.spectrum_unit)
        info = info.with_warnings(other.info.warnings)
        duration_s = max(walk.duration_s, other.duration_s)
        walk = replace(walk, sweeps=other.sweeps, duration_s=duration_s, info=info)
    return replace(with_sidecars(walk, path, lengthen=is_own_table), path=path)


def _read_alone(path: Path) -> tuple[Walk, bool]:
    """Also say whether it is an export to CSV, whose sidecars complete it."""
    with reading(path):
        if path.exists() and not path.is_file():
            raise FormatError("it is a folder or a device. Give one file.")
        if not is_gzipped(path):
            return _read_plain(path, path)
        with unpacked(path) as (plain, warnings):
            walk, is_own_table = _read_plain(plain, path)
            if not isinstance(walk.packets, Packets | SpooledPackets):  # they need the file
                walk = replace(walk, packets=spooled_packets(blocks(walk.packets, 1024)))
        info = replace(walk.info, warnings=warnings + walk.info.warnings)
        return replace(walk, info=info), is_own_table


def _read_plain(plain: Path, given: Path) -> tuple[Walk, bool]:
    if (plain != given and is_gzipped(plain)) or (reader := _reader(plain)) is None:
        raise FormatError(_mistake(given))
    return reader(), isinstance(reader, partial) and reader.func is read_walk_csv


def _reader(path: Path) -> _Reader | None:
    head = _head(path)
    if head[4:8] == _PICOSCENES:  # its frames wrap other radios' records
        return None
    if segments.is_binary_segments(head):
        return partial(segments.read_binary_segments, path)
    # This comes early, since a log's first bytes may spell any signature.
    if radio := radio_of_log(head[:_FIRST_RECORD_BYTES]):
        return partial(_read_log, radio, path)
    if head.startswith(matlab.SIGNATURE) and b"MAT-file" in head[:32]:
        return lambda: from_arrays(matlab.read_mat(path))
    if is_workbook(head):
        return _table_reader(path)
    if head.startswith(tuple(_MISTAKES)):
        return _array_reader(path, head)
    if rfexplorer.is_rfe(head):
        return partial(rfexplorer.read_rfe, path)
    if radio := radio_of_log(head):
        return partial(_read_log, radio, path)
    if reader := _table_reader(path):
        return reader
    radio = radio_of_log(_head(path, _LATE_RECORD_BYTES)) if len(head) == _HEAD_BYTES else None
    return partial(_read_log, radio, path) if radio else None


def _read_log(radio: Radio, path: Path) -> Walk:
    walk = radio.read_log(path)
    return replace(walk, info=replace(walk.info, radio=radio.name))


def _array_reader(path: Path, head: bytes) -> _Reader | None:
    if head.startswith(npz.NPZ_SIGNATURE):
        if npz.npz_holds(path, shows_recording):
            return lambda: from_arrays(npz.read_npz(path, is_wanted))
    elif head.startswith(npz.NPY_SIGNATURE):
        with open_plain(path) as file:
            shape, _, dtype = npz.npy_header(file)
        if dtype.kind == "c" or (len(shape) > 2 and shape[-1] == 2):
            return lambda: walk_of_csi({"csi": npz.read_npy(path)})
        if traces.is_qttinysa(path):
            return partial(traces.read_qttinysa, path)
    return None


def _is_sweep(table: TableFile) -> bool:
    return traces.is_traces(table) and not (distance_columns(table) or survey_columns(table))


_TABLES = (
    (rfexplorer.is_cumulative, rfexplorer.read_cumulative),
    (is_walk_csv, read_walk_csv),
    (segments.is_segments, segments.read_segments),
    (segments.is_pairs, segments.read_pairs),
    (_is_sweep, traces.read_traces),
)


def _table_reader(path: Path) -> _Reader | None:
    for table in tables_in(path):
        for fits, read in _TABLES:
            if fits(table):
                return partial(read, table)
    return None


def _mistake(path: Path) -> str:
    head = _head(path)
    if not head:
        return "it is empty. Record it again, or choose another file."
    if head[4:8] == _PICOSCENES:
        return (
            "it is a PicoScenes file, which Sightwalk does not read. "
            "Load it with the PicoScenes toolbox, and save its CSI as .npz or .mat."
        )
    if path.suffix.lower() == ".h5":
        return "it does not begin as a walk does, so its start may be damaged. Use another copy."
    if is_distance_table(path):
        return "it is a table of distances, not a recording. Give it to pathloss."
    if is_survey_table(path):
        return "it is a table of places, not a recording. Give it to map or locate."
    if is_sidecar(path):
        return "it is a sidecar. Give the file that it lies beside."
    known = (advice for start, advice in _MISTAKES.items() if head.startswith(start))
    return (not is_workbook(head) and next(known, "")) or (
        "it is not a CSI log, a recording or a spectrum file, nor a table headed like "
        "distance_m,power_dbm or x_m,y_m,power_dbm. Choose another file."
    )


def _head(path: Path, size: int = _HEAD_BYTES) -> bytes:
    with open_plain(path) as file:
        return file.read(size)
