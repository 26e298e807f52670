"""Recordings as named arrays: the way in for CSI from any radio."""

from pathlib import Path

import numpy as np

from sightwalk.core.formats.timeline import duration_of
from sightwalk.core.measurements import Packets, Presses, Walk


def read_npz(path: Path) -> Walk:
    with np.load(path) as arrays:
        time_s, los = arrays["time_s"], arrays["los"]
        packets = Packets.of(time_s, arrays["iq"], arrays["rssi_dbm"], arrays["subcarriers"])
    changes = np.flatnonzero(np.diff(los, prepend=-2))
    duration_s = duration_of(time_s)
    return Walk(
        duration_s, packets, labels=Presses(time_s[changes], los[changes]).labels(duration_s)
    )
