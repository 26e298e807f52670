"""The process that reads MATLAB files for `matlab.py`. It ends when its input does.

Each line in is a path. Out go, for each array, a line with its name and then the array as .npy;
and last a line with the reason for refusing the file, or with none. Lines are JSON.
"""

import faulthandler
import json
import math
import os
import signal
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.matlab import array_header
from sightwalk.core.formats.arrays.npz import DAMAGED
from sightwalk.core.formats.arrays.walk_arrays import is_wanted
from sightwalk.core.formats.file_access import check_unpacked
from sightwalk.core.measurements.spool import BLOCK_BYTES, row_blocks

_TIMEOUT_S, _SLOWEST_BYTES_PER_S = 30, 2**20  # damage can also send a reader round in circles
_HEADER_BYTES = 128
_LARGE_VALUES = 2**18


class _Variable(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    runs: Iterable[NDArray[Any]]  # of its values, with the first axis changing fastest


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with os.fdopen(0, "rb") as requests, os.fdopen(1, "wb") as answers:
        _send(answers, ready=True)
        for line in requests:
            try:
                _answer(Path(json.loads(line)), answers)
            except FormatError as error:
                _send(answers, refusal=str(error))
            else:
                _send(answers, refusal="")
            faulthandler.cancel_dump_traceback_later()


def _answer(path: Path, answers: IO[bytes]) -> None:
    """A failure in the middle of an array ends the process, which the parent takes for damage."""
    try:
        timeout_s = _TIMEOUT_S + path.stat().st_size / _SLOWEST_BYTES_PER_S
        faulthandler.dump_traceback_later(timeout_s, exit=True, file=2)
        with path.open("rb") as file:
            is_hdf5 = file.read(10) == b"MATLAB 7.3"
        variables = list(_of_hdf5(path) if is_hdf5 else _of_version_5(path))
    except FormatError:
        raise
    except Exception:  # scipy and h5py raise nearly every kind on a damaged file
        raise FormatError(DAMAGED) from None
    check_unpacked(sum(math.prod(v.shape) * v.dtype.itemsize for v in variables), path)
    for name, shape, dtype, runs in variables:
        _send(answers, array=name)
        npy_header = {"descr": dtype.str, "fortran_order": True, "shape": shape}
        npy.write_array_header_1_0(answers, npy_header)
        for run in runs:
            answers.write(run.tobytes())


def _send(answers: IO[bytes], **answer: object) -> None:
    answers.write(json.dumps(answer).encode() + b"\n")
    answers.flush()


def _of_version_5(path: Path) -> Iterator[_Variable]:
    from scipy.io import loadmat, whosmat

    listed = [entry for entry in whosmat(path, appendmat=False) if entry[2] != "sparse"]
    check_unpacked(sum(math.prod(shape) for _, shape, _ in listed), path)
    for name, shape, kind in listed:
        if variable := _in_place(path, name, shape, kind):
            if is_wanted(name, variable.dtype):
                yield variable
        elif kind != "cell" and (kind != "struct" or math.prod(shape) == 1):
            values = loadmat(path, appendmat=False, variable_names=[name])[name]
            fields = {field: values[field].item() for field in values.dtype.names or ()}
            for own_name, array in (fields or {name: values}).items():
                is_plain = type(array) is np.ndarray and not array.dtype.hasobject
                if is_plain and is_wanted(own_name, array.dtype):
                    flat = array.reshape(-1, order="F")
                    runs = [flat[rows] for rows in row_blocks(len(flat), flat.itemsize)]
                    yield _Variable(own_name, array.shape, array.dtype, runs)


def _in_place(path: Path, name: str, shape: tuple[int, ...], kind: str) -> _Variable | None:
    """loadmat holds an array whole. One that is large and not compressed need not be."""
    if kind not in {"int16", "single", "double"} or (count := math.prod(shape)) < _LARGE_VALUES:
        return None
    dtype = np.dtype(kind)
    size = count * dtype.itemsize

    def runs(starts: list[int]) -> Iterator[NDArray[Any]]:
        for rows in row_blocks(count, dtype.itemsize):
            length, skipped = rows.stop - rows.start, rows.start * dtype.itemsize
            real, *imag = (np.fromfile(path, dtype, length, offset=at + skipped) for at in starts)
            yield real + np.complex64(1j) * imag[0] if imag else real

    with path.open("rb") as file:
        offset, end = _HEADER_BYTES, file.seek(0, 2)
        while offset + size < end:
            file.seek(offset)
            tag, start = file.read(8), file.read(1024)
            following = offset + 8 + struct.unpack("=II", tag)[1]
            for parts in (1, 2):
                header = array_header(name, shape, dtype, is_complex=parts == 2)
                first = offset + 8 + len(header)
                starts = [first, first + size + -size % 8 + 8][:parts]
                if start.startswith(header) and starts[-1] + size <= following <= end:
                    whole = np.result_type(dtype, np.complex64) if parts == 2 else dtype
                    return _Variable(name, shape, whole, runs(starts))
            offset = following
    return None


def _of_hdf5(path: Path) -> Iterator[_Variable]:
    """Version 7.3 lists each array's axes in reverse. The file closes with the last of them."""
    import h5py

    file = h5py.File(path, "r", locking=False)
    groups = [file, *(v for k, v in file.items() if isinstance(v, h5py.Group) and k[0] != "#")]
    for name, dataset in (item for group in groups for item in group.items()):
        is_array = isinstance(dataset, h5py.Dataset) and not dataset.dtype.hasobject
        if not is_array or dataset.attrs.get("MATLAB_empty"):
            continue
        if dataset.attrs.get("MATLAB_class") in {b"char", "char"}:
            if is_wanted(name, np.dtype(str)):
                text = np.array(dataset[()].astype("<u2").tobytes().decode("utf-16-le"))
                yield _Variable(name, (), text.dtype, [text])
        elif is_wanted(name, dtype := _joined(np.empty(0, dataset.dtype)).dtype):
            yield _Variable(name, dataset.shape[::-1], dtype, map(_joined, _slabs(dataset)))


def _slabs(dataset: Any) -> Iterator[NDArray[Any]]:
    """Read in order, going down as many axes as it takes to keep each piece small."""
    shape, itemsize = dataset.shape, dataset.dtype.itemsize
    if not shape:
        yield np.asarray(dataset[()])
        return
    axis = next(
        n for n in range(len(shape)) if math.prod(shape[n + 1 :]) * itemsize <= 8 * BLOCK_BYTES
    )
    for outer in np.ndindex(*shape[:axis]):
        for rows in row_blocks(shape[axis], math.prod(shape[axis + 1 :]) * itemsize // 8):
            yield dataset[(*outer, rows)]


def _joined(values: NDArray[Any]) -> NDArray[Any]:
    return values["real"] + 1j * values["imag"] if values.dtype.names else values


if __name__ == "__main__":
    serve()
