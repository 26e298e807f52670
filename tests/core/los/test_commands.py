import csv
from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.los.card import read_card
from sightwalk.core.los.model import load_model
from sightwalk.core.los.record.keeping import track_record
from sightwalk.core.los.scoring import predict
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.paths import RECORD_FILE
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import small_walk, trained

QUICK = ["--effort", "0.02"]
SHARES = ["balanced_accuracy", "accuracy", "los_recall", "nlos_recall", "auc"]


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    for seed, site in enumerate(["plant", "plant", "=office", "=office"]):
        (folder / site).mkdir(exist_ok=True)
        write_walk(folder / site / f"{seed}.h5", replace(small_walk(seed), info=WalkInfo()))
    return folder


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_train_then_evaluate_then_predict(sightwalk, campaign, tmp_path):
    model, table, picture = tmp_path / "a.model", tmp_path / "a.csv", tmp_path / "a.svg"
    made = sightwalk("train", campaign / "plant", "--window", 20, *QUICK, "-o", model)
    assert "RSSI threshold" in made.out
    assert read_card(model).rule.packets == 20

    scores = sightwalk("evaluate", campaign / "=office", "--model", model, "--json").json
    assert all(0.7 < scores[key] <= 1 for key in SHARES)
    assert scores["windows"] == scores["baseline"]["windows"] > 2000
    assert 0 < scores["baseline"]["balanced_accuracy"] < 1

    walk = campaign / "=office" / "2.h5"
    assert sightwalk("evaluate", walk, "--model", model, "--plot", picture).status == 0
    assert "t-SNE" in picture.read_text()

    assert sightwalk("predict", walk, "--model", model, "--hop", 10, "-o", table).status == 0
    rows, expected = rows_of(table), predict(load_model(model), small_walk(2), hop=10)
    assert list(rows[0]) == ["time_s", "p_los", "decision"]
    np.testing.assert_allclose([float(row["time_s"]) for row in rows], expected.time_s)
    np.testing.assert_allclose([float(row["p_los"]) for row in rows], expected.p_los, atol=1e-6)
    assert [row["decision"] for row in rows] == ["LOS" if los else "NLOS" for los in expected.los]


@pytest.mark.parametrize(("by", "split"), [("walk", "4 folds"), ("site", "each of 2 sites")])
def test_cross_validation(sightwalk, campaign, by, split):
    scores = sightwalk("evaluate", campaign, "--cross-validate", by, *QUICK, "--json").json
    assert scores["split"].startswith(split)
    assert scores["interval"][0] <= scores["balanced_accuracy"] <= scores["interval"][1]


def test_the_starter_is_adapted_and_compared(sightwalk, campaign, tmp_path):
    words = ["train", campaign / "plant", "--from", "starter", *QUICK, "-o", tmp_path / "a.model"]
    assert "--from keeps both" in sightwalk(*words, "--arch", "cnn").refusal
    assert sightwalk(*words, "--json").json["model_in_use"]["windows"] > 0
    assert not read_card(tmp_path / "a.model").simulated


def test_predicting_a_folder_names_each_walk_as_text(sightwalk, campaign, tmp_path):
    result = sightwalk("predict", campaign, "--hop", 500, "-o", tmp_path / "all.csv")
    assert "only simulation" in result.err
    assert rows_of(tmp_path / "all.csv")[0]["walk"] == "./=office/2.h5"


def test_predicting_a_folder_passes_over_a_walk_that_is_too_short(sightwalk, tmp_path):
    for seed, (name, seconds) in enumerate([("short", 0.2), ("long", 1), ("longer", 2)]):
        write_walk(tmp_path / f"{name}.h5", small_walk(seed, seconds))
    result = sightwalk("predict", tmp_path, "-o", tmp_path / "all.csv", "--json")
    assert result.json["windows"] == 51 + 151
    ((file, reason),) = (each.values() for each in result.json["skipped"])
    assert (file, reason[:26]) == (str(tmp_path / "short.h5"), "short never has 50 packets")


def test_bad_input_is_one_line_and_nothing_is_written(sightwalk, campaign, tmp_path):
    walk, wide, out = campaign / "plant" / "0.h5", tmp_path / "wide.h5", tmp_path / "out"
    write_walk(wide, small_walk(0, tones=114))
    trained("lstm").model.save(model := tmp_path / "narrow.model")
    before = set(tmp_path.iterdir())
    for words, cause in [
        (["train", walk, "-o", model], "already exists"),
        (["train", walk, "--window", 10**9, "-o", out], "window cannot be"),
        (["predict", walk, "-o", model], "already exists"),
        (["predict", walk, "--model", walk, "-o", out], "not a Sightwalk model"),
        (["predict", walk, "--model", out, "-o", out], "does not exist"),
        (["predict", wide, "--model", model, "-o", out], "trained on 56 tones"),
        (["evaluate", wide, "--model", model], "trained on 56 tones"),
        (["evaluate", walk, "--arch", "cnn"], "Add --cross-validate"),
        (["evaluate", walk, "--cross-validate", "site"], "another site"),
    ]:
        assert cause in sightwalk(*words).refusal
    assert set(tmp_path.iterdir()) == before


def test_train_says_whether_the_new_model_is_better(sightwalk, tmp_path):
    (folder := tmp_path / "campaign").mkdir()
    for seed in range(5):
        write_walk(folder / f"{seed}.h5", small_walk(seed))
    starter = load_model()
    replace(starter, card=replace(starter.card, threshold=99.0)).save(folder / "never LOS.model")
    Campaign(folder).update(model="never LOS.model")
    found = sightwalk("train", folder, *QUICK, "-o", tmp_path / "a.model", "--json").json
    comparison = found["comparison"]
    assert (comparison["outcome"], comparison["walks"]) == ("better", 5)
    assert comparison["gain"] == pytest.approx(found["balanced_accuracy"] - 0.5)

    words = [folder, *QUICK, "--against", tmp_path / "a.model", "-o", tmp_path / "b.model"]
    assert "Not compared with the model in use. Too few walks" in sightwalk("train", *words).out


def test_a_trained_model_takes_over_the_record_of_the_walks_that_it_learned(sightwalk, tmp_path):
    for seed in (0, 1, 2):
        write_walk(tmp_path / f"{seed}.h5", small_walk(seed))
    assert sightwalk("train", tmp_path, *QUICK, "-o", tmp_path / "first.model").status == 0
    assert not (tmp_path / RECORD_FILE).exists()  # a plain folder is left as it is
    Campaign(tmp_path).update(model="first.model")
    write_walk(tmp_path / "new.h5", small_walk(3))
    walks = sorted(tmp_path.glob("*.h5"))
    assert sightwalk("train", *walks, *QUICK, "-o", tmp_path / "second.model").status == 0
    trials = track_record(tmp_path, tmp_path / "second.model").trials
    assert [trial.file.name for trial in trials] == ["new.h5"]
