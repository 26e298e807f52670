"""The analyzer's display, against sums made the slow way and against planted signals."""

import tracemalloc

import numpy as np
import pytest

from sightwalk.core.interference.spectrum import (
    MAX_COLUMNS,
    SpectrumStatistics,
    SweepWaterfall,
    Trace,
    trace_line,
)
from sightwalk.core.measurements import Sweeps

NAN = np.nan


def sweeps_of(power_dbm, mhz=None, time_s=None):
    power_dbm = np.array(power_dbm, np.float32)
    count, bins = power_dbm.shape
    mhz = 2400 + np.arange(bins) if mhz is None else np.array(mhz)
    time_s = 0.2 * np.arange(count) if time_s is None else np.array(time_s, float)
    return Sweeps(time_s, 1e6 * mhz.astype(float), power_dbm)


@pytest.mark.parametrize("seed", range(5))
def test_any_split_into_blocks_gives_the_plain_sums(seed):
    rng = np.random.default_rng(seed)
    levels = np.round(2 * rng.normal(-85, 12, (200, 40))) / 2
    levels[rng.random(levels.shape) < 0.2] = NAN
    sweeps = sweeps_of(levels)
    statistics = SpectrumStatistics(sweeps.frequency_hz)
    for rows in np.split(np.arange(200), np.sort(rng.integers(0, 200, 12))):
        statistics.add(sweeps[rows])

    measured = np.isfinite(levels).sum(axis=0)
    np.testing.assert_array_equal(statistics.trace_dbm(Trace.CURRENT), levels[-1])
    np.testing.assert_array_equal(statistics.trace_dbm(Trace.PEAK), np.nanmax(levels, axis=0))
    mean_dbm = 10 * np.log10(np.nanmean(10 ** (levels / 10), axis=0))
    np.testing.assert_allclose(statistics.trace_dbm(Trace.MEAN), mean_dbm)
    for level in (-100, -85, -60):
        np.testing.assert_allclose(statistics.share_over(level), (levels > level).sum(0) / measured)
    in_one_db = ((levels > -86) & (levels <= -85)).sum(axis=0) / measured
    np.testing.assert_allclose(statistics.density(-86, -80)[0], in_one_db)
    assert (statistics.sweep_count, statistics.start_s) == (200, 0)


def test_a_bin_that_was_never_measured_has_no_figure():
    statistics = SpectrumStatistics.of(sweeps_of([[-90, NAN, -np.inf], [-80, NAN, NAN]]))
    for values in (*map(statistics.trace_dbm, Trace), statistics.share_over(-85)):
        assert np.isfinite(values).tolist() == [True, False, False]


def test_a_single_sweep_is_a_trace():
    (line,) = SpectrumStatistics.of(sweeps_of([[-90, -40, -91]])).chart().layers
    assert (list(line.x), list(line.y)) == ([2400, 2401, 2402], [-90, -40, -91])


def test_the_level_for_the_share_of_time_starts_clear_of_the_noise():
    levels = np.random.default_rng(0).normal(-100, 1.5, (500, 30))
    levels[::4, :20] = -70
    statistics = SpectrumStatistics.of(sweeps_of(levels))
    assert list(statistics.share_over(statistics.busy_level_dbm)) == [0.25] * 20 + [0] * 10


def test_lines_and_pictures_break_where_frequencies_were_not_swept():
    mhz = [2400, 2401, 2402, 2410, 2420, 2421]
    sweeps = sweeps_of([[-90, -80, -70, -60, -50, -40]], mhz)
    line = trace_line(sweeps.frequency_hz, sweeps.power_dbm[0])
    np.testing.assert_array_equal(line.y, [-90, -80, -70, NAN, -60, -60, NAN, -50, -40])
    assert list(line.x[4:6]) == [2409.5, 2410.5]
    statistics = SpectrumStatistics.of(sweeps)
    assert list(statistics.columns.centre_hz[np.isfinite(statistics.share_over(-99))] / 1e6) == mhz


def test_the_waterfall_keeps_one_burst_and_leaves_a_gap_blank():
    time_s = np.r_[np.arange(0, 400, 0.01), np.arange(600, 1000, 0.01)]
    levels = np.full((len(time_s), 20), -100.0)
    levels[12_345, 7] = -40
    falls = SweepWaterfall.of(sweeps_of(levels, time_s=time_s), (0, 1000), 100)
    assert np.argwhere(falls.power_dbm > -100).tolist() == [[12, 7]]
    assert np.flatnonzero(np.isnan(falls.power_dbm[:100, 0])).tolist() == list(range(41, 60))


def test_a_slow_sweep_fills_the_waterfall_until_the_next():
    falls = SweepWaterfall.of(sweeps_of([[-90], [-80], [-70]], time_s=[0, 4, 8]), (0, 12), 12)
    assert falls.power_dbm[[0, 3, 5, 7, 9, 11], 0].tolist() == [-90, -90, -80, -80, -70, -70]


def test_a_wide_sweep_keeps_a_narrow_carrier_in_little_memory():
    levels = np.full((1, 100_000), -100, np.float32)
    levels[0, 54_321] = -30
    sweeps = Sweeps(np.arange(100.0), np.linspace(1e6, 6e9, 100_000), levels.repeat(100, axis=0))
    tracemalloc.start()
    statistics = SpectrumStatistics.of(sweeps)
    most_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most_bytes < sweeps.power_dbm.nbytes
    assert statistics.share_over(-50).tolist().count(1) == 1
    assert len(statistics.columns.centre_hz) == MAX_COLUMNS
    assert statistics.trace_dbm(Trace.PEAK).argmax() == 54_321
