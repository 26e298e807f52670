import json

import numpy as np
import pytest

from sightwalk.core.charts import Band, Chart, Heatmap, Line, Points
from sightwalk.core.los.card import STARTER_PATH, read_card, read_model, write_model
from sightwalk.core.los.model import load_model
from sightwalk.core.los.stored_figures import figures_json, read_figures
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign.handover import hand_over
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import small_walk, trained

LAYERS = [Line([1, 2], [0.5, np.nan], "a", "muted", True), Points([3], [4]), Band([1], [2], [3], 1)]
CHART = Chart("Loss", "Step", "Cross-entropy", LAYERS, log_x=True, y_range=(0, 1))
HEATMAP = Heatmap("Confusion", "Model", "Label", "%", [[90, 10]], ["LOS"], ["LOS", "NLOS"])


def saved_with(path, figures):
    write_model(path, *read_model(STARTER_PATH), figures=figures)
    return path


def test_every_kind_of_figure_comes_back_as_it_was(tmp_path):
    stored = figures_json([CHART, HEATMAP])
    chart, heatmap = read_figures(saved_with(tmp_path / "a.model", stored))
    assert figures_json([chart, heatmap]) == stored
    assert list(map(type, chart.layers)) == [Line, Points, Band]
    np.testing.assert_array_equal(chart.layers[0].y, [0.5, np.nan])
    json.dumps(stored, allow_nan=False)


@pytest.mark.slow
def test_a_trained_model_keeps_its_figures_through_saving_and_loading(tmp_path):
    trained().model.save(tmp_path / "a.model")
    load_model(tmp_path / "a.model").save(tmp_path / "b.model")
    kept = read_figures(tmp_path / "b.model")
    assert {"Loss", "Accuracy", "ROC", "Confusion"} <= {figure.title for figure in kept}
    assert figures_json(kept) == figures_json(trained().figures())


def test_a_model_from_before_has_none():
    assert read_figures(STARTER_PATH) == []


@pytest.mark.parametrize(
    "change", [{"x": [1]}, {"y": "text"}, {"ink": "pink"}, {"x": [0] * 10**5, "y": [0] * 10**5}]
)
def test_damaged_figures_are_dropped_and_the_model_still_opens(tmp_path, change):
    (stored,) = figures_json([CHART])
    stored["layers"][0] |= change
    assert read_figures(path := saved_with(tmp_path / "a.model", [stored])) == []
    assert load_model(path).card == read_card(STARTER_PATH)


def test_a_masked_hand_over_keeps_the_figures_and_no_address_in_them(tmp_path):
    (folder := tmp_path / "campaign").mkdir()
    write_walk(folder / "walk.h5", small_walk(0, seconds=1))
    named = Chart("By walk", "Walk", "%", [Points([1], [2], "near a4:cf:12:9b:33:01")])
    saved_with(folder / "site.model", figures_json([named]))
    Campaign(folder).update(model="site.model")
    hand_over(folder, tmp_path / "out", mask_addresses=True)
    assert b"9b:33:01" not in (tmp_path / "out/site.model").read_bytes()
    (chart,) = read_figures(tmp_path / "out/site.model")
    assert chart.layers[0].name.startswith("near ")
