"""Packets and sweeps as the bodies of journal records: their form, then their rows."""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, Packets, Sweeps

_SHAPE = struct.Struct("<HHH")
_BINS = struct.Struct("<I")


@dataclass(frozen=True)
class PacketForm:
    """The tones, rx and streams of a block of packets, then its subcarriers."""

    prefix: bytes

    @classmethod
    def of(cls, packets: Packets) -> Self:
        subcarriers = packets.subcarriers.astype("<i2").tobytes()
        return cls(_SHAPE.pack(*packets.largest_shape) + subcarriers)

    @classmethod
    def leading(cls, body: bytes) -> Self:
        return cls(body[: _SHAPE.size + 2 * _SHAPE.unpack_from(body)[0]])

    @cached_property
    def dtype(self) -> np.dtype[np.void]:
        tones, rx, streams = _SHAPE.unpack_from(self.prefix)
        return np.dtype(
            [
                ("time_s", "<f8"),
                ("iq", "<i2", (tones, rx, streams, 2)),
                ("shape", "<u2", (3,)),
                ("rssi_dbm", "<f4", (rx,)),
                ("header", HEADER),
            ]
        )

    def block(self, rows: NDArray[np.void]) -> Packets:
        subcarriers = np.frombuffer(self.prefix, "<i2", offset=_SHAPE.size)
        return Packets(subcarriers=subcarriers, **_columns(rows))


@dataclass(frozen=True)
class SweepForm:
    """The number of bins, then their frequencies."""

    prefix: bytes

    @classmethod
    def of(cls, sweeps: Sweeps) -> Self:
        frequency_hz = sweeps.frequency_hz.astype("<f8")
        return cls(_BINS.pack(len(frequency_hz)) + frequency_hz.tobytes())

    @classmethod
    def leading(cls, body: bytes) -> Self:
        return cls(body[: _BINS.size + 8 * _BINS.unpack_from(body)[0]])

    @cached_property
    def dtype(self) -> np.dtype[np.void]:
        return np.dtype([("time_s", "<f8"), ("power_dbm", "<f4", _BINS.unpack_from(self.prefix))])

    def block(self, rows: NDArray[np.void]) -> Sweeps:
        frequency_hz = np.frombuffer(self.prefix, "<f8", offset=_BINS.size)
        return Sweeps(frequency_hz=frequency_hz, **_columns(rows))


def as_rows(form: PacketForm | SweepForm, block: Packets | Sweeps) -> NDArray[np.void]:
    rows = np.empty(len(block), form.dtype)
    for name in form.dtype.names or ():
        rows[name] = getattr(block, name)
    return rows


def _columns(rows: NDArray[np.void]) -> dict[str, NDArray[Any]]:
    return {name: rows[name].copy() for name in rows.dtype.names or ()}
