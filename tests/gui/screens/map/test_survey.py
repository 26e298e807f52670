"""A whole survey in the real window, against a planted floor."""

import csv
from math import dist

import numpy as np
import pytest
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sightwalk.core.capture.setup import Setup
from sightwalk.core.interference.library import REFERENCE_S, Library
from sightwalk.core.interference.library_file import save_library
from sightwalk.core.measurements import Label
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.floors import Floor, Planted, Wall, simulate_floor_walk, stop_and_go
from sightwalk.core.simulate.scene import Placed, office, simulate_sweeps
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.system.clock import now
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.gui.screens.tabs import MAP, REVIEW
from tests.gui import plans

STORE = [(16, 6), (26, 6), (26, 13), (16, 13), (16, 6)]
WALLS = [Wall((12, 1.6), (12, 18.4)), *map(Wall, STORE, STORE[1:])]
FLOOR = Floor(WALLS, transmitter=(4, 10), rise_m=0)
CAMERA = Planted(EMITTERS["analog camera"], -35, (21, 9))
PLANNED = [(8, 5), (8, 15), (14, 10), (16, 17)]
CLICKED = [(16, 3), (18, 8), (21, 12), (28, 17), (29, 9), (24, 8), (27, 3), (22, 16)]
# The walker jumps from stop to stop, so stands still for two sweeps before and after each dwell.
MARGIN_S, DWELL_S = 0.4, 1.5
STAND_S = DWELL_S + 2 * MARGIN_S
SPARE = 20  # stands at the first stop, during which the instruments connect


class Pace:
    """The stand-ins' clock. They wait at the end of each stop, however slow the window is."""

    def __init__(self):
        self._span = (0.0, SPARE * STAND_S, now())

    def __call__(self):
        start_s, end_s, since = self._span
        return min(start_s + now() - since, end_s)

    def go_on(self, seconds):
        self._span = (self._span[1], self._span[1] + seconds, now())

    @property
    def waiting(self):
        return self() == self._span[1]


def prepare_campaign(folder):
    folder.mkdir()
    (campaign := Campaign(folder)).update(dwell_s=DWELL_S)
    library = Library().with_background(simulate_sweeps(office(), REFERENCE_S, seed=0))
    lesson = simulate_sweeps([Placed(CAMERA.emitter, -45)], REFERENCE_S, seed=1)
    save_library(campaign.library_path, library.with_device("Camera", lesson))


def test_a_hidden_camera_is_found_on_a_loaded_plan(technician, surveyor, tmp_path):
    stops = [*PLANNED, *CLICKED]
    route = stop_and_go(stops[:1] * (SPARE + 1) + stops, STAND_S - 0.01, between_s=0.01)
    truth = simulate_floor_walk(FLOOR, route, [*office(), CAMERA], seed=2)
    prepare_campaign(technician.folder)
    window = technician.start_campaign()
    screen = surveyor.open()
    assert "Load this floor's plan" in screen.advice.text()

    technician.click_button("Load a floor plan…")
    technician.choose_file(plans.write_pdf(tmp_path / "Ground floor.pdf"))
    technician.until(lambda: hasattr(QApplication.activeModalWidget(), "pane"))
    surveyor.measure_wall(dialog := surveyor.plan_dialog(), "28,8")
    technician.accept(dialog)
    surveyor.drawn()
    assert surveyor.stored("Ground floor").size_m == pytest.approx((32, 20), rel=0.005)
    assert "No walk is on this floor yet" in screen.findings.hint.text()
    technician.click_button("Transmitter")
    surveyor.click(*FLOOR.transmitter)
    technician.click_button("Plan stops")
    for stop in PLANNED:
        surveyor.click(*stop)
    surveyor.drawn()

    card = technician.kit.enter_context(UdpCard(truth, clock=(pace := Pace())))
    analyzer = technician.kit.enter_context(RfExplorer(truth, clock=pace))
    window.recording.connect_to(Setup(card.source, analyzer.source))
    technician.until(lambda: len(technician.capture.sweeps) > 4)
    pace.go_on(STAND_S)
    technician.until(lambda: pace.waiting)
    technician.record()
    assert window.screens.currentIndex() == MAP
    surveyor.drawn()
    annotations = window.session.annotations
    for stop in stops:
        if key := {stops[0]: "PgUp", stops[2]: "PgDown"}.get(stop):
            technician.press(key)
        pace.go_on(MARGIN_S)
        technician.until(lambda: pace.waiting)
        pace.go_on(DWELL_S)
        technician.press("B") if stop in PLANNED else surveyor.click(*stop)
        assert surveyor.markers("here")[0][1:3] == pytest.approx(stop, abs=0.25)
        if stop == CLICKED[2]:
            technician.press("Ctrl+T")
            QTest.keyClicks(QApplication.focusWindow().focusObject(), "by rack 3\r")
        technician.until(lambda: pace.waiting and annotations.dwell_left_s(now()) is None)
        pace.go_on(MARGIN_S)
        technician.until(lambda: pace.waiting)

    # The map has filled in, and finds the camera before the walk is even saved.
    technician.until(lambda: screen.layer.findText("Camera") >= 0, timeout_s=180)
    technician.pick(screen.layer, "Camera")
    technician.click(screen.locate)
    technician.until(lambda: screen.shown.location and screen.shown.layer_map.places == 12, 180)
    assert screen.shown.location.holds(*CAMERA.place)

    walk = technician.stop()
    technician.click(screen.table)
    location, figure = surveyor.drawn().shown.location, screen.view.figure
    assert [each.path for each in location.map.walks] == [walk.path]
    assert figure.paint.name == "NNLS power (dBm)"
    assert location.holds(*CAMERA.place)
    assert location.region_m2 < 32 * 20 / 4
    assert dist(surveyor.markers("estimate")[0][1:3], CAMERA.place) < 3
    assert [note.text for note in surveyor.markers("note")] == ["by rack 3"]

    # Nothing was typed, yet the walk has its distances; and the table agrees with the floor.
    middles_s = [(stop.start_s + stop.end_s) / 2 for stop in walk.route.stops()]
    places_m = np.array(stops, float)
    distances_m = FLOOR.distance_m(FLOOR.transmitter, places_m)
    assert walk.marks.distance_at(middles_s) == pytest.approx(distances_m, abs=0.3)
    assert walk.labels.at(middles_s).tolist() == [Label.LOS] * 2 + [Label.NLOS] * 10
    assert len(screen.stops.rows) == 12
    surveyor.choose(screen.save_menu, "The table of stops")
    technician.choose_file(table := tmp_path / "stops.csv")
    technician.until(table.exists)
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    powers_dbm = np.array([float(row["Camera power_dbm"]) for row in rows])
    planted_dbm = CAMERA.level_dbm - FLOOR.loss_db(CAMERA.place, places_m)
    assert np.std(powers_dbm - planted_dbm) < 3
    surveyor.choose(screen.save_menu, "The picture")
    technician.choose_file(picture := tmp_path / "camera.png")
    technician.until(picture.exists)
    assert QImage(str(picture)).width() > 1000

    surveyor.drawn()
    surveyor.click(21.3, 12.4)
    assert ["Notes", "by rack 3"] in surveyor.drawn().findings.readings.rows
    technician.click(screen.findings.review)
    technician.settle()
    assert window.screens.currentIndex() == REVIEW
    assert window.screens.review.path == walk.path
    assert window.screens.review.page.navigator.cursor_s == pytest.approx(middles_s[6], abs=0.1)
    assert window.session.map.request is None, "a hidden map asks for nothing"
