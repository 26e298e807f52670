"""Packets and sweeps in a journal. A record's body is their form (its axes), and then rows."""

import json
import struct
import threading
import weakref
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, Layout, Layouts, Packets, Series, Sweeps

_SHAPE = struct.Struct("<HHH")
_COUNT = struct.Struct("<I")
_STATES_LAYOUTS = 0x8000  # added to the number of tones


@dataclass(frozen=True)
class PacketForm:
    """The tones, rx and streams of a block of packets, its subcarriers, and any stated layouts."""

    prefix: bytes

    @classmethod
    def of(cls, packets: Packets) -> Self:
        subcarriers = packets.subcarriers.astype("<i2").tobytes()
        tones, rx, streams = packets.largest_shape
        if not packets.stated_layouts:
            return cls(_SHAPE.pack(tones, rx, streams) + subcarriers)
        table = json.dumps(packets.stated_layouts.table).encode()
        shape = _SHAPE.pack(tones | _STATES_LAYOUTS, rx, streams)
        return cls(shape + subcarriers + _COUNT.pack(len(table)) + table)

    @classmethod
    def leading(cls, body: bytes) -> Self:
        states, tones = divmod(_SHAPE.unpack_from(body)[0], _STATES_LAYOUTS)
        end = _SHAPE.size + 2 * tones
        return cls(body[: end + (states and _COUNT.size + _COUNT.unpack_from(body, end)[0])])

    @cached_property
    def _shape(self) -> tuple[int, int, int]:
        tones, rx, streams = _SHAPE.unpack_from(self.prefix)
        return tones % _STATES_LAYOUTS, rx, streams

    @cached_property
    def _table(self) -> tuple[Layout, ...] | None:
        text = self.prefix[_SHAPE.size + 2 * self._shape[0] + _COUNT.size :]
        if not text:
            return None
        return tuple(
            Layout(tuple(numbers), spacing_hz, centre_hz, tuple(unmeasured))
            for numbers, spacing_hz, centre_hz, unmeasured in json.loads(text)
        )

    @cached_property
    def dtype(self) -> np.dtype[np.void]:
        tones, rx, streams = self._shape
        return np.dtype(
            [
                ("time_s", "<f8"),
                ("iq", "<i2", (tones, rx, streams, 2)),
                ("shape", "<u2", (3,)),
                ("rssi_dbm", "<f4", (rx,)),
                ("header", HEADER),
                *[("layout", "<i2")] * (self._table is not None),
            ]
        )

    def block(self, rows: NDArray[np.void]) -> Packets:
        subcarriers = np.frombuffer(self.prefix, "<i2", self._shape[0], _SHAPE.size)
        columns = _columns(rows)
        stated = None if self._table is None else Layouts(self._table, columns.pop("layout"))
        return Packets(subcarriers=subcarriers, stated_layouts=stated, **columns)


@dataclass(frozen=True)
class SweepForm:
    """The number of bins, then their frequencies."""

    prefix: bytes

    @classmethod
    def of(cls, sweeps: Sweeps) -> Self:
        frequency_hz = sweeps.frequency_hz.astype("<f8")
        return cls(_COUNT.pack(len(frequency_hz)) + frequency_hz.tobytes())

    @classmethod
    def leading(cls, body: bytes) -> Self:
        return cls(body[: _COUNT.size + 8 * _COUNT.unpack_from(body)[0]])

    @cached_property
    def dtype(self) -> np.dtype[np.void]:
        return np.dtype([("time_s", "<f8"), ("power_dbm", "<f4", _COUNT.unpack_from(self.prefix))])

    def block(self, rows: NDArray[np.void]) -> Sweeps:
        frequency_hz = np.frombuffer(self.prefix, "<f8", offset=_COUNT.size)
        return Sweeps(frequency_hz=frequency_hz, **_columns(rows))


def as_rows(form: PacketForm | SweepForm, block: Packets | Sweeps) -> NDArray[np.void]:
    rows = np.empty(len(block), form.dtype)
    for name in form.dtype.names or ():
        rows[name] = attrgetter("layouts.index" if name == "layout" else name)(block)
    return rows


def _columns(rows: NDArray[np.void]) -> dict[str, NDArray[Any]]:
    return {name: rows[name].copy() for name in rows.dtype.names or ()}


PART_ROWS = 4096
Form = TypeVar("Form", PacketForm, SweepForm)


class JournalFile:
    """The journal stays open while its walk is in use, so it can be read after it is sealed."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("rb")
        self._lock = threading.Lock()
        weakref.finalize(self, self.file.close)

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self.file.seek(offset)
            return self.file.read(size)


class _RowIndex(Generic[Form]):
    """Where the rows of one stream lie: 24 bytes of memory for each record."""

    def __init__(self, journal: JournalFile) -> None:
        self.forms: dict[Form, Form] = {}
        self._journal = journal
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
            yield form, self._journal.read(offset, count * form.dtype.itemsize)
            wanted = wanted[count:]


class JournalPackets(_RowIndex[PacketForm], Series[Packets]):
    def read(self, rows: slice) -> Packets:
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


class JournalSweeps(_RowIndex[SweepForm], Series[Sweeps]):
    def read(self, rows: slice) -> Sweeps:
        runs = self.runs(rows) or [(form, np.empty(0, form.dtype)) for form in self.forms]
        return runs[0][0].block(runs[0][1]) if runs else Sweeps.empty()

    @property
    def frequency_hz(self) -> NDArray[np.float64]:
        return self[:0].frequency_hz
