import numpy as np
import pytest

from sightwalk.core.interference.network.features import (
    FEATURES,
    QUANTILES,
    UNIT_DB,
    cell_features,
    over_floor,
)
from sightwalk.core.interference.network.matcher import Match, Matcher
from sightwalk.core.interference.network.model import LAYERS, MATCHER_FORMAT, SHIPPED
from sightwalk.core.interference.network.sites import Site
from sightwalk.core.simulate.emitters import MHZ
from sightwalk.core.simulate.scene import Analyzer, Placed, simulate_sweeps
from tests.core.interference.helpers import DEVICES, FREQUENCY_HZ, clip, reference

PHONE, CAMERA = DEVICES["cordless phone"], DEVICES["analog camera"]


def matcher_of(*emitters, analyzer=None):
    frequency_hz = analyzer.frequency_hz if analyzer else FREQUENCY_HZ
    matcher = Matcher(frequency_hz, [], np.zeros(len(frequency_hz)))
    for emitter in emitters:
        centre = int(np.searchsorted(frequency_hz, emitter.channels_hz[0]))
        power_dbm = reference(emitter, analyzer=analyzer).power_dbm
        matcher.add(Match(matcher, power_dbm), centre, foreign=False)
    return matcher


def test_features_hold_a_planted_duty_and_level_whatever_the_floor():
    power_dbm = np.full((50, 16), -100, np.float32)
    power_dbm[::4, 5] = -60
    features = cell_features(over_floor(power_dbm), 1)
    assert features.shape == (16, FEATURES)
    assert UNIT_DB * features[5, : len(QUANTILES)] == pytest.approx(40 * (QUANTILES > 0.74))
    assert not features[6, : len(QUANTILES)].any()
    assert np.array_equal(cell_features(over_floor(power_dbm + 27), 1), features)


def test_missing_samples_are_skipped_and_a_missing_cell_is_marked():
    level_db = np.full((20, 16), 30, np.float32)
    level_db[::2, 4] = level_db[:, 8:10] = np.nan
    features = cell_features(level_db, 2)
    assert np.isfinite(features).all()
    assert np.array_equal(features[2, : len(QUANTILES)], features[1, : len(QUANTILES)])
    assert list(features[:, -1]) == [1, 1, 1, 1, 0, 1, 1, 1]


@pytest.mark.parametrize("seed", range(12))
def test_an_invented_site_gives_samples_only_to_devices_that_are_on(seed):
    site = Site(np.random.default_rng(seed))
    windows = site.windows()
    for on, owner in zip(windows.on, windows.owner, strict=True):
        assert set(np.unique(owner)) <= {-1, *np.flatnonzero(on)}
    level_db = over_floor(windows.level_db)
    assert np.nanmean(level_db[windows.owner >= 0]) > np.nanmean(level_db[windows.owner < 0])
    assert np.isfinite(cell_features(over_floor(site.references()), 1)).all()


def test_the_shipped_network_names_a_device_and_picks_out_its_samples():
    alone = simulate_sweeps([Placed(PHONE, -55)], 10, seed=1).power_dbm
    wifi = clip(seed=3).power_dbm
    match = Match(matcher_of(CAMERA, PHONE), np.maximum(alone, wifi))
    camera, phone = match.compare([0, 1], []).log_odds
    assert camera < -2
    assert phone > 2
    assert match.ranked() == [1, 0]
    share = match.share(1)
    assert share[alone > -62].mean() > 0.8
    assert share[(wifi > -90) & (alone < -95)].mean() < 0.1


def test_a_device_is_a_stranger_only_until_it_is_named():
    sweeps = clip(Placed(CAMERA, -55))
    match = Match(matcher_of(CAMERA), sweeps.power_dbm)
    assert match.strangers([])[sweeps.power_dbm > -60].mean() > 0.8
    assert not match.strangers([0]).any()


@pytest.mark.parametrize(
    "analyzer", [Analyzer(2400 * MHZ, 0.05 * MHZ, 1701, rbw_hz=1e5), Analyzer(2000 * MHZ, MHZ, 901)]
)
def test_a_fine_sweep_is_pooled_and_a_wide_one_judged_in_sections(analyzer):
    sweeps = clip(Placed(CAMERA, -55), analyzer=analyzer)
    match = Match(matcher_of(PHONE, CAMERA, analyzer=analyzer), sweeps.power_dbm)
    assert list(match.compare([0, 1], []).log_odds > 0) == [False, True]
    theirs_hz = sweeps.frequency_hz[match.share(1).mean(axis=0) > 0.5]
    assert np.median(theirs_hz) == pytest.approx(CAMERA.channels_hz[0], abs=3 * MHZ)


@pytest.mark.slow
def test_torch_and_numpy_run_the_same_network():
    import torch

    from sightwalk.core.interference.network.training import TorchMatchingNetwork

    matcher = matcher_of(PHONE)
    section = Match(matcher, clip(Placed(PHONE, -60)).power_dbm).section(0)
    weights = {name: torch.from_numpy(w) for name, w in matcher.network.weights.items()}
    theirs = TorchMatchingNetwork(weights)
    code = theirs.encode_windows(*map(torch.from_numpy, (section.features, matcher.site(0))))
    assert code[0].numpy() == pytest.approx(section.code, abs=1e-3)
    inputs = section.code[None], matcher.codes[0][None], np.zeros(1, np.float32)
    ours = matcher.network.compare(*inputs)
    for one, other in zip(theirs.compare(*map(torch.from_numpy, inputs)), ours, strict=True):
        assert one.numpy() == pytest.approx(other, abs=1e-3)


@pytest.mark.slow
def test_training_repeats_and_writes_a_model_like_the_shipped_one(tmp_path):
    from sightwalk.core.interference.network.training import STEPS, train

    for name in "ab":
        train(tmp_path / name, steps=2, tell=lambda line: None)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    (ours, _), (shipped, details) = map(MATCHER_FORMAT.read, (tmp_path / "a", SHIPPED))
    assert details == {"steps": STEPS, "seed": 0}
    for weights in (ours, shipped):
        assert {name: weights[f"{name}.weight"].shape for name in LAYERS} == LAYERS
    assert ours["pair.presence.bias"] != 0
