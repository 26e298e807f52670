from dataclasses import replace

import numpy as np
import pytest
import torch

from sightwalk.core.errors import MismatchError, NotEnoughDataError
from sightwalk.core.los.data.segments import read_links, subsample
from sightwalk.core.los.data.training_range import Doubt
from sightwalk.core.los.default.features import Features
from sightwalk.core.los.default.fitting import HT_LAYOUTS, sample_recorded
from sightwalk.core.los.default.network import DefaultNetwork
from sightwalk.core.los.default.receiver import Receiver
from sightwalk.core.los.default.trainable import TrainableLayers
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.model import load_model
from sightwalk.core.los.network import weights_of
from sightwalk.core.los.scoring import predict
from sightwalk.core.los.starter import make_starter
from sightwalk.core.los.training import read_for_training, train
from sightwalk.core.measurements import Label
from sightwalk.core.measurements.cleaning import as_csi, cleaner_for, slices
from sightwalk.core.simulate.rooms import draw_links
from sightwalk.core.walks.opening import open_walks
from tests.core.los.helpers import (
    all_of,
    quick,
    small_walk,
    small_walks,
    still,
    trained,
    with_packets,
)

WIDE = HT_LAYOUTS[1]
CLEANER = cleaner_for(WIDE)
TONES = np.array(WIDE)


@pytest.fixture(scope="module")
def channels():
    return draw_links(np.random.default_rng(0), 2000, np.array([0, 0.4]), TONES).channel


def rssi_over(channels, tones):
    return 10 * np.log10(np.square(np.abs(channels[..., tones])).mean(axis=2))


def two_paths(first, second):
    return np.complex64([first + second * np.exp(-2j * np.pi * TONES * 312.5e3 * 70e-9)])


def test_the_measures_tell_which_path_came_first_though_the_amplitudes_are_the_same():
    clear, blocked = (
        Features.of(two_paths(*gains), CLEANER).measures[0] for gains in [(1, 0.4), (0.4, 1)]
    )
    assert (blocked[:2] > clear[:2] + 2).all()
    np.testing.assert_allclose(blocked[2:], clear[2:], atol=1e-3, rtol=0)


def test_a_receivers_planted_ripple_is_found(channels):
    x = TONES / 58
    level, phase = -0.6 * x**4 + 0.1 * np.cos(9 * x), 0.8 * x**3
    rippled = np.complex64(channels * np.exp(level + 1j * phase))
    receiver = Receiver.learn(CLEANER, rippled, rssi_over(channels, TONES != 0), looks=2000)
    np.testing.assert_allclose(receiver.ripple[:, 0], level - level.mean(), atol=0.05, rtol=0)
    error = receiver.ripple[:, 1] - phase
    assert np.abs(error - np.polyval(np.polyfit(x, error, 1), x)).max() < 0.05


@pytest.mark.parametrize("covered", [TONES != 0, TONES < 0, TONES > 0])
def test_rssi_of_either_half_or_the_whole_is_put_right(channels, covered):
    rssi_dbm = rssi_over(channels, covered)
    receiver = Receiver.learn(CLEANER, channels, rssi_dbm, looks=2000)
    _, corrected = receiver.correct(channels, rssi_dbm)
    np.testing.assert_allclose(corrected, rssi_over(channels, TONES != 0), atol=0.3, rtol=0)


@pytest.mark.parametrize(("tones", "window"), [(56, 50), (114, 23), (56, 3)])
def test_scoring_on_numpy_equals_the_layers_in_torch_window_by_window(tones, window):
    packets = small_walk(0, tones=tones).packets[:1100]
    cleaner = cleaner_for(tuple(packets.subcarriers.tolist()))
    torch.manual_seed(0)
    layers, network = TrainableLayers(), DefaultNetwork(window, HT_LAYOUTS)
    layers.module.eval().requires_grad_(False).plain.normal_()
    network.set_layers(weights_of(layers.module))
    network.rssi_centre_dbm, network.rssi_spread_db = np.float32([-55, 9])

    (whole,) = slices(*packets.layouts.in_use())
    features = Features.of(as_csi(whole.of(packets.iq[:, :, 0, 0])), cleaner)
    rssi = torch.tensor(network.standard_rssi(packets.rssi_dbm[:, 0]))
    embedded, linear = layers.embed([*map(torch.tensor, features)], rssi, cleaner.wide)
    steps = np.arange(network.steps) * network.stride
    rows = np.arange(window - steps[-1])[:, None] + steps
    literal = [
        (layers.deep_logit(embedded[first + rows]) + linear[first + rows].mean(dim=1)).mean()
        for first in range(0, len(packets) - window + 1, 7)
    ]
    np.testing.assert_allclose(network.infer(packets)[0][::7], literal, atol=1e-4, rtol=0)


def test_a_model_still_works_at_the_other_bandwidth_and_says_that_it_is_new():
    wide = [small_walk(seed, tones=114, rx=2) for seed in range(3, 6)]
    assert evaluate(trained().model, wide).scores.balanced_accuracy > 0.85
    assert set(predict(trained().model, wide[0], hop=100).doubt) == {Doubt.TONES}


def test_both_bandwidths_train_together():
    walks = [small_walk(seed, tones=(56, 114)[seed % 2]) for seed in range(4)]
    assert sorted(map(len, train(walks, quick()).model.card.layouts)) == [56, 114]


def test_each_label_at_its_own_bandwidth_teaches_nothing():
    walks = [all_of(small_walk(n, tones=(56, 114)[n % 2]), Label(n % 2)) for n in range(4)]
    with pytest.raises(NotEnoughDataError, match="at one bandwidth"):
        train(walks, quick())


def test_tones_too_sparse_to_fill_in_are_refused():
    walks = [with_packets(w, subcarriers=w.packets.subcarriers * 8) for w in small_walks()]
    with pytest.raises(MismatchError, match="do not cover 20, 40, 80 or 160 MHz"):
        train(walks, quick())


@pytest.mark.parametrize("offset_db", [-25, np.nan])
def test_training_adapts_to_a_radio_with_another_rssi_or_none(offset_db):
    walks = [with_packets(w, rssi_dbm=w.packets.rssi_dbm + offset_db) for w in small_walks(6)]
    model = train(walks[:3], quick(), start_from=load_model()).model
    assert evaluate(model, walks[3:]).scores.balanced_accuracy > 0.85


@pytest.mark.parametrize("window", [1, 7])
def test_any_window_trains(window):
    assert train(small_walks(2), quick(window=window)).evaluation.scores.auc > 0.8


def looks_in(walks):
    data = read_for_training(walks, quick())
    sample = subsample(data.segments, 3000, 50)
    (arrays,) = read_links(sample, sample_of=data.segments).values()
    network = DefaultNetwork(50, data.layouts)
    return sample_recorded(network, arrays, 1024, np.random.default_rng(0))[1].looks


@pytest.mark.parametrize("seconds", [10, 60])
def test_two_still_links_are_two_looks_however_long_and_noisy(seconds):
    walks = [all_of(still(seed, seconds, noise=0.2), Label(seed)) for seed in (0, 1)]
    assert 2 <= looks_in(walks) < 3


def test_looks_grow_with_the_time_spent_walking_though_it_is_thinned():
    short, long = (looks_in([small_walk(seed, s) for seed in (0, 1)]) for s in (20, 80))
    assert short > 10
    assert long / short == pytest.approx(4, rel=0.3)


def test_the_starter_is_rebuilt_from_simulation_alone():
    rebuilt, shipped = make_starter(effort=0.02), load_model()
    assert rebuilt.card.scores.auc > 0.8
    assert rebuilt.weights().keys() == shipped.weights().keys()
    assert rebuilt.card.familiar == shipped.card.familiar
    assert rebuilt.card.walks == shipped.card.walks == ()


def test_a_model_from_two_real_buildings_beats_rssi_in_a_third(data):
    def first_seconds(walk):
        return replace(walk, packets=walk.packets[:200])

    walks = [first_seconds(walk) for walk in open_walks([data / "los-esp32"])]
    model = train([walk for walk in walks if walk.site != "university"], quick()).model
    result = evaluate(model, [walk for walk in walks if walk.site == "university"])
    assert result.scores.balanced_accuracy > result.baseline.balanced_accuracy
