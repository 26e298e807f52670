"""Packets that are changed as they are read, with no copy made."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Packets, PacketSeries, Series, Walk


class PacketView(Series[Packets]):
    """Has the times and shapes of its source. A subclass gives `read` and `without_csi`."""

    source: PacketSeries

    def __len__(self) -> int:
        return len(self.source)

    @property
    def subcarriers(self) -> NDArray[np.int16]:
        return self.source.subcarriers

    @property
    def largest_shape(self) -> tuple[int, int, int]:
        return self.source.largest_shape

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self.source.times(rows)


class MappedPackets(PacketView):
    def __init__(self, source: PacketSeries, change: Callable[[Packets], Packets]) -> None:
        self.source, self.change = source, change

    def read(self, rows: slice) -> Packets:
        return self.change(self.source[rows])

    def without_csi(self, rows: slice = slice(None)) -> Packets:
        return self.change(self.source.without_csi(rows))


class _Reflagged(MappedPackets):
    """Its source has the flags as they were recorded."""

    def __init__(self, source: PacketSeries, transmitter: int) -> None:
        super().__init__(source, partial(Packets.heard_from, transmitter=transmitter))
        self._transmitter = transmitter

    def key_parts(self) -> object:
        return self.source, self._transmitter


def with_transmitter(walk: Walk, transmitter: int | None) -> Walk:
    """Flag packets, as they are read, by this choice. None goes back to the flags as recorded."""
    packets = walk.packets.source if isinstance(walk.packets, _Reflagged) else walk.packets
    if transmitter is not None:
        packets = _Reflagged(packets, transmitter)
    return replace(walk, packets=packets, info=replace(walk.info, transmitter=transmitter))
