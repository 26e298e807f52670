"""Choosing, after the fact, whose packets are analysed."""

from dataclasses import replace
from functools import partial

from sightwalk.core.measurements import Packets, Walk
from sightwalk.core.walks.mapped import MappedPackets


class _Reflagged(MappedPackets):
    """Its source has the flags as they were recorded."""


def with_transmitter(walk: Walk, transmitter: int | None) -> Walk:
    """Flag packets, as they are read, by this choice. None goes back to the flags as recorded."""
    packets = walk.packets.source if isinstance(walk.packets, _Reflagged) else walk.packets
    if transmitter is not None:
        packets = _Reflagged(packets, partial(Packets.heard_from, transmitter=transmitter))
    return replace(walk, packets=packets, info=replace(walk.info, transmitter=transmitter))
