from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sightwalk.core.errors import MismatchError, NotEnoughDataError
from sightwalk.core.formats.files import read_file
from sightwalk.core.interference.bank import SHORTLIST
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.signature import Signature
from sightwalk.core.interference.windows import MAX_SAMPLES, windows
from sightwalk.core.measurements import Marks, Sweeps, blocks, to_dbm
from sightwalk.core.simulate.emitters import MHZ, Emitter, wifi
from sightwalk.core.simulate.scene import Analyzer, Placed, office, simulate_sweeps
from tests.core.interference.helpers import (
    DEVICES,
    FREQUENCY_HZ,
    clip,
    learned,
    mean_power_dbm,
    names,
    real_wifi,
    reference,
    traffic,
    usual_detector,
    usual_library,
)
from tests.core.interference.rough import SURPRISES, household, learned_among_wifi, rough_clip

CAMERA, PHONE, OVEN = (DEVICES[n] for n in ("analog camera", "cordless phone", "microwave oven"))


@pytest.mark.parametrize("name", DEVICES)
def test_each_kind_of_device_is_named_and_measured_among_wifi(name):
    found = usual_detector().detect(clip(Placed(DEVICES[name], -58, echo_share=0.02), seed=1))
    assert names(found) == {name}
    # A hopper over the whole band reads about 2 dB low, as docs/interference.md says.
    expected_dbm = mean_power_dbm(DEVICES[name], -58) - 2 * (name == "bluetooth")
    assert found[name].power_dbm == pytest.approx(expected_dbm, abs=2.5)
    assert found.unknown is None


def test_three_devices_at_once_share_out_the_spectrum():
    scene = {"analog camera": -50, "cordless phone": -70, "game controller": -60}
    found = usual_detector().detect(clip(*(Placed(DEVICES[n], dbm) for n, dbm in scene.items())))
    assert [device.name for device in found.present][:1] == ["analog camera"]
    assert names(found) == set(found.shares_mw) == set(scene)
    explained_mw = found.background_mw + sum(found.shares_mw.values())
    assert np.median(np.abs(to_dbm(explained_mw) - to_dbm(found.measured_mw))) < 1.5
    legend = [line.name for line in found.chart().layers]
    assert legend == ["Measured", "Background", *scene, "Remainder"]


@pytest.mark.slow
def test_wifi_of_any_load_seldom_raises_an_alarm():
    rng = np.random.default_rng(0)
    empty = [simulate_sweeps(traffic(rng), 10, seed=seed) for seed in range(40)]
    assert sum(bool(usual_detector().detect(sweeps).present) for sweeps in empty) <= 2


def test_a_stricter_rate_raises_the_weakest_power_that_can_be_seen():
    strict = Detector(usual_library(), FREQUENCY_HZ, 1e-6).detect(clip())
    usual = usual_detector().detect(clip())
    assert all(strict[name].weakest_dbm >= usual[name].weakest_dbm for name in DEVICES)
    assert strict["bluetooth"].weakest_dbm > usual["bluetooth"].weakest_dbm


@pytest.mark.parametrize("name", ["analog camera", "cordless phone", "game controller"])
def test_the_weakest_power_is_where_a_device_comes_into_view(name):
    edge_dbm = usual_detector().detect(clip())[name].weakest_dbm - mean_power_dbm(DEVICES[name], 0)
    seen = [
        usual_detector().detect(clip(Placed(DEVICES[name], edge_dbm + over_db)))[name].present
        for over_db in (-6, 5)
    ]
    assert seen == [False, True]


def test_a_strong_device_masks_its_neighbour_and_says_so():
    oven_dbm = [
        usual_detector().detect(clip(*scene))["zigbee sensor"].weakest_dbm
        for scene in ([], [Placed(OVEN, -45)])
    ]
    assert oven_dbm[1] > oven_dbm[0] + 10


def test_a_device_20_db_under_an_overlapping_one_is_measured():
    weak = replace(CAMERA, channels_hz=(2461 * MHZ,))
    detector = Detector(learned({"strong": CAMERA, "weak": weak}), FREQUENCY_HZ)
    scene = [Placed(CAMERA, -50, echo_share=0.02), Placed(weak, -70, echo_share=0.02)]
    assert detector.detect(clip(*scene))["weak"].power_dbm == pytest.approx(-70, abs=1.5)


@pytest.mark.parametrize(
    "name", ["analog camera", "video sender", "zigbee sensor", "game controller"]
)
def test_an_unlearned_device_is_unknown_and_can_be_learned_from_that(name):
    library = usual_library().without(name)
    found = Detector(library, FREQUENCY_HZ).detect(clip(Placed(DEVICES[name], -52)))
    assert names(found) == set()
    assert found.unknown.low_hz < np.mean(DEVICES[name].channels_hz) < found.unknown.high_hz
    assert found.unknown.power_dbm == pytest.approx(mean_power_dbm(DEVICES[name], -52), abs=6)
    taught = Detector(library.with_device("new", found.unknown.sweeps), FREQUENCY_HZ)
    assert names(taught.detect(clip(Placed(DEVICES[name], -60), seed=2))) == {"new"}
    assert names(taught.detect(clip(seed=2))) == set()


def test_an_unknown_device_4_mhz_from_a_known_device_is_not_blamed_on_it():
    stranger = replace(CAMERA, channels_hz=(2464 * MHZ,))
    found = usual_detector().detect(clip(Placed(stranger, -55)))
    assert (names(found), bool(found.unknown)) == (set(), True)


@pytest.mark.parametrize("off", [None, clip(seed=7, seconds=10)])
def test_a_reference_taken_among_wifi_still_teaches(off):
    noisy = reference(DEVICES["zigbee sensor"], scene=office(7))
    detector = Detector(Library().with_device("sensor", noisy, off=off), FREQUENCY_HZ)
    found = detector.detect(clip(Placed(DEVICES["zigbee sensor"], -55), seed=4))
    assert (names(found), found.unknown) == ({"sensor"}, None)
    assert names(detector.detect(clip(seed=7))) == set()


def test_skirts_that_a_faint_reference_hid_are_not_unknown():
    library = Library().with_device("camera", reference(CAMERA, level_dbm=-72))
    found = Detector(library, FREQUENCY_HZ).detect(clip(Placed(CAMERA, -48)))
    assert (names(found), found.unknown) == ({"camera"}, None)


def test_an_oven_is_named_though_its_frequency_has_drifted():
    warm = replace(OVEN, channels_hz=(OVEN.channels_hz[0] + 3.5 * MHZ,))
    found = usual_detector().detect(clip(Placed(warm, -48)))
    assert (names(found), found.unknown) == ({"microwave oven"}, None)


def test_walking_up_to_a_device_warms_the_recent_power():
    approach = Placed(CAMERA, -40, Marks.from_rows([(0, 12), (9, 1), (20, 1)]), 3.5, 0, 0.02)
    found = usual_detector().detect(clip(approach))
    assert names(found) == {"analog camera"}
    assert found["analog camera"].recent_dbm == pytest.approx(-40, abs=2)
    assert found["analog camera"].power_dbm < -45


def test_generic_signatures_work_with_no_background():
    detector = Detector(Library.generic(), FREQUENCY_HZ)
    wifi = {"Wi-Fi channel 1", "Wi-Fi channel 6", "Wi-Fi channel 11"}
    for name, generic in [("zigbee sensor", "Zigbee channel 20"), ("bluetooth", "Bluetooth")]:
        found = detector.detect(clip(Placed(DEVICES[name], -55), seed=1))
        assert names(found) == wifi | {generic}
        assert found[generic].generic
    assert names(detector.detect(simulate_sweeps([], 10, seed=0))) == set()


@pytest.mark.parametrize("level_dbm", [-50, -60, -75])
def test_a_cameras_sidebands_are_not_called_wifi(level_dbm):
    sweeps = simulate_sweeps([Placed(CAMERA, level_dbm)], 10, seed=-level_dbm)
    found = Detector(Library.generic(), FREQUENCY_HZ).detect(sweeps)
    assert (names(found), bool(found.unknown)) == (set(), True)


def test_generic_signatures_find_real_wifi_to_within_a_channel(data):
    for half, channel in zip(real_wifi(data)[1].values(), (7, 1, 12), strict=True):
        strongest = Detector(Library.generic(), half.frequency_hz).survey(half).present[0]
        assert int(strongest.name.removeprefix("Wi-Fi channel ")) == pytest.approx(channel, abs=1)


def test_a_learned_device_comes_before_the_generic_signature_that_it_resembles():
    detector = Detector(Library.generic().merged(usual_library()), FREQUENCY_HZ)
    found = detector.detect(clip(Placed(DEVICES["zigbee sensor"], -55)))
    assert {name for name in names(found) if "Wi-Fi" not in name} == {"zigbee sensor"}


@pytest.mark.parametrize(
    "analyzer",
    [
        Analyzer(2390 * MHZ, 0.25 * MHZ, 450, 0.44, 300e3, floor_dbm=-112, noise_db=3),
        Analyzer(2000 * MHZ, 1 * MHZ, 1000, rbw_hz=1 * MHZ, floor_dbm=-90),
    ],
)
def test_signatures_carry_to_another_analyzer(analyzer):
    detector = Detector(usual_library(), analyzer.frequency_hz)
    for name in ("video sender", "microwave oven"):
        assert names(detector.detect(clip(Placed(DEVICES[name], -55), analyzer=analyzer))) == {name}


def test_what_cannot_be_carried_is_refused_in_plain_words():
    upper = Detector(usual_library(), Analyzer(2440 * MHZ, 0.4 * MHZ).frequency_hz)
    assert "outside this sweep of 2440.0 to 2484.4 MHz" in upper.left_out["cordless phone"]
    assert "analog camera" in upper.names
    coarse = Detector(usual_library(), Analyzer(2300 * MHZ, 2.7 * MHZ).frequency_hz)
    assert "too narrow to carry from bins of 759 kHz" in coarse.left_out["cordless phone"]
    far = Detector(usual_library(), Analyzer(5150 * MHZ).frequency_hz)
    assert (far.names, set(far.left_out)) == ([], set(DEVICES))
    with pytest.raises(MismatchError, match="for each range"):
        upper.detect(clip())


def test_a_survey_follows_a_device_that_comes_and_goes():
    sweeps = clip(Placed(PHONE, -60, echo_share=0.02, start_s=20, end_s=40), seconds=80)
    history = usual_detector().survey(sweeps)
    assert names(history) == {"cordless phone"}
    on = np.isfinite(history.power_dbm[:, usual_detector().index("cordless phone")])
    assert history.time_s[on] == pytest.approx([25, 35], abs=1)
    quarter_of_the_time_dbm = mean_power_dbm(PHONE, -60) - 6
    assert history.present[0].power_dbm == pytest.approx(quarter_of_the_time_dbm, abs=1.5)
    assert history.table().rows[0][::2] == ["cordless phone", "25%"]
    (line,) = history.chart().layers
    assert line.name == "cordless phone"
    assert (np.diff(line.x) >= 0).all()


def test_live_and_offline_windows_give_the_same_numbers():
    sweeps = clip(Placed(OVEN, -60), seconds=30)
    first = next(windows(sweeps))
    live = usual_detector().detect(sweeps[: len(first)])
    assert [d.power_dbm for d in live.devices] == list(usual_detector().survey(sweeps).power_dbm[0])


@pytest.mark.parametrize(("sweep_s", "count"), [(0.001, 30_000), (0.2, 333), (60, 22), (0, 70)])
def test_windows_cover_a_recording_in_bounded_pieces(sweep_s, count):
    rows = np.broadcast_to(np.arange(count, dtype=np.float32)[:, None], (count, 112))
    parts = list(windows(Sweeps(sweep_s * np.arange(count), FREQUENCY_HZ, rows)))
    assert all(5 <= len(part) <= MAX_SAMPLES / 112 for part in parts)
    taken = np.concatenate([part.power_dbm[:, 0] for part in parts])
    assert (
        1 <= np.diff(np.r_[-1, taken, count]).min() <= np.diff(np.r_[-1, taken, count]).max() < 10
    )


def test_missing_bins_and_sweeps_are_holes_not_errors():
    sweeps = clip(Placed(CAMERA, -60), seconds=30)
    sweeps.power_dbm[:, 20:30] = sweeps.power_dbm[50:115] = np.nan
    assert names(usual_detector().survey(sweeps)) == {"analog camera"}
    with pytest.raises(NotEnoughDataError, match="no sweeps"):
        usual_detector().detect(sweeps[60:70])


LEVELS = st.sampled_from([np.nan, -200, -100, -99.5, -60, 30])


@settings(max_examples=15)
@given(arrays(np.float32, st.tuples(st.integers(1, 9), st.just(112)), elements=LEVELS))
def test_any_levels_get_an_answer_or_advice(power_dbm):
    sweeps = Sweeps(np.arange(len(power_dbm)) / 5, FREQUENCY_HZ, power_dbm)
    if np.isnan(power_dbm).all():
        return
    found = usual_detector().detect(sweeps)
    assert all(np.isfinite(device.power_dbm) == device.present for device in found.devices)
    assert np.isfinite(found.chart().y_range).all()


def test_real_wifi_channels_are_named_from_the_first_half_of_their_stretches(data):
    library, halves = real_wifi(data)
    detector = Detector(library, halves["low"].frequency_hz)
    assert {name: names(detector.survey(half)) for name, half in halves.items()} == {
        name: {name} for name in halves
    }


def test_the_real_steady_line_is_never_named(data):
    library, halves = real_wifi(data)
    detector = Detector(library, halves["low"].frequency_hz)
    line = np.abs(detector.frequency_hz - 2453.1 * MHZ) < 0.4 * MHZ
    for half in halves.values():
        assert np.median(half.power_dbm[:, line]) == pytest.approx(-89, abs=1)
        alone = replace(
            half, power_dbm=np.where(line, half.power_dbm, half.power_dbm.clip(max=-97))
        )
        assert not any(detector.detect(window).present for window in blocks(alone, 25))
        assert not Detector(Library.generic(), half.frequency_hz).detect(alone).present


@pytest.mark.slow
def test_every_real_analyzer_file_gets_an_answer_or_a_refusal(data):
    answered = 0
    for path in sorted((data / "spectrum").iterdir()):
        sweeps = read_file(path).sweeps[:30]
        try:
            answered += (
                len(Detector(Library.generic(), sweeps.frequency_hz).survey(sweeps).time_s) > 0
            )
        except MismatchError as refusal:
            assert str(refusal).startswith(("No signature fits", "Telling devices"))  # noqa: PT017
    assert answered >= 2


def test_devices_are_named_at_a_rough_site_and_not_blamed_when_unlearned():
    rng = np.random.default_rng(1)
    emitters = household(rng)
    detector = Detector(learned_among_wifi(rng, emitters), FREQUENCY_HZ)
    clips = [(n, rough_clip(rng, [emitters[n]], [each])) for n in emitters for each in SURPRISES]
    assert np.mean([names(detector.detect(sweeps)) == {n} for n, sweeps in clips]) >= 0.9
    others = {n: Detector(detector.library.without(n), FREQUENCY_HZ) for n in ("camera", "monitor")}
    assert sum(bool(others[n].detect(sweeps).present) for n, sweeps in clips if n in others) <= 1


@pytest.mark.parametrize(
    ("analyzer", "emitter"),
    [
        (Analyzer(863 * MHZ, 62.5e3, rbw_hz=50e3), Emitter((868.3 * MHZ,), 150e3, 150, 0.3)),
        (Analyzer(5700 * MHZ, 1.8 * MHZ, 112, 1.6, 2 * MHZ), Emitter((5800 * MHZ,), 8 * MHZ, 4)),
        (Analyzer(rbw_hz=100e3), Emitter((FREQUENCY_HZ[40],), 0, 200)),
        (Analyzer(2440 * MHZ, 3 * MHZ, 16, 0.01, 3 * MHZ), CAMERA),
    ],
)
def test_any_band_bin_width_and_sweep_rate_will_do(analyzer, emitter):
    library = Library().with_device("it", reference(emitter, analyzer=analyzer))
    detector = Detector(library, analyzer.frequency_hz)
    heard = [
        names(detector.detect(simulate_sweeps(scene, 10, seed=1, analyzer=analyzer)))
        for scene in ([Placed(emitter, -65)], [])
    ]
    assert heard == [{"it"}, set()]


def test_one_device_of_a_large_library_is_named():
    lines = {str(mhz): replace(PHONE, channels_hz=(mhz * MHZ,)) for mhz in range(2403, 2482, 2)}
    library = Library(tuple(Signature(name, reference(line)) for name, line in lines.items()))
    assert len(library.signatures) > SHORTLIST
    found = Detector(library, FREQUENCY_HZ).detect(clip(Placed(lines["2475"], -60)))
    assert names(found) == {"2475"}


def test_a_wifi_device_must_be_louder_than_the_backgrounds_traffic_on_its_channel():
    traffic = [Placed(wifi(6), -75)]
    library = Library().with_background(simulate_sweeps(traffic, 30, seed=0))
    detector = Detector(library.with_device("router", reference(wifi(6))), FREQUENCY_HZ)
    heard = [
        names(detector.detect(simulate_sweeps(scene, 10, seed=1)))
        for scene in (traffic, [*traffic, Placed(wifi(6), -55)])
    ]
    assert heard == [set(), {"router"}]
