import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_t

import sightwalk as sw
from sightwalk.core.charts import Area
from sightwalk.core.maps import source_model
from sightwalk.core.maps.source_fit import SourceFit
from sightwalk.core.maps.source_model import SourceModel
from tests.core.maps.planted import lattice, power_dbm, survey


def error_m(found, source_m):
    return np.hypot(found.x_m - source_m[0], found.y_m - source_m[1])


def test_the_posterior_is_that_of_the_documented_model():
    """Integrate the law out another way: as one Student's t, with a wide prior on the level."""
    xy_m = lattice(8, 6, 4, 3)
    read_dbm = power_dbm(xy_m, (5, 2), np.random.default_rng(0))
    model = SourceModel(survey(xy_m, read_dbm).powers(), Area(0, 8, 0, 6))

    def log_evidence(source_m):
        x, y = (xy_m - source_m).T
        d = np.sqrt(x**2 + y**2 + 1.5**2)
        terms = np.c_[1000 + 0 * d, 8 * np.log10(d), 0.3 * np.minimum(d, 15), 3 * x / d, 3 * y / d]
        each = []
        for length_m in (2, 5, 12):
            for fading in (0.25, 0.5, 0.8):
                shadow = (1 - fading) * np.exp(-cdist(xy_m, xy_m) / length_m)
                shape = 4.5**2 * (shadow + fading * np.eye(len(d))) + terms @ terms.T
                t = multivariate_t(-40 - 28 * np.log10(d), shape, df=4)
                each.append(t.logpdf(read_dbm))
        return np.logaddexp.reduce(each)

    cells = [(16, 22), (20, 14), (22, 26)]
    expected = [log_evidence(model.grid.at([row + 1], [column + 1])[0]) for row, column in cells]
    found = [model.log_probability[cell] for cell in cells]
    # The level's prior is not quite flat there, which is worth one degree of freedom.
    scale = (len(xy_m) - 1 + source_model.SCATTER_WORTH) / (len(xy_m) + source_model.SCATTER_WORTH)
    assert np.diff(found) == pytest.approx(scale * np.diff(expected), rel=0.03, abs=0.05)


def test_the_region_and_the_intervals_hold_the_planted_truth_as_often_as_they_say():
    rng, xy_m = np.random.default_rng(1), lattice()
    held, errors_m, strongest_m, inside = [], [], [], []
    for source_m in rng.uniform(0, [30, 20], (40, 2)):
        found = sw.locate(survey(xy_m, power_dbm(xy_m, source_m, rng)))
        held.append(found.holds(*source_m))
        errors_m.append(error_m(found, source_m))
        strongest_m.append(error_m(found.strongest, source_m))
        unseen_m = rng.uniform(0, [30, 20], (30, 2))
        expected, truth_dbm = found.map.at(*unseen_m.T), power_dbm(unseen_m, source_m, rng)
        inside += [*(expected.low_dbm < truth_dbm) & (truth_dbm < expected.high_dbm)]
    assert np.mean(held) >= 0.85
    assert np.median(errors_m) < min(2, np.median(strongest_m))
    assert 0.85 < np.mean(inside) < 0.96


def test_a_source_behind_a_locked_door_is_placed_off_the_route():
    rng, source_m, xy_m = np.random.default_rng(2), (15, 10), lattice(30, 20, 9, 7)
    xy_m = xy_m[np.hypot(*(xy_m - source_m).T) > 6]
    found = sw.locate(survey(xy_m, power_dbm(xy_m, source_m, rng, 3)))
    assert error_m(found, source_m) < 2.5 < 6 < error_m(found.strongest, source_m)


def test_a_straight_corridor_leaves_both_sides_open():
    xy_m = lattice(40, 0, 41, 1)
    found = sw.locate(survey(xy_m, power_dbm(xy_m, (20, 4), np.random.default_rng(3), 1)))
    assert found.holds(20, 4)
    assert found.holds(20, -4)
    assert abs(found.next.y_m) > 1


@pytest.mark.parametrize("source_m", [(0, 0), (-3, 10), (15, 22), (30, 8)])
def test_the_next_stop_is_never_in_the_outer_wall_of_a_plan(source_m):
    xy_m = lattice(28, 18, 5, 4) + 1
    read_dbm = power_dbm(xy_m, source_m, np.random.default_rng(6))
    x_m, y_m = SourceFit(survey(xy_m, read_dbm), Area(0, 30, 0, 20)).next_stop
    assert 1 <= x_m <= 29
    assert 1 <= y_m <= 19


def test_silence_far_away_is_a_reading():
    rng, source_m, xy_m = np.random.default_rng(4), (4, 5), lattice(60, 20, 11, 4)
    read_dbm = power_dbm(xy_m, source_m, rng, floor_dbm=-80)
    source = SourceFit(survey(xy_m, read_dbm))
    assert len(source.switched_off) <= 1
    assert source.expected(np.array([[6.0, 6], [55, 10]])).heard.tolist() == [True, False]


@pytest.mark.parametrize("seed", range(5))
def test_a_source_that_was_switched_off_is_not_placed_by_its_silence(seed):
    rng, source_m, xy_m = np.random.default_rng(seed), (14, 11), lattice()
    read_dbm = power_dbm(xy_m, source_m, rng, 3)
    read_dbm[12:22] = np.nan  # the row that passes it, and most of the next
    found = sw.locate(survey(xy_m, read_dbm))
    assert found.holds(*source_m)
    assert error_m(found, source_m) < 4
    assert "switched off" in found.advice[0]
    assert found.map.at(*source_m).heard


def test_guided_stops_shrink_the_region_more_than_even_ones():
    rng, areas_m2 = np.random.default_rng(5), []
    for source_m in rng.uniform(3, [37, 27], (5, 2)):
        xy_m = lattice(40, 30, 3, 2)
        read_dbm = power_dbm(xy_m, source_m, rng)
        for _ in range(6):
            place = [sw.locate(survey(xy_m, read_dbm)).next]
            xy_m, read_dbm = np.r_[xy_m, place], np.r_[read_dbm, power_dbm(place, source_m, rng)]
        even_m = lattice(40, 30, 4, 3)
        surveys = survey(xy_m, read_dbm), survey(even_m, power_dbm(even_m, source_m, rng))
        areas_m2.append([sw.locate(each).region_m2 for each in surveys])
    guided_m2, even_m2 = np.median(areas_m2, axis=0)
    assert guided_m2 < 0.75 * even_m2


def test_a_large_survey_keeps_its_local_detail():
    xy_m = lattice(60, 30, 61, 31)
    read_dbm = power_dbm(xy_m, (10, 10), np.random.default_rng(6), 1)
    read_dbm[np.hypot(*(xy_m - [45, 20]).T) < 4] -= 12  # a lift shaft's shadow
    found = sw.locate(survey(xy_m, read_dbm))
    shadow_dbm, beside_dbm = found.map.at([45, 45], [20, 8]).power_dbm
    assert error_m(found, (10, 10)) < 1
    assert beside_dbm - shadow_dbm > 8


def test_neither_a_far_origin_nor_a_gain_moves_the_estimate():
    xy_m, origin_m = lattice(), np.array([512_000.0, 5_411_000.0])
    read_dbm = power_dbm(xy_m, (8, 13), np.random.default_rng(7))
    here, there = (
        sw.locate(survey(*s)) for s in [(xy_m, read_dbm), (xy_m + origin_m, read_dbm + 70)]
    )
    assert [there.x_m, there.y_m] - origin_m == pytest.approx([here.x_m, here.y_m], abs=0.01)
    assert there.region_m2 == pytest.approx(here.region_m2, abs=1)


@given(
    st.lists(
        st.tuples(st.integers(-40, 40), st.integers(-8, 8), st.none() | st.floats(-120, 10)),
        max_size=12,
    )
)
def test_any_readings_give_a_proper_answer_or_advice(rows):
    x_m, y_m, read_dbm = np.array(rows, float).reshape(-1, 3).T
    if len({(x, y) for x, y, power in rows if power is not None}) < 3:
        with pytest.raises(sw.NotEnoughDataError, match="more places"):
            sw.locate(sw.Survey.of(x_m, y_m, read_dbm))
        return
    found = sw.locate(sw.Survey.of(x_m, y_m, read_dbm))
    estimate, expected = found.map.source.estimate, found.map.at(x_m, y_m)
    assert estimate.probability.sum() == pytest.approx(1)
    assert 0.9 <= estimate.probability[estimate.region].sum() < 0.95
    assert np.isfinite([found.x_m, found.y_m, *found.next]).all()
    assert (expected.low_dbm < expected.high_dbm).all()


def test_each_stop_is_a_place_however_near_the_next():
    found = sw.locate(sw.Survey.of([0.1, 0.7, 0.7, 5], [0.1, 0.7, 0.7, 0], [-50, -40, -50, -60]))
    assert (found.map.places, found.strongest) == (3, (0.7, 0.7))
    assert found.strongest_dbm == pytest.approx(-42.6, abs=0.05)


def test_places_that_cannot_be_of_one_site_are_refused():
    with pytest.raises(sw.FormatError, match="Check their unit"):
        sw.locate(sw.Survey.of([0, 5, 90_000], [0, 3, 0], [-50, -60, -70]))
