"""The .rfe files of RF Explorer for Windows, as .NET's BinaryWriter lays them out."""

import gzip
import re
import struct
import zlib
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.spectrum.assembly import assumed_times, walk_of_sweeps
from sightwalk.core.measurements import Walk
from sightwalk.core.measurements.limits import MAX_LEVELS, check_limit

_SIGNATURE = re.compile(rb".RFExplorer PC Client - Format v(\d{3})", re.DOTALL)
_NEWEST_VERSION = 5
_MAX_TEXT_BYTES = 4096
SWEEP_S = 0.188  # measured on 112-point sweeps of a WSUB3G


def is_rfe(head: bytes) -> bool:
    return bool(_SIGNATURE.match(head))


def read_rfe(path: Path) -> Walk:
    try:
        with path.open("rb") as file:
            return _read(file)
    except (EOFError, ValueError, OverflowError, gzip.BadGzipFile, zlib.error):
        raise FormatError("this .rfe file is damaged. Save it again, or as CSV.") from None


def _read(file: IO[bytes]) -> Walk:
    version = int(_text(file)[-3:])
    if version > _NEWEST_VERSION:
        raise FormatError(f".rfe version {version} is not known. Save it as a cumulative CSV.")
    start_mhz, step_mhz, count, bins = _unpack(file, "<ddHH" if version == 1 else "<ddIH")
    check_limit(count * max(bins, 16), MAX_LEVELS, "levels")
    if not (0 <= start_mhz < 1e5 and 0 < step_mhz < 1e5):
        raise ValueError
    instrument = {"instrument": "RF Explorer .rfe"}
    if version > 1:
        instrument |= {"settings": _text(file), "model": _text(file)}
    if version > 2:
        _unpack(file, "<ii")  # the sizes of the gzip block that holds the sweeps
        file = cast("IO[bytes]", gzip.GzipFile(fileobj=file))
    stamps, power_dbm = _sweeps(file, version, count, bins)

    time_s, warnings = assumed_times(len(power_dbm), SWEEP_S)
    started_utc = None
    if stamps:
        if len({stamp.tzinfo is None for stamp in stamps}) > 1:
            raise ValueError
        time_s, warnings = np.array([(stamp - stamps[0]).total_seconds() for stamp in stamps]), []
        started_utc = stamps[0].astimezone(UTC) if stamps[0].tzinfo else None
    if len(power_dbm) < count:
        warnings.append(f"The file is cut: it lists {count} sweeps but holds {len(power_dbm)}.")
    frequency_hz = np.round((start_mhz + step_mhz * np.arange(bins)) * 1e6)
    return walk_of_sweeps(
        time_s, frequency_hz, [power_dbm], instrument, warnings, started_utc=started_utc
    )


def _sweeps(
    file: IO[bytes], version: int, count: int, bins: int
) -> tuple[list[datetime], NDArray[np.float32]]:
    """Read as many whole sweeps as there are."""
    stamps = []
    power_dbm = np.empty((count, bins), np.float32)
    for row in range(count):
        try:
            if version > 1:
                (length,) = _unpack(file, "<I")
                stamps.append(datetime.fromisoformat(_text(file, length if version > 2 else None)))
            with np.errstate(over="ignore", invalid="ignore"):
                power_dbm[row] = np.frombuffer(_take(file, 8 * bins), "<f8")
        except EOFError:
            return stamps[:row], power_dbm[:row]
    return stamps, power_dbm


def _text(file: IO[bytes], length: int | None = None) -> str:
    """Read a string, whose length comes first, seven bits a byte, unless it is given."""
    if length is None:
        (length,) = _take(file, 1)
        if length > 127:
            length = length - 128 + 128 * _take(file, 1)[0]
    if length > _MAX_TEXT_BYTES:
        raise ValueError
    return _take(file, length).decode(errors="replace")


def _unpack(file: IO[bytes], pattern: str) -> tuple[Any, ...]:
    return struct.unpack(pattern, _take(file, struct.calcsize(pattern)))


def _take(file: IO[bytes], size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise EOFError
    return data
