"""Emitters in a room, as a swept analyzer sees them: one bin at a time, for a moment each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Marks, Sweeps, to_dbm, to_mw
from sightwalk.core.simulate.emitters import EMITTERS, Emitter

ECHOES = 6
DELAY_SPREAD_S = 30e-9
WAVELENGTH_M = 0.125
SWAY_M_PER_S = 0.02  # of a hand that is held still
SHADOW_LENGTH_M = 2.0  # the distance over which shadowing decorrelates to 1/e


@dataclass(frozen=True)
class Analyzer:
    """By default, an RF Explorer across the 2.4 GHz band."""

    start_hz: float = 2400e6
    step_hz: float = 758_929.0
    bins: int = 112
    sweep_s: float = 0.188
    rbw_hz: float = 600e3
    floor_dbm: float = -100.0
    noise_db: float = 1.5

    @property
    def frequency_hz(self) -> NDArray[np.float64]:
        return self.start_hz + self.step_hz * np.arange(self.bins, dtype=np.float64)


@dataclass(frozen=True)
class Placed:
    """An emitter at a level: what it reads at the top of a burst, at 1 m if it has a `route`."""

    emitter: Emitter
    level_dbm: float
    route: Marks | None = None  # the analyzer's distance from it over time
    exponent: float = 2.5
    shadowing_db: float = 3.0  # along the route
    echo_share: float = 0.15  # of the power; echoes ripple the spectrum, and fade it over time
    start_s: float = 0.0
    end_s: float = inf
    # In place of a route: for the times of the sweeps, the loss in dB and the metres walked.
    path: Callable[[NDArray[np.float64]], Sequence[NDArray[np.float64]]] | None = None


def office(seed: int = 0) -> list[Placed]:
    """Make the Wi-Fi traffic of one spot in an office."""
    levels_dbm = np.random.default_rng(seed).uniform(-85, -65, 3)
    return [
        Placed(EMITTERS[f"wifi {channel}"], level_dbm)
        for channel, level_dbm in zip((1, 6, 11), levels_dbm.tolist(), strict=True)
    ]


def simulate_sweeps(
    scene: Sequence[Placed], seconds: float, *, seed: int, analyzer: Analyzer | None = None
) -> Sweeps:
    analyzer = analyzer or Analyzer()
    rng = np.random.default_rng(seed)
    time_s = analyzer.sweep_s * np.arange(round(seconds / analyzer.sweep_s), dtype=np.float64)
    size = (len(time_s), analyzer.bins)
    power_mw = to_mw(rng.normal(analyzer.floor_dbm, analyzer.noise_db, size))
    for placed in scene:
        power_mw += _received_mw(placed, time_s, analyzer, rng)
    half_db_steps = np.round(2 * to_dbm(power_mw)) / 2
    return Sweeps(time_s, analyzer.frequency_hz, half_db_steps.astype(np.float32))


def _received_mw(
    placed: Placed, time_s: NDArray[np.float64], analyzer: Analyzer, rng: np.random.Generator
) -> NDArray[np.float64]:
    seen_s = time_s[:, None] + np.linspace(0, analyzer.sweep_s, analyzer.bins, endpoint=False)
    tuning_hz = placed.emitter.tuning_hz(seen_s.ravel(), rng).reshape(seen_s.shape)
    level_dbm = np.full(len(time_s), placed.level_dbm, np.float64)
    travel_m = SWAY_M_PER_S * time_s
    if placed.path:
        loss_db, walked_m = placed.path(time_s)
        level_dbm, travel_m = level_dbm - loss_db, travel_m + walked_m
    elif placed.route is not None:
        known = np.isfinite(placed.route.distance_m)
        distance_m = np.interp(time_s, placed.route.time_s[known], placed.route.distance_m[known])
        level_dbm -= 10 * placed.exponent * np.log10(distance_m)
        level_dbm += placed.shadowing_db * _shadowing(distance_m, rng)
        travel_m += np.cumsum(np.abs(np.diff(distance_m, prepend=distance_m[:1])))
    level_dbm[(time_s < placed.start_s) | (time_s >= placed.end_s)] = -inf
    shape_db = placed.emitter.shape_db(analyzer.frequency_hz - tuning_hz, analyzer.rbw_hz)
    jitter_db = rng.normal(0, analyzer.noise_db / 2, seen_s.shape)
    sent_mw = np.nan_to_num(to_mw(level_dbm[:, None] + shape_db + jitter_db))
    return sent_mw * _fading(travel_m, analyzer.frequency_hz, placed.echo_share, rng)


def _shadowing(distance_m: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """Draw a unit field along the route, exponentially correlated, and the same on the way back."""
    waves = 64
    per_m = rng.standard_cauchy(waves) / SHADOW_LENGTH_M
    phase = np.outer(distance_m, per_m) + rng.uniform(0, 2 * np.pi, waves)
    return np.asarray(np.sqrt(2 / waves) * np.cos(phase).sum(axis=1))


def _fading(
    travel_m: NDArray[np.float64],
    frequency_hz: NDArray[np.float64],
    echo_share: float,
    rng: np.random.Generator,
) -> NDArray[np.float64]:
    """Give the power gain [sweep, bin] of a direct path and a few echoes. Its mean is 1."""
    turns_per_m = np.cos(rng.uniform(0, np.pi, ECHOES)) / WAVELENGTH_M
    delay_s = rng.exponential(DELAY_SPREAD_S, ECHOES)
    over_time = np.exp(2j * np.pi * (np.outer(travel_m, turns_per_m) + rng.random(ECHOES)))
    echoes = over_time @ np.exp(-2j * np.pi * np.outer(delay_s, frequency_hz))
    return np.asarray(np.abs(np.sqrt(1 - echo_share) + np.sqrt(echo_share / ECHOES) * echoes) ** 2)
