"""A packet as its links. Each is scored apart, so a model takes any number of antennas."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Layout, Packets
from sightwalk.core.measurements.cleaning import Slice, ToneLayout, whole

# A chain so far under the strongest (a judgement) has no antenna, and would always look blocked.
_DEAD_CHAIN_DB = 20

Cut = Callable[[Layout], Sequence[Slice]]  # gives the channels that a network takes from a link


@dataclass(frozen=True)
class Links:
    """One slice of the links, in a block of packets, that have one layout."""

    layout: ToneLayout
    where: NDArray[np.bool_]  # [link, packet]
    iq: NDArray[np.int16]  # [row, tone, (re, im)]; a row for each true `where`, in order
    rssi_dbm: NDArray[np.float32]  # [row]
    number: int  # of this slice, from the lowest
    slices: int  # that each of these links has


def present(packets: Packets) -> NDArray[np.bool_]:
    """Say which links [link, packet] each packet has."""
    _, rx, streams = packets.largest_shape
    chain, stream = np.divmod(np.arange(rx * streams)[:, None], streams)
    return np.asarray((chain < packets.shape[:, 1]) & (stream < packets.shape[:, 2]))


def hearing(packets: Packets) -> NDArray[np.bool_]:
    """Say which chains [packet, rx] hear the signal. With no RSSI, all are taken to."""
    rssi_dbm = np.fmax(packets.rssi_dbm, -1000)  # for NaN
    return np.asarray(rssi_dbm >= rssi_dbm.max(axis=1, keepdims=True) - _DEAD_CHAIN_DB)


def alive(packets: Packets) -> NDArray[np.bool_]:
    """Say which links [link, packet] are present, and on a chain that hears the signal."""
    return present(packets) & np.repeat(hearing(packets).T, packets.largest_shape[2], axis=0)


def with_blanks_filled(packets: Packets) -> Packets:
    """Where a packet lacks a core or a stream, its first link with any CSI stands in for the zeros.

    Only radios that state their layouts lose single links. Others' packets stay as they are.
    """
    _, tones, rx, streams, _ = packets.iq.shape
    if not packets.stated_layouts or rx * streams < 2:
        return packets
    pairs = np.ascontiguousarray(packets.iq).view(np.int32).reshape(-1, tones, rx * streams)
    filled = pairs.any(axis=1)
    row, link = np.nonzero(present(packets).T & ~filled)
    if not len(row):
        return packets
    pairs = pairs.copy()
    pairs[row, :, link] = pairs[row, :, filled.argmax(axis=1)[row]]
    return replace(packets, iq=pairs.view(np.int16).reshape(packets.iq.shape))


def by_layout(packets: Packets, chosen: NDArray[np.bool_], cut: Cut = whole) -> Iterator[Links]:
    """Gather the measured tones of the `chosen` links [link, packet], slice by slice."""
    # Each (re, im) pair moves as one 32-bit word, which is several times faster.
    pairs = np.ascontiguousarray(with_blanks_filled(packets).iq).view(np.int32)
    by_link = pairs.reshape(len(packets), pairs.shape[1], -1).transpose(2, 0, 1)
    rssi_dbm = np.repeat(packets.rssi_dbm.T, packets.largest_shape[2], axis=0)
    for layout, rows in packets.layouts.groups():
        where, tones, parts = chosen & rows, len(layout.subcarriers), cut(layout)
        iq = np.ascontiguousarray(by_link[:, :, :tones][where]).view(np.int16).reshape(-1, tones, 2)
        for number, part in enumerate(parts):
            yield Links(part.tones, where, part.of(iq), rssi_dbm[where], number, len(parts))


def link_digests(packets: Packets) -> NDArray[np.uint64]:
    """Hash the CSI of each [packet, link]. Zeros add nothing, so padding changes no digest."""
    _, tones, rx, streams, _ = packets.iq.shape
    pairs = np.ascontiguousarray(packets.iq, "<i2").view("<u4")
    by_link = pairs.reshape(len(packets), tones, rx * streams)
    return np.asarray(np.einsum("ptl,tl->pl", by_link, _hash_weights(tones, rx, streams)))


def packet_digests(packets: Packets) -> NDArray[np.uint64]:
    """Model files store these, so the way that they are worked out must never change."""
    return np.asarray(link_digests(packets).sum(axis=1))


@lru_cache(maxsize=16)
def _hash_weights(tones: int, rx: int, streams: int) -> NDArray[np.uint64]:
    """Give each place [tone, link] an odd number that looks random."""
    by_link = [
        hashlib.shake_128(b"%d %d" % link).digest(8 * tones) for link in np.ndindex(rx, streams)
    ]
    weights = np.frombuffer(b"".join(by_link), "<u8").reshape(rx * streams, tones)
    return np.asarray(weights.T | np.uint64(1))
