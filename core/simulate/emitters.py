"""Simulated transmitters: where in frequency each one sends, and when."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements.channels import MHZ as MHZ
from sightwalk.core.measurements.channels import Channel, WifiBand, wifi_mhz

CHIP_RATE_HZ = 11e6  # of 802.11b


@dataclass(frozen=True)
class Emitter:
    """A transmitter that sends in bursts, each on one of its channels."""

    channels_hz: tuple[float, ...]
    width_hz: float  # of the flat top
    skirt_db_per_mhz: float
    duty: float = 1.0
    burst_s: float = 1e-3
    pedestal_hz: float = 0.0  # the half-width of the sidebands round an analog carrier
    wander_hz: float = 0.0  # the spread of a magnetron's frequency from burst to burst
    mains_hz: float = 0.0  # if set, it sends for `duty` of each mains cycle
    dsss: bool = False  # its top is not flat, but the main lobe of 802.11b's sinc

    def shape_db(self, offset_hz: NDArray[np.float64], rbw_hz: float) -> NDArray[np.float64]:
        """Give the level that a filter of this width reads beside the channel, 0 dB at its top."""
        beyond_mhz = np.maximum(np.abs(offset_hz) - (self.width_hz + rbw_hz) / 2, 0) / MHZ
        shape_db = -self.skirt_db_per_mhz * beyond_mhz
        if self.dsss:
            lobe = np.abs(np.sinc(np.minimum(np.abs(offset_hz), self.width_hz / 2) / CHIP_RATE_HZ))
            return np.asarray(shape_db + 20 * np.log10(lobe))
        if self.pedestal_hz:
            return np.maximum(shape_db, -15 - 12 * (offset_hz / self.pedestal_hz) ** 2)
        return shape_db

    def tuning_hz(
        self, time_s: NDArray[np.float64], rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """Give the frequency in use at each of some rising times, NaN while it is silent."""
        slot = np.floor(time_s / self.burst_s + rng.random())
        burst = np.cumsum(np.diff(slot, prepend=slot[:1]) > 0)
        count = int(burst.max(initial=0)) + 1
        centre_hz = rng.choice(self.channels_hz, count) + rng.normal(0, self.wander_hz, count)
        if self.mains_hz:
            turn = (time_s * self.mains_hz + rng.random()) % 1
        else:
            turn = rng.random(count)[burst]
        return np.where(turn < self.duty, centre_hz[burst], np.nan)


def wifi(channel: int, duty: float = 0.08) -> Emitter:
    """Make traffic on a 20 MHz channel of 2.4 GHz."""
    return wifi_on(Channel(WifiBand.GHZ_2_4, channel, wifi_mhz(channel) or 0), duty)


def wifi_on(channel: Channel, duty: float = 0.08, *, dsss: bool = False) -> Emitter:
    """Make traffic on any channel. OFDM leaves 3.4 MHz of its width free."""
    width_mhz = 20 if dsss else channel.width_mhz - 3.4
    return Emitter((channel.centre_hz,), width_mhz * MHZ, 6, duty, 0.5e-3, dsss=dsss)


def comb(first_mhz: float, step_mhz: float, count: int) -> tuple[float, ...]:
    return tuple((first_mhz + step_mhz * channel) * MHZ for channel in range(count))


EMITTERS = {
    "analog camera": Emitter((2468 * MHZ,), 1.5 * MHZ, 14, pedestal_hz=7 * MHZ),
    "video sender": Emitter((2428 * MHZ,), 7 * MHZ, 5, duty=0.95),
    "cordless phone": Emitter((2409 * MHZ,), 1.2 * MHZ, 18, duty=0.4, burst_s=5e-3),
    "bluetooth": Emitter(comb(2402, 1, 79), 0.8 * MHZ, 28, duty=0.7, burst_s=625e-6),
    "game controller": Emitter(comb(2404, 6, 13), 1.5 * MHZ, 20, duty=0.6, burst_s=2e-3),
    "zigbee sensor": Emitter((2450 * MHZ,), 2 * MHZ, 14, duty=0.15, burst_s=3e-3),
    "microwave oven": Emitter((2456 * MHZ,), 4 * MHZ, 5, 0.5, wander_hz=5 * MHZ, mains_hz=50),
    "wifi 1": wifi(1),
    "wifi 6": wifi(6),
    "wifi 11": wifi(11),
}
