"""Which walks serve a fit, and which readings share one."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from sightwalk.core.errors import SightwalkError
from sightwalk.core.measurements import Marks, MarksFrom, Stream, Unit, Walk, WalkInfo
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.pathloss.readings import Conditions
from sightwalk.core.pathloss.results import fit_chart
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.scene import Analyzer, Placed
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.core.wording import LINK
from tests.core.interference.helpers import DEVICES, clip, usual_library, walk_past
from tests.core.pathloss.planted import ADDRESS, Law, followed_by, link_walk, without

CAMERA = "analog camera"
ROUTE = Marks.from_rows([(0, 1), (40, 20)])
KNOWN = {"address": ADDRESS, "mhz": 2437, "radio": "atheros", "site": "Office"}
STRONG, WEAK = Law(2.5, -28, 0), Law(2.5, -42, 0)


def names(result):
    return sorted(group.name for group in result.groups)


def stored(path, walk):
    path.parent.mkdir(exist_ok=True)
    write_walk(path, walk)
    return path


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"address": ADDRESS + 1}, ["04:f0:21:00:00:01", "04:f0:21:00:00:02"]),
        ({"mhz": 5180}, ["2.4 GHz", "5 GHz"]),
        ({"radio": "esp32"}, ["atheros", "esp32"]),
        ({"site": "Yard"}, ["Office", "Yard"]),
        ({"rssi_unit": Unit.DB}, ["dBm", "uncalibrated"]),
    ],
)
def test_unlike_walks_are_fitted_apart_and_named_by_their_difference(other, expected):
    near = link_walk(WEAK, marks=Marks.from_rows([(0, 1), (60, 8)]), **KNOWN)
    far = link_walk(STRONG, marks=Marks.from_rows([(0, 8), (60, 80)]), seed=1, **KNOWN | other)
    result = fit_path_loss([near, far])
    assert names(result) == expected
    assert [group.together.exponent for group in result.groups] == pytest.approx([2.5] * 2, abs=0.3)


@pytest.mark.parametrize(
    "other",
    [
        {"mhz": 2412},
        {"site": "office "},
        {"address": 0, "mhz": 0},
        {"radio": "", "site": "", "instruments": {Stream.CSI: {"instrument": "A log"}}},
    ],
)
def test_what_is_alike_or_unstated_is_not_split(other):
    result = fit_path_loss([link_walk(**KNOWN), link_walk(seed=1, **KNOWN | other)])
    (group,) = result.groups
    assert group.conditions == Conditions(LINK, "04:f0:21:00:00:01", "2.4 GHz", "atheros", "Office")
    assert (group.together.points, result.advice) == (320, [])


def test_an_unstated_band_joins_neither_of_two_bands():
    walks = [link_walk(seed=seed, mhz=mhz) for seed, mhz in enumerate([0, 2437, 0, 5180])]
    result = fit_path_loss(walks)
    assert names(result) == ["2.4 GHz", "5 GHz", "band not stated"]
    assert result.groups[0].together.points == 320


def test_folders_are_one_site_unless_their_readings_disagree(tmp_path):
    for day in 1, 2:
        stored(tmp_path / f"day {day}" / "a.h5", link_walk(WEAK, seed=day))
    assert names(fit_path_loss(str(tmp_path))) == [""]
    stored(tmp_path / "yard" / "a.h5", link_walk(STRONG))
    result = fit_path_loss(tmp_path)
    assert names(result) == ["day 1", "day 2", "yard"]
    assert "disagree" in result.advice[0]


@pytest.mark.slow
def test_two_days_are_not_split_by_the_walls_that_each_happened_to_pass(tmp_path):
    walks = [simulate_walk(40, seed=seed, rate_hz=20, rx=1, streams=1) for seed in range(30)]
    for pair in zip(walks[::2], walks[1::2], strict=True):
        days = [replace(w, path=tmp_path / f"day {n}" / "a.h5") for n, w in enumerate(pair)]
        assert len(fit_path_loss(days).groups) == 1


@pytest.mark.parametrize("change", [{"mhz": 5180}, {"address": ADDRESS + 1}])
def test_a_change_within_one_walk_gives_two_fits_and_no_silence(change):
    marks = Marks.from_rows([(0, 1), (50, 40), (100, 1)])
    out = link_walk(Law(2.5, -42, 0), marks=marks, **KNOWN)
    back = link_walk(Law(3.2, -28, 0), marks=marks, **KNOWN | change)
    result = fit_path_loss(without(followed_by(out, back, at_s=52), 50, 54))
    fits = [group.together for group in result.groups]
    assert [fit.exponent for fit in fits] == pytest.approx([2.5, 3.2], abs=0.15)
    assert [fit.censored for fit in fits] == [0, 0]


def test_uncalibrated_levels_are_never_called_dbm():
    result = fit_path_loss(link_walk(rssi_unit=Unit.DB), target_dbm=-70)
    assert "dBm" not in f"{result} {fit_chart(result).y_name}"
    assert np.isnan(result.reach.range_m)


def test_a_group_too_small_to_fit_is_skipped_and_the_rest_is_fitted(tmp_path):
    still = link_walk(marks=Marks.from_rows([(0, 5), (200, 5)]), mhz=5180)
    paths = stored(tmp_path / "still.h5", still), stored(tmp_path / "a.h5", link_walk(mhz=2437))
    result = fit_path_loss(tmp_path)
    assert result.exponent == pytest.approx(3, abs=0.3)
    assert (result.inputs.skipped[0].file, *result.inputs.used) == paths
    assert result.advice[0].startswith("5 GHz: No fit.")


def test_a_live_signal_finds_the_fit_that_is_like_it():
    result = fit_path_loss([link_walk(mhz=2437), link_walk(mhz=5180, seed=1)])
    assert result.like(Conditions(LINK, band="5 GHz", site="Office")).name == "5 GHz"
    for signal in {"band": "6 GHz"}, {"band": "5 GHz", "unit": Unit.DB}, {}:
        assert result.like(Conditions(LINK, **signal)) is None


@cache
def camera_walk(exponent=3.6, seed=0):
    return walk_past(
        DEVICES[CAMERA], exponent, level_dbm=-40, shadowing_db=1, seed=seed, route=ROUTE
    )


def with_link(walk, seed, marks_from=None):
    packets = link_walk(Law(2, -30, 0), marks=ROUTE, seed=seed).packets
    return replace(walk, packets=packets, info=WalkInfo(marks_from=marks_from))


def link_walk_past_a_far_camera(seed, **stated):
    sweeps = clip(Placed(DEVICES[CAMERA], -70), seed=seed, seconds=40)
    return with_link(Walk(40, sweeps=sweeps, marks=ROUTE), seed, **stated)


@pytest.mark.parametrize("stated", [None, MarksFrom("Analog Camera")])
def test_link_walks_do_not_enter_a_devices_fit(stated):
    own = with_link(camera_walk(), 0, stated) if stated else camera_walk()
    links = link_walk_past_a_far_camera(1), link_walk_past_a_far_camera(2, marks_from=MarksFrom())
    result = fit_path_loss([*links, own], usual_library(), CAMERA)
    assert result.exponent == pytest.approx(3.6, abs=0.3)
    assert all("link's transmitter" in reason for _, reason in result.inputs.skipped)
    assert (len(result.inputs.used), len(result.inputs.skipped)) == (1, 2)

    link = fit_path_loss([*links, own])
    assert (link.exponent, len(link.inputs.used)) == (pytest.approx(2, abs=0.15), 2)


def test_a_walk_with_csi_serves_a_device_only_as_a_last_resort_and_if_it_is_heard():
    unheard = with_link(Walk(40, sweeps=clip(seed=5, seconds=40), marks=ROUTE), 1)
    result = fit_path_loss([unheard, with_link(camera_walk(), 0)], usual_library(), CAMERA)
    assert result.exponent == pytest.approx(3.6, abs=0.3)
    assert "not heard" in result.inputs.skipped[0].reason
    assert ["assumed" in warning for _, warning in result.inputs.warnings] == [True]
    for stated in MarksFrom(), MarksFrom("kettle"):
        with pytest.raises(SightwalkError, match=f"measured from {stated}"):
            fit_path_loss(with_link(camera_walk(), 0, stated), usual_library(), CAMERA)


@pytest.mark.slow
def test_walks_out_of_band_unmarked_or_of_another_device_stop_nothing():
    elsewhere = clip(seconds=40, analyzer=Analyzer(start_hz=5.2e9))
    walks = [
        Walk(40, sweeps=elsewhere, marks=ROUTE),
        replace(camera_walk(seed=1), marks=Marks()),
        walk_past(DEVICES["video sender"], 2, route=ROUTE),
        camera_walk(),
    ]
    result = fit_path_loss(walks, usual_library(), CAMERA)
    assert result.exponent == fit_path_loss(camera_walk(), usual_library(), CAMERA).exponent
    assert len(result.inputs.skipped) == 3


@pytest.mark.slow
def test_analyzers_are_told_apart_by_make_and_not_by_file_format():
    walks = [
        replace(
            camera_walk(seed=seed), info=WalkInfo(instruments={"spectrum": {"instrument": name}})
        )
        for seed, name in enumerate(["RF Explorer 6G", "RF Explorer .rfe", "tinySA ULTRA"])
    ]
    assert names(fit_path_loss(walks, usual_library(), CAMERA)) == ["RF Explorer", "tinySA"]


def table_of(folder, heading, *lines):
    """Each line is a cell for the third column, the level at 1 m, and the exponent."""
    rows = [
        f"{metres},{at_1m - 10 * exponent * np.log10(metres)},{cell}\n"
        for metres in (1, 2, 4, 8, 16)
        for cell, at_1m, exponent in lines
    ]
    path = folder / "t.csv"
    path.write_text("".join([f"Distance (m),RSSI (dBm),{heading}\n,,hall\n", *rows]))
    return path


@pytest.mark.parametrize(
    ("heading", "los", "nlos"), [("Condition", "LoS", "non-LOS"), ("LOS?", "yes", "no")]
)
def test_a_tables_labels_get_their_own_fits(tmp_path, heading, los, nlos):
    result = fit_path_loss(table_of(tmp_path, heading, (los, -40, 2), (nlos, -50, 3.5)))
    assert [fit.exponent for fit in result.apart.values()] == pytest.approx([2, 3.5])


def test_a_column_of_remarks_is_no_label(tmp_path):
    assert not fit_path_loss(table_of(tmp_path, "Label", ("LOS", -40, 2), ("door", -41, 2))).apart


def test_a_tables_bands_are_fitted_apart(tmp_path):
    lines = ("2.4", -40, 2), ("2.4GHz", -40, 2), ("5 GHz", -50, 3.5)
    result = fit_path_loss(table_of(tmp_path, "Band", *lines))
    assert names(result) == ["t.csv, 2.4 GHz", "t.csv, 5 GHz"]
    assert [group.together.exponent for group in result.groups] == pytest.approx([2, 3.5])


@pytest.mark.parametrize(
    ("rows", "points"), [("1,-40\n10,-60\n50,0\n100,-80", 3), ("1,20\n10,0\n100,-20\n1000,-40", 4)]
)
def test_a_zero_for_no_signal_is_no_reading(tmp_path, rows, points):
    (tmp_path / "t.csv").write_text(f"distance_m,power_dbm\n{rows}\n")
    fit = fit_path_loss(tmp_path).together
    assert (fit.exponent, fit.points) == (pytest.approx(2), points)


def test_marks_lost_to_damage_are_not_called_missing(tmp_path):
    path = stored(tmp_path / "a.h5", link_walk(marks=Marks.from_rows([(0, 1.25), (60, 37.5)])))
    path.write_bytes(path.read_bytes().replace(np.array([1.25, 37.5]).tobytes(), bytes(16)))
    with pytest.raises(SightwalkError, match="damaged: its marks"):
        fit_path_loss(path)
    path.write_bytes(bytes(4096) + path.read_bytes()[4096:])
    with pytest.raises(SightwalkError, match="its start may be damaged"):
        fit_path_loss(path)
