from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from sightwalk.core.los.options import TrainingOptions
from sightwalk.core.los.training import train
from sightwalk.core.measurements import Label, Labels, rows_between
from sightwalk.core.simulate.channel import simulate_walk


def quick(architecture="sightwalk", **options):
    return TrainingOptions(architecture, effort=0.02, **options)


@cache
def small_walk(seed, seconds=20, **shape):
    """One simulated link, unless `shape` says otherwise."""
    walk = simulate_walk(seconds, seed=seed, **{"rx": 1, "streams": 1} | shape)
    return replace(walk, path=Path(f"site/walk {seed}.h5"))


def small_walks(count=3):
    return [small_walk(seed) for seed in range(count)]


@cache
def trained(architecture="sightwalk"):
    return train(small_walks(), quick(architecture))


def with_packets(walk, packets=None, **changes):
    return replace(walk, packets=replace(walk.packets if packets is None else packets, **changes))


def all_of(walk, label: Label):
    return replace(walk, labels=Labels.from_spans([(0, walk.duration_s, label)]))


def without_csi(walk, rows):
    """As when the card flags no channel upload."""
    iq, shape = walk.packets.iq.copy(), walk.packets.shape.copy()
    iq[rows] = shape[rows] = 0
    return with_packets(walk, iq=iq, shape=shape)


def frozen(walk, rows=slice(None), cycle=1):
    """As when the driver hands over the same few buffers again and again."""
    iq = walk.packets.iq.copy()
    iq[rows] = iq[rows][np.arange(len(iq[rows])) % cycle]
    return with_packets(walk, iq=iq)


def still(seed, seconds, noise):
    """One channel throughout, with fresh noise of this share of its size in every packet."""
    walk = small_walk(seed, seconds)
    first = walk.packets.iq[0]
    added = np.random.default_rng(seed).normal(
        0, noise * np.abs(first).mean(), walk.packets.iq.shape
    )
    return with_packets(walk, iq=np.rint(first + added).astype(np.int16))


def watch(detector, walk, start_s=0.0, end_s=None):
    """Feed a walk as the window does, and give the time and verdict of each tenth of a second."""
    ticks_s = np.arange(start_s, (end_s or walk.duration_s) + 0.01, 0.1)
    verdicts = []
    for last_s, now_s in pairwise(ticks_s):
        detector.feed(walk.packets[rows_between(walk.packets, last_s, now_s)])
        verdicts.append((now_s, detector.verdict(now_s)))
    return verdicts


def as_complex(iq):
    return iq[..., 0] + 1j * iq[..., 1]


def as_iq(csi):
    return np.rint(np.stack([csi.real, csi.imag], axis=-1)).astype(np.int16)
