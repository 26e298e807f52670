"""The odd records that real logs hold, for a simulated walk that has none."""

import numpy as np

from sightwalk.core.measurements import Packets
from sightwalk.core.radios.atheros.record import NO_RSSI, NOISE_FLOOR_DBM
from sightwalk.core.radios.clock import CLOCK_WRAP_US

SHARE = 0.01  # of packets, for each quirk
WRAP_AFTER_US = 2_000_000
RETRY_BIT = 0x0800
OVERSIZED_PAYLOAD_BYTES = 1924  # the first half of an upload that spans two buffers
JUNK_STREAMS = 9  # with no CSI, the count of streams means nothing


def with_quirks(packets: Packets, seed: int) -> Packets:
    """Add a clock wrap, retries, fewer streams, missing CSI, and absent or negative RSSI."""
    rng = np.random.default_rng(seed)
    retried = rng.random(len(packets)) < SHARE
    odd = packets[np.repeat(np.arange(len(packets)), 1 + retried)]
    header, shape, iq, rssi_dbm = odd.header, odd.shape, odd.iq, odd.rssi_dbm

    again = np.flatnonzero(retried) + np.arange(1, retried.sum() + 1)
    header["frame_control"][again] |= RETRY_BIT
    header["clock_us"][again] += 400
    header["clock_us"] += CLOCK_WRAP_US - WRAP_AFTER_US - header["clock_us"][0]
    header["clock_us"] %= CLOCK_WRAP_US

    one_stream, empty, deaf, faint = rng.random((4, len(odd))) < SHARE
    shape[one_stream, 2] = header["reported_shape"][one_stream, 2] = 1
    iq[one_stream, :, :, 1:] = 0
    shape[empty], iq[empty] = 0, 0
    header["reported_shape"][empty, 2] = JUNK_STREAMS
    header["payload_bytes"][empty] = OVERSIZED_PAYLOAD_BYTES
    last_rx = rssi_dbm.shape[1]
    header["raw_rssi"][faint, last_rx], rssi_dbm[faint, -1] = -1, NOISE_FLOOR_DBM - 1
    header["raw_rssi"][deaf, last_rx], rssi_dbm[deaf, -1] = NO_RSSI, np.nan
    return odd
