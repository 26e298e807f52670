"""Packets and sweeps as the bodies of journal records: their form, then their rows."""

import json
import struct
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, Layout, Layouts, Packets, Sweeps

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
        return tuple(Layout(tuple(numbers), *rest) for numbers, *rest in json.loads(text))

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
