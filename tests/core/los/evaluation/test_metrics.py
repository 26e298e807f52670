import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics as reference

from sightwalk.core.los.evaluation.metrics import best_threshold, calibration_scale, score

ROWS = st.lists(st.tuples(st.integers(-5, 5), st.booleans()), max_size=40)


def with_both_labels(rows):
    values, los = zip(*rows, (1, True), (0, False), strict=True)
    return np.array(values, float), np.array(los)


@given(ROWS)
def test_scores_agree_with_scikit_learn(rows):
    margin, los = with_both_labels(rows)
    scores = score(margin, los, np.arange(len(los)))
    assert scores.auc == pytest.approx(reference.roc_auc_score(los, margin))
    assert scores.accuracy == pytest.approx(reference.accuracy_score(los, margin >= 0))
    assert scores.los_recall == pytest.approx(reference.recall_score(los, margin >= 0))
    expected = reference.balanced_accuracy_score(los, margin >= 0)
    assert scores.balanced_accuracy == pytest.approx(expected)


@given(ROWS)
def test_no_threshold_has_a_better_balanced_accuracy(rows):
    values, los = with_both_labels(rows)

    def recalls(threshold):
        return np.mean(values[los] >= threshold) + np.mean(values[~los] < threshold)

    assert recalls(best_threshold(values, los)) == pytest.approx(max(map(recalls, values)))


def test_the_interval_holds_the_truth_though_each_walks_windows_are_alike():
    rng = np.random.default_rng(0)
    los, walk = np.arange(30).repeat(20) % 2 == 0, np.arange(30).repeat(20)
    held = 0
    for _ in range(100):
        right = (rng.random(30) < 0.8).repeat(20)
        low, high = score(np.where(right == los, 1.0, -1.0), los, walk).interval
        held += low <= 0.8 <= high
    assert 90 <= held <= 99


def test_a_few_walks_with_no_mistake_promise_little():
    los = np.arange(6) % 2 == 0
    low, high = score(np.where(los, 1.0, -1.0), los, np.arange(6)).interval
    assert low < 0.8
    assert high == 1


def test_calibration_finds_a_planted_scale():
    rng = np.random.default_rng(0)
    margin = rng.normal(0, 4, 20_000)
    los = rng.random(len(margin)) < expit(0.5 * margin)
    assert calibration_scale(margin, los, independent=20_000) == pytest.approx(0.5, rel=0.1)


def test_a_few_easy_cases_do_not_calibrate_to_certainty():
    los = np.arange(600) % 2 == 0
    scale = calibration_scale(np.where(los, 3.0, -3.0), los, independent=8)
    assert expit(3 * np.array(scale)) == pytest.approx(0.9, abs=0.02)
