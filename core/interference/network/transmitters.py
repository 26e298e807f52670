"""Invents transmitters to train on: far more varied than any one site's, and like no real model.

The ranges here are judgements. Each is meant to be wider than what the field brings.
"""

from dataclasses import dataclass, replace
from math import exp, hypot, log

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

# How often each kind is invented.
KINDS = {
    "analog": 0.18,
    "digital": 0.12,
    "bursty": 0.14,
    "few channels": 0.14,
    "comb": 0.14,
    "dense hopper": 0.12,
    "oven": 0.12,
    "sweeper": 0.04,
}
ALIKE = 0.88  # the cosine of two devices' use of the band, over which only duty tells them apart
ALIKE_DUTY_RATIO = 4.0


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return exp(rng.uniform(log(low), log(high)))


@dataclass(frozen=True, eq=False)
class Transmitter:
    channels_mhz: NDArray[np.float64]  # each burst takes one of these
    width_mhz: float  # of the flat top
    skirt_mhz: float  # beyond the top, at which it is 20 dB down
    skirt_power: float = 1.0  # 1 for straight skirts in dB, 2 for a bell
    duty: float = 1.0
    burst_bins: float = 1.0  # that the analyzer passes during one burst
    shoulder: tuple[float, float, float] = (0.0, 0.0, 2.0)  # depth in dB, reach in MHz, power
    sidebands: tuple[float, float] = (0.0, 0.0)  # depth in dB, offset in MHz
    wander_mhz: float = 0.0  # from burst to burst
    spread_db: float = 0.0  # from burst to burst
    mains_hz: float = 0.0  # if set, it sends for `duty` of each mains cycle
    chirp_mhz: float = 0.0  # over that part of the cycle
    drift_mhz: float = 0.5  # from one day to another
    is_wifi: bool = False

    def shape_db(self, offset_mhz: NDArray[np.float32], rbw_mhz: float) -> NDArray[np.float32]:
        """Give the level that a filter of this width reads beside the channel, 0 dB at its top."""

        def line_db(apart_mhz: NDArray[np.floating]) -> NDArray[np.float32]:
            beyond = np.maximum(np.abs(apart_mhz) - (self.width_mhz + rbw_mhz) / 2, 0)
            skirt_mhz = hypot(self.skirt_mhz, rbw_mhz / 2)
            return np.asarray(-20 * (beyond / skirt_mhz) ** self.skirt_power)

        shape_db = line_db(offset_mhz)
        depth_db, reach_mhz, power = self.shoulder
        if depth_db:
            shoulder_db = -depth_db - 12 * (np.abs(offset_mhz) / reach_mhz) ** power
            shape_db = np.maximum(shape_db, shoulder_db)
        depth_db, apart_mhz = self.sidebands
        if depth_db:
            shape_db = np.maximum(shape_db, line_db(np.abs(offset_mhz) - apart_mhz) - depth_db)
        return np.maximum(shape_db, -150)

    def occupancy(self, mhz: NDArray[np.float64], blur_mhz: float) -> NDArray[np.float64]:
        """Give roughly the share of time for which it fills each frequency."""
        width_mhz = hypot((self.width_mhz + self.skirt_mhz / 2) / 3, blur_mhz)
        spread_mhz = hypot(width_mhz, self.wander_mhz, self.chirp_mhz / 3, self.drift_mhz)
        bells = np.exp(
            -0.5 * np.minimum(((mhz - self.channels_mhz[:, None]) / spread_mhz) ** 2, 99)
        )
        return np.asarray(self.duty * width_mhz / spread_mhz * bells.mean(axis=0))

    def on_another_analyzer(self, rng: Generator) -> "Transmitter":
        """Give it as a standard, or an analyzer of another pace and filter, would show it."""
        return replace(
            self,
            width_mhz=self.width_mhz
            * log_uniform(rng, *((0.9, 1.1) if self.is_wifi else (0.7, 1.4))),
            skirt_mhz=self.skirt_mhz * log_uniform(rng, 0.5, 2),
            skirt_power=rng.uniform(1, 2),
            duty=min(self.duty * log_uniform(rng, 0.3, 3), 1) if self.duty < 0.9 else self.duty,
            burst_bins=_burst_bins(rng),
        )


def invent_wifi(rng: Generator, centre_mhz: float, duty: float, burst_bins: float) -> Transmitter:
    """Invent OFDM in a 20 MHz channel or, now and then, the rounder DSSS."""
    round_top = rng.random() < 0.15
    return Transmitter(
        np.array([centre_mhz]),
        rng.uniform(2, 8) if round_top else rng.uniform(15, 18.5),
        rng.uniform(5, 8) if round_top else log_uniform(rng, 1.2, 10),
        2.0 if round_top else rng.uniform(0.8, 1.3),
        duty,
        burst_bins,
        shoulder=(rng.uniform(15, 35), rng.uniform(12, 20), 2) if rng.random() < 0.4 else (0, 0, 2),
        spread_db=rng.choice([0, 1, 3, 6]),
        drift_mhz=0.0,
        is_wifi=True,
    )


def invent_device(rng: Generator, low_mhz: float, high_mhz: float, scale: float) -> Transmitter:
    """Invent a device in a range. Its widths are `scale` times those usual at 2.4 GHz."""

    def mhz(low: float, high: float) -> float:
        return scale * log_uniform(rng, low, high)

    span_mhz = high_mhz - low_mhz
    narrow = Transmitter(
        rng.uniform(low_mhz + 0.02 * span_mhz, high_mhz - 0.02 * span_mhz, 1),
        mhz(0.2, 3),
        mhz(0.4, 3),
        rng.choice([1, 1, 1, 0.7, 1.5, 2]),
        burst_bins=_burst_bins(rng),
        spread_db=rng.choice([0, 0, 1, 2.5]),
        drift_mhz=0.5 * scale,
    )
    hopper = replace(narrow, duty=log_uniform(rng, 0.2, 1) ** 0.7, drift_mhz=0.25 * scale)
    match rng.choice(list(KINDS), p=list(KINDS.values())):
        case "analog":
            shoulder = (rng.uniform(8, 32), mhz(2.5, 12), rng.choice([0.7, 1, 2, 2]))
            return replace(
                narrow,
                shoulder=shoulder if rng.random() < 0.75 else narrow.shoulder,
                sidebands=(rng.uniform(10, 35), mhz(3, 7)) if rng.random() < 0.3 else (0, 0),
                wander_mhz=mhz(0.1, 1) * (rng.random() < 0.3),
            )
        case "digital":
            duty = min(rng.uniform(0.4, 1.3), 1)
            width_mhz = mhz(2.5, 14) if duty < 1 or rng.random() < 0.6 else mhz(10, 45)
            return replace(narrow, width_mhz=width_mhz, skirt_mhz=mhz(1, 9), duty=duty)
        case "bursty":
            return replace(narrow, width_mhz=mhz(0.4, 5), duty=log_uniform(rng, 0.04, 0.7))
        case "few channels":
            channels_mhz = rng.uniform(low_mhz, high_mhz, rng.integers(2, 7))
            return replace(hopper, channels_mhz=channels_mhz, width_mhz=mhz(0.5, 5))
        case "comb":
            channels_mhz = _comb(rng, low_mhz, high_mhz, mhz(2, 9), scale)
            kept = rng.random(len(channels_mhz)) < rng.choice([1, 1, 0.7, 0.45])
            kept[rng.integers(len(kept))] = True
            return replace(hopper, channels_mhz=channels_mhz[kept], width_mhz=mhz(0.5, 3))
        case "dense hopper":
            channels_mhz = _comb(rng, low_mhz, high_mhz, scale * rng.choice([1, 1, 0.86, 2]), scale)
            return replace(
                hopper, channels_mhz=channels_mhz, width_mhz=mhz(0.4, 1.5), skirt_mhz=mhz(0.4, 1.8)
            )
        case "oven":
            return replace(
                narrow,
                width_mhz=mhz(1, 10),
                skirt_mhz=mhz(1.5, 9),
                duty=rng.uniform(0.3, 0.6),
                wander_mhz=mhz(1.5, 8),
                spread_db=rng.uniform(0, 4),
                mains_hz=rng.choice([0, 50, 60]),
                chirp_mhz=mhz(2, 15) * rng.choice([-1, 0, 0, 1]),
                drift_mhz=1.8 * scale,
            )
        case _:
            channels_mhz = narrow.channels_mhz + mhz(4, 30) * np.linspace(-1, 1, 80)
            return replace(hopper, channels_mhz=channels_mhz, width_mhz=mhz(0.5, 6))


def invent_twin(rng: Generator, device: Transmitter, scale: float) -> Transmitter:
    """Invent a device that is easily taken for another."""
    one_channel = rng.choice(device.channels_mhz, 1)
    match rng.integers(4):
        case 0 if len(device.channels_mhz) > 1:
            return replace(device, channels_mhz=one_channel, duty=log_uniform(rng, 0.05, 1))
        case 1:
            other = invent_device(rng, one_channel[0] - scale, one_channel[0] + scale, scale)
            return replace(other, channels_mhz=one_channel)
        case _:
            shift_mhz = scale * rng.choice([-1, 1]) * rng.uniform(2.5, 8)
            return replace(device, channels_mhz=device.channels_mhz + shift_mhz)


def are_alike(one: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    """Tell from two occupancies whether no method could tell the devices apart in the field."""
    cosine = one @ other / np.sqrt((one @ one) * (other @ other))
    return bool(cosine > ALIKE and abs(log(one.max() / other.max())) < log(ALIKE_DUTY_RATIO))


def _burst_bins(rng: Generator) -> float:
    return 1.0 if rng.random() < 0.6 else log_uniform(rng, 1, 8)


def _comb(
    rng: Generator, low_mhz: float, high_mhz: float, step_mhz: float, scale: float
) -> NDArray[np.float64]:
    span_mhz = min(high_mhz - low_mhz, 90 * scale) * min(rng.uniform(0.3, 1.6), 0.93)
    first_mhz = rng.uniform(low_mhz, high_mhz - span_mhz)
    return first_mhz + step_mhz * np.arange(max(span_mhz // step_mhz, 2))
