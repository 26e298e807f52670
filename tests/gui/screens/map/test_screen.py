from dataclasses import replace

import pytest
from PySide6.QtCore import QSize
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from sightwalk.core.simulate.floors import Floor, simulate_floor_walk, stop_and_go
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.floor_plans import FloorPlan, floor_plans, save_floor_plan
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.screens.tabs import LIVE
from tests.gui import plans

STOPS = [(4, 4), (12, 15), (20, 5), (28, 14)]


def add_floor(technician, name="Ground", m_per_px=0.04, **more):
    technician.folder.mkdir(exist_ok=True)
    plans.picture().save(str(picture := technician.folder / f"{name}.png"))
    plan = FloorPlan(name, picture, (plans.WIDTH, plans.HEIGHT), m_per_px, **more)
    save_floor_plan(technician.folder, plan)
    return plan


def add_walk(technician, plan, stops=STOPS):
    walk = simulate_floor_walk(Floor(transmitter=(2, 10)), stop_and_go(stops, 1.0, 0.1))
    info = replace(walk.info, floor=plan.name, floor_width_m=plan.picture_width_m)
    write_walk(path := Campaign(technician.folder).next_walk_path(), replace(walk, info=info))
    return path


def places(markers):
    return [pytest.approx(marker[1:3], abs=0.25) for marker in markers]


def drop(technician, surveyor, path):
    technician.window.tasks.start(technician.window.campaign_actions.drop([path]))
    return surveyor.plan_dialog()


def test_a_page_is_chosen_turned_and_scaled_in_feet(technician, surveyor, tmp_path):
    window = technician.start_campaign()
    window.resize(960, 540)
    dialog = drop(technician, surveyor, plans.write_pdf(tmp_path / "A-101.pdf", [None, "lime"]))
    assert dialog.size().boundedTo(QSize(960, 540)) == dialog.size()
    assert "blank" in dialog.warning.text()
    technician.click_button("Next", dialog)
    technician.click(surveyor.plan_dialog().rotate)
    technician.click(surveyor.plan_dialog().accept_button)
    assert "Click one end of a long wall" in dialog.problem.text()

    surveyor.click(500, 500, dialog.view)
    surveyor.click(500, 1000, dialog.view)
    technician.pick(dialog.unit, "feet")
    technician.type(dialog.length, "10")
    assert "A short line magnifies any slip" in dialog.result_words.text()
    surveyor.drag((500, 1000), (500, 4500), dialog.view)
    technician.type(dialog.length, "80 km")
    assert "Check the length and its unit" in dialog.result_words.text()
    technician.type(dialog.length, "80")
    assert dialog.result_words.text().startswith("✓ The whole plan is then 19.")
    technician.type(dialog.name, "Level 2/3: <east>")
    technician.accept(dialog)
    surveyor.drawn()

    plan = surveyor.stored("Level 2/3: <east>")
    assert plan.size_m == pytest.approx((19.05, 30.48), rel=0.01)
    assert plan.picture == technician.folder / "plans" / "plan Level 2 3 east.png"
    assert plans.colour_at(plan.picture, 0.8, 0.15) == QColor("lime")
    assert window.size() == QSize(960, 540)


def test_a_damaged_plan_says_so_and_adds_nothing(technician, surveyor, tmp_path):
    technician.start_campaign()
    (cut := tmp_path / "scan.jpg").write_bytes(plans.phone_photo()[:3000])
    technician.click((dialog := drop(technician, surveyor, cut)).accept_button)
    assert "scan.jpg is damaged or cut short" in dialog.problem.text()
    technician.click(dialog.cancel_button)
    technician.settle()
    assert not floor_plans(technician.folder)


def test_a_corrected_scale_moves_nothing_on_the_picture(technician, surveyor):
    add_walk(technician, add_floor(technician, transmitter=(2, 10)))
    technician.start_campaign()
    screen = surveyor.open()
    assert places(surveyor.markers("stop")) == STOPS
    surveyor.choose(screen.plan_menu, "Correct the scale")
    surveyor.measure_wall(dialog := surveyor.plan_dialog(), "14.4 m")
    technician.accept(dialog)
    surveyor.drawn()
    assert screen.view.figure.picture[1] == pytest.approx((0, 16, 0, 10), abs=0.1)
    assert places(surveyor.markers("stop")) == [(x / 2, y / 2) for x, y in STOPS]
    assert places(surveyor.markers("transmitter")) == [(1, 5)]


def test_an_unscaled_or_lost_plan_offers_its_cure(technician, surveyor, tmp_path):
    picture = add_floor(technician, m_per_px=None).picture
    technician.start_campaign()
    assert "has no scale" in surveyor.open().advice.text()
    technician.click_button("Set the scale…")
    surveyor.measure_wall(dialog := surveyor.plan_dialog(), "28.8")
    technician.accept(dialog)
    surveyor.drawn()
    technician.click_button("Transmitter")
    surveyor.click(8, 5)
    surveyor.drawn()

    picture.unlink()
    technician.finish(technician.window.workspace.refresh())
    assert "is missing" in surveyor.drawn().advice.text()
    technician.click_button("Load it again…")
    (svg := tmp_path / "plan.svg").write_text(plans.SVG.format(""))
    technician.choose_file(svg)
    technician.until(lambda: hasattr(QApplication.activeModalWidget(), "pane"))
    surveyor.measure_wall(dialog := surveyor.plan_dialog(), "28.8")
    technician.accept(dialog)
    assert surveyor.drawn().view.isVisible()
    assert surveyor.stored("Ground").size_px == (5000, 3125)
    assert surveyor.stored("Ground").transmitter == pytest.approx((8, 5), abs=0.2)


def test_each_floor_shows_its_own_walks_and_is_remembered(technician, surveyor):
    ground = add_floor(technician)
    first, second = add_walk(technician, ground, STOPS[:3]), add_walk(technician, ground, STOPS[3:])
    window = technician.start_campaign()
    assert window.session.map.request is None
    screen = surveyor.open()
    assert [walk.path for walk in screen.shown.layer_map.walks] == [first, second]
    technician.choose_walk(second.stem)
    technician.click(screen.only_chosen)
    surveyor.drawn()
    assert places(surveyor.markers("stop")) == STOPS[3:]
    technician.click(screen.only_chosen)
    Campaign(technician.folder).exclude(second)
    technician.finish(window.workspace.refresh())
    surveyor.drawn()
    assert places(surveyor.markers("stop")) == STOPS[:3]

    technician.pick(screen.layer, "My LOS labels")
    assert screen.view.figure.paint is None, "the last layer's colours must not stay"
    assert surveyor.drawn().view.figure.paint.classes
    assert not screen.locate.isEnabled()

    surveyor.choose(screen.plan_menu, "Use a plain grid")
    dialog = technician.dialog()
    technician.type(dialog.name, "ground")
    technician.click(dialog.accept_button)
    assert "already" in dialog.problem.text()
    technician.type(dialog.name, "Yard")
    technician.type(dialog.across, "100 ft")
    technician.accept(dialog)
    assert surveyor.drawn().view.figure.picture is None
    assert surveyor.stored("Yard").size_m == pytest.approx((30.48, 25))
    assert not surveyor.markers("stop")
    technician.close()
    technician.start_campaign()
    assert surveyor.open().floor.currentText() == "Yard"


def test_stops_are_planned_and_the_transmitter_is_moved(technician, surveyor):
    add_floor(technician, transmitter=(2, 10))
    technician.start_campaign()
    screen = surveyor.open()
    technician.click_button("Plan stops")
    for stop in STOPS:
        surveyor.click(*stop)
    surveyor.drawn()
    surveyor.click(*STOPS[0])
    surveyor.drag(STOPS[2], (22, 9))
    surveyor.drawn()
    assert places(surveyor.markers("planned")) == [STOPS[1], (22, 9), STOPS[3]]
    assert len(surveyor.stored("Ground").stops) == 3

    for why, place, earlier in (("Correct", (3, 11), 0), ("It has been carried", (25, 3), 1)):
        technician.click_button("Transmitter")
        surveyor.choose(screen.clicks.why_move, why)
        surveyor.click(*place)
        surveyor.drawn()
        assert places(surveyor.markers("transmitter")) == [place]
        assert len(surveyor.stored("Ground").earlier_transmitters) == earlier


def test_a_walk_is_run_from_the_map_and_from_live_with_the_same_controls(technician, surveyor):
    add_floor(technician, "First")
    add_floor(technician, "Second")
    technician.start_with_card()
    window, bar = technician.window, technician.live.bar
    window.resize(960, 540)
    screen = surveyor.open()
    assert screen.isAncestorOf(bar)
    assert window.size() == QSize(960, 540)
    technician.pick(bar.controls.pace, "Steady")
    technician.record()
    surveyor.drawn()
    for turn in [(4, 4), (16, 4), (30, 18)]:
        surveyor.click(*turn)
    technician.press("Backspace")
    surveyor.click(16, 16)
    technician.press("PgDown")
    assert bar.my_label.face.word == "NLOS"
    technician.pick(screen.floor, "Second")
    technician.settle()
    assert screen.floor.currentText() == "First"
    assert "This walk is on First" in screen.findings.feedback.text()

    window.screens.setCurrentIndex(LIVE)
    assert technician.live.isAncestorOf(bar)
    technician.press("A")
    technician.press("Ctrl+T")
    for key in ["O", "Esc", "Ctrl+T", "B", "Space", "U", "."]:
        technician.press(key)
    assert bar.my_label.face.word == "NLOS", "the letters of a note are no presses"
    walk = technician.stop()  # with the note still in its field
    assert [note.text for note in walk.notes] == ["Note 1", "b u."]
    assert walk.info.floor == "First"
    turns = [(x_m, y_m) for _, x_m, y_m in walk.route][:3]
    assert turns == [pytest.approx(turn, abs=0.4) for turn in [(4, 4), (16, 4), (16, 16)]]
