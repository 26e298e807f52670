"""QtTinySA's .npy recording: frequencies along the first row, and times down the first column."""

from pathlib import Path

import numpy as np

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.npz import npy_header, read_npy
from sightwalk.core.formats.file_access import open_plain
from sightwalk.core.formats.spectrum.assembly import assumed_times, merged_repeats, walk_of_sweeps
from sightwalk.core.formats.spectrum.traces import POINT_S
from sightwalk.core.measurements import Walk


def is_qttinysa(path: Path) -> bool:
    with open_plain(path) as file:
        shape, _, dtype = npy_header(file)
        if len(shape) != 2 or min(shape) < 2 or dtype.kind != "f":
            return False
        start = file.read(min(shape[1], 9) * dtype.itemsize)
    first = np.frombuffer(start, dtype, len(start) // dtype.itemsize)[1:]
    return bool(len(first) and first[-1] > 1000 and (first[1:] >= first[:-1]).all())


def read_qttinysa(path: Path) -> Walk:
    table = read_npy(path).whole()
    with np.errstate(over="ignore", invalid="ignore"):
        frequency_hz = np.array(table[0, 1:], np.float64)
        rows = table[1:][np.isfinite(table[1:, 0])]  # the rest is memory that was never filled
        if not len(rows):
            raise FormatError("it holds no sweeps. Record some, and save it again.")
        time_s, warnings = rows[:, 0].astype(np.float64) - rows[0, 0], list[str]()
    if np.spacing(abs(rows[0, 0])) > 1:  # Unix time does not fit single precision
        time_s, warnings = assumed_times(len(rows), POINT_S * len(frequency_hz))
    # Single precision cannot tell close frequencies apart, and analyzers that share a span overlap.
    frequency_hz, power_dbm = merged_repeats(frequency_hz, rows[:, 1:])
    return walk_of_sweeps(
        time_s, frequency_hz, [power_dbm], {"instrument": "QtTinySA .npy"}, warnings
    )
