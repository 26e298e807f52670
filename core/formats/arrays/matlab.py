"""MATLAB files. scipy and h5py read them in a child process, since a damaged one can crash both.

The child is started on the first file and kept for the next. It is a plain subprocess because
multiprocessing would run a user's script again, and is barred to the capture process.
"""

import atexit
import json
import math
import os
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import IO, Any

import numpy as np

from sightwalk.core.errors import FormatError, MismatchError
from sightwalk.core.formats.arrays.npz import (
    DAMAGED,
    Arrays,
    ArraysToWrite,
    SavedArray,
    StreamedArray,
    damage_reported,
)

SIGNATURE = b"MATLAB "
_MAX_VARIABLE_BYTES = 2**31 - 1024  # MATLAB reads no larger variable from version 5
# From MathWorks' "MAT-File Format": the class and the type of the only arrays that grow large.
_CLASS_AND_TYPE = {"int16": (10, 3), "float32": (7, 7), "float64": (6, 9)}
_INT8, _INT32, _UINT32, _MATRIX, _COMPLEX = 1, 5, 6, 14, 0x800


class _ReaderProcess:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = Lock()
        atexit.register(self._stop)

    def read(self, path: Path) -> Arrays:
        """Give the arrays that a recording may use. Numbers have at least two axes."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._stop()
                self._process = _started()
            try:
                with damage_reported():
                    arrays, refusal = _ask(self._process, path)
            except BaseException:  # it died, or was left in the middle of its answer
                self._stop()
                raise
        if refusal:
            raise FormatError(refusal)
        return arrays

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


read_mat = _ReaderProcess().read


def _started() -> subprocess.Popen[bytes]:
    if getattr(sys, "frozen", False):
        command = [sys.executable, "--read-matlab"]
    else:  # -P keeps the current folder's scripts from standing in for modules
        command = [sys.executable, "-P", "-m", "sightwalk.core.formats.arrays.matlab_child"]
    process = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert process.stdout
    if not process.stdout.readline():
        with process:
            raise FormatError("the reader of MATLAB files did not start. Install Sightwalk again.")
    return process


def _ask(process: subprocess.Popen[bytes], path: Path) -> tuple[Arrays, str]:
    assert process.stdin
    assert process.stdout
    process.stdin.write(json.dumps(str(path.absolute())).encode() + b"\n")
    process.stdin.flush()
    arrays: Arrays = {}
    while line := process.stdout.readline():
        if "array" not in (answer := json.loads(line)):
            return arrays, answer["refusal"]
        arrays[answer["array"]] = SavedArray.read(process.stdout)
    raise FormatError(DAMAGED)


def write_mat(path: Path, contents: ArraysToWrite) -> None:
    """Write version 5, which MATLAB, Octave and scipy all read."""
    from scipy.io import savemat

    streamed = (v.shape_and_type() for v in contents.values() if isinstance(v, StreamedArray))
    if any(math.prod(shape) * dtype.itemsize > _MAX_VARIABLE_BYTES for shape, dtype in streamed):
        raise MismatchError(
            "This walk is over the 2 GiB that a .mat file holds. "
            "Open its .h5 file in MATLAB with h5read, or export .npz."
        )
    with path.open("xb") as file:
        savemat(file, {})
        for name, values in contents.items():
            if not isinstance(values, StreamedArray):
                savemat(file, {name: values}, oned_as="column")
                continue
            shape, dtype = values.shape_and_type()
            if len(shape) > 1 and dtype.name in _CLASS_AND_TYPE:
                _write_by_blocks(file, name, values)
            else:
                savemat(file, {name: np.concatenate(list(values.blocks()))}, oned_as="column")


def _write_by_blocks(file: IO[bytes], name: str, column: StreamedArray) -> None:
    """savemat needs an array whole, twice over. Here each block goes straight to its places."""
    shape, dtype = column.shape_and_type()
    header, size = array_header(name, shape, dtype), math.prod(shape) * dtype.itemsize
    padding = bytes(-size % 8)
    file.write(struct.pack("=II", _MATRIX, len(header) + size + len(padding)) + header)
    start, done = file.tell(), 0
    for block in column.blocks():
        # MATLAB's first axis changes fastest.
        for place, run in enumerate(np.ascontiguousarray(block.T).reshape(-1, len(block))):
            file.seek(start + (place * column.length + done) * dtype.itemsize)
            file.write(run.data)
        done += len(block)
    file.seek(start + size)
    file.write(padding)


def array_header(
    name: str, shape: tuple[int, ...], dtype: np.dtype[Any], *, is_complex: bool = False
) -> bytes:
    """Give all that lies between an uncompressed array's own tag and its values."""
    array_class, value_type = _CLASS_AND_TYPE[dtype.name]
    return (
        _element(_UINT32, struct.pack("=II", array_class | _COMPLEX * is_complex, 0))
        + _element(_INT32, struct.pack(f"={len(shape)}i", *shape))
        + _element(_INT8, name.encode())
        + struct.pack("=II", value_type, math.prod(shape) * dtype.itemsize)
    )


def _element(kind: int, content: bytes) -> bytes:
    if len(content) <= 4:  # it shares eight bytes with its tag
        return struct.pack("=I4s", len(content) << 16 | kind, content)
    return struct.pack("=II", kind, len(content)) + content + bytes(-len(content) % 8)
