import numpy as np
import pytest

from sightwalk.core.los.predictions import Predictions
from sightwalk.core.measurements import Label, Labels


def predictions(time_s, los, confidence=0.9):
    confidence = np.broadcast_to(confidence, time_s.shape)
    return Predictions(time_s, los * 1.0, los, confidence, np.zeros(len(los), np.uint8), los - 0.5)


def test_spans_stop_at_gaps_and_where_the_model_is_unsure():
    time_s = np.r_[0:40, 100:140] / 10
    unsure = (time_s >= 11) & (time_s < 12)
    spans = predictions(time_s, time_s < 2, np.where(unsure, 0.55, 0.9)).as_labels()
    assert list(spans) == [(0, 2, 1), (2, 3.9, 0), (10, 11, 0), (12, 13.9, 0)]


def test_a_missed_press_is_a_disagreement_and_a_late_one_is_not():
    time_s = np.arange(600) / 10
    blocked = ((time_s >= 10) & (time_s < 20)) | ((time_s >= 30) & (time_s < 36)) | (time_s >= 52)
    blocked[330:332] = False
    said = Labels.from_spans(
        [(0, 10.8, Label.LOS), (10.8, 20.8, Label.NLOS), (20.8, 50, Label.LOS)]
    )
    assert predictions(time_s, ~blocked).disagreements(said) == [pytest.approx((30, 36))]


def test_no_predictions_have_no_spans():
    assert Predictions.join([]).disagreements(Labels()) == []
