"""Where Wi-Fi's channels end: the skirts that they may have, and what ends where they do not."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.search.bursts import WIFI_RANGES_HZ, Cells, Patch, stretches
from sightwalk.core.interference.search.emissions import Levels
from sightwalk.core.interference.signature import MHZ
from sightwalk.core.interference.unknowns import SURE_NATS, Kind
from sightwalk.core.measurements.channels import WIFI_CHANNELS

# IEEE 802.11's transmit mask, in channel widths from the centre and dB. It is flat beyond 1.5
# widths, where real skirts go on falling.
MASK = ((0.45, 0.55, 1, 1.5, 2), (0, -20, -28, -40, -100))
# These are judgements.
OVER_MASK_DB = 3.0  # for fading
# Close to its band, a skirt may start this little down, and fall this slowly.
SKIRT_DB, SKIRT_DB_PER_MHZ = 8.0, 1.2
PLATEAU_HZ, PLATEAU_BURSTS = 30 * MHZ, 25
ALL_OF_2_4_GHZ_HZ = 76 * MHZ

_LOW_HZ, _HIGH_HZ = np.transpose([(each.low_hz, each.high_hz) for each in WIFI_CHANNELS])
_REACHING_OUT = [
    each
    for each in WIFI_CHANNELS
    if not any(
        each.within(low_hz + each.width_mhz * MHZ, high_hz - each.width_mhz * MHZ)
        for low_hz, high_hz in WIFI_RANGES_HZ
    )
]


def skirts_db(hz: NDArray[np.float64], peak_db: Levels) -> NDArray[np.float64]:
    """Give the most that the Wi-Fi in a sweep may put in each bin, over the floor."""
    inside = np.searchsorted(np.ravel(WIFI_RANGES_HZ), hz, "right") % 2 == 1
    most_db, out_hz = np.full(len(hz), np.inf), hz[~inside]
    if not len(out_hz):
        return most_db
    out_db = np.zeros(len(out_hz))
    for edge_hz in np.ravel(WIFI_RANGES_HZ):
        top_db = peak_db[inside & (np.abs(hz - edge_hz) < 25 * MHZ)].max(initial=0)
        fall_db = SKIRT_DB + SKIRT_DB_PER_MHZ * np.abs(out_hz - edge_hz) / MHZ
        out_db = np.maximum(out_db, top_db - fall_db)
    for channel in (each for each in _REACHING_OUT if each.overlaps(hz[0], hz[-1])):
        # It is no louder than the quietest of its quarters.
        ends = np.unique(np.searchsorted(hz, np.linspace(channel.low_hz, channel.high_hz, 5)))
        if len(ends) > 2:
            level_db = np.maximum.reduceat(peak_db[: ends[-1]], ends[:-1]).min()
            widths = np.abs(out_hz - channel.centre_hz) / (channel.width_mhz * MHZ)
            out_db = np.maximum(out_db, level_db + OVER_MASK_DB + np.interp(widths, *MASK))
    most_db[~inside] = out_db
    return most_db


def plateaus(cells: Cells) -> Iterator[Patch]:
    """Find bursts of one level, spread evenly over a wide stretch that is not made of channels.

    A hopper at 5 or 6 GHz looks so, as does a jammer that pulses or sweeps.
    """
    hits = np.r_[cells.hits, np.zeros((4, len(cells.hz)), np.float32)]
    enough = (hits.sum(axis=1) >= PLATEAU_BURSTS).tolist()
    for level in filter(enough.__getitem__, range(cells.levels - 2, 2, -1)):
        for run in stretches(hits[level] > 0, cells.count(8)):
            if (run.stop - run.start) * cells.step_hz < PLATEAU_HZ:
                continue
            under, own, over = hits[[level - 2, level, level + 4], run].sum(axis=1)
            bursts = own - cells.carried[level, run].sum()
            if bursts < PLATEAU_BURSTS or over > 0.1 * own or under > 1.25 * own:
                continue
            if _is_even(cells, level, run, bursts) and _is_off_the_grid(cells, level, run, bursts):
                patch = np.zeros(cells.hits.shape, np.bool_)
                patch[level - 1 : level + 4, run] = True
                kind = Kind.HOPPER if own < 0.1 * cells.looks[run].sum() else Kind.BURSTY
                yield Patch(kind, patch, 1.5 * SURE_NATS)


def _is_even(cells: Cells, level: int, run: slice, bursts: float) -> bool:
    """Apply Kolmogorov and Smirnov's test, and look for a gap, such as parts two channels."""
    hits, looks = cells.hits[level, run], cells.looks[run] / cells.looks[run].sum()
    drift = np.abs(np.cumsum(hits / hits.sum() - looks)).max()
    gap = max((looks[each].sum() for each in stretches(hits == 0)), default=0)
    return bool(drift < 0.02 + 1.3 / np.sqrt(bursts) and gap * bursts < 9)


def _is_off_the_grid(cells: Cells, level: int, run: slice, bursts: float) -> bool:
    """Tell whether a stretch stops short, at either end, where no channel does."""
    low_hz, high_hz = cells.hz[run][[0, -1]]
    if high_hz < 3000 * MHZ:  # there a channel ends every 5 MHz
        return bool(high_hz - low_hz >= ALL_OF_2_4_GHZ_HZ)
    # The flank is long, since an echo can cut a notch in a channel.
    flank, rate = cells.count(20), cells.hits[level, run].sum() / cells.looks[run].sum()
    # A channel's last hit falls short of its edge by the guard band, and by luck.
    short_hz = 2 * MHZ + cells.step_hz + 5 * (high_hz - low_hz) / bursts
    for beyond, inward_hz in [
        (slice(max(run.start - flank, 0), run.start), low_hz - _LOW_HZ),
        (slice(run.stop, run.stop + flank), _HIGH_HZ - high_hz),
    ]:
        looks = cells.looks[beyond].sum()
        stops = looks > cells.count(5) * len(cells.level)
        stops &= cells.hits[level - 3, beyond].sum() < rate * looks / 8
        if stops and not ((inward_hz > -3 * MHZ - cells.step_hz) & (inward_hz < short_hz)).any():
            return True
    return False
