"""A number for each packet's CSI, the same in any file, under any name, time or RSSI."""

import hashlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Packets


def link_digests(packets: Packets) -> NDArray[np.uint64]:
    """Give [packet, link]. Zeros add nothing, so padding does not change a digest."""
    _, tones, rx, streams, _ = packets.iq.shape
    pairs = np.ascontiguousarray(packets.iq, "<i2").view("<u4")
    by_link = pairs.reshape(len(packets), tones, rx * streams)
    return np.asarray(np.einsum("ptl,tl->pl", by_link, _weights(tones, rx, streams)))


def packet_digests(packets: Packets) -> NDArray[np.uint64]:
    """Model files store these, so the way that they are worked out must never change."""
    return np.asarray(link_digests(packets).sum(axis=1))


@lru_cache(maxsize=16)
def _weights(tones: int, rx: int, streams: int) -> NDArray[np.uint64]:
    """Give each place [tone, link] an odd number that looks random."""
    by_link = [
        hashlib.shake_128(b"%d %d" % link).digest(8 * tones) for link in np.ndindex(rx, streams)
    ]
    weights = np.frombuffer(b"".join(by_link), "<u8").reshape(rx * streams, tones)
    return np.asarray(weights.T | np.uint64(1))
