import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.live.analyses.los_detector import LiveDetector
from sightwalk.core.live.analyses.verdict import Indicator
from sightwalk.core.los.data.faults import DelayAsymmetry, FreezeDetector, unmirrored
from sightwalk.core.los.data.training_range import Doubt
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.model import load_model
from sightwalk.core.los.scoring import predict
from sightwalk.core.los.training import read_for_training, train
from sightwalk.core.walks.opening import open_walks
from tests.core.los.helpers import (
    frozen,
    quick,
    small_walk,
    small_walks,
    still,
    trained,
    watch,
    with_packets,
)

MIRRORS = {"swapped": lambda iq: iq[..., ::-1], "conjugated": lambda iq: iq * np.int16([1, -1])}


@pytest.fixture(scope="module")
def starter():
    return load_model()


def mirrored(walk, how="swapped"):
    return with_packets(walk, iq=MIRRORS[how](walk.packets.iq))


def one_chain_frozen():
    walk = small_walk(0, seconds=2, rx=2)
    iq = walk.packets.iq.copy()
    iq[:, :, 1] = iq[0, :, 1]
    return with_packets(walk, iq=iq, rssi_dbm=np.full_like(walk.packets.rssi_dbm, -50))


@pytest.mark.parametrize(
    "walk",
    [
        lambda: frozen(small_walk(0)),
        lambda: frozen(small_walk(0), cycle=3),
        lambda: with_packets(small_walk(0), iq=small_walk(0).packets.iq * 0),
        one_chain_frozen,
    ],
)
def test_frozen_csi_gets_no_verdict(starter, walk):
    for work in (predict, evaluate):
        with pytest.raises(NotEnoughDataError, match="is frozen"):
            work(starter, walk())
    verdicts = [verdict for _, verdict in watch(LiveDetector(starter), walk(), end_s=2)]
    assert np.isnan([verdict.p_los for verdict in verdicts]).all()
    assert verdicts[-1].state is Indicator.NO_SIGNAL
    assert "frozen" in verdicts[-1].note


def test_only_the_frozen_part_of_a_walk_is_left_out_live_and_offline(starter, monkeypatch):
    monkeypatch.setattr("sightwalk.core.los.data.segments._SEARCH_BLOCK", 505)
    walk = frozen(small_walk(0), slice(500, 800))
    found, sound = predict(starter, walk), predict(starter, small_walk(0))
    kept = np.r_[49:516, 849:2000]
    assert np.array_equal(found.time_s, walk.packets.time_s[kept])
    np.testing.assert_allclose(found.p_los[-1151:], sound.p_los[-1151:], atol=1e-5)
    assert "frozen in 284 of 2,000 packets" in found.inputs.warnings[0].warning

    verdicts = watch(LiveDetector(starter), walk, end_s=10)
    assert {v.state for at_s, v in verdicts if 5.25 < at_s < 7.95} == {Indicator.NO_SIGNAL}
    assert {v.time_s for _, v in verdicts if np.isfinite(v.p_los)} <= set(found.time_s)
    assert np.isfinite(verdicts[-1][1].p_los)

    segments = read_for_training([walk, small_walk(1)], quick()).segments
    rows = np.concatenate([segment.rows for segment in segments if segment.walk is walk])
    assert np.isin(rows, np.r_[:516, 800:2000]).all()


@given(st.lists(st.integers(0, 200), max_size=6), st.integers(1, 60))
def test_the_same_packets_are_frozen_however_the_stream_is_cut(cuts, window):
    packets = frozen(small_walk(0, seconds=2), slice(60, 130), cycle=2).packets
    watcher = FreezeDetector(window)
    parts = [watcher.frozen(packets[rows]) for rows in np.split(np.arange(200), sorted(cuts))]
    assert np.array_equal(np.concatenate(parts), FreezeDetector(window).frozen(packets))
    assert np.concatenate(parts)[80:130].all()


def test_a_still_link_and_a_few_shared_measurements_are_not_frozen(starter):
    walk = small_walk(0, seconds=2)
    shared = with_packets(walk, iq=walk.packets.iq[np.arange(200) // 8 * 8])
    for sound in (still(0, 2, noise=0.005), shared):
        assert len(predict(starter, sound)) == 151


@pytest.mark.parametrize("how", MIRRORS)
@pytest.mark.parametrize("tones", [56, 114])
def test_a_mirrored_walk_gets_the_verdicts_of_the_sound_one_and_is_named(starter, how, tones):
    walk = small_walk(1, tones=tones)
    found, sound = predict(starter, mirrored(walk, how)), predict(starter, walk)
    np.testing.assert_allclose(found.p_los, sound.p_los, atol=1e-3)
    assert set(found.doubt) == {Doubt.MIRRORED}
    assert "mirrored" in found.inputs.warnings[0].warning
    assert not sound.inputs.warnings

    live, live_sound = (
        [verdict for _, verdict in watch(LiveDetector(starter), each, end_s=4)]
        for each in (mirrored(walk, how), walk)
    )
    assert [v.state for v in live] == [v.state for v in live_sound]
    assert "mirrored" in live[-1].note


@pytest.mark.slow
def test_a_mirrored_walk_among_sound_ones_changes_neither_the_model_nor_its_score():
    first, *others = small_walks()
    result = train([mirrored(first), *others], quick())
    assert result.evaluation.scores == trained().evaluation.scores
    assert [each.file for each in result.inputs.warnings] == [first.path]


@pytest.mark.parametrize(
    ("folder", "least_found"),
    [
        ("atheros", 0.5),
        ("los-esp32", 0.9),
        ("los-robot", 0.9),
        ("los-flat", 0.9),
        ("los-room", 0.9),
    ],
)
@pytest.mark.slow
def test_no_real_recording_is_frozen_or_mirrored_until_it_is_made_so(data, folder, least_found):
    found = []
    for walk in open_walks(data / folder):
        packets = walk.packets[:3000]
        assert not FreezeDetector(50).frozen(packets[packets.usable & packets.has_csi]).any()
        assert not DelayAsymmetry.along(walk.packets).is_mirrored()
        found.append(DelayAsymmetry.along(unmirrored(packets)).is_mirrored())
    assert np.mean(found) > least_found
