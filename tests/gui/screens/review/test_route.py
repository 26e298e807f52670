from dataclasses import replace
from math import nan

import pytest
from PySide6.QtCore import Qt

from sightwalk.core.measurements import Marks, Note, Route
from sightwalk.core.walks.floor_plans import FloorPlan, save_floor_plan
from sightwalk.core.walks.walk_file import read_walk, write_walk
from tests.core.walks.helpers import INFO, some_walk

LEFT = Qt.MouseButton.LeftButton
PLAN = replace(FloorPlan.grid("Ground", 20, 10), transmitter=(0, 1))
ROUTE = Route.from_rows([(1, 3, 5), (3, 3, 5), (3, nan, nan), (5, 8, 2), (9, 16, 2)])


@pytest.fixture
def path(reviewer, tmp_path):
    save_floor_plan(tmp_path, PLAN)
    save_floor_plan(tmp_path, FloorPlan.grid("Roof", 30, 30))
    info, notes = replace(INFO, floor="Ground"), (Note(6.0, "<b>rack</b>"),)
    return reviewer.open(some_walk(route=ROUTE, marks=Marks(), notes=notes, info=info))


def near(*values):
    return pytest.approx(values, abs=0.15)


@pytest.fixture
def on_plan(reviewer, qtbot):
    def use_mouse(start, end=None):
        view = reviewer.page.route.view
        start, end = view.pixel_of(*start), view.pixel_of(*(end or start))
        qtbot.mousePress(view.viewport(), LEFT, pos=start)
        qtbot.mouseMove(view.viewport(), end)
        qtbot.mouseRelease(view.viewport(), LEFT, pos=end)
        reviewer.settle()

    return use_mouse


def test_the_plan_and_the_timeline_share_one_cursor(reviewer, path, on_plan):
    navigator, view = reviewer.page.navigator, reviewer.page.route.view
    reviewer.click(8, "rssi")
    assert [m[1:3] for m in view.markers if m.kind == "here"] == [near(14, 2)]
    on_plan((12, 3))
    assert navigator.selection == near(7, 7)
    on_plan((3, 5))
    assert navigator.selection == (1, 3)


def test_places_are_dragged_added_cut_removed_and_undone(reviewer, path, on_plan):
    page = reviewer.page
    on_plan((3, 5), (6, 9))
    assert page.document.walk.marks.distance_at(2) == pytest.approx(10, abs=0.2)
    page.navigator.select(7, 7)
    page.route.add.click()
    on_plan((12, 7))
    page.navigator.select(8, 8)
    page.route.join.click()
    reviewer.settle()
    assert page.route.join.text() == "Join"
    on_plan((8, 2))
    page.route.remove.click()
    reviewer.settle()
    assert len(page.document.walk.route.visits()) == 3
    reviewer.press("Ctrl+Z")
    reviewer.close()
    x_m, y_m = read_walk(path).route.position_at([2, 6, 7, 8])
    assert [*x_m, *y_m] == pytest.approx([6, 10, 12, nan, 9, 4.5, 7, nan], abs=0.15, nan_ok=True)
    assert not reviewer.failures


def test_notes_are_found_on_the_timeline_reworded_added_and_removed(reviewer, path, qtbot):
    page, notes = reviewer.page, reviewer.page.notes

    def enter(text):
        qtbot.keyClicks(notes.text, text)
        qtbot.keyClick(notes.text, Qt.Key.Key_Return)
        reviewer.settle()

    flag = reviewer.point(6.03)
    flag.setY(round(page.timeline.note_lane().center().y()))
    assert page.timeline.grab().toImage().pixelColor(flag).name() == "#ffd84d"
    qtbot.mouseClick(page.timeline.viewport(), LEFT, pos=flag)
    enter(" 3")
    page.navigator.select(2, 2)
    enter("door")
    assert page.document.walk.notes == ((2, "door"), (6, "<b>rack</b> 3"))
    notes.listing.setCurrentRow(1)
    notes.remove.click()
    reviewer.settle()
    reviewer.close()
    assert read_walk(path).notes == ((2, "door"),)


def test_a_walk_follows_its_plan_and_is_put_on_another_floor(reviewer, path):
    reviewer.screen.hide()
    save_floor_plan(path.parent, replace(PLAN, transmitter=(3, 1)))
    reviewer.screen.show()
    reviewer.settle()
    assert reviewer.page.document.walk.marks.distance_at(2) == 4
    floor = reviewer.page.route.floor
    floor.setCurrentIndex(floor.findText("Roof"))
    floor.activated.emit(floor.currentIndex())
    reviewer.settle()
    assert reviewer.page.route.view.figure.area == (0, 30, 0, 30)
    reviewer.close()
    assert (read_walk(path).info.floor, len(read_walk(path).marks)) == ("Roof", 0)


def test_other_screens_ask_for_a_moment_and_are_given_a_stretch(reviewer, tmp_path):
    write_walk(path := tmp_path / "walk.h5", some_walk(route=Route(), notes=()))
    wanted = []
    reviewer.screen.spectrum_wanted.connect(lambda *stretch: wanted.append(stretch))
    reviewer.screen.show_moment(path, 4)
    reviewer.open_file(path)
    assert (reviewer.page.navigator.cursor_s, reviewer.page.route) == (4, None)
    reviewer.page.header.spectrum.click()
    reviewer.page.navigator.select(2, 5)
    reviewer.page.header.spectrum.click()
    assert wanted == [(path, 0, 10), (path, 2, 5)]
