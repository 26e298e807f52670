"""Coming back to a screen computes nothing, unless its walks have changed. Long work can end."""

import asyncio
import shutil
from threading import Event

import pytest
from PySide6.QtWidgets import QLabel

from sightwalk.core.walks.editor import Editor
from sightwalk.gui.screens.pathloss import screen as pathloss_screen
from sightwalk.gui.window.demo import make_campaign
from tests.gui.screens.map.surveyor import Surveyor


@pytest.fixture(scope="module")
def demo(qapp, tmp_path_factory):
    make_campaign(folder := tmp_path_factory.mktemp("demo"))
    return folder


@pytest.fixture
def window(technician, demo):
    shutil.copytree(demo, technician.folder)
    window = technician.start(technician.folder)
    technician.choose_walk("walk 001")
    return window


def _results(technician):
    """Visit each screen, and give the very objects that it shows."""
    review = technician.go_to("Review").page
    technician.until(lambda: not review.predictor.busy)
    technician.settle()
    technician.go_to("Train")
    return [
        review.predictor.predictions,
        review.timeline.excerpt,
        review.route.view.figure,
        technician.go_to("Interference").found,
        technician.go_to("Path loss").result.groups,
        Surveyor(technician).open().shown.layer_map,
    ]


def test_no_screen_reads_or_computes_again(technician, window, monkeypatch):
    first, asked, to_thread = _results(technician), [], asyncio.to_thread

    def noted(work, *arguments, **options):
        asked.append(work.__qualname__)
        return to_thread(work, *arguments, **options)

    monkeypatch.setattr(asyncio, "to_thread", noted)
    again = _results(technician)
    assert None not in first
    assert [*map(id, again)] == [*map(id, first)]
    assert asked == ["WalkDocument.follow_plan.<locals>.<lambda>", "stamp_of"]


def test_a_walk_changed_by_another_program_is_fitted_and_surveyed_again(technician, window):
    found = technician.go_to("Interference").found
    points = technician.go_to("Path loss").result.together.points
    technician.go_to("Live")
    editor = Editor(technician.folder / "walk 001.h5")
    editor.remove_places(0, 30)
    editor.close()

    assert technician.go_to("Path loss").result.together.points < points
    assert technician.go_to("Interference").found not in (None, found)


def test_path_loss_says_each_thing_once(technician, window):
    """With too few distances for a fit, and with too few for the NLOS fit alone."""
    editor = Editor(technician.folder / "walk 003.h5")
    editor.remove_places(8, 1000)
    editor.close()
    for chosen in (["walk 003"], ["walk 003", "walk 004"], ["walk 004"], []):
        window.workspace.select([technician.folder / f"{name}.h5" for name in chosen])
        screen = technician.go_to("Path loss")
        said = [*screen.notes.toPlainText().splitlines(), screen.charts.advice]
        said = [line for line in said if line]
        assert said
        assert [line for line in said if sum(line in other for other in said) > 1] == []


def test_a_long_fit_shows_its_progress_and_cancel_ends_its_thread(technician, window, monkeypatch):
    ended, real = Event(), pathloss_screen.walk_readings

    def without_end(*arguments):
        try:
            while not ended.wait(0.01):
                real(*arguments)
        finally:
            ended.set()

    monkeypatch.setattr(pathloss_screen, "walk_readings", without_end)
    technician.press("Ctrl+5")
    technician.until(lambda: technician.banner("path loss") == "Fitting path loss…")
    technician.until(lambda: "Reading walk 001" in window.banners.findChild(QLabel).text())
    technician.click_button("Cancel", window.banners)
    technician.until(ended.is_set)
    assert "was cancelled" in window.screens.path_loss.charts.advice
    assert not technician.banner("path loss")

    monkeypatch.setattr(pathloss_screen, "walk_readings", real)
    technician.go_to("Live")
    assert technician.go_to("Path loss").result
