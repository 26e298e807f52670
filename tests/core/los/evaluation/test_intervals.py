import numpy as np
import pytest
from scipy.stats import t

from sightwalk.core.los.evaluation import intervals
from sightwalk.core.los.evaluation.intervals import interval
from sightwalk.core.los.evaluation.metrics import score
from tests.core.los.evaluation.campaigns import Plan, held_and_width


@pytest.mark.parametrize(
    ("plan", "widest"),
    [
        (Plan(2, 8, "by walk"), 0.36),
        (Plan(5, 8, "by stretch", 0.92), 0.2),
        (Plan(5, 8, "by walk", unequal=True), 0.27),
        (Plan(6, 1, "by walk"), 0.42),
        (Plan(30, 4, "by walk", 0.7), 0.14),
        (Plan(140, 1, "by stretch", unequal=True), 0.12),
        (Plan(30, 4, "by site", sites=3), 0.27),
    ],
)
def test_it_holds_the_truth_and_is_not_much_wider_than_that_takes(plan, widest):
    held, width = held_and_width(interval, plan, trials=400)
    assert held >= 0.92
    assert width <= widest


def test_sites_that_differ_are_missed_by_walks_alone():
    plan = Plan(60, 4, "by site", sites=3)
    held, _ = held_and_width(lambda counts: interval(counts._replace(site=None)), plan, trials=200)
    assert held < 0.8


def test_five_walks_with_many_changes_of_label_say_something():
    los, walk = np.arange(4000) // 100 % 2 == 0, np.arange(5).repeat(800)
    right = np.random.default_rng(0).random(400).repeat(10) < 0.916
    low, high = score(np.where(right == los, 1.0, -1.0), los, walk).interval
    assert 0.78 < low < 0.916 < high < 0.98


@pytest.mark.parametrize("freedom", [10, 15.5, 200])
def test_students_quantile_agrees_with_scipy(freedom):
    assert intervals._student(freedom) == pytest.approx(t.ppf(0.975, freedom), abs=1e-3)
