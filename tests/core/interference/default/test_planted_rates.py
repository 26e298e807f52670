"""Each step of the default detector, against bursts whose rates and levels are planted."""

import numpy as np
import pytest

from sightwalk.core.interference.default.components import Component, ComponentBank, Role
from sightwalk.core.interference.default.decomposition import Decomposition
from sightwalk.core.interference.default.mixture import HitMixture
from sightwalk.core.interference.default.presence import PresenceTest
from sightwalk.core.interference.default.template import Template
from sightwalk.core.interference.hits import STEP_DB, Hits, NoiseFloor
from sightwalk.core.measurements import Sweeps, to_dbm, to_mw

BINS, FLOOR_DBM, NOISE_DB = 64, -100, 1.5
BANDS = {"low": slice(8, 14), "middle": slice(28, 34), "high": slice(48, 54)}


def bursts(seed=0, count=400, **planted):
    """Give sweeps of noise and, in each named band, of bursts with a duty and a level."""
    rng = np.random.default_rng(seed)
    power_mw = to_mw(rng.normal(FLOOR_DBM, NOISE_DB, (count, BINS)))
    for name, (duty, level_dbm) in planted.items():
        band = power_mw[:, BANDS[name]]
        band += (rng.random(band.shape) < duty) * to_mw(level_dbm)
    frequency_hz = 2400e6 + 1e6 * np.arange(BINS)
    return Sweeps(0.02 * np.arange(count), frequency_hz, to_dbm(power_mw).astype(np.float32))


def hits_of(sweeps):
    return Hits.of(sweeps, NoiseFloor.under(sweeps, np.zeros(BINS)))


def template(**planted):
    hits = hits_of(bursts(seed=1, **planted))
    return Template.learn(hits, (np.arange(hits.counts.shape[1]) > 0) * np.ones_like(hits.counts))


def mixture_of(sweeps):
    devices = [
        Component(name, Role.DEVICE, [template(**{name: (0.3, -50)})], rigidity=15)
        for name in ("low", "high")
    ]
    background = Component("middle", Role.BACKGROUND, [template(middle=(0.3, -50))])
    unknown = Component("", Role.UNKNOWN, [template(middle=(0.9, -50))], penalty=5)
    return HitMixture(ComponentBank([*devices, background, unknown]), hits_of(sweeps))


def test_the_floor_is_found_under_bursts():
    floor = hits_of(bursts(low=(0.9, -60), high=(0.5, -80))).floor
    assert (floor.level_dbm, floor.noise_db) == pytest.approx((FLOOR_DBM, NOISE_DB), abs=0.1)


def test_hits_have_the_planted_rate_and_level():
    hits = hits_of(bursts(low=(0.3, -60)))
    counts = hits.counts[BANDS["low"], 1:].sum(axis=0)
    assert counts.sum() / hits.samples[BANDS["low"]].sum() == pytest.approx(0.3, abs=0.03)
    level_dbm = hits.floor.gate_dbm + STEP_DB * (counts.argmax() + 1.5)
    assert level_dbm == pytest.approx(-60, abs=STEP_DB / 2)
    assert not hits.counts[BANDS["high"], 2:].any()


@pytest.mark.parametrize("duty", [0.1, 0.3, 0.6])
def test_a_template_has_the_planted_duty_and_crest(duty):
    learned = template(low=(duty, -50))
    assert learned.duty == pytest.approx(duty, rel=0.25)
    assert learned.crest_db == pytest.approx(-to_dbm(duty), abs=STEP_DB)


def test_the_mixture_gives_each_component_its_own_hits():
    mixture = mixture_of(bursts(low=(0.3, -70), high=(0.1, -60)))
    start = 0.1 * mixture.allowed * mixture.bank.mask([0, 1, 2])
    weights = mixture.fit(mixture.whole, start[None], rounds=4)[0][0]
    per_sample = mixture.made(weights)[:3] / mixture.sample_weight / (400 * 6)
    assert per_sample == pytest.approx([0.3, 0.1, 0], abs=0.03)


def test_only_the_planted_device_is_present_and_it_has_the_planted_power():
    sweeps = bursts(high=(0.3, -70), middle=(0.2, -55))
    mixture = mixture_of(sweeps)
    presence = PresenceTest(mixture, threshold=5).presence()
    assert (presence.present, presence.unknown) == ([1], False)
    power_dbm = Decomposition(sweeps, mixture, presence).power_dbm(1)
    assert power_dbm == pytest.approx(-70 + to_dbm(0.3), abs=0.7)
