"""Generic signatures: what the standards say that Wi-Fi, Zigbee and Bluetooth look like."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.signatures.signature import MHZ, Signature
from sightwalk.core.measurements import Sweeps, to_dbm, to_mw

# Corners of a spectrum: MHz from the channel's centre, and dB under its top.
Outline = tuple[tuple[float, float], ...]

# IEEE 802.11 OFDM fills 16.6 MHz. Its mask allows -20 dB at 11 MHz and -28 dB at 20 MHz.
OFDM: Outline = ((0, 0), (8.5, 0), (11, -24), (20, -36), (30, -70))
# The same through a wide resolution filter, or from an overdriven amplifier.
SOFT_OFDM: Outline = ((0, 0), (8, 0), (36, -70))
# 802.11b at 11 Mchip/s, as in most beacons: a sinc, filtered to under -30 dB from 11 MHz.
DSSS: Outline = ((0, 0), (3, -1), (6, -6), (8, -15), (10, -29), (11, -35), (22, -70))
# IEEE 802.15.4 half-sine O-QPSK at 2 Mchip/s, seen through a filter of about 600 kHz.
OQPSK: Outline = ((0, 0), (0.6, -2), (1.1, -9), (1.5, -19), (2.2, -25), (3.5, -36), (7, -70))
WIDE_OQPSK: Outline = ((0, 0), (1.2, -1), (2.5, -18), (6, -70))  # through a wider one
# Bluetooth GFSK, whose 20 dB bandwidth is at most 1 MHz, through a filter of about 600 kHz.
GFSK: Outline = ((0, 0), (0.3, -1), (0.8, -15), (2, -45), (3, -70))

PLOT_HZ = np.arange(2380, 2510.1, 0.25) * MHZ


@dataclass(frozen=True)
class Standard:
    channels_mhz: tuple[int, ...]  # it hops evenly over these
    outlines: tuple[Outline, ...]  # the forms that it may take
    duty: float  # only typical
    usual: bool = False  # one of the channels that most sites plan on

    def levels_db(self, outline: Outline, frequency_hz: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give the level [channel, bin] of a burst."""
        offset_mhz = np.abs(frequency_hz / MHZ - np.array(self.channels_mhz)[:, None])
        corners_mhz, corners_db = np.transpose(outline)
        return np.asarray(np.interp(offset_mhz, corners_mhz, corners_db, right=-200))

    @property
    def centre_mhz(self) -> float:
        return float(np.mean(self.channels_mhz))

    def fits(self, frequency_hz: NDArray[np.float64]) -> bool:
        """Tell whether a sweep of this range reaches at least half of its channels."""
        low, high = frequency_hz[[0, -1]] / MHZ
        return bool(np.mean([low <= mhz <= high for mhz in self.channels_mhz]) >= 0.5)


def _wifi(channel: int) -> Standard:
    return Standard((2407 + 5 * channel,), (OFDM, SOFT_OFDM, DSSS), 0.05, channel in {1, 6, 11})


WIFI = {f"Wi-Fi channel {channel}": _wifi(channel) for channel in range(1, 14)}
STANDARDS = {
    **WIFI,
    **{
        f"Zigbee channel {n}": Standard((2350 + 5 * n,), (OQPSK, WIDE_OQPSK), 0.1)
        for n in range(11, 27)
    },
    "Bluetooth": Standard(tuple(range(2402, 2481)), (GFSK,), 0.7),
}


def channels_near(key: str, mhz: float) -> list[str]:
    """Name the Wi-Fi channels whose centres lie this close to one's, itself included."""
    return [near for near in WIFI if abs(WIFI[near].centre_mhz - WIFI[key].centre_mhz) <= mhz]


def generic_signature(key: str, name: str = "") -> Signature:
    """Draw a standard as a reference with one sweep for each of its channels."""
    standard = STANDARDS[key]
    burst_dbm = standard.levels_db(standard.outlines[0], PLOT_HZ) - 45
    power_dbm = to_dbm(to_mw(burst_dbm) + to_mw(-100)).astype(np.float32)
    reference = Sweeps(np.arange(len(power_dbm), dtype=np.float64), PLOT_HZ, power_dbm)
    return Signature(name or key, reference, standard=key, source="computed from its standard")
