import subprocess
import sys

import numpy as np
import pytest

from sightwalk.core.errors import MismatchError, NotEnoughDataError
from sightwalk.core.los.data.training_range import Doubt
from sightwalk.core.los.model import load_model
from sightwalk.core.los.scoring import predict, predict_blocks
from sightwalk.core.measurements import Packets
from sightwalk.core.walks.opening import open_walks
from tests.core.los.helpers import as_complex, as_iq, small_walk, trained, with_packets, without_csi


@pytest.fixture(scope="module")
def starter():
    return load_model()


def agreement(model, walk):
    found = predict(model, walk, hop=5)
    said = walk.labels.at(found.time_s)
    settled = said == walk.labels.at(found.time_s - 1)
    return np.mean(found.los[settled] == said[settled])


@pytest.mark.parametrize("shape", [(56, 3, 2), (114, 2, 2), (56, 2, 1), (114, 1, 1)])
def test_the_starter_follows_simulated_walks_at_any_bandwidth_and_antenna_count(starter, shape):
    shape = dict(zip(["tones", "rx", "streams"], shape, strict=True))
    assert np.mean([agreement(starter, small_walk(seed, **shape)) for seed in range(3)]) > 0.85


@pytest.mark.parametrize("hop", [2, 49, 700, 5000])
def test_a_hop_gives_the_same_windows_and_fewer(starter, hop, monkeypatch):
    every = predict(starter, small_walk(0))
    monkeypatch.setattr("sightwalk.core.los.data.segments._SEARCH_BLOCK", 333)
    some = predict(starter, small_walk(0), hop)
    assert np.array_equal(every.time_s, small_walk(0).packets.time_s[49:])
    assert np.array_equal(some.time_s, every.time_s[::hop])
    np.testing.assert_allclose(some.p_los, every.p_los[::hop], atol=1e-5)


@pytest.mark.slow
def test_only_training_needs_torch():
    script = (
        "import sys, sightwalk as sw\n"
        "walk = sw.simulate_walk(20, seed=1)\n"
        "sw.predict('starter', walk), sw.evaluate('starter', walk).scores\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert not subprocess.run([sys.executable, "-c", script]).returncode


def test_a_long_walk_comes_block_by_block(starter):
    assert len(next(predict_blocks(starter, small_walk(0, seconds=40)))) < 3951


@pytest.mark.parametrize("tones", [56, 114])
def test_the_cards_phase_timing_and_gain_change_nothing(starter, tones):
    walk = small_walk(1, tones=tones, rx=2)
    rng, count = np.random.default_rng(0), len(walk.packets)
    cycles = rng.random((count, 1)) + rng.uniform(-0.1, 0.1, (count, 1)) * walk.packets.subcarriers
    gain = rng.uniform(5, 20, (count, 1, 2, 1))
    csi = as_complex(walk.packets.iq) * np.exp(2j * np.pi * cycles)[..., None, None] * gain
    scrambled = predict(starter, with_packets(walk, iq=as_iq(csi)))
    np.testing.assert_allclose(scrambled.p_los, predict(starter, walk).p_los, atol=0.005)


def test_packets_with_no_csi_are_as_if_they_had_not_come(starter):
    walk = small_walk(0)
    holed = predict(starter, without_csi(walk, slice(0, None, 3)))
    absent = predict(starter, with_packets(walk, walk.packets[np.arange(2000) % 3 > 0]))
    assert np.array_equal(holed.p_los, absent.p_los)


def test_streams_and_bandwidth_may_change_from_packet_to_packet(starter):
    narrow, wide = small_walk(0, rx=3, streams=2), small_walk(0, tones=114, rx=2)
    mixed = Packets.join([narrow.packets[::2], wide.packets[1::2]])
    assert agreement(starter, with_packets(narrow, mixed[np.argsort(mixed.time_s)])) > 0.8


def test_a_chain_with_no_antenna_is_ignored(starter):
    walk = small_walk(0, rx=3)
    iq, rssi_dbm = walk.packets.iq.copy(), walk.packets.rssi_dbm.copy()
    iq[:, :, 2], rssi_dbm[:, 2] = np.random.default_rng(0).normal(0, 99, iq[:, :, 2].shape), -94
    two = Packets.of(walk.packets.time_s, iq[:, :, :2], rssi_dbm[:, :2], walk.packets.subcarriers)
    found = predict(starter, with_packets(walk, iq=iq, rssi_dbm=rssi_dbm))
    np.testing.assert_allclose(
        found.p_los, predict(starter, with_packets(walk, two)).p_los, 0, 1e-4
    )
    assert not found.doubt.any()


def test_a_radio_with_no_rssi_is_judged_by_its_channel(starter):
    walk = small_walk(0, tones=114, rx=2)
    assert agreement(starter, with_packets(walk, rssi_dbm=walk.packets.rssi_dbm * np.nan)) > 0.8


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        (lambda p: {}, Doubt.NONE),
        (lambda p: {"iq": np.random.default_rng(0).permuted(p.iq, axis=1)}, Doubt.NOISY),
        (lambda p: {"time_s": p.time_s * 5}, Doubt.SLOW),
        (lambda p: {"rssi_dbm": p.rssi_dbm - 60}, Doubt.WEAK),
        (lambda p: {"rssi_dbm": p.rssi_dbm + 60}, Doubt.STRONG),
        (lambda p: {"subcarriers": p.subcarriers + 30}, Doubt.TONES),
    ],
)
def test_input_unlike_the_training_data_is_flagged(change, doubt):
    walk = small_walk(0)
    found = predict(trained().model, with_packets(walk, **change(walk.packets)))
    assert set(found.doubt) == {doubt}
    assert np.isfinite(found.p_los).all()


def test_tones_that_do_not_fit_are_refused():
    with pytest.raises(MismatchError, match=r"trained on 56 tones .* has 114 tones"):
        predict(trained("cnn-lstm").model, small_walk(0, seconds=1, tones=114))


def test_a_walk_with_no_window_says_why(starter):
    with pytest.raises(NotEnoughDataError, match="never has 50 packets"):
        predict(starter, small_walk(0, seconds=0.3))
    with pytest.raises(NotEnoughDataError, match="no packets with CSI"):
        predict(starter, without_csi(small_walk(0), slice(None)))


def test_real_atheros_logs_are_scored_or_explained(starter, data):
    scored = 0
    for walk in open_walks([data / "atheros"]):
        try:
            found = predict(starter, walk, hop=10)
        except NotEnoughDataError:
            continue
        assert np.isfinite(found.p_los).all()
        assert Doubt.NOISY not in found.doubt
        scored += 1
    assert scored >= 5
