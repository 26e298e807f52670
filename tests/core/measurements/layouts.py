"""Simulated rooms as each radio would give them, with junk in every tone that is not measured."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sightwalk.core.measurements import Label, Labels, Layout, Layouts, Packets, Walk, WalkInfo
from sightwalk.core.simulate.rooms import draw_links

HE = 78_125.0


def mirrored(*upper):
    upper = np.r_[upper].tolist()
    return (*(-tone for tone in reversed(upper)), *upper)


def only(layout, tones):
    return layout.measuring(np.isin(layout.subcarriers, tones))


LLTF = np.array(mirrored(slice(1, 27)))
HT40, VHT80 = (Layout(mirrored(slice(2, end))) for end in (59, 123))
LAYOUTS = {
    "HT20": Layout(mirrored(slice(1, 29))),
    "HT40": HT40,
    "LLTF": Layout(tuple(LLTF.tolist()), unmeasured=(1,)),
    "5300 at 20": Layout((*range(-28, 0, 2), -1, *range(1, 28, 2), 28)),
    "5300 at 40": Layout(tuple(range(-58, 59, 4))),
    "HT40, no pilots": HT40._replace(unmeasured=mirrored(11, 25, 53)),
    "VHT80": VHT80._replace(centre_hz=5210e6, unmeasured=(2,)),
    "20 in 80": only(VHT80, LLTF + 32),
    "40 in 80": only(VHT80, np.array(HT40.subcarriers) - 64),
    "legacy 80": only(VHT80, [LLTF + centre for centre in (-96, -32, 32, 96)]),
    "VHT160": Layout(mirrored(np.array(VHT80.subcarriers) + 128)),
    "HE20": VHT80._replace(spacing_hz=HE, unmeasured=mirrored(22, 48, 90, 116)),
    "HE40": Layout(mirrored(slice(3, 245)), HE),
    "HE80": Layout(mirrored(slice(3, 501)), HE),
    "HE160": Layout(mirrored(np.array(mirrored(slice(3, 501))) + 512), HE),
}
# The tone rotation of IEEE 802.11n and ac, by subcarrier k. Those that are left out have none.
ROTATIONS = {
    **dict.fromkeys(["HT40", "5300 at 40", "HT40, no pilots"], lambda k: np.where(k > 0, 1j, 1)),
    **dict.fromkeys(["VHT80", "legacy 80"], lambda k: np.where(k < -64, 1, -1)),
    "40 in 80": lambda k: np.where(k > -64, 1j, 1),
    "VHT160": lambda k: np.where((k < -192) | ((k >= 0) & (k < 64)), 1, -1),
}


def offsets(name):
    """In subcarriers of 312.5 kHz."""
    return np.array(LAYOUTS[name].subcarriers) * LAYOUTS[name].spacing_hz / 312_500


def received(name, channel, time_s, rssi_dbm=-50.0, seed=0, noise=0.03):
    """Take a channel [packet, tone, rx], and add a radio's rotation, phase, timing and noise."""
    layout, rng, (count, _, rx) = LAYOUTS[name], np.random.default_rng(seed), channel.shape
    turns = rng.random((count, 1)) + rng.uniform(-0.02, 0.02, (count, 1)) * offsets(name)
    turned = np.exp(2j * np.pi * turns) * ROTATIONS.get(name, np.ones_like)(offsets(name))
    csi = (channel * turned[..., None])[..., None]
    iq = 200 * (np.stack([csi.real, csi.imag], axis=-1) + rng.normal(0, noise, (*csi.shape, 2)))
    junk = rng.integers(-30_000, 30_000, iq[:, ~layout.measured].shape)
    iq[:, ~layout.measured] = junk
    plain = Packets.of(time_s, iq.round(), np.full((count, rx), rssi_dbm), layout.subcarriers)
    stated = Layouts((layout,), np.zeros(count, np.int16))
    return replace(plain, stated_layouts=stated)


def rooms_walk(*names, rooms=20, packets=100, seed=0, radio="", rssi=True, noise=0.03):
    """LOS and NLOS rooms by turns, 1 s apart. The packets of each take these layouts by turns."""
    blocks, period_s = [], packets / 100 + 1
    for turn, name in enumerate(names):
        time_s = np.arange(turn, packets, len(names)) / 100
        links = draw_links(np.random.default_rng(seed), rooms, time_s, offsets(name))
        channel = links.channel.reshape(-1, len(offsets(name)), 1)
        rssi_dbm = np.repeat(links.power_dbm, len(time_s))[:, None] if rssi else np.nan
        all_s = (period_s * np.arange(rooms)[:, None] + time_s).ravel()
        blocks.append(received(name, channel, all_s, rssi_dbm, seed, noise))
    joined = Packets.join(blocks)
    spans = [(period_s * n, period_s * (n + 1), Label(1 - n % 2)) for n in range(rooms)]
    return Walk(
        period_s * rooms,
        joined[np.argsort(joined.time_s)],
        labels=Labels.from_spans(spans),
        info=WalkInfo(radio=radio),
        path=Path(f"site/{radio} walk {seed}.h5"),
    )
