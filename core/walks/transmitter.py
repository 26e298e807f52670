"""Choosing, after the fact, whose packets are analysed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Packets, PacketSeries, Walk


def with_transmitter(walk: Walk, transmitter: int | None) -> Walk:
    """Flag packets, as they are read, by this choice. None goes back to the flags as recorded."""
    recorded = walk.packets.recorded if isinstance(walk.packets, _HeardFrom) else walk.packets
    packets = recorded if transmitter is None else _HeardFrom(recorded, transmitter)
    return replace(walk, packets=packets, info=replace(walk.info, transmitter=transmitter))


@dataclass(frozen=True, eq=False)
class _HeardFrom:
    recorded: PacketSeries
    transmitter: int

    def __len__(self) -> int:
        return len(self.recorded)

    def __getitem__(self, rows: slice) -> Packets:
        return self.recorded[rows].heard_from(self.transmitter)

    @property
    def subcarriers(self) -> NDArray[np.int16]:
        return self.recorded.subcarriers

    @property
    def largest_shape(self) -> tuple[int, int, int]:
        return self.recorded.largest_shape

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self.recorded.times(rows)

    def without_csi(self, rows: slice = slice(None)) -> Packets:
        return self.recorded.without_csi(rows).heard_from(self.transmitter)
