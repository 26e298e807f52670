"""Packets and sweeps that stay in their journal until they are sliced."""

import threading
import weakref
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from io import BufferedReader
from itertools import groupby
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Packets, Sweeps
from sightwalk.core.walks.rows import PacketForm, SweepForm

PART_ROWS = 4096
Form = TypeVar("Form", PacketForm, SweepForm)


class Source:
    """The journal stays open while its walk is in use, so it can be read after it is sealed."""

    def __init__(self, path: Path) -> None:
        self.file: BufferedReader = path.open("rb")
        self._lock = threading.Lock()
        weakref.finalize(self, self.file.close)

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self.file.seek(offset)
            return self.file.read(size)


class _Index(Generic[Form]):
    """Where the rows of one stream lie: 24 bytes of memory for each record."""

    def __init__(self, source: Source) -> None:
        self.forms: dict[Form, Form] = {}
        self._source = source
        self._record_forms: list[Form] = []
        self._offsets = array("q")
        self._first_rows = array("q", [0])

    def __len__(self) -> int:
        return self._first_rows[-1]

    def add(self, form: Form, body_bytes: int, end: int) -> int:
        """Note a record, and give its number of rows."""
        form = self.forms.setdefault(form, form)
        count = (body_bytes - len(form.prefix)) // form.dtype.itemsize
        self._record_forms.append(form)
        self._offsets.append(end - body_bytes + len(form.prefix))
        self._first_rows.append(len(self) + count)
        return count

    def runs(self, rows: slice) -> list[tuple[Form, NDArray[np.void]]]:
        """Read rows, in runs that share a form."""
        wanted = range(len(self))[rows]
        pieces = groupby(self._pieces(wanted), key=lambda piece: piece[0])
        return [
            (form, np.frombuffer(b"".join(data for _, data in run), form.dtype))
            for form, run in pieces
        ]

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        times = [np.empty(0)]
        for part in self._parts(rows):
            times += [run["time_s"].copy() for _, run in self.runs(part)]
        return np.concatenate(times)

    def _parts(self, rows: slice) -> Iterator[slice]:
        """Cut a slice up, for reading a little of many rows in little memory."""
        wanted = range(len(self))[rows]
        for start in range(0, len(wanted), PART_ROWS):
            part = wanted[start : start + PART_ROWS]
            yield slice(part.start, part.stop, part.step)

    def _pieces(self, wanted: range) -> Iterator[tuple[Form, bytes]]:
        while wanted:
            record = bisect_right(self._first_rows, wanted[0]) - 1
            first, after = self._first_rows[record : record + 2]
            form = self._record_forms[record]
            count = 1 if wanted.step > 1 else min(len(wanted), after - wanted[0])
            offset = self._offsets[record] + (wanted[0] - first) * form.dtype.itemsize
            yield form, self._source.read(offset, count * form.dtype.itemsize)
            wanted = wanted[count:]


class JournalPackets(_Index[PacketForm]):
    def __getitem__(self, rows: slice) -> Packets:
        return Packets.join([self._largest, *(form.block(run) for form, run in self.runs(rows))])

    @cached_property
    def _largest(self) -> Packets:
        """No packets, in the shape that all of them fit."""
        return Packets.join([form.block(np.empty(0, form.dtype)) for form in self.forms])

    @property
    def subcarriers(self) -> NDArray[np.int16]:
        return self._largest.subcarriers

    @property
    def largest_shape(self) -> tuple[int, int, int]:
        return self._largest.largest_shape

    def without_csi(self, rows: slice = slice(None)) -> Packets:
        blocks = (self[part].without_csi() for part in self._parts(rows))
        # The copy lets go of the CSI, which an empty view of it would keep alive.
        light = (replace(block, iq=block.iq.copy()) for block in blocks)
        return Packets.join([self._largest.without_csi(), *light])


class JournalSweeps(_Index[SweepForm]):
    def __getitem__(self, rows: slice) -> Sweeps:
        runs = self.runs(rows) or [(form, np.empty(0, form.dtype)) for form in self.forms]
        return runs[0][0].block(runs[0][1]) if runs else Sweeps.empty()

    @property
    def frequency_hz(self) -> NDArray[np.float64]:
        return self[:0].frequency_hz
