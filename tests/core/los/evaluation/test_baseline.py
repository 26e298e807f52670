"""The threshold on RSSI, which every score stands beside, is never made easy to beat."""

from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.los.data.training_range import Doubt, TrainingRange
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.evaluation.studies import compare_windows
from sightwalk.core.los.model import load_model
from sightwalk.core.los.scoring import predict
from sightwalk.core.los.training import train
from sightwalk.core.measurements import Packets
from tests.core.los.helpers import quick, small_walk, small_walks, trained, with_packets

NEW = [small_walk(seed) for seed in (10, 11, 12)]


def on_antennas(walk, *offsets_db):
    p = walk.packets
    iq, rssi_dbm = np.repeat(p.iq, len(offsets_db), axis=2), p.rssi_dbm + offsets_db
    return with_packets(walk, Packets.of(p.time_s, iq, rssi_dbm, p.subcarriers))


def without_rssi(walk):
    return with_packets(walk, rssi_dbm=walk.packets.rssi_dbm * np.nan)


@pytest.mark.parametrize("offsets_db", [(0, 0, 0), (-3, 3), (0, -40), (0, np.nan)])
def test_the_number_of_antennas_does_not_move_the_baseline(offsets_db):
    several = [on_antennas(walk, *offsets_db) for walk in NEW]
    assert evaluate(trained().model, several).baseline == evaluate(trained().model, NEW).baseline


def test_a_card_that_summed_its_antennas_keeps_its_doubts_and_not_its_threshold():
    model, walk = trained().model, on_antennas(NEW[0], 0, 0, 0)
    level = with_packets(walk, rssi_dbm=np.full_like(walk.packets.rssi_dbm, -58))
    card = replace(model.card, familiar=TrainingRange(-50, -30, 1), rssi_threshold_dbm=0)
    mean, summed = (replace(model, card=replace(card, summed_rssi=s)) for s in (False, True))
    assert set(predict(mean, level).doubt) == {Doubt.WEAK}
    assert set(predict(summed, level).doubt) == {Doubt.NONE}
    fitted = evaluate(model, walk).baseline.balanced_accuracy
    assert evaluate(summed, walk).baseline.balanced_accuracy >= fitted > 0.5
    assert not load_model().card.summed_rssi


def test_a_walk_with_no_rssi_changes_neither_the_threshold_nor_its_score():
    result = evaluate(trained().model, [*NEW, without_rssi(small_walk(13))])
    alone = evaluate(trained().model, NEW)
    assert (result.baseline, result.beside_baseline.scores) == (alone.baseline, alone.scores)
    assert result.scores.windows > alone.scores.windows
    card = train([*small_walks(), without_rssi(small_walk(13))], quick()).model.card
    assert card.rssi_threshold_dbm == trained().model.card.rssi_threshold_dbm


@pytest.mark.parametrize("architecture", ["sightwalk", "lstm"])
def test_a_model_trained_with_no_rssi_has_no_baseline_and_ignores_rssi(architecture, tmp_path):
    result = train(map(without_rssi, small_walks()), quick(architecture))
    assert [row[0] for row in result.evaluation.table().rows] == ["This model"]
    result.model.save(tmp_path / "a.model")
    model = load_model(tmp_path / "a.model")
    heard, unheard = (predict(model, walk).p_los for walk in (NEW[0], without_rssi(NEW[0])))
    np.testing.assert_allclose(heard, unheard, atol=1e-3)
    assert evaluate(model, NEW).baseline.balanced_accuracy > 0.5


def test_a_study_with_no_rssi_leaves_the_baseline_blank():
    study = compare_windows(map(without_rssi, small_walks()), quick(), windows=[10])
    assert study.table.rows[0][-1] == ""
    assert len(study.inputs.used) == 3
