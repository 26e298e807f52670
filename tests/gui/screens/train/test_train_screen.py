import asyncio
import shutil

import pytest
from PySide6.QtCore import Qt

from sightwalk.core.measurements import Label
from sightwalk.core.report.line_of_sight import line_of_sight
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.api import report
from sightwalk.gui.screens.review.predictor import BackgroundPredictor
from tests.core.los.helpers import all_of, frozen, small_walk, small_walks, trained


@pytest.fixture
def folder(technician):
    technician.folder.mkdir()
    for walk in small_walks(4):
        write_walk(technician.folder / walk.path.name, walk)
    return technician.folder


def train_on(technician, screen):
    screen.form.effort.setCurrentText("Quick look")
    technician.click(screen.train)
    technician.until(screen.cancel.isEnabled)
    technician.until(screen.train.isEnabled, timeout_s=300)
    return [row[0] for row in screen.scores.rows], screen.notes.toPlainText()


def test_training_again_scores_the_model_in_use_only_on_what_is_new_to_it(technician, folder):
    shutil.copy(folder / "walk 0.h5", folder / "walk 0 again.h5")
    write_walk(folder / "walk 9.h5", frozen(small_walk(9)))
    Campaign(folder).exclude(folder / "walk 3.h5")
    technician.start_campaign()
    screen = technician.go_to("Train")
    assert sorted(path.stem[:6] for path in screen.form.ticked()) == [f"walk {n}" for n in "0129"]
    rows, notes = train_on(technician, screen)
    assert rows == ["This model", "RSSI threshold", "Model in use"]
    assert "walk 9.h5: The CSI of walk 9 is frozen" in notes
    held_out = screen.finished.card.scores
    technician.click(screen.adopt)
    technician.settle()

    rows, notes = train_on(technician, screen)
    assert rows == ["This model", "RSSI threshold"]
    assert f"it scored {held_out} held out" in notes

    (excluded,) = screen.form.walks.findItems("walk 3:  excluded", Qt.MatchFlag.MatchExactly)
    excluded.setCheckState(Qt.CheckState.Checked)
    rows, _ = train_on(technician, screen)
    assert rows[2:] == ["This model, 1 new walk", "Model in use, the same"]


def test_a_cancelled_or_failed_training_says_so_and_saves_nothing(technician, folder):
    write_walk(folder / "only los.h5", all_of(small_walk(9), Label.LOS))
    technician.start_campaign()
    screen = technician.go_to("Train")
    technician.click(screen.train)
    technician.until(screen.cancel.isEnabled)
    technician.click(screen.cancel)
    technician.until(screen.train.isEnabled)
    assert screen.stage.text() == "Cancelled. The model in use is unchanged."

    for item in screen.form.walks.findItems("walk", Qt.MatchFlag.MatchStartsWith):
        item.setCheckState(Qt.CheckState.Unchecked)
    train_on(technician, screen)
    assert screen.stage.text().startswith("Training needs both labels")
    assert not list(folder.rglob("*.model"))


def test_a_mistake_in_the_campaigns_file_stops_training_and_is_named(technician, folder):
    technician.start_campaign()
    screen = technician.go_to("Train")
    (folder / CAMPAIGN_FILE).write_text('dwell_s = 2,5\n[walks."walk 3.h5"]\nexcluded = true\n')
    technician.click(screen.train)
    technician.settle()
    assert screen.finished is None
    assert not screen.train.isEnabled()
    assert screen.problem.isVisible()
    assert CAMPAIGN_FILE in screen.problem.text()

    (folder / CAMPAIGN_FILE).write_text('[walks."walk 3.h5"]\nexcluded = true\n')
    technician.go_to("Live")
    technician.go_to("Train")
    technician.until(screen.train.isEnabled)
    assert [path.stem for path in screen.form.ticked()] == ["walk 0", "walk 1", "walk 2"]


def test_the_report_draws_no_curve_from_the_models_own_walks(qapp, tmp_path):
    for walk in small_walks():
        write_walk(tmp_path / walk.path.name, walk)
    model = trained().model
    model.save(tmp_path / "a.model")
    report(tmp_path, tmp_path / "a.html", model=tmp_path / "a.model")
    page = (tmp_path / "a.html").read_text()
    assert "No score. The model was trained on all of these walks" in page
    assert str(model.card.scores) in page

    def titles(walks):
        return [part.title for part in line_of_sight(model, walks) if hasattr(part, "title")]

    assert "ROC" not in titles(small_walks(3))
    assert "ROC" in titles(small_walks(4))


def test_review_does_not_count_agreement_with_a_model_that_learned_the_walk(finish, tmp_path):
    trained().model.save(tmp_path / "a.model")
    (wanted := asyncio.Event()).set()
    predictor = BackgroundPredictor(wanted, None)
    for seed, seen in [(0, True), (3, False)]:
        finish(predictor.predict(tmp_path / "a.model", small_walk(seed)))
        assert ("trained on this walk" in predictor.summary) == seen
    finish(predictor.predict(tmp_path / "a.model", frozen(small_walk(3))))
    assert "is frozen" in predictor.problem
    assert not len(predictor.verdicts)
