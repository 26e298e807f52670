"""Glimpses of one link in each of many rooms, for a network to learn propagation from.

A room's echoes follow from its size and its walls, as sound does (Eyring's formula). The direct
path follows from the distance. Nothing here is fitted to measurements.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import SUBCARRIER_SPACING_HZ
from sightwalk.core.simulate.multipath import WAVELENGTH_M, complex_normal, turn

_LIGHT_M_PER_S = 3e8
_POWER_AT_1M_DBM = -28.0  # 12 dBm sent, in free space
_RADIOS_DIFFER_DB = 6.0
_DIRECT_GAIN_DB = 10.0  # upright antennas favour the direct path, which also keeps its polarisation
_ECHOES = 32
_LONGEST_DELAY_S = 2e-6
_DELAY_STEPS = 2000


@dataclass(frozen=True)
class SimulatedLinks:
    channel: NDArray[np.complex64]  # [glimpse, packet, tone]; of unit power on average over fading
    power_dbm: NDArray[np.float64]  # [glimpse], that unit
    los: NDArray[np.bool_]  # [glimpse]


def draw_links(
    rng: np.random.Generator,
    count: int,
    time_s: NDArray[np.float64],
    subcarriers: NDArray[np.int16],
) -> SimulatedLinks:
    """Draw links that are LOS and NLOS by turns, each seen at these times."""
    los = np.arange(count) % 2 == 0
    length_m = _log_uniform(rng, 4, 30, count)
    width_m = length_m * rng.uniform(0.3, 1, count)
    height_m = 2.5 + rng.random(count) * length_m / 12
    volume_m3 = length_m * width_m * height_m
    surface_m2 = 2 * (length_m * width_m + (length_m + width_m) * height_m)
    decay_m = 4 * volume_m3 / surface_m2 / -np.log(1 - rng.uniform(0.2, 0.5, count))

    # Most blocked links go through a wall, which weakens every path. The rest go through a body.
    wall = ~los & (rng.random(count) < 0.7)
    distance_m = rng.uniform(1, length_m) + wall * rng.uniform(0, 5, count)
    direct_db = rng.normal(_DIRECT_GAIN_DB, 3, count) - ~los * rng.uniform(8, 25, count)
    direct = 10 ** (direct_db / 10) / distance_m**2
    echoes = 4 * np.pi * decay_m / volume_m3 * np.exp(-distance_m / decay_m)
    at_1m_dbm = rng.normal(_POWER_AT_1M_DBM, _RADIOS_DIFFER_DB, count) - wall * rng.uniform(
        3, 15, count
    )

    # Echoes from another room build up before they decay.
    decay_s = decay_m[:, None] / _LIGHT_M_PER_S
    rise_s = decay_s * (1e-3 + (wall * rng.random(count))[:, None])
    delay_s = rng.random((count, _ECHOES)) * (5 * decay_s + 2 * rise_s)
    share = np.exp(-delay_s / decay_s) * -np.expm1(-delay_s / rise_s)
    power = np.c_[direct, echoes[:, None] * share / share.sum(axis=1, keepdims=True)]
    gain = np.sqrt(power / (direct + echoes)[:, None]).astype(np.complex64)
    gain[:, 1:] *= complex_normal(rng, count, _ECHOES)

    channel = _moving(rng, gain, time_s) @ _by_tone(np.c_[np.zeros(count), delay_s], subcarriers)
    return SimulatedLinks(channel, at_1m_dbm + 10 * np.log10(direct + echoes), los)


def _moving(
    rng: np.random.Generator, gain: NDArray[np.complex64], time_s: NDArray[np.float64]
) -> NDArray[np.complex64]:
    """Turn each path's phase [glimpse, packet, path] as a receiver that stands or walks would."""
    swaying, walking = _log_uniform(rng, 0.002, 0.3, len(gain)), rng.uniform(0.3, 1.5, len(gain))
    speed_m_per_s = np.where(rng.random(len(gain)) < 0.6, swaying, walking)
    doppler_hz = speed_m_per_s[:, None] / WAVELENGTH_M * np.cos(np.pi * rng.random(gain.shape))
    return np.asarray(gain[:, None] * turn(np.einsum("gp,t->gtp", doppler_hz, time_s)))


def _by_tone(delay_s: NDArray[np.float64], subcarriers: NDArray[np.int16]) -> NDArray[np.complex64]:
    """Give each path's turn [glimpse, path, tone], from a table of delays."""
    table_s = np.linspace(0, _LONGEST_DELAY_S, _DELAY_STEPS + 1)
    table = turn(np.einsum("d,t->dt", -table_s, subcarriers * SUBCARRIER_SPACING_HZ))
    rows = np.rint(delay_s / table_s[1]).astype(int)
    return np.asarray(np.take(table, rows, axis=0, mode="clip"))


def _log_uniform(
    rng: np.random.Generator, low: float, high: float, count: int
) -> NDArray[np.float64]:
    return np.exp(rng.uniform(np.log(low), np.log(high), count))
