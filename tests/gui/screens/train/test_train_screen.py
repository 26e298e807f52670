import asyncio
import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from sightwalk.core.los.record.standing import CampaignRecord
from sightwalk.core.measurements import Label, Labels, WalkInfo
from sightwalk.core.report.line_of_sight import CheckedModel, line_of_sight
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE
from sightwalk.core.walks.opening import open_walks
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.api import report
from sightwalk.gui.screens.review.predictor import BackgroundPredictor
from sightwalk.gui.screens.tabs import REVIEW
from tests.core.los.helpers import all_of, frozen, small_walk, small_walks, trained


@pytest.fixture
def folder(technician):
    technician.folder.mkdir()
    for walk in small_walks(4):
        write_walk(technician.folder / walk.path.name, walk)
    return technician.folder


def train_on(technician, screen):
    screen.options.effort.setCurrentText("Quick look")
    run(technician, screen, screen.train)
    return [row[0] for row in screen.result.scores.rows], screen.result.notes.text()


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
    assert screen.adopt.isVisible() == screen.finished.comparison.is_better
    assert screen.result.verdict.text() == str(screen.finished.comparison)
    technician.click(screen.models.use)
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


def run(technician, screen, button):
    technician.click(button)
    technician.until(screen.cancel.isEnabled)
    technician.until(screen.train.isEnabled, timeout_s=300)


def click_row(technician, view, rectangle):
    technician.click(view.viewport(), rectangle.center())


def test_a_click_on_the_worst_walk_shows_its_mistake_in_review(technician, folder):
    walk = small_walk(9)
    swapped = Labels.from_spans([(*span[:2], Label(1 - span[2])) for span in walk.labels])
    write_walk(folder / "swapped.h5", replace(walk, labels=swapped))
    technician.start_campaign()
    screen = technician.go_to("Train")
    technician.until(lambda: "More places" in screen.done.shortages.text())
    screen.pages.setCurrentWidget(screen.mistakes)
    assert not screen.by_site.isEnabled()
    run(technician, screen, screen.score)
    tree = screen.mistakes.tree
    assert tree.topLevelItem(0).text(0) == "swapped"
    click_row(technician, tree, tree.visualItemRect(tree.topLevelItem(0)))
    technician.settle()
    assert technician.window.screens.currentIndex() == REVIEW
    assert technician.window.workspace.selected == [folder / "swapped.h5"]
    assert not list(folder.rglob("*.model"))


def test_many_walks_are_ticked_by_site_or_by_filter(technician):
    for number in range(10):
        site = technician.folder / ("hall" if number < 6 else "yard")
        site.mkdir(parents=True, exist_ok=True)
        walk = replace(small_walk(number, seconds=2), info=WalkInfo())
        write_walk(site / f"walk {number}.h5", all_of(walk, Label.LOS))
    Campaign(technician.folder).exclude(technician.folder / "yard" / "walk 9.h5")
    technician.start_campaign()
    form = technician.go_to("Train").form
    form.all.click()
    assert form.ticked() == []
    form.site.setCurrentText("yard")
    form.all.click()
    assert [path.stem for path in form.ticked()] == ["walk 6", "walk 7", "walk 8"]
    form.site.setCurrentText("All sites")
    form.filter.setText("HALL walk 3")
    form.all.click()
    assert form.all.text() == "All shown (4 of 10 ticked)"


def test_after_a_restart_a_saved_model_has_a_whole_row_and_its_plots(technician, folder):
    (folder / "models").mkdir()
    trained().model.save(folder / "models" / "old.model")
    window = technician.start_campaign()
    screen = technician.go_to("Train")
    technician.settle()
    names = screen.models.names
    first, second = (names.visualItemRect(names.item(row)) for row in (0, 1))
    assert second.top() - first.top() >= names.sizeHintForRow(0)
    click_row(technician, names, first)
    assert [view.isVisible() for view in screen.plots.views] == [True] * 4
    assert screen.result.scores.rows[0][1] == str(trained().model.card.scores)
    assert screen.minimumSizeHint().width() <= 960 - window.panel.width() - 24
    assert screen.minimumSizeHint().height() <= 420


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
        selection = open_walks(walks)
        parts = line_of_sight(CheckedModel.of(model, CampaignRecord(), selection), selection.inputs)
        return [part.title for part in parts if hasattr(part, "title")]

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
