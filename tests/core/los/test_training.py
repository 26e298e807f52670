from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.errors import MismatchError, NotEnoughDataError, SightwalkError
from sightwalk.core.los.data.training_range import Doubt
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.evaluation.studies import compare_architectures, compare_windows
from sightwalk.core.los.model import load_model
from sightwalk.core.los.options import ARCHITECTURES, TrainingOptions
from sightwalk.core.los.published.networks import PublishedNetwork
from sightwalk.core.los.recipes import RECIPES
from sightwalk.core.los.scoring import predict
from sightwalk.core.los.training import cross_validate, train
from sightwalk.core.measurements import Label, Labels, WalkInfo
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import (
    all_of,
    frozen,
    quick,
    small_walk,
    small_walks,
    trained,
    with_packets,
    without_csi,
)


def flipped(walk):
    return replace(walk, labels=replace(walk.labels, los=1 - walk.labels.los))


def test_three_short_walks_give_a_model_that_beats_rssi_on_new_ones():
    result = evaluate(trained().model, [small_walk(seed, rx=2) for seed in range(10, 16)])
    assert result.scores.balanced_accuracy > max(0.85, result.baseline.balanced_accuracy)
    assert result.notes == ()


def test_the_card_says_what_the_model_was_made_from():
    card, result = trained().model.card, trained().evaluation
    assert [walk.name for walk in card.walks] == ["walk 0", "walk 1", "walk 2"]
    assert (card.scores, card.baseline) == (result.scores, result.baseline)
    assert (card.rule.packets, card.rule.rate_hz, card.split) == (50, 100, "3 folds of 3 walks")
    assert card.simulated


def test_the_seed_decides_the_model_and_progress_runs_to_the_end():
    seen = []
    again = train(small_walks(), quick(), on_progress=seen.append).model.weights()
    other = train(small_walks(), quick(seed=1)).model.weights()
    first = trained().model.weights()
    assert all(np.array_equal(again[name], first[name]) for name in first)
    assert not all(np.array_equal(other[name], first[name]) for name in first)
    fractions = [progress.fraction for progress in seen]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert seen[-1].curves[0].title == "Loss"


def test_walks_whose_labels_mean_nothing_score_as_chance():
    """Each is one unchanging spot, which a split by window would let the network memorise."""
    spots = [small_walk(seed, seconds=0.1, rate_hz=1500) for seed in range(40)]
    walks = [
        all_of(
            replace(
                spot, duration_s=1.5, packets=replace(spot.packets, time_s=np.arange(150) / 100)
            ),
            Label(number % 2),
        )
        for number, spot in enumerate(spots)
    ]
    scores = cross_validate(walks, "walk", quick()).scores
    assert scores.interval[0] < 0.5 < scores.interval[1]
    assert scores.windows == 40 * 101


def test_a_copy_of_a_walk_is_left_out():
    result = evaluate(load_model(), [small_walk(0), replace(small_walk(0), path=None)])
    assert result.split == "1 walk"
    assert "same recording" in result.inputs.skipped[0].reason


def test_each_walk_that_cannot_be_used_is_named_and_the_rest_are_trained_on(tmp_path):
    bad = {
        "no labels": replace(small_walk(4), labels=Labels()),
        "no packets with CSI": without_csi(small_walk(5), slice(None)),
        "never has 50 packets": small_walk(6, seconds=0.3),
        "no whole window under one label": replace(
            small_walk(7), labels=Labels.from_spans([(3, 4, Label.LOS)])
        ),
        "do not fit": with_packets(
            small_walk(8), subcarriers=small_walk(8).packets.subcarriers * 8
        ),
        "is frozen": frozen(small_walk(9)),
    }
    for walk in [*small_walks(), *bad.values()]:
        write_walk(tmp_path / walk.path.name, walk)
    (tmp_path / "cut.h5").write_bytes((tmp_path / "walk 0.h5").read_bytes()[:3000])
    result = train(str(tmp_path), quick())
    reasons = {file.name: reason for file, reason in result.inputs.skipped}
    assert reasons.pop("cut.h5")
    assert len(reasons) == len(bad)
    assert all(words in reasons[walk.path.name] for words, walk in bad.items())
    assert [file.stem for file in result.inputs.used] == [w.name for w in result.model.card.walks]
    assert result.evaluation.scores == trained().evaluation.scores


def test_train_and_evaluate_give_the_doubts_that_predict_does():
    loud = with_packets(small_walk(7), rssi_dbm=small_walk(7).packets.rssi_dbm + 95)
    assert set(predict(trained().model, loud).doubt) == {Doubt.STRONG}
    result = evaluate(trained().model, loud)
    windows = f"{result.scores.windows:,}"
    assert f"{windows} of {windows} windows: {Doubt.STRONG.note}." in result.notes
    notes = train([*small_walks(), loud], quick()).evaluation.notes
    assert any(note.startswith(f"{windows} of") and Doubt.STRONG.note in note for note in notes)


def test_a_model_in_use_that_does_not_fit_is_not_scored():
    walks = [small_walk(seed, tones=114) for seed in range(2)]
    result = train(walks, quick(), in_use=trained("lstm").model).evaluation
    assert result.in_use is None
    assert "does not fit" in result.notes[0]


@pytest.mark.parametrize("architecture", ["sightwalk", "lstm"])
def test_going_on_from_a_model_keeps_its_kind_and_its_history(architecture):
    start = trained(architecture).model
    before = predict(start, small_walk(9)).p_los
    new = [small_walk(seed) for seed in (5, 6, 7)]
    model = train(new, quick("cnn", window=9), start_from=start).model
    assert (model.card.architecture, model.card.rule.packets) == (architecture, 50)
    assert set(start.card.walks) < set(model.card.walks)
    assert np.array_equal(predict(start, small_walk(9)).p_los, before)


def test_a_starting_model_must_fit_the_walks():
    with pytest.raises(MismatchError, match="114 tones"):
        train([small_walk(0, tones=114)], quick(), start_from=trained("lstm").model)


def test_one_long_walk_is_enough_and_the_split_is_named():
    assert "stretches of time" in train([small_walk(0, seconds=40)], quick()).evaluation.split


@pytest.mark.parametrize(
    ("walks", "words"),
    [
        (lambda: [replace(small_walk(0), labels=Labels())], "No walk here has labels"),
        (
            lambda: [all_of(small_walk(0), Label.LOS)],
            "0 s of NLOS.*Record a minute or more of NLOS",
        ),
        (lambda: [small_walk(0, seconds=9)], "Record a minute or more of"),
        (lambda: [without_csi(small_walk(0), slice(None))], "no packets with CSI"),
        (lambda: [small_walk(0, rate_hz=0.5)], "only 0.5 packets"),
    ],
)
def test_too_little_data_says_what_to_record(walks, words):
    with pytest.raises(NotEnoughDataError, match=words):
        train(walks(), quick())


@pytest.mark.parametrize("options", [{"window": 5000}, {"seed": -1}, {"guard_s": float("nan")}])
def test_absurd_options_are_refused(options):
    with pytest.raises(SightwalkError, match="cannot be"):
        TrainingOptions(**options)


def test_a_simulated_models_baseline_gets_its_best_threshold_on_real_walks():
    walks = [replace(walk, info=WalkInfo()) for walk in small_walks()]
    fixed, best = (evaluate(load_model(), w) for w in (small_walks(), walks))
    assert best.baseline.balanced_accuracy > fixed.baseline.balanced_accuracy
    assert any("only simulation" in note for note in best.notes)


def test_wrong_labels_score_badly_and_as_badly_calibrated():
    right, wrong = (
        evaluate(load_model(), w) for w in (small_walks(), [*map(flipped, small_walks())])
    )
    assert wrong.scores.balanced_accuracy == pytest.approx(1 - right.scores.balanced_accuracy)
    assert right.calibration_error < 0.25 < 0.5 < wrong.calibration_error


def test_the_study_of_architectures_has_every_published_figure():
    study = compare_architectures([small_walk(seed, seconds=14) for seed in range(4)], quick())
    assert [row[0] for row in study.table.rows] == [*ARCHITECTURES, "RSSI threshold"]
    assert [figure.title.removeprefix("cnn-lstm: ") for figure in study.figures] == [
        "ROC",
        "Loss",
        "Accuracy",
        "Confusion",
        "t-SNE of the LSTM state",
    ]


def test_the_study_of_windows_tries_each_length():
    study = compare_windows(small_walks(), quick(), windows=[100, 3])
    assert [row[:2] for row in study.table.rows] == [[3, 0.03], [100, 1]]
    assert list(study.figures[0].layers[1].x) == [3, 100]


def test_models_and_walks_may_be_given_as_strings(tmp_path):
    for walk in small_walks():
        write_walk(tmp_path / walk.path.name, walk)
    folder, model = str(tmp_path), str(tmp_path / "a.model")
    load_model().save(model)
    assert evaluate(model, folder).scores == evaluate(load_model(), small_walks()).scores
    found = predict("starter", f"{folder}/walk 0.h5")
    assert np.array_equal(found.p_los, predict(load_model(), small_walk(0)).p_los)
    assert train(folder, quick(), in_use=model, start_from="starter").evaluation.in_use


def test_results_print_briefly_and_offer_a_table_and_figures():
    result, found = trained(), predict(trained().model, small_walk(7))
    for each in (result, result.model, result.evaluation, found):
        assert len(repr(each)) < 1000
        assert each.table().rows
    assert str(result.evaluation.scores) in repr(result.model)
    assert [figure.title for figure in result.figures()] == ["Loss", "Accuracy", "ROC", "Confusion"]
    assert sum(windows for _, windows in found.table().rows) == len(found)
    (line,) = found[np.r_[:100, 900:1000]].figures()[0].layers
    assert np.flatnonzero(np.isnan(line.y)).tolist() == [100]


def test_every_architecture_has_a_recipe():
    assert RECIPES.keys() == ARCHITECTURES.keys()


def test_a_network_that_refuses_the_tones_is_named(monkeypatch):
    monkeypatch.setattr(PublishedNetwork, "fits", lambda self, layout: False)
    with pytest.raises(MismatchError, match=r"56 tones .* do not fit the lstm network"):
        train([small_walk(0)], TrainingOptions("lstm"))


def test_one_walk_split_by_time_is_no_ground_for_a_comparison():
    result = train([small_walk(0, seconds=40)], quick(), in_use="starter")
    assert result.comparison.outcome == "not compared"


def test_a_brief_run_gives_the_same_network():
    brief, whole = train(small_walks(), quick(), brief=True).model, trained().model
    assert all(np.array_equal(brief.weights()[name], w) for name, w in whole.weights().items())
    assert brief.card.walks == whole.card.walks
