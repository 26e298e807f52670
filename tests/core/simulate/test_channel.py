import numpy as np
import pytest

from sightwalk.core.measurements import Label
from sightwalk.core.simulate.channel import LOS_EXPONENT, simulate_walk


def csi(walk):
    return walk.packets.iq[..., 0] + 1j * walk.packets.iq[..., 1]


@pytest.fixture(scope="module")
def long_walks():
    return [simulate_walk(300, seed=seed, rate_hz=5) for seed in range(6)]


@pytest.mark.parametrize(("tones", "rx", "streams"), [(56, 3, 2), (114, 2, 2), (56, 1, 1)])
def test_a_walk_has_the_shape_asked_for(tones, rx, streams):
    walk = simulate_walk(12, seed=1, tones=tones, rx=rx, streams=streams)
    assert walk.packets.iq.shape == (1200, tones, rx, streams, 2)
    assert -512 <= walk.packets.iq.min() < walk.packets.iq.max() <= 511
    assert np.array_equal(walk.packets.header["sequence"], np.arange(1200))
    assert walk.labels.seconds(Label.LOS) + walk.labels.seconds(Label.NLOS) == pytest.approx(12)
    assert walk.labels.seconds(Label.NLOS) >= 4
    assert np.isfinite(walk.marks.distance_at(walk.packets.time_s)).all()
    assert walk.info.simulated


def test_the_seed_decides_the_walk():
    first, again, other = (simulate_walk(1, seed=seed).packets.iq for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_distance_does_not_give_the_label_away(long_walks):
    times = long_walks[0].packets.time_s
    distance_m = np.concatenate([walk.marks.distance_at(times) for walk in long_walks])
    los = np.concatenate([walk.labels.at(times) for walk in long_walks])
    assert abs(np.corrcoef(distance_m, los)[0, 1]) < 0.1


def test_rssi_follows_the_planted_exponent_and_the_values_do_not(long_walks):
    walk = long_walks[0]
    los = walk.labels.at(walk.packets.time_s) == Label.LOS
    distance_db = 10 * np.log10(walk.marks.distance_at(walk.packets.time_s[los]))
    counts_db = 10 * np.log10(np.mean(np.abs(csi(walk)[los]) ** 2, axis=(1, 2, 3)))
    rssi_slope = np.polyfit(distance_db, walk.packets.rssi_dbm[los].mean(axis=1), 1)[0]
    assert -rssi_slope == pytest.approx(LOS_EXPONENT, abs=0.2)
    assert np.polyfit(distance_db, counts_db, 1)[0] == pytest.approx(0, abs=0.05)


def test_every_packet_has_its_own_phase():
    first_link = csi(simulate_walk(5, seed=1))[:, 28, 0, 0]
    steps = first_link[1:] * first_link[:-1].conj()
    assert abs(np.mean(steps / abs(steps))) < 0.15


def test_the_upper_half_of_40_mhz_is_turned_a_quarter():
    values = csi(simulate_walk(20, seed=1, tones=114))
    across = np.sum(values[:, 57] * values[:, 56].conj())
    beside = np.sum(values[:, 56] * values[:, 52].conj())
    assert np.angle(across / beside, deg=True) == pytest.approx(90, abs=5)
