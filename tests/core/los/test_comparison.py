import numpy as np
import pytest

from sightwalk.core.los.comparison import TOO_FEW_WALKS, ModelComparison, Outcome
from tests.core.los.paired_walks import compared, draw_walks, share_called


def walks_won_by(*points, hardness=0):
    """Each has 100 windows of each label, and the new model is right in so many more of them."""
    old = np.array([[np.arange(100) < 60 - hardness * (n % 2)] * 2 for n in range(len(points))])
    new = np.arange(100) < old.sum(axis=2, keepdims=True) + np.reshape(points, (-1, 1, 1))
    los = np.tile(np.repeat([True, False], 100), len(points))
    return ModelComparison.of(new.ravel(), old.ravel(), los, np.arange(len(los)) // 200)


@pytest.mark.parametrize(
    ("points", "outcome", "words"),
    [
        ((20, 25, 30, 25), Outcome.BETTER, "Better than the model in use. The new model is 25.0"),
        ((-20, -25, -30, -25), Outcome.WORSE, "25.0 points behind (-"),
        (
            (20, -10, 5, 1),
            Outcome.TOO_CLOSE,
            "Too close to call. The new model is 4.0 points ahead",
        ),
        ((30, 30), Outcome.TOO_CLOSE, "on 2 walks that neither has seen"),
        ((40,), Outcome.TOO_CLOSE, "too few to tell"),
        ((0,) * 20, Outcome.TOO_CLOSE, "(+0.0 to +0.0)"),
    ],
)
def test_the_verdict_is_in_words(points, outcome, words):
    comparison = walks_won_by(*points)
    assert comparison.outcome is outcome
    assert comparison.is_better == (outcome is Outcome.BETTER)
    assert comparison.gain == pytest.approx(np.mean(points) / 100)
    assert words in str(comparison)


def test_walks_that_are_hard_for_both_add_no_doubt():
    assert walks_won_by(3, 4, 3, 4, 3, hardness=40) == walks_won_by(3, 4, 3, 4, 3)
    assert walks_won_by(3, 4, 3, 4, 3, hardness=40).is_better


def test_what_was_not_compared_is_not_better():
    assert (TOO_FEW_WALKS.outcome, TOO_FEW_WALKS.is_better) == (Outcome.NOT_COMPARED, False)


def test_swapping_the_models_mirrors_the_interval():
    new, old, los, walk = draw_walks(np.random.default_rng(0), 8, 0.7, 0.8, one_label=False)
    low, high = compared((new, old, los, walk)).interval
    assert compared((old, new, los, walk)).interval == pytest.approx((-high, -low))


@pytest.mark.parametrize(("walks", "one_label"), [(3, False), (10, False), (6, True), (40, True)])
def test_an_equal_model_is_seldom_called_better(walks, one_label):
    assert share_called(Outcome.BETTER, walks, 0.8, 0.8, one_label=one_label, trials=300) < 0.05


def test_a_much_better_model_is_usually_told_within_a_few_walks():
    assert share_called(Outcome.BETTER, 6, 0.85, 0.55, one_label=False, trials=100) > 0.7
