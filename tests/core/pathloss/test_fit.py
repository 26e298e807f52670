from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import minimize

from sightwalk.core.charts import Band, Line, Points
from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.measurements import Label
from sightwalk.core.pathloss.estimation import fit_law
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.pathloss.results import MAX_POINTS, fit_chart, residual_chart
from tests.core.pathloss.planted import intervals_hold


def planted(exponent=3.0, *, count=2000, limit_dbm=-np.inf, length_m=0.0, seed=0, sigma_db=4):
    rng, distance_m = np.random.default_rng(seed), np.linspace(1, 40, count)
    shadow = rng.standard_normal(count)
    kept = np.exp(-(distance_m[1] - 1) / length_m) if length_m else 0
    for n in range(1, count):
        shadow[n] = kept * shadow[n - 1] + np.sqrt(1 - kept**2) * shadow[n]
    power_dbm = -40 - 10 * exponent * np.log10(distance_m) + sigma_db * shadow
    return Readings.of(distance_m, np.maximum(power_dbm, limit_dbm), power_dbm < limit_dbm)


def test_censoring_keeps_the_slope_that_dropping_far_readings_flattens():
    readings = planted(limit_dbm=-78)
    fit = fit_law(readings)
    assert fit.censored > len(readings) / 2
    assert (fit.exponent, fit.shadowing_db) == pytest.approx((3, 4), abs=0.15)
    assert fit.power_at_1m_dbm == pytest.approx(-40, abs=1)
    assert fit_law(readings[~readings.censored]).exponent < 2.6
    assert fit_path_loss(readings).reach.range_m == pytest.approx(10 ** (38 / 30), rel=0.05)


def test_the_censored_fit_is_the_maximum_that_a_general_optimiser_finds():
    readings = planted(count=200, limit_dbm=-75)

    def misfit(point):
        law = stats.norm(point[0] - 10 * point[1] * np.log10(readings.distance_m), point[2])
        power_dbm = readings.power_dbm
        return -np.where(readings.censored, law.logcdf(power_dbm), law.logpdf(power_dbm)).sum()

    fit, best = fit_law(readings), minimize(misfit, [-45, 2.5, 5], method="Nelder-Mead").x
    assert [fit.power_at_1m_dbm, fit.exponent, fit.shadowing_db] == pytest.approx(best, abs=2e-3)


@pytest.mark.parametrize("length_m", [0, 3])
@pytest.mark.slow
def test_intervals_hold_the_truth_whether_or_not_shadowing_is_shared(length_m):
    fits = [fit_law(planted(count=160, length_m=length_m, seed=seed)) for seed in range(100)]
    assert sum(fit.exponent_ci[0] < 3 < fit.exponent_ci[1] for fit in fits) >= 90
    spread = np.std([fit.exponent for fit in fits])
    assert np.median([fit.exponent_ci[1] - fit.exponent for fit in fits]) < 3.2 * spread


def test_more_walks_narrow_the_interval_and_repeating_one_route_does_not():
    walks = [planted(count=160, length_m=3, seed=seed) for seed in range(20)]
    fading_db = np.random.default_rng(0).normal(0, 2, (8, 160))
    again = [replace(walks[0], power_dbm=walks[0].power_dbm + fresh) for fresh in fading_db]
    one, many, same = (
        np.ptp(fit_law(Readings.join(some)).exponent_ci) for some in (walks[:1], walks, again)
    )
    assert many < one / 2.5
    assert same > one / 2


def test_labels_are_fitted_apart_and_lead():
    los, nlos = (
        replace(planted(exponent, seed=seed), label=np.full(2000, label, np.int8))
        for seed, (exponent, label) in enumerate([(2, Label.LOS), (3.6, Label.NLOS)])
    )
    result = fit_path_loss(Readings.join([los, nlos]))
    exponents = [fit.exponent for fit in (*result.apart.values(), result.together)]
    assert exponents == pytest.approx([2, 3.6, 2.8], abs=0.1)
    assert [row[0] for row in result.table().rows] == ["LOS", "NLOS", "All"]

    layers = fit_chart(result).layers
    assert sum(len(layer.x) for layer in layers if isinstance(layer, Points)) <= MAX_POINTS
    assert sum(isinstance(layer, Band) for layer in layers) == 2
    (free,) = (layer for layer in layers if isinstance(layer, Line) and layer.dashed)
    assert free.y[0] - free.y[-1] == pytest.approx(20 * np.log10(40))
    residuals = np.concatenate([layer.y for layer in residual_chart(result).layers[:-1]])
    assert np.std(residuals) == pytest.approx(4, abs=0.3)

    lopsided = fit_path_loss(Readings.join([los, nlos[-300:]]))
    assert list(lopsided.apart) == [Label.LOS]
    assert lopsided.advice[0].startswith("No NLOS fit.")
    assert [row[0] for row in fit_path_loss(los).table().rows] == ["LOS"]


def test_a_power_gives_a_distance_unless_the_line_is_flat():
    fit = fit_law(planted(sigma_db=0))
    assert fit.distance_m(-70) == pytest.approx(10)
    assert np.isnan(fit_law(planted(0)).distance_m(-70))


@pytest.mark.parametrize("coverage", [0.1, 0.5, 0.9, 0.99])
def test_reach_is_where_that_share_of_places_has_the_level(coverage):
    reach = fit_path_loss(planted(), target_dbm=-75, coverage=coverage).reach
    places_dbm = -40 - 30 * np.log10(reach.range_m) + np.random.default_rng(1).normal(0, 4, 20_000)
    assert np.mean(places_dbm > -75) == pytest.approx(coverage, abs=0.025)
    assert reach.range_ci[0] < reach.range_m < reach.range_ci[1] < 1.2 * reach.range_ci[0]


@pytest.mark.parametrize(
    ("exponent", "target_dbm", "words"),
    [
        (3, -130, "beyond 120 m"),
        (3, -1e6, "beyond 120 m"),
        (3, 0, "under 0.3 m"),
        (0, -70, "not known: no clear slope"),
        (3, None, "needs a target"),
    ],
)
def test_a_reach_without_grounds_has_no_figure(exponent, target_dbm, words):
    reach = fit_path_loss(planted(exponent), target_dbm=target_dbm).reach
    assert (reach.words, reach.range_ci) == (words, None)
    assert np.isnan(reach.range_m)


def test_beyond_claims_no_more_than_the_interval_does():
    fit = fit_law(planted(count=160, length_m=5, sigma_db=6))
    reach = fit.reach(fit.power_dbm(121)[0])
    assert reach.beyond_m == pytest.approx(fit.reach(fit.power_dbm(119)[0]).range_ci[0], rel=0.03)
    assert reach.beyond_m < 100


@pytest.mark.slow
def test_a_mixture_never_outreaches_los_and_is_not_extrapolated():
    clear = replace(planted(2, sigma_db=1), label=np.full(2000, Label.LOS, np.int8))
    blocked = replace(clear, power_dbm=clear.power_dbm - 12, label=0 * clear.label)
    readings = Readings.join([clear, blocked[:400]])  # blocked only close in, which flattens it
    result = fit_path_loss(readings, target_dbm=-69.5)
    los = result.apart[Label.LOS].reach(-69.5)
    assert result.together.distance_m(-69.5) > los.range_m == pytest.approx(30, rel=0.03)
    for target_dbm in np.arange(-90, -50):
        mixed = fit_path_loss(readings, target_dbm=target_dbm).reach
        assert not mixed.range_m > min(result.apart[Label.LOS].distance_m(target_dbm), 40)
    assert fit_path_loss(readings, target_dbm=-60).reach.range_m < 10
    assert fit_path_loss(readings, target_dbm=-76).reach.words == "not known for a mixture"


@pytest.mark.parametrize("distance_m", [[1, 1.5, 300], [1, 1.2, 1e4], [1, 290, 340, 340]])
def test_crowded_distances_beside_a_far_one_give_a_fit(distance_m):
    power_dbm = -40 - 25 * np.log10(distance_m) + np.resize([0.3, -0.3], len(distance_m))
    fit = fit_law(Readings.of(distance_m, power_dbm))
    assert fit.exponent == pytest.approx(2.5, abs=0.03)
    assert fit.exponent_ci[0] < 2.5 < fit.exponent_ci[1]


@pytest.mark.slow
def test_intervals_hold_when_most_of_the_walk_is_under_the_floor():
    distance_m = np.arange(1.2, 40, 0.4)
    alike = np.linalg.cholesky(np.exp(-np.abs(distance_m[:, None] - distance_m) / 1.5))
    reach_m, held = 10 ** ((33 - 1.2816 * 4) / 35), []
    for noise in np.random.default_rng(7).normal(0, 4, (250, len(distance_m))):
        power_dbm = -42 - 35 * np.log10(distance_m) + alike @ noise
        fit = fit_law(Readings.of(distance_m, np.fmax(power_dbm, -82), power_dbm < -82))
        ends = fit.exponent_ci, fit.reach(-75, 0.9).range_ci
        held.append([low < x < high for x, (low, high) in zip([3.5, reach_m], ends, strict=True)])
    assert all(0.9 <= share <= 0.98 for share in np.mean(held, axis=0))


@pytest.mark.slow
def test_intervals_hold_on_walks_with_pauses_late_starts_and_band_changes():
    for held in intervals_hold(range(300)).values():
        assert len(held) > 300
        assert 0.9 <= np.mean(held) <= 0.98


@pytest.mark.parametrize(
    ("distance_m", "censored", "advice"),
    [
        ([], False, "No reading has a distance"),
        ([1, 1, 8, 8], False, "only 2 of the 3 distinct distances"),
        ([10, 12, 14, 16], False, "span too little"),
        ([1, 2, 4, 8], True, "not heard"),
        ([1, 2, 4, 8], [False, False, True, True], "only 2 of the 3"),
    ],
)
def test_too_little_gives_advice_not_a_number(distance_m, censored, advice):
    with pytest.raises(NotEnoughDataError, match=advice):
        fit_law(Readings.of(distance_m, [-50.0] * len(distance_m), censored))


@given(st.lists(st.tuples(st.floats(0.01, 1e4), st.floats(-130, 20), st.booleans()), max_size=30))
def test_any_table_gets_a_finite_fit_or_advice(rows):
    try:
        fit = fit_law(Readings.of(*np.array(rows, float).reshape(-1, 3).T))
    except NotEnoughDataError:
        return
    low, high = fit.exponent_ci
    assert np.isfinite([low, high, fit.shadowing_db, *np.ravel(fit.band_dbm([1, 10]))]).all()
    assert low <= fit.exponent <= high
    if ends := (reach := fit.reach(-80, 0.9)).range_ci:
        assert ends[0] <= reach.range_m <= ends[1] < np.inf
