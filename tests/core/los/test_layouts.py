from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.errors import MismatchError
from sightwalk.core.live.analyses.los_detector import LiveDetector
from sightwalk.core.los.data.dataset import WindowDataset
from sightwalk.core.los.data.faults import DelayAsymmetry, unmirrored
from sightwalk.core.los.data.training_range import Doubt
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.model import load_model
from sightwalk.core.los.scoring import predict
from sightwalk.core.los.training import train
from sightwalk.core.measurements import Packets
from sightwalk.core.measurements.cleaning import cleaner_for, slices
from tests.core.los.helpers import quick, watch, with_packets
from tests.core.measurements.layouts import LAYOUTS, offsets, received, rooms_walk

MIXED = "HT40", "LLTF", "VHT80", "HE20"


@pytest.fixture(scope="module")
def starter():
    return load_model()


@pytest.fixture(scope="module")
def mixed_training():
    walks = [rooms_walk(*MIXED, packets=240, seed=seed, radio="atheros") for seed in range(2)]
    walks.append(rooms_walk("5300 at 40", seed=2, radio="other", rssi=False))
    return train(walks, quick(guard_s=0))


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_lone_path_comes_out_flat_whatever_the_layout_turned_or_spoiled(name):
    packets = received(name, np.ones((4, len(offsets(name)), 1)), np.arange(4.0), noise=0)
    parts = slices(LAYOUTS[name])
    assert len(parts) == {"VHT80": 2, "HE80": 2, "legacy 80": 4, "VHT160": 4, "HE160": 4}.get(
        name, 1
    )
    for part in parts:
        iq = part.of(packets.iq[:, :, 0, 0]).astype(np.float32)
        cleaner = cleaner_for(part.tones)
        measured = np.abs(cleaner.grid[:, None] - cleaner.offset).min(axis=1) <= 2
        smooth = cleaner.smooth(iq[..., 0] + 1j * iq[..., 1])[:, measured][:, 1:-1]
        np.testing.assert_allclose(smooth / smooth.mean(axis=1, keepdims=True), 1, atol=0.08)


@pytest.mark.parametrize(
    ("name", "like"),
    [
        *((name, "HT20") for name in ("LLTF", "5300 at 20", "HE20")),
        *((name, "HT40") for name in ("5300 at 40", "HT40, no pilots", "HE40")),
        ("HE80", "VHT80"),
        ("HE160", "VHT160"),
    ],
)
def test_the_same_rooms_get_like_verdicts_through_any_layout_of_one_width(starter, name, like):
    own, other = (predict(starter, rooms_walk(n, rooms=40, packets=50)) for n in (name, like))
    assert np.mean(own.los == other.los) >= 0.9
    assert np.abs(own.p_los - other.p_los).mean() < 0.06


@pytest.mark.parametrize("name", ["LLTF", "20 in 80", "legacy 80", "HE20"])
def test_unmeasured_tones_change_no_output(starter, name):
    walk = rooms_walk(name, rooms=4)
    blanked = with_packets(walk, iq=walk.packets.iq * walk.packets.measured[..., None, None, None])
    with_junk, without = predict(starter, walk), predict(starter, blanked)
    np.testing.assert_array_equal(with_junk.p_los, without.p_los)
    np.testing.assert_array_equal(with_junk.doubt, without.doubt)


def test_a_core_that_some_packets_lack_is_not_scored_as_a_channel(starter):
    one = rooms_walk("VHT80", rooms=2, rssi=False)
    iq = np.repeat(one.packets.iq, 2, axis=2)
    iq[::3, :, 0] = iq[1::3, :, 1] = 0
    two = Packets.of(one.packets.time_s, iq, np.full((len(iq), 2), np.nan), one.packets.subcarriers)
    two = with_packets(one, two, stated_layouts=one.packets.stated_layouts)
    np.testing.assert_allclose(predict(starter, two).p_los, predict(starter, one).p_los, atol=1e-5)


@pytest.mark.parametrize("name", ["HT40, no pilots", "VHT80", "40 in 80", "HE80", "VHT160"])
def test_a_swapped_pair_is_noticed_in_any_layout_whose_echoes_clear_the_noise(name):
    packets = rooms_walk(name, rooms=60, packets=1, noise=0.003).packets
    assert not DelayAsymmetry.of(packets).is_mirrored()
    assert DelayAsymmetry.of(unmirrored(packets)).is_mirrored()


def test_the_indicator_and_predict_agree_on_a_stream_that_mixes_layouts(starter):
    walk = rooms_walk(*MIXED, rooms=2, packets=150)
    offline = predict(starter, walk)
    assert len(offline) == 2 * 101
    live = [v for _, v in watch(LiveDetector(starter), walk) if np.isfinite(v.p_los)]
    assert len(live) > 15
    rows = np.searchsorted(offline.time_s, [verdict.time_s for verdict in live])
    np.testing.assert_allclose([v.p_los for v in live], offline.p_los[rows], atol=1e-5)


def test_walks_that_mix_layouts_and_radios_train_one_model(mixed_training):
    card = mixed_training.model.card
    assert sorted(map(len, card.layouts)) == [30, 51, 56, 114, 120, 121]
    unseen = rooms_walk(*MIXED, rooms=60, packets=60, seed=9, radio="atheros")
    assert evaluate(mixed_training.model, unseen, guard_s=0).scores.auc > 0.8


def test_a_model_knows_its_radios_and_says_when_it_meets_another(mixed_training, tmp_path):
    mixed_training.model.save(tmp_path / "site.model")
    model = load_model(tmp_path / "site.model")
    assert model.card.radios == ("atheros", "other")
    assert "3 walks from Atheros and other" in model.card.summary

    walk = rooms_walk("HT40", rooms=4, seed=9, radio="other")
    assert Doubt.RADIO not in predict(model, walk).doubt
    walk = replace(walk, info=replace(walk.info, radio="third"))
    assert set(predict(model, walk).doubt) == {Doubt.RADIO}
    for result in (predict(model, walk), evaluate(model, walk, guard_s=0)):
        assert "It is from third, and the model was trained on 3" in str(result.inputs.warnings)
    detector = LiveDetector(model)
    detector.feed(walk.packets[:60], "third")
    assert detector.verdict(0.6).note.endswith("another radio")


def test_a_published_network_takes_the_commonest_tones_and_declines_the_rest():
    walks = [rooms_walk("HE20", "HE20", "VHT80", packets=150, rooms=8, seed=n) for n in range(3)]
    trained = train(walks, quick("lstm", guard_s=0))
    assert [len(layout) for layout in trained.model.card.layouts] == [56]
    assert "Left out 400 packets with tones that" in str(trained.inputs.warnings)
    with pytest.raises(MismatchError, match=r"has 242 tones \(-122 to 122, 1 of them not measured"):
        predict(trained.model, rooms_walk("VHT80", rooms=2))


def test_a_dataset_holds_only_measured_tones():
    dataset = WindowDataset(rooms_walk("20 in 80", "20 in 80", "HT40", rooms=2), guard_s=0)
    assert dataset.subcarriers.tolist() == [*range(6, 32), *range(33, 59)]
    assert dataset[0][0].shape == (50, 52)
    assert dataset[0][0].abs().max() < 1000
