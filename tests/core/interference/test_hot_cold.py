import numpy as np
import pytest

from sightwalk.core.interference.hot_cold import HotCold, Trend


def said(readings_dbm):
    meter, trends = HotCold(), []
    for time_s, power_dbm in enumerate(readings_dbm):
        meter.add(time_s, power_dbm)
        trends.append(meter.trend)
    return trends


@pytest.mark.parametrize("noise_db", [0.5, 2, 6])
def test_noise_of_any_size_is_seldom_called_a_change(noise_db):
    trends = said(np.random.default_rng(1).normal(-70, noise_db, 1200))
    assert trends.count(Trend.STEADY) > 0.97 * len(trends)


@pytest.mark.parametrize("trend", [Trend.HOTTER, Trend.COLDER])
@pytest.mark.parametrize(("db_per_s", "within_s"), [(3, 4), (1, 8), (0.4, 18)])
def test_a_steady_walk_is_told_and_the_word_ends_with_it(trend, db_per_s, within_s):
    course_db = trend.value * db_per_s * np.clip(np.arange(80) - 30, 0, 20)
    trends = said(course_db + np.random.default_rng(2).normal(-70, 1, 80))
    assert 30 < trends.index(trend) <= 30 + within_s
    assert set(trends) == {trend, Trend.STEADY}
    assert trends[-1] is Trend.STEADY


def test_walking_past_the_source_turns_hotter_to_colder():
    trends = said(-40 - 2.0 * np.abs(np.arange(30) - 15))
    assert (trends[15], trends[20]) == (Trend.HOTTER, Trend.COLDER)


def test_silence_is_no_change():
    assert set(said([-60] * 10 + [-np.inf] * 10 + [-60] * 10)) == {Trend.STEADY}
