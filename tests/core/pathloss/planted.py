"""Walks of a link whose law is known."""

from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.measurements import Marks, Packets, Walk, WalkInfo
from sightwalk.core.pathloss.fitting import fit_path_loss

OUT = Marks.from_rows([(0, 1), (80, 40)])
THERE_AND_BACK = Marks.from_rows([(0, 1), (50, 40), (100, 1)])
ADDRESS = 0x04F021000001
RATE_HZ = 20


class Law(NamedTuple):
    exponent: float = 3.0
    at_1m_dbm: float = -40.0
    shadowing_db: float = 2.0  # by place, so the way back repeats it
    length_m: float = 1.0
    fading_db: float = 2.0  # fresh every half second

    def reach_m(self, target_dbm, coverage):
        spread_db = np.hypot(self.shadowing_db, self.fading_db)
        spare_db = self.at_1m_dbm - NormalDist().inv_cdf(coverage) * spread_db - target_dbm
        return 10 ** (spare_db / (10 * self.exponent))


def link_walk(law=None, *, marks=OUT, floor_dbm=-np.inf, seed=0, address=0, mhz=0, **info):
    """Packets under `floor_dbm` do not arrive."""
    law, rng, seconds = law or Law(), np.random.default_rng(seed), marks.time_s[-1]
    time_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    distance_m, kept = marks.distance_at(time_s), np.exp(-0.1 / law.length_m)
    grid_m = np.arange(0, np.nanmax(distance_m) + 1, 0.1)
    noise = rng.standard_normal(len(grid_m))
    shadow = lfilter([np.sqrt(1 - kept**2)], [1, -kept], noise, zi=[kept * rng.normal()])[0]
    rssi_dbm = law.at_1m_dbm - 10 * law.exponent * np.log10(distance_m)
    rssi_dbm += law.shadowing_db * np.interp(distance_m, grid_m, shadow)
    rssi_dbm += rng.normal(0, law.fading_db, int(2 * seconds) + 1)[(2 * time_s).astype(int)]
    iq = np.zeros((len(time_s), 1, 2, 1, 2))
    packets = Packets.of(time_s, iq, np.c_[rssi_dbm, rssi_dbm], np.ones(1))
    packets.header["transmitter"], packets.header["channel_mhz"] = address, mhz
    return Walk(seconds, packets[rssi_dbm > floor_dbm], marks=marks, info=WalkInfo(**info))


def without(walk, start_s, end_s):
    time_s = walk.packets.time_s
    return replace(walk, packets=walk.packets[(time_s < start_s) | (time_s >= end_s)])


def followed_by(walk, other, at_s):
    parts = without(walk, at_s, np.inf), without(other, 0, at_s)
    return replace(walk, packets=Packets.join([part.packets for part in parts]))


def troubled_walk(seed):
    """Give a walk that may start late, pause, fade out and change band, and each band's law."""
    rng = np.random.default_rng([seed, 10])
    far_m, leg_s, floor_dbm = rng.uniform(25, 50), rng.uniform(40, 70), rng.uniform(-92, -82)
    rows = [(0, 1), (leg_s, far_m), (2 * leg_s, 1)]
    marks, changes_band = Marks.from_rows(rows[: rng.integers(2, 4)]), rng.random() < 0.5
    laws, walks = {}, []
    for band, mhz, loss_db in [("2.4 GHz", 2437, 0), ("5 GHz", 5180, 7)]:
        laws[band] = law = Law(
            rng.uniform(2, 3.8),
            rng.uniform(-42, -30) - loss_db,
            rng.uniform(2, 5),
            rng.uniform(1, 5),
            rng.uniform(1, 2.5),
        )
        how = {"floor_dbm": floor_dbm, "seed": rng.integers(2**31), "address": ADDRESS, "mhz": mhz}
        walks.append(link_walk(law, marks=marks, **how))
    walk, seconds = walks[0], marks.time_s[-1]
    if changes_band and len(marks) == 3:
        walk = followed_by(*walks, at_s := leg_s * rng.uniform(0.8, 1.2))
        walk = without(walk, at_s - 1, at_s + 2)
    walk = without(walk, 0, rng.uniform(0, 5))
    for start_s in rng.uniform(0, seconds, rng.integers(1, 4)):
        walk = without(walk, start_s, start_s + rng.uniform(2, 10))
    return walk, laws


def intervals_hold(seeds):
    """Say of each fit whether its interval holds the exponent, and the reach at 50 and 90%."""
    held = {"exponent": [], 0.5: [], 0.9: []}
    for seed in seeds:
        walk, laws = troubled_walk(seed)
        try:
            groups = fit_path_loss(walk).groups
        except NotEnoughDataError:  # the pauses took nearly all that could be heard
            continue
        for group in groups:
            law, fit = laws[group.conditions.band], group.together
            held["exponent"].append(fit.exponent_ci[0] < law.exponent < fit.exponent_ci[1])
            at_m = np.random.default_rng([seed, 11]).uniform(8, 50)
            target_dbm = law.at_1m_dbm - 10 * law.exponent * np.log10(at_m)
            for coverage in 0.5, 0.9:
                if ends := fit.reach(target_dbm, coverage).range_ci:
                    held[coverage].append(ends[0] < law.reach_m(target_dbm, coverage) < ends[1])
    return held
