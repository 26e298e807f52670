"""The Interference and Path loss screens, against what the simulator planted."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from sightwalk.core.measurements import Marks
from sightwalk.core.simulate.channel import LOS_EXPONENT
from sightwalk.core.simulate.scene import Placed, office
from sightwalk.core.walks.walk_file import write_walk
from tests.core.pathloss.planted import Law, link_walk
from tests.gui.screens.interference.scenes import CAMERA, learn_from_chosen_walk, scene, start_with
from tests.gui.technician import office_walk

ROUTE = Marks.from_rows([(0, 1), (60, 30), (120, 1)])


def test_a_device_learned_from_one_walk_is_found_and_fitted_in_another(technician, tmp_path):
    survey = scene([*office(), Placed(CAMERA, -35, ROUTE, exponent=3, shadowing_db=1)], 120, ROUTE)
    start_with(technician, reference=scene([Placed(CAMERA, -45)]), survey=survey)
    technician.choose_walk("reference")
    screen = technician.go_to("Interference")
    learn_from_chosen_walk(technician, screen, "<b>Camera")
    technician.choose_walk("survey")
    screen.stretch_bar.choose(0, 10)
    technician.settle()
    near_dbm = screen.found.present[0].power_dbm
    screen.stretch_bar.choose(50, 60)
    technician.settle()
    assert screen.found.present[0].power_dbm < near_dbm - 20
    assert screen.heard.list.sources[0].name == "<b>Camera"

    fits = technician.go_to("Path loss")
    assert "no Wi-Fi packets" in fits.charts.advice
    fits.source.setCurrentText("<b>Camera")
    technician.settle()
    assert fits.result.together.exponent == pytest.approx(3, abs=0.4)
    assert fits.fit.figure.title == "<b>Camera"


def test_link_fits_apart_and_together_and_advice_for_a_narrow_span(technician):
    narrow = replace(office_walk(), marks=Marks.from_rows([(0, 5), (20, 6)]))
    start_with(technician, a=office_walk(90, 1), b=office_walk(90, 2), narrow=narrow)
    technician.choose_walk("narrow")
    screen = technician.go_to("Path loss")
    assert screen.result is None
    assert not screen.fits.rows
    assert "distances" in screen.notes.toPlainText() or "span too" in screen.notes.toPlainText()

    walks = technician.window.panel.walks
    for name in "narrow", "a", "b":
        walks.findItems(name, Qt.MatchFlag.MatchExactly)[0].setSelected(name != "narrow")
    technician.settle()
    assert [row[0] for row in screen.fits.rows] == ["LOS", "NLOS", "All"]
    assert float(screen.fits.rows[0][1]) == pytest.approx(LOS_EXPONENT, abs=0.3)


def two_bands():
    """The simulated card's own link, and a longer walk along another that is 20 dB stronger."""
    own = office_walk(60, 1)
    far = link_walk(Law(2, -5, 0), marks=Marks.from_rows([(0, 1), (200, 40)]), address=1, mhz=5180)
    return {"own": own, "far": far, "unmarked": replace(office_walk(seed=2), marks=Marks())}


def test_unlike_links_stand_side_by_side_and_the_controls_set_the_reach(technician):
    start_with(technician, **two_bands())
    screen = technician.go_to("Path loss")
    assert screen.scope.text() == "2 files fitted, 1 skipped"
    assert "unmarked.h5: It has no distance marks" in screen.notes.toPlainText()
    assert [row[0].split()[-1] for row in screen.fits.rows] == ["GHz", "LOS", "NLOS", "All"]
    assert screen.fits.rows[0][-1] == "beyond 120 m"

    screen.until_lost.click()
    screen.target.setValue(-30)
    screen.coverage.setValue(90)
    reach_m = float(screen.fits.rows[0][-1].split()[0])
    assert reach_m == pytest.approx(Law(2, -5, 0).reach_m(-30, 0.9), abs=1)

    screen.group.setCurrentIndex(2)
    assert screen.fit.figure.title == screen.result.groups[1].name
    technician.finish(technician.window.workspace.refresh())
    technician.settle()
    assert screen.fit.figure.title == screen.result.groups[1].name


def test_distance_now_uses_the_fit_that_is_like_the_live_signal(technician):
    technician.folder.mkdir()
    for name, walk in two_bands().items():
        write_walk(technician.folder / f"{name}.h5", walk)
    technician.start_with_card()
    screen = technician.go_to("Path loss")
    technician.until(lambda: screen.implied.text().startswith("about"))
    assert screen.result.groups[1].name in screen.implied_note.text()
    technician.choose_walk("far")
    technician.until(lambda: screen.implied_note.text().startswith("No one fit"))
