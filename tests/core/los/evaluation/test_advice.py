from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.comparison import ModelComparison
from sightwalk.core.los.evaluation.advice import labelling_advice
from sightwalk.core.los.evaluation.learning_curve import learning_curve, trend
from sightwalk.core.measurements import Label, Labels, Marks
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import all_of, quick, small_walk, small_walks, still, with_packets


def labelled(walk, los_db=0, nlos_m=None):
    """Give it five stretches of each label, an RSSI that is noise but for `los_db`, and marks."""
    labels = Labels.from_spans([(2 * n, 2 * n + 2, Label(n % 2)) for n in range(10)])
    packets = walk.packets
    los = labels.at(packets.time_s) == Label.LOS
    rng = np.random.default_rng(list(walk.name.encode()))
    level_dbm = -60 + rng.normal(0, 3, len(los)) + los_db * los
    rows = [(n + end, 4 if n // 2 % 2 else nlos_m) for n in range(20) for end in (0, 0.99)]
    walk = with_packets(walk, rssi_dbm=level_dbm.astype(np.float32)[:, None])
    return replace(walk, labels=labels, marks=Marks.from_rows(rows) if nlos_m else Marks())


def short_of(advice):
    return [shortage.what for shortage in advice.shortages]


def test_a_varied_campaign_is_short_of_nothing():
    advice = labelling_advice(map(labelled, small_walks(7)))
    assert (short_of(advice), advice.given_away_by) == ([], [])


@pytest.mark.parametrize(
    ("planted", "cue", "where"),
    [({"los_db": 15}, "RSSI", "over -45 dBm"), ({"nlos_m": 12}, "distance", "within 4 m")],
)
def test_labels_that_need_no_model_teach_nothing(planted, cue, where):
    advice = labelling_advice(labelled(walk, **planted) for walk in small_walks(7))
    assert f"teach the model nothing yet: {cue} alone" in advice.headline
    assert short_of(advice) == ["NLOS close by", "LOS far away"]
    assert where in advice.shortages[0].how


def test_standing_still_in_one_place_with_one_label_is_all_said():
    advice = labelling_advice([all_of(still(0, 20, noise=0.05), Label.LOS)])
    assert short_of(advice) == ["More LOS", "More NLOS", "More places", "More movement"]


def test_the_command_gives_advice_and_names_a_walk_with_no_labels(sightwalk, tmp_path):
    write_walk(tmp_path / "a.h5", labelled(small_walk(0), los_db=15))
    write_walk(tmp_path / "b.h5", replace(small_walk(1), labels=Labels()))
    result = sightwalk("study", "labels", tmp_path, "--json").json
    assert result["given_away_by"] == ["RSSI"]
    assert "b has no labelled CSI" in str(result["skipped"])


def test_the_curve_trains_on_more_and_more_walks_of_one_label_each():
    walks = [all_of(small_walk(seed), Label(seed % 2)) for seed in range(6)]
    study = learning_curve(walks, quick())
    assert [row[0] for row in study.table.rows] == [2, 4]
    assert [layer.name for layer in study.figures[0].layers[1::2]] == ["Model", "RSSI threshold"]
    assert "from 2 to 4 walks" in study.notes[0]
    with pytest.raises(NotEnoughDataError, match="too few walks"):
        learning_curve(walks[:3], quick())


@pytest.mark.parametrize(
    ("interval", "words"),
    [
        (None, "Too early"),
        ((-0.05, 0.08), "Too early"),
        ((0.01, 0.08), "Still improving"),
        ((-0.01, 0.02), "Levelled off"),
    ],
)
def test_a_curve_has_levelled_off_only_if_a_useful_gain_is_ruled_out(interval, words):
    assert trend(ModelComparison(9, 0.015, interval), 3, 6).startswith(words)
