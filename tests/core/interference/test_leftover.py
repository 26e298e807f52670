import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sightwalk.core.formats.files import read_file
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.search.emissions import MAX_EMISSIONS
from sightwalk.core.interference.unknowns import Kind, overlap
from sightwalk.core.interference.windows import windows
from sightwalk.core.measurements import Marks, Sweeps, to_mw
from sightwalk.core.measurements.channels import wifi_channel
from sightwalk.core.simulate.emitters import MHZ, Emitter, comb, wifi, wifi_on
from sightwalk.core.simulate.scene import Analyzer, Placed, simulate_sweeps
from tests.core.interference.helpers import (
    DEVICES,
    FREQUENCY_HZ,
    clip,
    mean_power_dbm,
    names,
    usual_detector,
    usual_library,
)
from tests.core.interference.sites import ANALYZERS, left_over, networks

CAMERA, OVEN = DEVICES["analog camera"], DEVICES["microwave oven"]
KINDS = {
    "analog camera": Kind.STEADY,
    "video sender": Kind.STEADY,
    "cordless phone": Kind.BURSTY,
    "zigbee sensor": Kind.BURSTY,
    "bluetooth": Kind.HOPPER,
    "game controller": Kind.HOPPER,
    "microwave oven": Kind.OVEN,
}
WIDE = Analyzer(100 * MHZ, 5900 * MHZ / 4095, 4096)


def carrier(mhz, level_dbm, **more):
    return Placed(Emitter((mhz * MHZ,), 0.5 * MHZ, 40), level_dbm, echo_share=0, **more)


def holds(unknown, hz):
    return unknown.low_hz <= hz <= unknown.high_hz


@pytest.mark.parametrize("name", KINDS)
def test_each_device_is_one_unknown_of_its_kind_band_and_power(name):
    emitter = DEVICES[name]
    (found,) = left_over(clip(Placed(emitter, -52, echo_share=0.02), seed=1)).unknowns
    assert found.kind is KINDS[name]
    assert found.low_hz == pytest.approx(min(emitter.channels_hz), abs=15 * MHZ)
    assert found.high_hz == pytest.approx(max(emitter.channels_hz), abs=15 * MHZ)
    assert holds(found, np.mean(emitter.channels_hz))
    assert found.power_dbm == pytest.approx(mean_power_dbm(emitter, -52), abs=3)


def test_an_oven_that_keeps_no_rhythm_is_not_wifi():
    (found,) = left_over(clip(Placed(replace(OVEN, mains_hz=0), -55))).unknowns
    assert found.kind is Kind.OVEN


def test_several_at_once_are_listed_apart_and_strongest_first():
    scene = [Placed(DEVICES["cordless phone"], -56), Placed(CAMERA, -45), carrier(2440, -75)]
    found = left_over(clip(*scene)).unknowns
    assert [each.number for each in found] == [1, 2, 3]
    assert all(map(holds, found, np.array([2468, 2409, 2440]) * MHZ))
    assert [each.share_of_time for each in found] == pytest.approx([1, 0.55, 1], abs=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_a_faint_oven_beside_a_camera_does_not_widen_the_cameras_band(seed):
    camera, oven = left_over(clip(Placed(CAMERA, -66), Placed(OVEN, -66), seed=seed)).unknowns
    assert (camera.kind, oven.kind) == (Kind.STEADY, Kind.OVEN)
    assert camera.band_hz == pytest.approx((2466 * MHZ, 2470 * MHZ), abs=2 * MHZ)


def test_the_networks_word_for_a_carrier_makes_no_unknown_of_the_wifi_beside_it():
    sweeps = simulate_sweeps([Placed(CAMERA, -55), Placed(wifi(1, 0.15), -70)], 10, seed=0)
    where = (FREQUENCY_HZ > 2460 * MHZ) | (abs(FREQUENCY_HZ - 2408 * MHZ) < 2 * MHZ)
    unlearned = (where & (sweeps.power_dbm > -88)).astype(np.float32)
    assert [each.kind for each in left_over(sweeps, unlearned=unlearned).unknowns] == [Kind.STEADY]


def test_two_carriers_4_mhz_apart_are_two():
    found = left_over(clip(carrier(2440, -50), carrier(2444, -65))).unknowns
    assert [each.power_dbm for each in found] == pytest.approx([-50, -65], abs=1)


def test_three_busy_senders_of_one_level_are_not_one_hopper():
    senders = (Emitter((hz,), MHZ, 20, duty=0.55) for hz in comb(2410, 25, 3))
    found = left_over(clip(*(Placed(each, -50, echo_share=0) for each in senders))).unknowns
    assert [each.kind for each in found] == [Kind.BURSTY] * 3


def test_a_faint_carrier_under_loud_wifi_keeps_its_own_power():
    sweeps = simulate_sweeps([carrier(2437.2, -85), Placed(wifi(6, 0.3), -50)], 10, seed=0)
    (found,) = left_over(sweeps).unknowns
    assert found.power_dbm == pytest.approx(-85, abs=1.5)


@pytest.mark.parametrize("seed", range(4))
def test_a_camera_stays_one_unknown_as_the_technician_walks_up_to_it(seed):
    approach = Placed(CAMERA, -38, Marks.from_rows([(0, 14), (10, 1)]), exponent=3)
    (found,) = left_over(clip(approach, seed=seed)).unknowns
    assert (found.kind, found.share_of_time) == (Kind.STEADY, pytest.approx(1, abs=0.05))


@pytest.mark.parametrize(
    ("analyzer", "mhz", "width_mhz", "dsss"),
    [
        ("2.4 GHz", 2437, 20, True),
        ("2.4 GHz", 2422, 40, False),
        ("2.4 GHz, fine", 2472, 20, False),
        ("5 GHz", 5180, 20, False),
        ("5 GHz", 5755, 40, False),
        ("5 GHz", 5530, 80, False),
        ("5 GHz", 5250, 160, False),
        ("6 GHz", 5955, 20, False),
        ("6 GHz", 6185, 160, False),
    ],
)
@pytest.mark.parametrize("duty", [0.03, 0.5])
def test_wifi_of_every_band_and_width_is_busy_and_not_unknown(analyzer, mhz, width_mhz, dsss, duty):
    channel = wifi_channel(mhz, width_mhz)
    traffic = Placed(wifi_on(channel, duty, dsss=dsss), -50)
    left = left_over(simulate_sweeps([traffic], 10, seed=mhz, analyzer=ANALYZERS[analyzer]))
    assert left.unknowns == []
    inside = [
        u.busy_share for u in left.channels if u.channel.within(channel.low_hz, channel.high_hz)
    ]
    assert np.mean(inside) == pytest.approx(duty, abs=0.02 + duty / 10)


@pytest.mark.parametrize("step_mhz", [0.1, 0.5, 0.76, 1.6, 3])
@pytest.mark.parametrize("duty", [0.1, 0.4, 0.7])
def test_wifi_is_known_too_where_a_receiver_takes_a_whole_channel_at_once(step_mhz, duty):
    rng, frequency_hz = np.random.default_rng(0), np.arange(5150, 5350, step_mhz) * MHZ
    power_dbm = rng.normal(-100, 1.5, (53, len(frequency_hz))).astype(np.float32)
    for mhz, width_mhz in (5180, 16.6), (5230, 36.6), (5290, 76.6):
        tones = np.abs(frequency_hz / MHZ - mhz) < width_mhz / 2
        power_dbm[np.ix_(rng.permutation(53) < 53 * duty, tones)] += 45
    assert left_over(Sweeps(np.arange(53) / 5, frequency_hz, power_dbm)).unknowns == []


def test_a_hopper_at_900_mhz_is_one_unknown():
    hopper = Placed(Emitter(comb(903, 0.5, 50), 0.2 * MHZ, 60, 0.8, 5e-3), -60)
    analyzer = Analyzer(895 * MHZ, 0.3 * MHZ, rbw_hz=0.3 * MHZ)
    (found,) = left_over(simulate_sweeps([hopper], 10, seed=0, analyzer=analyzer)).unknowns
    assert (found.kind, found.band_hz) == (Kind.HOPPER, pytest.approx((903e6, 928e6), abs=2e6))


def test_wifi_of_any_load_is_seldom_unknown():
    rng = np.random.default_rng(3)
    sites = [(analyzer, busy) for analyzer in ANALYZERS.values() for busy in (False, True)] * 8
    clips = (simulate_sweeps(networks(rng, a, busy), 10, seed=0, analyzer=a) for a, busy in sites)
    assert sum(bool(left_over(sweeps).unknowns) for sweeps in clips) <= 3


def test_the_same_bursts_outside_the_wifi_bands_are_unknown():
    sweeps = simulate_sweeps([Placed(wifi(6), -60)], 10, seed=0)
    (found,) = left_over(replace(sweeps, frequency_hz=sweeps.frequency_hz + 1e9)).unknowns
    assert (found.kind, holds(found, 3437 * MHZ)) == (Kind.BURSTY, True)


@pytest.mark.parametrize("seconds", [0.2, 0.6, 10])
@pytest.mark.parametrize("noise_db", [0.5, 1.5, 4])
def test_noise_on_a_tilted_floor_is_nothing(seconds, noise_db):
    sweeps = simulate_sweeps([], seconds, seed=1, analyzer=replace(WIDE, noise_db=noise_db))
    sweeps.power_dbm[:] += np.linspace(-3, 3, WIDE.bins, dtype=np.float32)
    assert left_over(sweeps).unknowns == []


def test_what_the_background_holds_is_not_unknown_until_it_is_far_louder():
    sensor = Placed(DEVICES["zigbee sensor"], -55)
    library = Library().with_background(clip(carrier(2453.1, -88), sensor, seconds=30, seed=3))
    assert len(left_over(clip(carrier(2453.1, -88), sensor)).unknowns) == 2
    assert not left_over(clip(carrier(2453.1, -88), sensor), library).unknowns
    louder = clip(carrier(2453.1, -88), replace(sensor, level_dbm=-35))
    assert [each.kind for each in left_over(louder, library).unknowns] == [Kind.BURSTY]


def test_a_jammer_over_the_whole_sweep_is_not_taken_for_the_floor():
    jammed = simulate_sweeps([], 10, seed=0, analyzer=Analyzer(floor_dbm=-55))
    (found,) = left_over(jammed, Library().with_background(clip())).unknowns
    assert (found.kind, found.high_hz - found.low_hz) == (
        Kind.STEADY,
        pytest.approx(85e6, rel=0.01),
    )


def test_a_named_hopper_does_not_hide_a_fainter_but_busier_stranger():
    sweeps = clip(Placed(DEVICES["bluetooth"], -45), Placed(DEVICES["cordless phone"], -65), seed=2)
    shares_mw = {"bluetooth": np.full(len(FREQUENCY_HZ), to_mw(-63))}
    named = (sweeps.power_dbm > -55).astype(np.float32)
    (found,) = left_over(sweeps, shares_mw=shares_mw, named=named).unknowns
    assert holds(found, 2409 * MHZ)


@pytest.mark.parametrize("seed", [5, 55, 163])
def test_what_a_fading_device_leaves_in_scattered_samples_is_judged(seed):
    rng, away = np.random.default_rng(seed), Marks.from_rows([(0, 1), (10, 9)])
    sweeps = clip(Placed(CAMERA, -45, away, echo_share=0.8), seed=seed % 10)
    named = (rng.random(sweeps.power_dbm.shape) < rng.uniform(0.5, 1.05, 112)).astype(np.float32)
    found = left_over(sweeps, shares_mw={"camera": np.full(112, to_mw(-62))}, named=named).unknowns
    assert all(np.isfinite(each.power_dbm) for each in found)


def test_the_networks_samples_are_listed_where_the_tests_see_only_wifi():
    hopper = Placed(Emitter(comb(5745, 2, 50), 2 * MHZ, 28, 0.9), -60)
    sweeps = simulate_sweeps([hopper], 10, seed=0, analyzer=ANALYZERS["5 GHz"])
    (found,) = left_over(sweeps, unlearned=(sweeps.power_dbm > -80).astype(np.float32)).unknowns
    assert (found.kind, found.band_hz) == (Kind.HOPPER, pytest.approx((5745e6, 5843e6), abs=25e6))


@pytest.mark.parametrize(
    ("analyzer", "mhz", "width_mhz"),
    [("2.4 GHz", 2422, 40), ("5 GHz", 5775, 80), ("6 GHz", 6185, 160)],
)
def test_the_network_cannot_make_an_unknown_of_a_wide_channel(analyzer, mhz, width_mhz):
    traffic = Placed(wifi_on(wifi_channel(mhz, width_mhz), 0.2), -60)
    sweeps = simulate_sweeps([traffic], 10, seed=0, analyzer=ANALYZERS[analyzer])
    assert not left_over(sweeps, unlearned=(sweeps.power_dbm > -75).astype(np.float32)).unknowns


def test_a_thousand_carriers_make_a_short_list_that_leaves_none_out():
    sweeps = simulate_sweeps([], 1, seed=0, analyzer=WIDE)
    sweeps.power_dbm[:, ::4] = -50
    found = left_over(sweeps).unknowns
    assert len(found) <= MAX_EMISSIONS
    assert all(any(holds(each, hz) for each in found) for hz in sweeps.frequency_hz[::4])


@pytest.mark.parametrize("name", KINDS)
def test_an_unknown_is_kept_as_a_signature_without_the_wifi_or_its_neighbour(name):
    found = left_over(clip(Placed(DEVICES[name], -50), carrier(2483, -70), seconds=30)).unknowns
    heard = next(each for each in found if not holds(each, 2483 * MHZ))
    taught = Detector(Library().with_device("new", heard.sweeps), FREQUENCY_HZ)
    assert names(taught.detect(clip(Placed(DEVICES[name], -55), seed=2))) == {"new"}
    assert names(taught.detect(clip(carrier(2483, -70), seed=2))) == set()


@st.composite
def planted(draw):
    """Any range and number of sweeps, some levels missing, and a block of steady energy in it."""
    bins, sweeps = draw(st.integers(12, 300)), draw(st.sampled_from([1, 2, 5, 12, 53]))
    start_hz = draw(st.sampled_from([433e6, 2300e6, 2400e6, 5150e6, 5900e6]))
    step_hz = draw(st.sampled_from([1e4, 3e5, 7.6e5, 2e6, 1e7]))
    floor_dbm, over_db = draw(st.sampled_from([-110, -90, 10])), draw(st.integers(25, 70))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    power_dbm = rng.normal(floor_dbm, draw(st.floats(0.3, 3)), (sweeps, bins)).astype(np.float32)
    first = draw(st.integers(0, bins - 1))
    block = slice(first, min(first + draw(st.integers(1, bins * 3 // 4)), bins))
    power_dbm[:, block] = floor_dbm + over_db + rng.normal(0, 0.3, power_dbm[:, block].shape)
    missing = rng.random(power_dbm.shape) < draw(st.sampled_from([0, 0.2]))
    missing[:, first] = False
    power_dbm[missing] = np.nan
    frequency_hz = start_hz + step_hz * np.arange(bins)
    return Sweeps(np.arange(sweeps) / 5, frequency_hz, power_dbm), first, floor_dbm + over_db


@settings(max_examples=150, deadline=None)
@given(planted(), st.sampled_from([0.0, 1.0]), st.sampled_from([0.0, 1.0]))
def test_energy_well_over_the_floor_is_shown_whatever_the_model_says(case, named, unlearned):
    sweeps, first, level_dbm = case
    shape, bins = sweeps.power_dbm.shape, len(sweeps.frequency_hz)
    found = left_over(
        sweeps,
        shares_mw={"too weak to be it": np.full(bins, to_mw(level_dbm - 20))},
        named=np.full(shape, named, np.float32),
        unlearned=np.full(shape, unlearned, np.float32),
    ).unknowns
    there = [each.power_dbm for each in found if holds(each, sweeps.frequency_hz[first])]
    assert max(there, default=None) == pytest.approx(level_dbm, abs=2)


@settings(max_examples=25, deadline=None)
@given(st.floats(2403, 2481), st.integers(-75, -35), st.sampled_from([0.4, 1.0]))
def test_no_device_is_absent_under_the_unexplained_energy_in_its_band(mhz, level_dbm, duty):
    sweeps = clip(Placed(Emitter((mhz * MHZ,), 3 * MHZ, 30, duty), level_dbm, echo_share=0))
    for found in usual_detector().detect(sweeps), usual_detector().survey(sweeps):
        assert found.present or found.unknowns or (duty < 1 and level_dbm < -55)
        for device in (each for each in found.devices if not each.present):
            own_hz = np.array(DEVICES[device.name].channels_hz)
            for unknown in found.unknowns:
                if overlap((own_hz.min() - 1, own_hz.max() + 1), unknown.band_hz):
                    assert device.weakest_dbm >= unknown.power_dbm


@settings(max_examples=30, deadline=None)
@given(st.integers(0, 52), st.integers(0, 111), st.integers(-78, -20))
def test_one_burst_is_enough_where_there_is_no_wifi(sweep, place, level_dbm):
    sweeps = simulate_sweeps([], 10, seed=0, analyzer=Analyzer(860 * MHZ))
    sweeps.power_dbm[sweep, place] = level_dbm
    (found,) = Detector(Library(), sweeps.frequency_hz).survey(sweeps).unknowns
    assert holds(found, sweeps.frequency_hz[place])


def test_jammers_far_from_the_librarys_band_are_shown():
    sweeps = simulate_sweeps([], 10, seed=3, analyzer=WIDE)
    for hz in (915e6, 5800e6):
        sweeps.power_dbm[:, abs(sweeps.frequency_hz - hz) < 10e6] = -30
    found = Detector(Library.generic(), sweeps.frequency_hz).survey(sweeps).unknowns
    assert sorted(np.mean(each.band_hz) for each in found) == pytest.approx(
        [915e6, 5800e6], abs=2e6
    )
    assert [each.power_dbm for each in found] == pytest.approx([-30, -30], abs=0.1)


def test_a_narrow_learned_device_on_a_wide_sweep_is_named_or_shown():
    def heard(level_dbm, seconds):
        phone = Placed(DEVICES["cordless phone"], level_dbm)
        return simulate_sweeps([phone], seconds, seed=seconds, analyzer=WIDE)

    detector = Detector(Library().with_device("phone", heard(-45, 30)), WIDE.frequency_hz)
    (found,) = detector.survey(heard(-60, 10)).interferers
    assert found.band_hz[0] < 2409 * MHZ < found.band_hz[1]


def test_a_device_that_one_window_of_many_names_is_still_shown():
    sweeps = clip(Placed(CAMERA, -50, start_s=50, end_s=53), seconds=120)
    (found,) = Detector(usual_library(), FREQUENCY_HZ).survey(sweeps).interferers
    assert found.band_hz[0] < 2468 * MHZ < found.band_hz[1]


@pytest.mark.slow
def test_an_unlearned_hopper_is_not_passed_off_as_a_learned_device(data):
    office, library = data / "office-spectrum", Library()
    for path in (office / "background").iterdir():
        library = library.with_background(read_file(path).sweeps)
    for path in sorted(set((office / "learn").iterdir()) - {office / "learn" / "baby_monitor.csv"}):
        library = library.with_device(path.stem, read_file(path).sweeps)
    rows = csv.DictReader((office / "clips.csv").read_text().splitlines())
    files = [row["file"] for row in rows if row["devices"] == "baby_monitor"][:15]
    clips = [read_file(office / "clips" / file).sweeps for file in files]
    found = list(map(Detector(library, clips[0].frequency_hz).survey, clips))
    assert sum(bool(each.present) and not each.unknown for each in found) <= 2


@pytest.mark.parametrize("file", ["WIFI_activity.rfe", "2026-04-25-215611_s0_d0.npy"])
def test_real_wifi_is_no_unknown_over_85_dbm(data, file):
    sweeps = read_file(data / "spectrum" / file).sweeps[:]
    detector = Detector(Library(), sweeps.frequency_hz)
    for found in [detector.survey(sweeps), *map(detector.detect, windows(sweeps))]:
        assert all(each.power_dbm < -85 for each in found.unknowns)
        assert max(use.busy_share for use in found.channels) > 0.005


@pytest.mark.parametrize("scan", ["ar9223", "ar9390", "ar9550_20mhz", "ar9550_40mhz"])
def test_the_real_camera_is_seen_unlearned(data, scan):
    sweeps = read_file(data / "camera-sweeps" / f"{scan}.csv").sweeps[:]
    found = Detector(Library(), sweeps.frequency_hz).survey(sweeps).unknowns
    assert any(holds(each, 2414.5 * MHZ) for each in found)


@settings(max_examples=150, deadline=None)
@given(
    arrays(
        np.float32,
        st.tuples(st.sampled_from([1, 3, 9, 30]), st.sampled_from([1, 2, 9, 60])),
        elements=st.sampled_from([np.nan, -200, -100, -99.5, -90, -80, -60, 30]),
    ),
    st.sampled_from([(2400e6, 1.4e6), (2440e6, 1e4), (5e9, 2e7), (2380e6, 5e6), (1e6, 1e3)]),
)
def test_any_levels_in_any_range_get_a_sound_answer(power_dbm, grid):
    assume(np.isfinite(power_dbm).any())
    frequency_hz = grid[0] + grid[1] * np.arange(power_dbm.shape[1])
    sweeps = Sweeps(np.arange(len(power_dbm)) / 5, frequency_hz, power_dbm)
    left = left_over(sweeps, unlearned=(power_dbm == -60).astype(np.float32))
    for each in left.unknowns:
        assert each.low_hz < each.high_hz
        assert 0 < each.share_of_time <= 1
        assert -250 < each.power_dbm < 35
        assert each.sweeps.power_dbm.shape == power_dbm.shape
    assert all(0 <= use.cost <= 1 for use in left.channels)
