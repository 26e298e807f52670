from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from sightwalk.core.live.analyses.los_detector import LiveDetector
from sightwalk.core.live.analyses.verdict import Indicator
from sightwalk.core.los.model import load_model
from sightwalk.core.los.scoring import predict
from sightwalk.core.measurements import Label, Packets
from tests.core.los.helpers import small_walk, trained, watch, with_packets, without_csi


@pytest.fixture
def detector():
    return LiveDetector(load_model())


def changes(verdicts):
    return [
        (at_s, new.state) for (_, old), (at_s, new) in pairwise(verdicts) if old.state != new.state
    ]


@pytest.mark.parametrize("architecture", ["sightwalk", "cnn-lstm"])
@pytest.mark.parametrize("rate_hz", [74, 100, 1000])
def test_live_outputs_equal_those_of_predict(architecture, rate_hz):
    walk = without_csi(small_walk(3, seconds=4, rate_hz=rate_hz, rx=2), slice(0, None, 7))
    times_s = walk.packets.time_s
    walk = with_packets(walk, walk.packets[(times_s < 1.5) | (times_s > 2.1)])
    model = trained(architecture).model
    offline = predict(model, walk)
    p_los = dict(zip(offline.time_s, offline.p_los, strict=True))
    scored = [v for _, v in watch(LiveDetector(model), walk) if np.isfinite(v.p_los)]
    assert len(scored) > 15
    assert [v.p_los for v in scored] == pytest.approx([p_los[v.time_s] for v in scored], abs=1e-5)


def test_a_blockage_shows_within_half_a_second_with_no_flicker(detector):
    walk = small_walk(1, seconds=40, rx=3, streams=2)
    shown = changes(watch(detector, walk))
    delays_s = [
        min(at_s for at_s, state in shown if state is Indicator.NLOS and at_s > start_s) - start_s
        for start_s, _, label in walk.labels
        if label == Label.NLOS
    ]
    assert np.median(delays_s) < 0.5
    assert len(shown) <= 2 * len(walk.labels)


def test_a_model_that_wavers_does_not_make_the_indicator_flicker(detector):
    walk = small_walk(1, seconds=40)
    logits = detector.model.network.infer(walk.packets)[0][:350]
    card = replace(detector.model.card, threshold=float(np.median(logits)), confidence_scale=20)
    verdicts = watch(LiveDetector(replace(detector.model, card=card)), walk, end_s=4)
    shown = changes(verdicts)
    assert len(shown) >= 3
    held_s = [
        b_s - a_s for (a_s, state), (b_s, _) in pairwise(shown) if state is not Indicator.UNSURE
    ]
    assert min(held_s) > 0.49


def test_a_verdict_is_never_stale(detector):
    walk = small_walk(1, rx=3, streams=2)
    assert detector.verdict(0).state is Indicator.NO_SIGNAL
    assert watch(detector, walk, end_s=2)[-1][1].state is Indicator.LOS
    silent = detector.verdict(3.1)
    assert silent.state is Indicator.NO_SIGNAL
    assert np.isnan(silent.p_los)
    resumed = [verdict for _, verdict in watch(detector, walk, start_s=3.1, end_s=3.8)]
    assert [verdict.state for verdict in resumed[:4]] == [Indicator.UNSURE] * 4
    assert resumed[0].note == "filling the first window"
    assert resumed[-1].state is Indicator.LOS


def test_a_fast_stream_that_stops_goes_straight_to_no_signal(detector):
    detector.feed(small_walk(1, seconds=1, rate_hz=1000, rx=3).packets)
    states = {detector.verdict(now_s).state for now_s in np.arange(1.991, 2.01, 0.002)}
    assert states == {Indicator.NO_SIGNAL}


def test_a_clock_that_starts_again_forgets_the_old_stream(detector):
    watch(detector, small_walk(1), end_s=2)
    assert watch(detector, small_walk(2), end_s=0.2)[-1][1].state is Indicator.UNSURE


@pytest.mark.parametrize("rate_hz", [1.5, 20])
def test_a_slow_stream_is_named(detector, rate_hz):
    _, verdict = watch(detector, small_walk(1, seconds=4, rate_hz=rate_hz))[-1]
    assert "too slow" in verdict.note


def test_packets_with_no_csi_are_no_signal(detector):
    _, verdict = watch(detector, without_csi(small_walk(1), slice(100, None)), end_s=3)[-1]
    assert (verdict.state, verdict.note) == (Indicator.NO_SIGNAL, "the packets carry no CSI")


def test_noise_gets_no_verdict(detector):
    walk = small_walk(1, seconds=1)
    noise = with_packets(walk, iq=np.random.default_rng(0).permuted(walk.packets.iq, axis=1))
    _, verdict = watch(detector, noise)[-1]
    assert verdict.state is Indicator.UNSURE
    assert verdict.note.startswith("unlike what the model was trained on")


def test_another_radio_starts_a_new_window(detector):
    walk = small_walk(1, seconds=2)
    iq, subcarriers = walk.packets.iq[:, ::2], walk.packets.subcarriers[::2]
    sparse = Packets.of(walk.packets.time_s, iq, walk.packets.rssi_dbm, subcarriers)
    detector.feed(walk.packets[:100], "atheros")
    detector.feed(sparse[100:101], "other")
    verdicts = watch(detector, with_packets(walk, sparse), start_s=1.005)
    assert verdicts[0][1].note == "filling the first window"
    assert verdicts[-1][1].note.endswith("another bandwidth or radio")


def test_a_model_that_does_not_fit_the_stream_is_no_model():
    detector = LiveDetector(trained("cnn-lstm").model)
    _, verdict = watch(detector, small_walk(0, seconds=1, tones=114))[-1]
    assert verdict.state is Indicator.NO_MODEL
    assert "this stream has 114 tones" in verdict.note
