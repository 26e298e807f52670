"""The Interference and Path loss screens, against what the simulator planted."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from sightwalk.core.capture.setup import Setup
from sightwalk.core.interference.library_file import load_library
from sightwalk.core.measurements import Marks, Walk
from sightwalk.core.simulate.channel import LOS_EXPONENT
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Placed, office, simulate_sweeps
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.interference.meter import trend
from tests.gui.technician import office_walk

CAMERA = EMITTERS["analog camera"]
ROUTE = Marks.from_rows([(0, 1), (60, 30), (120, 1)])


def scene(placed, seconds=30, marks=None):
    return Walk(seconds, sweeps=simulate_sweeps(placed, seconds, seed=4), marks=marks or Marks())


def start_with(technician, **walks):
    technician.folder.mkdir()
    for name, walk in walks.items():
        write_walk(technician.folder / f"{name}.h5", walk)
    return technician.start_campaign()


def learn_from_chosen_walk(technician, screen, name):
    technician.click(screen.learn)
    technician.until(screen.lesson.name.isVisible)
    technician.type(screen.lesson.name, name)
    technician.click(screen.lesson.go_on)
    technician.settle()


def test_a_device_learned_from_one_walk_is_found_and_fitted_in_another(technician, tmp_path):
    survey = scene([*office(), Placed(CAMERA, -35, ROUTE, exponent=3, shadowing_db=1)], 120, ROUTE)
    start_with(technician, lesson=scene([Placed(CAMERA, -45)]), survey=survey)
    technician.choose_walk("lesson")
    screen = technician.go_to("Interference")
    learn_from_chosen_walk(technician, screen, "<b>Camera")
    technician.choose_walk("survey")
    near_dbm = screen.detection["<b>Camera"].power_dbm
    screen.moment.setValue(screen.moment.maximum() // 2)
    technician.settle()
    assert screen.detection["<b>Camera"].power_dbm < near_dbm - 20
    assert "<b>Camera" in [row[0] for row in screen.devices.rows]

    fits = technician.go_to("Path loss")
    assert "no Wi-Fi packets" in fits.charts.advice
    fits.source.setCurrentText("<b>Camera")
    technician.settle()
    assert fits.result.together.exponent == pytest.approx(3, abs=0.4)


def test_the_library_warns_of_twins_and_is_renamed_exported_and_imported(technician, tmp_path):
    start_with(technician, one=scene([Placed(CAMERA, -45)]), two=scene([Placed(CAMERA, -55)], 25))
    technician.choose_walk("one")
    screen = technician.go_to("Interference")
    panel, library = screen.library, technician.folder / "devices.library"
    learn_from_chosen_walk(technician, screen, "Left")
    technician.choose_walk("two")
    learn_from_chosen_walk(technician, screen, "left")
    assert "already has" in screen.lesson.advice.text()
    technician.type(screen.lesson.name, "Right")
    technician.click(screen.lesson.go_on)
    technician.settle()
    assert "cannot be told apart" in panel.warning.text()

    panel.rename.trigger()
    technician.answer("Hall")
    panel.export.trigger()
    technician.choose_file(tmp_path / "copy.library")
    technician.settle()
    panel.delete.trigger()
    technician.accept(technician.dialog())
    technician.settle()
    assert "Hall" not in load_library(library)
    assert not panel.warning.isVisible()
    panel.import_.trigger()
    technician.choose_file(tmp_path / "copy.library")
    technician.settle()
    assert load_library(library).names == load_library(tmp_path / "copy.library").names


def test_unknown_energy_is_offered_for_learning_and_then_drives_the_meter(technician, speaker):
    analyzer = technician.kit.enter_context(RfExplorer(scene([Placed(CAMERA, -60)]), loop=True))
    technician.start_campaign(Setup(analyzer=analyzer.source))
    technician.until(lambda: len(technician.station.sweeps) > 25)
    technician.until(lambda: any("Unknown" in row.name for row in technician.live.powers.rows))
    screen = technician.go_to("Interference")
    technician.until(screen.learn_unknown.isVisible)
    technician.click(screen.learn_unknown)
    technician.until(screen.lesson.name.isVisible)
    technician.type(screen.lesson.name, "Stranger")
    technician.click(screen.lesson.go_on)

    technician.until(lambda: screen.meter.device.currentText() == "Stranger")
    assert float(screen.meter.power.text().split()[0]) == pytest.approx(-60, abs=4)
    assert not screen.learn_unknown.isVisible()
    screen.meter.tone.click()
    technician.until(lambda: any(name.isdigit() for name in speaker()))


@pytest.mark.parametrize(
    ("readings_dbm", "word"),
    [
        ([-70, -70, -66, -65], "Hotter"),
        ([-60, -61, -66, -65], "Colder"),
        ([-60, -62, -61, -60], "Steady"),
    ],
)
def test_the_meter_tells_walking_from_fading(readings_dbm, word):
    assert word in trend(readings_dbm)


def test_link_fits_apart_and_together_and_advice_for_a_narrow_span(technician):
    narrow = replace(office_walk(), marks=Marks.from_rows([(0, 5), (20, 6)]))
    start_with(technician, a=office_walk(90, 1), b=office_walk(90, 2), narrow=narrow)
    technician.choose_walk("narrow")
    screen = technician.go_to("Path loss")
    assert screen.result is None
    assert not screen.fits.rows
    assert "distances" in screen.advice.text() or "span too little" in screen.advice.text()

    walks = technician.window.panel.walks
    for name in "narrow", "a", "b":
        walks.findItems(name, Qt.MatchFlag.MatchExactly)[0].setSelected(name != "narrow")
    technician.settle()
    assert [row[0] for row in screen.fits.rows] == ["All", "LOS", "NLOS"]
    assert float(screen.fits.rows[1][1]) == pytest.approx(LOS_EXPONENT, abs=0.3)
